import { getErrorMessage } from "../../api/errors.ts";
import type { Database } from "../../store/database.ts";
import { isDataError } from "../../store/database-errors.ts";
import { BROADCAST_STREAM } from "../../store/schema/outbox-stream.ts";
import type { BatchItem, RowFailure } from "./batch.ts";
import { BatchPlanner } from "./batch-planner.ts";
import type { BatchSize } from "./batch-size.ts";
import type { BatchWriter } from "./batch-writer.ts";
import { BroadcastCopies } from "./broadcast-copies.ts";
import { OutboxReader, type OutboxSnapshot } from "./outbox-reader.ts";
import { isSharedStream, type Stream, StreamQueue } from "./stream-queue.ts";
import { SubscriptionCache } from "./subscription-cache.ts";

/** A tenant's stream pauses this long after a row has failed, which limits the statements that bisection spends on it. */
const ROW_FAILURE_DELAY_MS = 100;

/** The database has been failed over or restored, or the worker has lost its lease. */
export const STALE = "stale";

export interface BatchRunnerDependencies {
  db: Database;
  writer: BatchWriter;
  size: BatchSize;
  /** Returns monotonic milliseconds. */
  readClock(): number;
  reportError(error: Error): void;
}

/**
 * Reads, plans and commits batches. It contains every cursor and cache of routing, so creating a new instance discards
 * all of them.
 */
export class BatchRunner {
  readonly #db: Database;
  readonly #writer: BatchWriter;
  readonly #reportError: (error: Error) => void;
  readonly #size: BatchSize;
  readonly #readClock: () => number;
  readonly #streams = new StreamQueue();
  readonly #broadcastCopies = new BroadcastCopies();
  readonly #cache: SubscriptionCache;
  readonly #reader: OutboxReader;

  constructor({ db, writer, size, readClock, reportError }: BatchRunnerDependencies) {
    this.#readClock = readClock;
    this.#db = db;
    this.#size = size;
    this.#writer = writer;
    this.#reportError = reportError;
    this.#cache = new SubscriptionCache(db);
    this.#reader = new OutboxReader(db, this.#streams);
  }

  /** Returns the milliseconds until the next batch has work, unless new events arrive. */
  getWaitMs(): number {
    return Math.min(this.#streams.getWaitMs(this.#readClock()), this.#reader.maxWaitMs);
  }

  /** Routes one batch, and returns its number of items. After `STALE`, discard this instance. */
  async run(): Promise<number | typeof STALE> {
    try {
      const snapshot = await this.#reader.read(this.#size, this.#readClock());
      this.#writer.unpinLanes();
      if (snapshot === null) return STALE;
      return await this.#route(snapshot);
    } catch (error) {
      this.#size.recordFailure();
      throw error;
    } finally {
      this.#cache.releaseInactive((name) => this.#streams.get(name) !== undefined);
      this.#broadcastCopies.deleteUntil(this.#streams.get(BROADCAST_STREAM)?.afterSeq ?? Infinity);
    }
  }

  async #route({ pages, serverIdentity }: OutboxSnapshot): Promise<number | typeof STALE> {
    const [db, streams, cache, broadcastCopies] = [this.#db, this.#streams, this.#cache, this.#broadcastCopies];
    const plan = await new BatchPlanner(
      { db, streams, cache, broadcastCopies, readClock: this.#readClock },
      this.#size.work,
    ).plan(pages);
    // Before the write, so that a stream whose write keeps failing does not stay ahead of the others.
    for (const { stream } of plan.servedPages) streams.moveToBack(stream);

    const failedStreams = new Set<Stream>();
    for (let items = plan.items; items.length > 0;) {
      const result = await this.#commit(items, serverIdentity);
      if (result === false) return STALE;
      if (result === true) break;
      const { item, error } = result;
      this.#skipRow({ ...item, error });
      // The items that can depend on the failed one are planned again in a later batch.
      if (isSharedStream(item.owner.name)) return plan.items.length;
      failedStreams.add(item.owner);
      items = items.slice(items.indexOf(item)).filter(({ owner }) => owner !== item.owner);
    }
    for (const failure of plan.failures) if (!failedStreams.has(failure.owner)) this.#skipRow(failure);
    for (const { stream } of plan.exhaustedPages) if (!failedStreams.has(stream)) streams.delete(stream);
    this.#size.recordSuccess(plan);
    return plan.items.length;
  }

  /**
   * If the database rejects the data, bisects the items, commits those before the first rejected one, and returns that
   * one.
   */
  async #commit(
    items: readonly BatchItem[],
    serverIdentity: string,
  ): Promise<boolean | { item: BatchItem; error: unknown }> {
    try {
      if (!(await this.#writer.commit(items, serverIdentity))) return false;
    } catch (error) {
      if (!isDataError(error, this.#db.store)) throw error;
      if (items.length === 1) return { item: items[0] as BatchItem, error };
      const middle = items.length >> 1;
      const result = await this.#commit(items.slice(0, middle), serverIdentity);
      return result === true ? this.#commit(items.slice(middle), serverIdentity) : result;
    }
    for (const { owner, row, untilKey, copies } of items) {
      if (untilKey === null) owner.afterSeq = row.seq;
      else if (row.stream === BROADCAST_STREAM) for (const tenant of copies) this.#broadcastCopies.add(row.seq, tenant);
    }
    return true;
  }

  /** The row stays in the outbox, where `health()` counts it and the next scan finds it. */
  #skipRow({ owner, row, error }: RowFailure): void {
    if (row.stream === owner.name) {
      owner.afterSeq = row.seq;
      owner.hasSkippedRows = true;
    }
    if (!isSharedStream(owner.name)) owner.retryAt = this.#readClock() + ROW_FAILURE_DELAY_MS;
    const message = `The outbox row with seq ${row.seq} cannot be routed, and will be retried: ${getErrorMessage(error)}`;
    this.#reportError(new Error(message, { cause: error }));
  }
}
