import type { Context } from "../../runtime/context.ts";
import { commitRouting, type OutboxKey, type PlannedDelivery, type RoutingWrite } from "../../store/queries/routing.ts";
import type { LaneReference } from "../lanes/lane-claimer.ts";
import type { BatchItem } from "./batch.ts";

/** The lanes that the router's own worker owns. They are notified directly, which saves a write for each. */
export interface OwnLanes {
  /** Returns false if the lane is not owned. Otherwise it is not released before `unpinAll`. */
  pin(key: number): boolean;
  /** Makes the pinned lanes read their queues. */
  unpinAll(): void;
  /** These lanes were not pinned when they got deliveries. They are due now, or have been claimed since. */
  notifyLanesReady(lanes: Iterable<LaneReference>): void;
}

function toOutboxWrites(items: readonly BatchItem[]): Omit<RoutingWrite, "worker" | "serverIdentity" | "wakes"> {
  const completed: OutboxKey[] = [];
  const copies: OutboxKey[] = [];
  const planned: PlannedDelivery[] = [];
  // Several items can refer to one broadcast, and a statement may update its row only once.
  const untilKeys = new Map<BatchItem["row"], number>();
  for (const { row, untilKey, recipients, copies: streams } of items) {
    const { seq: eventSeq, expiresAt, deliverAt } = row;
    if (untilKey === null) completed.push({ rowSeq: eventSeq, rowStream: row.stream });
    else untilKeys.set(row, Math.max(untilKey, untilKeys.get(row) ?? 0));
    for (const rowStream of streams) copies.push({ rowSeq: eventSeq, rowStream });
    const mayExist = row.broadcast || untilKey !== null || row.routedUntilKey > 0 ? 1 : null;
    for (const { key: endpointKey, revision, tenant } of recipients) {
      planned.push({ eventSeq, endpointKey, revision, tenant, expiresAt, deliverAt, mayExist });
    }
  }
  const advanced = Array.from(untilKeys, ([row, untilKey]) => ({ rowSeq: row.seq, rowStream: row.stream, untilKey }));
  return { completed, advanced, copies, planned };
}

/** A batch has its broadcasts first, so a lane that also gets an event of its tenant is listed with that stream. */
function listLanes(items: readonly BatchItem[]): LaneReference[] {
  const streamsByKey = new Map<number, string>();
  for (const { row, recipients } of items) for (const { key } of recipients) streamsByKey.set(key, row.stream);
  return Array.from(streamsByKey, ([key, stream]) => ({ key, stream }));
}

/** Commits batches, and notifies the lanes that they add deliveries to. */
export class BatchWriter {
  readonly #context: Pick<Context, "db" | "wakeups">;
  readonly #worker: number;
  readonly #lanes: OwnLanes;

  constructor(context: Pick<Context, "db" | "wakeups">, worker: number, lanes: OwnLanes) {
    this.#context = context;
    this.#worker = worker;
    this.#lanes = lanes;
  }

  /** Returns false, having written nothing, if the worker has lost its lease or the server has changed. */
  async commit(items: readonly BatchItem[], serverIdentity: string): Promise<boolean> {
    const { db, wakeups } = this.#context;
    const writes = toOutboxWrites(items);
    const unpinned = listLanes(items).filter(({ key }) => !this.#lanes.pin(key));
    // An endpoint's first revision need not wake its lane, which has no deliveries yet.
    const changedKeys = items.flatMap(({ row }) => (row.endpointKey === row.seq ? [] : (row.endpointKey ?? [])));
    const wakes = [
      ...unpinned.map(({ key }) => ({ laneKey: key, changed: 0 })),
      ...changedKeys.map((laneKey) => ({ laneKey, changed: 1 })),
    ];

    const [result] = await db.run(commitRouting, { ...writes, wakes, serverIdentity, worker: this.#worker });
    if (!result?.applied) return false;
    this.#lanes.unpinAll();
    if (unpinned.length > 0) this.#lanes.notifyLanesReady(unpinned);
    // Confirming every owned lane is costly for a worker that owns thousands, so only a revision causes it.
    if (changedKeys.length > 0) wakeups.notifyLanesChanged();
    else if (unpinned.length > 0) db.store.hints?.send("lanes");
    return true;
  }

  /** After a write that failed, and so may have committed, call this once the database has responded again. */
  unpinLanes(): void {
    this.#lanes.unpinAll();
  }
}
