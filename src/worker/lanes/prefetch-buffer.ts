import { QueueKind } from "../../domain/queue-kind.ts";
import { MAX_UNPARKED_PER_KEY } from "../../store/queries/deferred-deliveries.ts";
import { type PageName, PagePart, type PageRequests, type QueuedDelivery } from "../../store/queries/pages.ts";
import { NEVER } from "../../store/sql/expressions.ts";
import { type BufferedDelivery, getAvailableAt, KeyChains } from "./key-chains.ts";

/**
 * Which rows to fetch besides tests. `due`: those that are due. `keyed`: the same, ready one at a time for each
 * ordering key. `ordered`: all, by id. `all`: all, in any order.
 */
export type FetchMode = "tests" | "due" | "keyed" | "ordered" | "all";

/** One lane's part of a `readPages` statement. */
export type Fetch = { [Part in PageName]?: PageRequests[Part][number] };

interface PendingFetch extends Fetch {
  mode: FetchMode;
  now: number;
  limit: number;
  /** A delivery that became available at or after this time may follow a scheduled one that the fetch cannot see. */
  activatedUntil: number;
  /** Deliveries recorded since the fetch began. Its snapshot may still contain them. */
  readonly recordedIds: Set<number>;
  /** The ordering keys of the deliveries in `recordedIds` that stay in the queue. */
  readonly blockedKeys: Set<string>;
  isDiscarded: boolean;
}

const TIMED_START = { afterDue: 0, afterId: 0 };

/** The deliveries that a lane has read ahead, and its cursors into the queue table. */
export class PrefetchBuffer {
  readonly tests: BufferedDelivery[] = [];
  readonly ready: BufferedDelivery[] = [];
  readonly #chains: KeyChains;
  readonly #laneKey: number;
  #pendingFetch: PendingFetch | null = null;
  #lastPageWasFull = false;
  /** The kind of each delivery that has been fetched and not yet recorded, by id. */
  readonly #unrecorded = new Map<number, number>();
  /** The `deliverAt` of each delivery in `#unrecorded` that is to be stored as scheduled, by id. */
  readonly #unrecordedSchedules = new Map<number, number>();
  /** Ids that were unrecorded at the last `reset`. A manual retry may have queued them again, unseen by a fetch. */
  #unrecordedAtReset = new Set<number>();
  /** While the local router inserts, a replay can commit a higher id first and move `fifoAfterId` past its rows. */
  #routingState: "idle" | "inserting" | "resetWhileInserting" = "idle";
  #fifoAfterId: number;
  #mayHaveFifo = true;
  #orderedAfterId = 0;
  #mayHaveOrdered = true;
  /** True if rows may have become timed behind `orderedAfterId`. */
  #needsOrderedRescan = false;
  #testsAfterId = 0;
  #mayHaveTests = true;
  #timedCursor = TIMED_START;
  #nextTimedAt = 0;
  /** Separate from `nextTimedAt`, because a retry can be scheduled behind `timedCursor` during a scan. */
  #nextRescheduledAt = NEVER;

  constructor(laneKey: number, lowWatermarkId: number, onKeyIdle: (key: string) => void) {
    this.#chains = new KeyChains((delivery) => this.ready.push(delivery), onKeyIdle);
    this.#laneKey = laneKey;
    this.#fifoAfterId = lowWatermarkId;
  }

  /** No FIFO row of the lane has this id or a lower one. */
  get lowWatermarkId(): number {
    let lowest = this.#routingState === "resetWhileInserting" ? 0 : this.#fifoAfterId;
    for (const [id, kind] of this.#unrecorded) if (kind === QueueKind.fifo) lowest = Math.min(lowest, id - 1);
    return lowest;
  }

  get isFetching(): boolean {
    return this.#pendingFetch !== null;
  }

  get lastPageWasFull(): boolean {
    return this.#lastPageWasFull;
  }

  get hasBacklog(): boolean {
    return this.#lastPageWasFull || this.ready.length > 0;
  }

  /** False only if a completed fetch showed that no test is waiting. */
  get mayHaveTests(): boolean {
    return this.#mayHaveTests || this.isFetching || this.tests.length > 0;
  }

  /** Returns the time from which a fetch may find more rows, or `NEVER`. */
  getNextFetchAt(mode: FetchMode): number {
    if (this.#mayHaveFifo || this.isFetching) return 0;
    if (mode === "ordered") return this.#mayHaveOrdered || this.#needsOrderedRescan ? 0 : NEVER;
    const timedAt = this.#getNextTimedAt();
    return mode === "all" && timedAt !== NEVER ? 0 : timedAt;
  }

  /** True if the lane has advanced beyond `id`, and no delivery up to `id` is due or unrecorded. */
  hasPassed(id: number, now: number): boolean {
    const hasEarlier = this.#unrecorded.keys().some((unrecordedId) => unrecordedId <= id);
    return this.#fifoAfterId > id && !hasEarlier && this.#getNextTimedAt() > now;
  }

  beginRouting(): void {
    if (this.#routingState === "idle") this.#routingState = "inserting";
  }

  endRouting(): void {
    const wasReset = this.#routingState === "resetWhileInserting";
    this.#routingState = "idle";
    if (wasReset) this.reset();
  }

  markRowsAdded(): void {
    this.#mayHaveFifo = true;
  }

  /** Call after deferred rows have been activated, which makes them `timed`. */
  markTimedRowsAdded(): void {
    this.#nextRescheduledAt = 0;
    this.#needsOrderedRescan = true;
  }

  getFetchUrgency(mode: FetchMode, now: number, pageSize: number, minReadyCount = 1): "urgent" | "deferred" | null {
    if (this.isFetching) return null;
    if (this.#mayHaveTests) return "urgent";
    if (mode === "tests" || this.getNextFetchAt(mode) > now) return null;
    if (this.ready.length < minReadyCount) return "urgent";
    const bufferedCount = this.ready.length + this.#chains.waitingCount;
    if (mode === "ordered" || bufferedCount > pageSize / 2) return null;
    return bufferedCount <= pageSize / 4 ? "urgent" : "deferred";
  }

  /** Every stored row that was scheduled for a time before `activatedUntil` has been activated. */
  beginFetch(mode: FetchMode, now: number, limit: number, activatedUntil = NEVER): Fetch {
    const laneKey = this.#laneKey;
    const fetch: PendingFetch = {
      mode,
      now,
      limit,
      activatedUntil: Math.min(activatedUntil, ...this.#unrecordedSchedules.values()),
      recordedIds: new Set(),
      blockedKeys: new Set(),
      isDiscarded: false,
    };
    if (this.#mayHaveTests) fetch.tests = { laneKey, afterId: this.#testsAfterId };
    const dueBy = mode === "all" ? NEVER : Math.floor(now);
    if (mode !== "tests" && mode !== "ordered" && this.#getNextTimedAt() <= dueBy) {
      fetch.timed = { laneKey, ...this.#timedCursor, dueBy };
      if (this.#timedCursor === TIMED_START) this.#nextRescheduledAt = NEVER;
    }
    if (mode !== "tests" && this.#mayHaveFifo) fetch.fifo = { laneKey, afterId: this.#fifoAfterId };
    if (mode === "ordered" && this.#needsOrderedRescan) {
      this.#needsOrderedRescan = false;
      this.#mayHaveOrdered = true;
      this.#orderedAfterId = 0;
    }
    if (mode === "ordered" && this.#mayHaveOrdered) {
      fetch.ordered = { laneKey, afterId: this.#orderedAfterId };
    }
    // Cleared before the read, so that a `markRowsAdded` during it is not lost.
    if (fetch.fifo) this.#mayHaveFifo = false;
    this.#pendingFetch = fetch;
    return fetch;
  }

  finishFetch(rows: readonly QueuedDelivery[]): void {
    const fetch = this.#pendingFetch;
    this.#pendingFetch = null;
    if (!fetch || fetch.isDiscarded) return;
    const { limit } = fetch;
    const getPage = (part: number): QueuedDelivery[] => rows.filter((row) => row.part === part).sort(compareIds);
    const [tests, fifo, ordered] = [getPage(PagePart.tests), getPage(PagePart.fifo), getPage(PagePart.ordered)];
    const timed = getPage(PagePart.timed).sort((a, b) => a.dueAt - b.dueAt);
    this.#lastPageWasFull = Math.max(fifo.length, timed.length, ordered.length) === limit;
    if (fetch.tests) this.#mayHaveTests = tests.length === limit;
    this.#testsAfterId = tests.at(-1)?.id ?? this.#testsAfterId;
    if (fetch.timed) this.#advanceTimedCursor(timed[limit - 1], getPage(PagePart.nextDue)[0]?.dueAt ?? NEVER);

    // Beyond the last id of a full page, the merged pages may have gaps.
    const lastId = Math.min(fifo[limit - 1]?.id ?? NEVER, ordered[limit - 1]?.id ?? NEVER);
    const merged = [...fifo, ...ordered].filter(({ id }) => id <= lastId).sort(compareIds);
    for (const { id, part } of merged) {
      if (part === PagePart.fifo) this.#fifoAfterId = id;
      else this.#orderedAfterId = id;
    }
    if (fetch.fifo && lastId !== NEVER) this.#mayHaveFifo = true;
    if (fetch.ordered) this.#mayHaveOrdered = lastId !== NEVER;

    const deliveries: BufferedDelivery[] = [...tests, ...timed, ...merged];
    for (const delivery of fetch.mode === "keyed" ? deliveries.sort(compareIds) : deliveries) {
      if (this.#unrecorded.has(delivery.id) || fetch.recordedIds.has(delivery.id)) continue;
      this.#unrecorded.set(delivery.id, delivery.kind);
      this.#enqueue(delivery, fetch, lastId);
    }
  }

  /** The lane has decided the outcome of `delivery`. `isFinal` is false if its row stays in the queue. */
  markEnded(delivery: QueuedDelivery, isFinal: boolean): void {
    this.#chains.markEnded(delivery, isFinal);
  }

  failFetch(): void {
    this.#pendingFetch = null;
    this.rewind();
  }

  /** `nextDueAt` is null if the row has left the queue, and `NEVER` if it is deferred. Returns true unless the buffer is unaffected. */
  markRecorded(delivery: QueuedDelivery, nextDueAt: number | null): boolean {
    const { id, orderingKey } = delivery;
    const wasChained = this.#chains.contains(delivery, id);
    if (wasChained && nextDueAt !== null) this.#pendingFetch?.blockedKeys.add(orderingKey as string);
    this.#chains.remove(delivery);
    this.#unrecorded.delete(id);
    this.#unrecordedSchedules.delete(id);
    this.#pendingFetch?.recordedIds.add(id);
    if (nextDueAt !== null) this.#nextRescheduledAt = Math.min(this.#nextRescheduledAt, nextDueAt);
    if (!this.#unrecordedAtReset.delete(id)) return nextDueAt !== null || wasChained;
    this.rewind();
    this.#fifoAfterId = Math.min(this.#fifoAfterId, id - 1);
    return true;
  }

  /** Discards the buffered deliveries and `unsent`, and moves the cursors back so that they are fetched again. */
  rewind(unsent: readonly QueuedDelivery[] = []): void {
    for (const delivery of [
      ...this.tests.splice(0),
      ...this.ready.splice(0),
      ...this.#chains.takeWaiting(),
      ...unsent,
    ]) {
      const { id, kind } = delivery;
      this.#chains.remove(delivery);
      this.#unrecorded.delete(id);
      this.#unrecordedSchedules.delete(id);
      if (kind === QueueKind.fifo) this.#fifoAfterId = Math.min(this.#fifoAfterId, id - 1);
    }
    if (this.#pendingFetch) this.#pendingFetch.isDiscarded = true;
    this.#mayHaveFifo = this.#mayHaveOrdered = this.#mayHaveTests = true;
    this.#orderedAfterId = this.#testsAfterId = this.#nextTimedAt = 0;
    this.#timedCursor = TIMED_START;
  }

  /** Rewinds to the start of the queue, because another writer may have changed a row with any id. */
  reset(): void {
    this.rewind();
    this.#fifoAfterId = 0;
    this.#unrecordedAtReset = new Set(this.#unrecorded.keys());
    if (this.#routingState === "inserting") this.#routingState = "resetWhileInserting";
  }

  /** FIFO rows above `lastFifoId` have not been fetched yet. */
  #enqueue(delivery: BufferedDelivery, fetch: PendingFetch, lastFifoId: number): void {
    const { id, orderingKey, predecessorId, deliverAt } = delivery;
    const mayPassScheduled = getAvailableAt(delivery) >= fetch.activatedUntil;
    if (deliverAt !== null && deliverAt > fetch.now) {
      delivery.deferral = "scheduled";
      this.#unrecordedSchedules.set(id, deliverAt);
      fetch.activatedUntil = Math.min(fetch.activatedUntil, deliverAt);
    } else if (fetch.mode === "ordered" && mayPassScheduled && delivery.kind !== QueueKind.test) {
      delivery.deferral = "parked";
    }
    if (delivery.kind === QueueKind.test) this.tests.push(delivery);
    else if (fetch.mode !== "keyed" || orderingKey === null || delivery.deferral) this.ready.push(delivery);
    else {
      const isPredecessorKnown =
        predecessorId === null ||
        fetch.recordedIds.has(predecessorId) ||
        this.#chains.contains(delivery, predecessorId);
      const isBlocked =
        !isPredecessorKnown || fetch.blockedKeys.has(orderingKey) || id > lastFifoId || mayPassScheduled;
      this.#chains.add(delivery, orderingKey, isBlocked, Math.max(MAX_UNPARKED_PER_KEY, 4 * fetch.limit));
    }
  }

  #getNextTimedAt(): number {
    return Math.min(this.#nextTimedAt, this.#nextRescheduledAt);
  }

  /** `lastOfFullPage` is undefined if the scan has reached the last due row. */
  #advanceTimedCursor(lastOfFullPage: QueuedDelivery | undefined, nextDueAt: number): void {
    this.#timedCursor = lastOfFullPage ? { afterDue: lastOfFullPage.dueAt, afterId: lastOfFullPage.id } : TIMED_START;
    this.#nextTimedAt = lastOfFullPage ? 0 : nextDueAt;
  }
}

function compareIds(a: QueuedDelivery, b: QueuedDelivery): number {
  return a.id - b.id;
}
