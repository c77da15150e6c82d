import { MAX_BATCH_BYTES } from "../../domain/batch.ts";
import { QueueKind } from "../../domain/queue-kind.ts";
import type { ClaimedLane } from "../../store/queries/lane-claims.ts";
import type { QueuedDelivery } from "../../store/queries/pages.ts";
import { NEVER } from "../../store/sql/expressions.ts";
import { computeTransitionWithoutRequest, type DeliveryTransition } from "../recording/outcome.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";
import { type Activator, DeferredRows, isOrderedByKey } from "./deferred-rows.ts";
import { type BufferedDelivery, getAvailableAt } from "./key-chains.ts";
import type { LaneBreaker } from "./lane-breaker.ts";
import { type FetchMode, PrefetchBuffer } from "./prefetch-buffer.ts";

/** Decides which of a lane's deliveries is next and when, for each ordering mode and for batches. */
export class LaneQueue {
  readonly buffer: PrefetchBuffer;
  readonly deferred: DeferredRows;
  readonly #breaker: LaneBreaker;
  /** By delivery id, the batch size to retry with after the receiver rejected a larger batch. */
  readonly #batchSizeLimits = new Map<number, number>();

  constructor(claimed: ClaimedLane, breaker: LaneBreaker, activator: Activator) {
    const { endpointKey, lowWatermarkId } = claimed;
    this.deferred = new DeferredRows(activator, claimed);
    this.buffer = new PrefetchBuffer(endpointKey, lowWatermarkId, (key) => this.deferred.checkKey(key));
    this.#breaker = breaker;
  }

  /** Until then a new event could not be sent either. */
  getBlockedUntil({ state, settings }: EndpointConfig): number {
    if (state === "deleted") return 0;
    if (state !== "active") return NEVER;
    // While the breaker is open, an ordered lane probes with its oldest delivery even if that is not due.
    const oldestDueAt = settings.ordered === true && !this.#breaker.isOpen ? (this.buffer.ready[0]?.dueAt ?? 0) : 0;
    return Math.max(this.#breaker.blockedUntil, oldestDueAt);
  }

  /** Returns when the lane next has a delivery that is not blocked, disregarding its rate limit. */
  getDueAt(config: EndpointConfig, now: number): number {
    const readyAt = this.#getReadyAt(config, now);
    const queuedAt =
      readyAt <= now
        ? readyAt
        : Math.min(readyAt, this.buffer.getNextFetchAt(getFetchMode(config)), this.deferred.getNextRunAt(config));
    return Math.max(queuedAt, this.getBlockedUntil(config));
  }

  getFetchMode(config: EndpointConfig, now: number): FetchMode {
    // Most of the rows that were fetched now would only be parked behind the scheduled ones.
    const awaitsActivation = config.settings.ordered !== false && this.deferred.isCatchingUp;
    return awaitsActivation || this.getBlockedUntil(config) > now ? "tests" : getFetchMode(config);
  }

  /** Returns how many deliveries must be ready for the next request. With fewer, a fetch is urgent. */
  getMinReadyCount(config: EndpointConfig, now: number, hasWindowCapacity: boolean): number {
    const { batch } = config.settings;
    if (isOrderedByKey(config) && !hasWindowCapacity) return 0;
    return batch && !this.#measureBatch(config, now).isFull ? batch.maxEvents : 1;
  }

  /** Returns the list whose first delivery is next: the tests, or else the ready deliveries. */
  getNextList({ settings }: EndpointConfig): BufferedDelivery[] {
    const { tests, ready } = this.buffer;
    if (tests.length > 0) return tests;
    if (this.#breaker.isOpen && settings.ordered !== true) ready.sort((a, b) => a.attempts - b.attempts);
    return ready;
  }

  /** Returns how many deliveries from the start of `ready` go into the next request, or 0 if it must wait. */
  countStartable(config: EndpointConfig, now: number): number {
    const isProbeUnknown = this.#breaker.isOpen && this.buffer.isFetching;
    // Parked rows precede the others, and the buffer does not contain them yet.
    const isOldestUnknown = config.settings.ordered === true && this.deferred.mayHaveParked;
    if (now < this.getBlockedUntil(config) || isProbeUnknown || isOldestUnknown) return 0;
    if (!config.settings.batch) return 1;
    const { count, isFull } = this.#measureBatch(config, now);
    const awaitsNextPage = this.buffer.lastPageWasFull && this.buffer.getNextFetchAt(getFetchMode(config)) <= now;
    return isFull || (!awaitsNextPage && this.#getBatchDeadline(config) <= now) ? count : 0;
  }

  /** The receiver rejected `deliveries` as one batch, so they are sent again in halves. */
  splitBatch(deliveries: readonly QueuedDelivery[]): void {
    for (const { id } of deliveries) this.#batchSizeLimits.set(id, Math.ceil(deliveries.length / 2));
  }

  /** Returns true if a fetch may now find more rows. */
  markRecorded(delivery: QueuedDelivery, transition: DeliveryTransition): boolean {
    this.#batchSizeLimits.delete(delivery.id);
    if (transition.kind !== "rescheduled") return this.buffer.markRecorded(delivery, null);
    const { queueKind = QueueKind.timed, dueAt } = transition;
    if (queueKind === QueueKind.parked) this.deferred.markParked();
    if (queueKind === QueueKind.scheduled) this.deferred.markScheduled(dueAt);
    return this.buffer.markRecorded(delivery, queueKind === QueueKind.timed ? dueAt : NEVER);
  }

  #getReadyAt(config: EndpointConfig, now: number): number {
    if (this.buffer.ready.length === 0) return NEVER;
    return config.settings.batch && !this.#measureBatch(config, now).isFull ? this.#getBatchDeadline(config) : 0;
  }

  /** Only a new delivery waits for its batch to fill. A scheduled one waits from its `deliverAt`. */
  #getBatchDeadline({ settings }: EndpointConfig): number {
    const [first] = this.buffer.ready;
    const isNew = first?.attempts === 0 && !this.#batchSizeLimits.has(first.id);
    return isNew ? getAvailableAt(first) + (settings.batch?.maxWait ?? 0) : 0;
  }

  /** `isFull` is false if the batch would take more deliveries than are ready. */
  #measureBatch(config: EndpointConfig, now: number): { count: number; isFull: boolean } {
    const { ready } = this.buffer;
    let maxCount = config.settings.batch?.maxEvents ?? 1;
    let byteCount = 0;
    for (const [count, delivery] of ready.entries()) {
      maxCount = Math.min(maxCount, this.#batchSizeLimits.get(delivery.id) ?? maxCount);
      byteCount += delivery.size ?? 0;
      // One request goes to one URL, which under `snapshot` depends on the revision.
      const fits =
        count < maxCount && (count === 0 || byteCount <= MAX_BATCH_BYTES) && delivery.revision === ready[0]?.revision;
      if (!fits || computeTransitionWithoutRequest(delivery, config, now)) return { count, isFull: true };
    }
    return { count: ready.length, isFull: ready.length >= maxCount };
  }
}

function getFetchMode({ state, settings }: EndpointConfig): FetchMode {
  if (state === "deleted") return "all";
  if (settings.ordered === "key") return "keyed";
  return settings.ordered ? "ordered" : "due";
}
