import type { Context } from "../../runtime/context.ts";
import { type SavedLane, type SaveLanesArgs, saveLanes } from "../../store/queries/lanes.ts";
import type { WorkerIdentity } from "../../store/queries/workers.ts";
import { createNoticeEvents } from "../recording/outcome-notices.ts";
import type { BreakerNotice } from "./lane-breaker.ts";

const BATCH_SIZE = 1_000;

export interface LaneChanges {
  saved: SavedLane;
  notices: BreakerNotice[];
}

/** Stores the state of lanes and releases them, in batches. A failed batch is kept for the next `flush`. */
export class LaneSaver {
  readonly #context: Context;
  readonly #identity: WorkerIdentity;
  readonly #queue: LaneChanges[] = [];
  /** Retried unchanged, so that its notice events keep their ids and are stored once. */
  #batch: { args: SaveLanesArgs; notices: BreakerNotice[] } | null = null;

  constructor(context: Context, identity: WorkerIdentity) {
    this.#context = context;
    this.#identity = identity;
  }

  get isEmpty(): boolean {
    return this.#batch === null && this.#queue.length === 0;
  }

  add(changes: LaneChanges): void {
    this.#queue.push(changes);
  }

  async flush(now: number): Promise<void> {
    const { db, notices, wakeups } = this.#context;
    while (!this.isEmpty) {
      this.#batch ??= this.#createBatch();
      const { args, notices: pendingNotices } = this.#batch;
      const [result] = await db.run(saveLanes, args);
      this.#batch = null;
      if (result?.leased) for (const { name, notice } of pendingNotices) notices.emit(name, notice);
      if (args.newEvents.length > 0) wakeups.notifyOutboxChanged(undefined);
      if (args.saved.some(({ releaseUntil }) => releaseUntil !== null && releaseUntil <= now)) {
        wakeups.notifyLanesChanged();
      }
    }
  }

  #createBatch(): { args: SaveLanesArgs; notices: BreakerNotice[] } {
    const changes = this.#queue.splice(0, BATCH_SIZE);
    const notices = changes.flatMap((change) => change.notices);
    const newEvents = notices.flatMap(({ name, notice }) => createNoticeEvents(this.#context.config, name, notice));
    return { args: { ...this.#identity, saved: changes.map(({ saved }) => saved), newEvents }, notices };
  }
}
