/** Time and timers that a change of the system's date does not affect. Tests inject their own. */
export interface MonotonicClock {
  now(): number;
  /** Returns a function that cancels the timer. */
  setTimer(callback: () => void, delayMs: number): () => void;
  /** Calls `callback` in the next iteration of the event loop. */
  setImmediate(callback: () => void): void;
}

export const SYSTEM_CLOCK: MonotonicClock = {
  now: () => performance.now(),
  setTimer(callback, delayMs) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
  setImmediate: (callback) => void setImmediate(callback),
};
