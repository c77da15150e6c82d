import type { Clock } from "../../api/options.ts";

/** The database's time, extrapolated between readings with the monotonic clock. The system's date is never used. */
export class DatabaseClock {
  readonly #testClock: Clock | undefined;
  #offsetMs = Number.NEGATIVE_INFINITY;

  constructor(testClock: Clock | undefined) {
    this.#testClock = testClock;
  }

  now(): number {
    return performance.now() + this.#offsetMs + (this.#testClock?.offset() ?? 0);
  }

  /**
   * `databaseNow` was read by a statement that began at the monotonic time `readAt`. The clock moves only as far as
   * that reading contradicts it, so a slow response causes no jump. Returns the correction in milliseconds.
   */
  synchronize(databaseNow: number, readAt: number): number {
    const previousOffsetMs = this.#offsetMs;
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, databaseNow - performance.now()), databaseNow + 1 - readAt);
    return this.#offsetMs - previousOffsetMs;
  }
}
