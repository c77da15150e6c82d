import type { FairnessKey } from "../../destinations/destination.ts";
import { type BatchMember, MAX_BATCH_BYTES, serializeBatch } from "../../domain/batch.ts";
import { QueueKind } from "../../domain/queue-kind.ts";
import type { EndpointClient } from "../../endpoints/endpoint-client.ts";
import type { NoticeEmitter } from "../../runtime/notice-emitter.ts";
import { MAX_INLINE_BODY_BYTES, type QueuedDelivery } from "../../store/queries/pages.ts";
import { type CompletedAttempt, createFunctionErrorResult, type DeliveryTransition } from "../recording/outcome.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";
import type { PreparedRequest, PrepareResult, RequestPreparer } from "../requests/request-preparer.ts";
import type { DatabaseClock } from "../session/database-clock.ts";

/** The delay of a delivery whose own revision needs a key or function that this worker does not have. */
const MISSING_DEPENDENCY_DELAY_MS = 60_000;

/**
 * `sent`: a request was made. `functionFailed`: a filter or transform failed, which counts as an attempt.
 * `decided`: no request was needed. `unsent`: the delivery is unchanged and must be fetched again.
 */
export type DispatchResult =
  | { kind: "sent" | "functionFailed"; attempt: CompletedAttempt; addressed: EndpointConfig }
  | { kind: "decided"; transition: DeliveryTransition }
  | { kind: "unsent"; isLocalError: boolean };

export interface DispatchJob {
  /** Exactly one, unless the endpoint has `batch`. */
  deliveries: readonly QueuedDelivery[];
  config: EndpointConfig;
  client: EndpointClient;
  tenant: FairnessKey;
  acquireBytes(byteCount: number): Promise<() => void>;
  /** Checked after each wait: the endpoint may have been paused, or the lease lost. */
  maySend(): boolean;
  /** Called just before the request starts. */
  onSend(): void;
  /** Called exactly once, and never synchronously, with the result of each of `deliveries`. */
  onDone(results: readonly DispatchResult[]): void;
}

const UNSENT: DispatchResult = { kind: "unsent", isLocalError: false };
const LOCAL_ERROR: DispatchResult = { kind: "unsent", isLocalError: true };

/** For each delivery of a job, its result, or null if it is part of the request. */
type PendingResults = readonly (DispatchResult | null)[];

function toPreparedRequest({ client, config }: DispatchJob, { body }: QueuedDelivery): PreparedRequest {
  return { kind: "request", client, addressed: config, body: body as string };
}

function toBatchMember({ eventId, type, createdAt, envelope }: QueuedDelivery, prepared: PreparedRequest): BatchMember {
  const mayBeEnvelope = envelope !== 0 && !prepared.isTransformed;
  return { eventId, type: type as string, createdAt: createdAt as number, body: prepared.body, mayBeEnvelope };
}

/** A batch can contain several keys, so the batches of an ordered endpoint form one sequence. */
function getOrderingKey({ config: { settings, endpointId }, deliveries }: DispatchJob): string | null {
  if (settings.ordered === true || (settings.ordered && settings.batch)) return endpointId;
  return settings.batch ? null : (deliveries[0]?.orderingKey ?? null);
}

/** Prepares the deliveries of one request, sends it, and reports the results to their lane. */
export class Dispatcher {
  readonly #preparer: RequestPreparer;
  readonly #clock: DatabaseClock;
  readonly #notices: NoticeEmitter;
  readonly #stopSignal: AbortSignal;
  #inFlightCount = 0;

  /** After `stopSignal`, a local error is attributed to the session's own abort and is not reported. */
  constructor(preparer: RequestPreparer, clock: DatabaseClock, notices: NoticeEmitter, stopSignal: AbortSignal) {
    this.#preparer = preparer;
    this.#clock = clock;
    this.#notices = notices;
    this.#stopSignal = stopSignal;
  }

  get inFlightCount(): number {
    return this.#inFlightCount;
  }

  dispatch(job: DispatchJob): void {
    const delivery = job.deliveries[0] as QueuedDelivery;
    this.#inFlightCount++;
    if (job.config.settings.batch || !this.#preparer.isReady(delivery, job.config)) void this.#prepareAndSend(job);
    else this.#send(job, delivery.eventId, toPreparedRequest(job, delivery), [null]);
  }

  async #prepareAndSend(job: DispatchJob): Promise<void> {
    const { deliveries, config } = job;
    const byteCount = deliveries.reduce((total, { size }) => total + (size ?? 0), 0);
    const releaseBytes = await (byteCount > MAX_INLINE_BODY_BYTES ? job.acquireBytes(byteCount) : undefined);
    let results: PendingResults = [];
    try {
      const prepared = job.maySend()
        ? await Promise.all(deliveries.map((delivery) => this.#prepare(job, delivery)))
        : [];
      results = this.#selectMembers(job, prepared);
      const first = prepared[results.indexOf(null)] as PreparedRequest | undefined;
      if (first && job.maySend()) {
        const members = deliveries.flatMap((delivery, index) =>
          results[index] === null ? toBatchMember(delivery, prepared[index] as PreparedRequest) : [],
        );
        const { id, body } = config.settings.batch
          ? serializeBatch(members)
          : { id: members[0]?.eventId, body: first.body };
        return this.#send(job, id as string, { ...first, body }, results, releaseBytes);
      }
    } catch (error) {
      this.#notices.reportError("preparing a delivery", error);
      return this.#finish(job, results, LOCAL_ERROR, releaseBytes);
    }
    this.#finish(job, results, UNSENT, releaseBytes);
  }

  #prepare(job: DispatchJob, delivery: QueuedDelivery): PrepareResult | Promise<PrepareResult> {
    const { config, client, tenant } = job;
    return this.#preparer.isReady(delivery, config)
      ? toPreparedRequest(job, delivery)
      : this.#preparer.prepare(delivery, config, client, tenant);
  }

  /**
   * Transformed bodies can exceed the byte limit, and on an ordered endpoint no delivery may overtake one that stays
   * queued.
   */
  #selectMembers({ deliveries, config }: DispatchJob, prepared: readonly PrepareResult[]): PendingResults {
    let length = 0;
    let isClosed = false;
    return prepared.map((member, index) => {
      if (isClosed) return UNSENT;
      if (member.kind !== "request") {
        isClosed = config.settings.ordered === true && member.kind !== "skipped" && member.kind !== "cancelled";
        return this.#toDispatchResult(deliveries[index] as QueuedDelivery, config, member);
      }
      const byteCount = prepared.length > 1 ? Buffer.byteLength(member.body) : 0;
      isClosed = length > 0 && length + byteCount > MAX_BATCH_BYTES;
      length += byteCount;
      return isClosed ? UNSENT : null;
    });
  }

  /** The result callback must not reference the body, which the client frees once it is written. */
  #send(
    job: DispatchJob,
    id: string,
    prepared: PreparedRequest,
    results: PendingResults,
    releaseBytes?: () => void,
  ): void {
    const { client, addressed } = prepared;
    job.onSend();
    const startedAt = this.#clock.now();
    const request = {
      eventId: id,
      body: prepared.body,
      secretsValidAt: prepared.secretsValidAt ?? startedAt,
      timeoutMs: job.config.timeout,
      isTest: job.deliveries[0]?.kind === QueueKind.test,
      tenant: job.tenant,
      deliveryId: job.deliveries[0]?.id,
      orderingKey: getOrderingKey(job),
      onBodyReleased: releaseBytes,
    };
    for (const delivery of job.deliveries) delivery.body = null;
    client.send(request, (reply) => {
      const attempt = { url: addressed.settings.shownUrl, startedAt, reply };
      if (!reply.isLocalError) return this.#finish(job, results, { kind: "sent", addressed, attempt }, releaseBytes);
      if (this.#stopSignal.aborted) return this.#finish(job, results, UNSENT, releaseBytes);
      this.#finish(job, results, LOCAL_ERROR, releaseBytes);
      this.#notices.reportError("sending a request", new Error(reply.error ?? "The request could not be made."));
    });
  }

  #finish(job: DispatchJob, results: PendingResults, requestResult: DispatchResult, releaseBytes?: () => void): void {
    releaseBytes?.();
    this.#inFlightCount--;
    job.onDone(job.deliveries.map((_, index) => results[index] ?? requestResult));
  }

  #toDispatchResult(
    delivery: QueuedDelivery,
    config: EndpointConfig,
    prepared: Exclude<PrepareResult, PreparedRequest>,
  ): DispatchResult {
    switch (prepared.kind) {
      case "changed":
        return UNSENT;
      case "failed": {
        const reply = createFunctionErrorResult(prepared.error);
        const attempt = { url: config.settings.shownUrl, startedAt: this.#clock.now(), reply, mayQuoteData: true };
        return { kind: "functionFailed", addressed: config, attempt };
      }
      case "missingDependency": {
        // Only deliveries from before the endpoint's last change are affected, so the lane continues without this one.
        this.#notices.reportError("preparing a delivery", prepared.error);
        const dueAt = Math.round(this.#clock.now() + MISSING_DEPENDENCY_DELAY_MS);
        const { countedAttempts, plannedAt } = delivery;
        return { kind: "decided", transition: { kind: "rescheduled", dueAt, countedAttempts, plannedAt } };
      }
      default:
        return { kind: "decided", transition: prepared };
    }
  }
}
