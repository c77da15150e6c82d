import type { NoticeEmitter } from "../runtime/notice-emitter.ts";
import { runDetached } from "./async-context.ts";

const INITIAL_BACKOFF_MS = 50;
const MAX_BACKOFF_MS = 2_000;

/**
 * Runs `step` repeatedly, never concurrently with itself and never in the async context of the caller of `wake`. `step`
 * returns the delay until its next run. If it rejects, the error is reported and it is retried with backoff.
 */
export class PollingLoop {
  readonly #activity: string;
  readonly #notices: NoticeEmitter;
  readonly #step: () => Promise<number>;
  #timer: NodeJS.Timeout | undefined;
  #runningStep: Promise<void> | null = null;
  #runAt = Number.POSITIVE_INFINITY;
  #pausedUntil = 0;
  #backoffMs = INITIAL_BACKOFF_MS;
  #isStopped = false;

  constructor(activity: string, notices: NoticeEmitter, step: () => Promise<number>) {
    this.#activity = activity;
    this.#notices = notices;
    this.#step = step;
    this.wake();
  }

  /** Runs a step within `withinMs`, or as soon after that as the running step and any `pause` allow. */
  wake(withinMs = 0): void {
    const runAt = performance.now() + withinMs;
    if (runAt >= this.#runAt) return;
    this.#runAt = runAt;
    if (!this.#runningStep) runDetached(() => this.#schedule());
  }

  /** Call from `step`. No `wake` then starts the next step sooner than `durationMs` from now. */
  pause(durationMs: number): void {
    this.#pausedUntil = performance.now() + durationMs;
  }

  async waitForStep(): Promise<void> {
    await this.#runningStep;
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    return this.waitForStep();
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#isStopped || this.#runAt === Number.POSITIVE_INFINITY) return;
    const delayMs = Math.max(this.#runAt, this.#pausedUntil) - performance.now();
    // The shortest timer takes 1 ms, which would be a third of an event's latency.
    if (delayMs < 0.5) this.#runningStep = new Promise(setImmediate).then(() => this.#run());
    else this.#timer = setTimeout(() => (this.#runningStep = this.#run()), delayMs);
  }

  async #run(): Promise<void> {
    this.#runAt = Number.POSITIVE_INFINITY;
    try {
      const delayMs = await (this.#isStopped ? 0 : this.#step());
      this.#runAt = Math.min(this.#runAt, performance.now() + delayMs);
      this.#backoffMs = INITIAL_BACKOFF_MS;
    } catch (error) {
      if (!this.#isStopped) this.#notices.reportError(this.#activity, error);
      this.#runAt = 0;
      this.pause(this.#backoffMs);
      this.#backoffMs = Math.min(MAX_BACKOFF_MS, this.#backoffMs * 2);
    }
    this.#runningStep = null;
    this.#schedule();
  }
}
