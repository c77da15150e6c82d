import type { Context } from "../../runtime/context.ts";
import { PollingLoop } from "../../util/polling-loop.ts";
import { BatchRunner, STALE } from "./batch-runner.ts";
import { BatchSize } from "./batch-size.ts";
import { BatchWriter, type OwnLanes } from "./batch-writer.ts";

const ACTIVITY = "routing events";
/** After a hint, the outbox is polled at this interval for `FAST_POLL_DURATION_MS`, since the commit may follow it. */
const FAST_POLL_INTERVAL_MS = 10;
const FAST_POLL_DURATION_MS = 1_000;
/** Under load, a short delay makes the next batch larger, and so cheaper for each event. */
const BATCH_DELAY_MS_PER_EVENT = 1;
const MAX_BATCH_DELAY_MS = 50;

/** Schedules the batches that turn outbox rows into deliveries. One worker at a time runs it. */
export class Router {
  readonly #context: Context;
  readonly #writer: BatchWriter;
  readonly #loop: PollingLoop;
  #runner: BatchRunner;
  #lastHintAt = Number.NEGATIVE_INFINITY;

  constructor(context: Context, worker: number, lanes: OwnLanes) {
    this.#context = context;
    this.#writer = new BatchWriter(context, worker, lanes);
    this.#runner = this.#createRunner();
    this.#loop = new PollingLoop(ACTIVITY, context.notices, () => this.#runBatch());
  }

  /** `committed` is false if the transaction that published the events may still be open. */
  expectEvents(committed: boolean): void {
    if (!committed) this.#lastHintAt = performance.now();
    this.#loop.wake(committed ? 0 : FAST_POLL_INTERVAL_MS / 2);
  }

  /** Resolves when the batch in progress, if any, has notified its lanes. */
  waitForCurrentBatch(): Promise<void> {
    return this.#loop.waitForStep();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  #createRunner(): BatchRunner {
    const { db, notices } = this.#context;
    return new BatchRunner({
      db,
      writer: this.#writer,
      size: new BatchSize(),
      readClock: () => performance.now(),
      reportError: (error) => notices.reportError(ACTIVITY, error),
    });
  }

  /** Returns the milliseconds until the next batch. */
  async #runBatch(): Promise<number> {
    const { db, config } = this.#context;
    const itemCount = await this.#runner.run();
    if (itemCount === STALE) {
      this.#runner = this.#createRunner();
      this.#loop.pause(MAX_BATCH_DELAY_MS);
      return 0;
    }
    const now = performance.now();
    const waitMs = this.#runner.getWaitMs();
    if (waitMs === 0) return 0;
    this.#loop.pause(Math.min(MAX_BATCH_DELAY_MS, (itemCount - 1) * BATCH_DELAY_MS_PER_EVENT));
    // Without hints, recent events are the only sign that more may follow.
    if (itemCount > 0 && db.store.hints === null) this.#lastHintAt = now;
    const pollMs = Math.max(FAST_POLL_INTERVAL_MS, now - this.#lastHintAt - FAST_POLL_DURATION_MS);
    return Math.min(config.worker.poll, pollMs, waitMs);
  }
}
