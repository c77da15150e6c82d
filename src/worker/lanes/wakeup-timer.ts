import type { MonotonicClock } from "../../util/monotonic-clock.ts";

/** A lane that waits longer than this is released, and claimed again when it is due. */
const MAX_DELAY_MS = 60_000;

/** One timer that fires at the earliest time that it has been set to. Times are the database's. */
export class WakeupTimer {
  readonly #timers: MonotonicClock;
  readonly #callback: () => void;
  #cancel: (() => void) | undefined;
  #firesAt = Number.POSITIVE_INFINITY;

  constructor(timers: MonotonicClock, callback: () => void) {
    this.#timers = timers;
    this.#callback = callback;
  }

  set(time: number, now: number): void {
    // `firesAt` is in the past if a test clock was advanced. Such a timer is replaced.
    const firesSooner = time >= this.#firesAt && this.#firesAt > now;
    if (time <= now || time - now > MAX_DELAY_MS || firesSooner) return;
    this.clear();
    this.#firesAt = time;
    this.#cancel = this.#timers.setTimer(() => {
      this.clear();
      this.#callback();
    }, time - now);
  }

  clear(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    this.#firesAt = Number.POSITIVE_INFINITY;
  }
}
