import { type Context, listShardContexts } from "../runtime/context.ts";
import { selectOutboxWithoutWorker } from "../store/queries/health.ts";
import { runDetached } from "../util/async-context.ts";

const CHECK_DELAY_MS = 3_000;
const CHECK_INTERVAL_MS = 60_000;

/** Logs a warning when events are published and no worker is running in any process. */
export class MissingWorkerMonitor {
  readonly #context: Context;
  #timer: NodeJS.Timeout | undefined;
  #nextCheckAt = 0;
  #hasWarned = false;

  constructor(context: Context) {
    this.#context = context;
  }

  scheduleCheck(): void {
    if (this.#context.wakeups.worker || performance.now() < this.#nextCheckAt) return;
    this.#nextCheckAt = performance.now() + CHECK_INTERVAL_MS;
    // A failed check is ignored: the next send or health() reports an unreachable database.
    this.#timer = runDetached(() => setTimeout(() => this.#check().catch(() => {}), CHECK_DELAY_MS).unref());
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#nextCheckAt = 0;
  }

  async #check(): Promise<void> {
    const shards = await listShardContexts(this.#context);
    const rows = await Promise.all(shards.map(({ db }) => db.run(selectOutboxWithoutWorker)));
    const isWorkerMissing = rows.flat().length > 0;
    if (isWorkerMissing && !this.#hasWarned) {
      this.#context.config.logger.warn(
        {},
        'Events are waiting, but no worker is alive. Call start() or drain() in some process, or run "hooklane worker".',
      );
    }
    this.#hasWarned = isWorkerMissing;
  }
}
