/** A `MonotonicClock` whose time and event loop advance only when the test calls `tick`. */
export class ManualClock {
  #time = 1_000_000;
  #immediates: (() => void)[] = [];
  readonly #timers = new Set<{ firesAt: number; callback: () => void }>();

  now(): number {
    return this.#time;
  }

  setTimer(callback: () => void, delayMs: number): () => void {
    const timer = { firesAt: this.#time + delayMs, callback };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  setImmediate(callback: () => void): void {
    this.#immediates.push(callback);
  }

  /** Runs one iteration of the event loop that takes `durationMs`. Returns true if it called any callback. */
  tick(durationMs = 0): boolean {
    this.#time += durationMs;
    const dueTimers = [...this.#timers].filter(({ firesAt }) => firesAt <= this.#time);
    for (const timer of dueTimers) if (this.#timers.delete(timer)) timer.callback();
    const immediates = this.#immediates.splice(0);
    for (const callback of immediates) callback();
    return dueTimers.length + immediates.length > 0;
  }
}
