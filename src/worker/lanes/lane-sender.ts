import type { FairnessKey } from "../../destinations/destination.ts";
import { FlowController } from "../../domain/flow-controller.ts";
import { QueueKind } from "../../domain/queue-kind.ts";
import type { EndpointClient } from "../../endpoints/endpoint-client.ts";
import type { ClaimedLane } from "../../store/queries/lane-claims.ts";
import type { QueuedDelivery } from "../../store/queries/pages.ts";
import {
  blocksOrder,
  type CompletedAttempt,
  computeTransition,
  type DeliveryTransition,
  type Outcome,
} from "../recording/outcome.ts";
import type { Recorder } from "../recording/recorder.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";
import type { Registration, Scheduler } from "../scheduling/scheduler.ts";
import type { Dispatcher, DispatchResult } from "./dispatcher.ts";
import type { LaneBreaker } from "./lane-breaker.ts";
import type { LaneQueue } from "./lane-queue.ts";

const LOCAL_ERROR_DELAY_MS = 3_000;

type SentResult = Extract<DispatchResult, { attempt: CompletedAttempt }>;

export interface SenderDependencies {
  /** The database's time. */
  clock: { now(): number };
  scheduler: Scheduler;
  dispatcher: Pick<Dispatcher, "dispatch">;
  recorder: Pick<Recorder, "add" | "hasCapacity" | "hasSpareCapacity">;
}

/** The part of `Lane` that `LaneSender` calls. */
export interface SenderOwner {
  /** False if a request that was started under `generation` must no longer be sent. */
  maySend(generation: number): boolean;
  /** `unsent` must be fetched again. */
  onRequestDone(unsent: readonly QueuedDelivery[], isLocalError: boolean): void;
  scheduleUpdate(): void;
  onRecorded(outcome: Outcome): void;
}

/** Tracks one lane's deliveries from their start until their outcome is recorded, and applies its flow control. */
export class LaneSender {
  readonly flow: FlowController;
  readonly #dependencies: SenderDependencies;
  readonly #owner: SenderOwner;
  readonly #breaker: LaneBreaker;
  readonly #queue: LaneQueue;
  readonly #registration: Registration;
  readonly #tenant: string;
  readonly #fairnessKey: FairnessKey;
  #inFlightCount = 0;
  /** How many of the `inFlightCount` requests are still being prepared. */
  #preparingCount = 0;
  #unrecordedCount = 0;
  #unrecordedBlockerCount = 0;
  #isClosed = false;

  constructor(
    dependencies: SenderDependencies,
    owner: SenderOwner,
    {
      claimed,
      breaker,
      queue,
      registration,
    }: { claimed: ClaimedLane; breaker: LaneBreaker; queue: LaneQueue; registration: Registration },
  ) {
    this.flow = new FlowController(claimed.nextRequestAt);
    this.#dependencies = dependencies;
    this.#owner = owner;
    this.#breaker = breaker;
    this.#queue = queue;
    this.#registration = registration;
    this.#tenant = claimed.tenant;
    this.#fairnessKey = registration.requests.tenant.key;
  }

  get inFlightCount(): number {
    return this.#inFlightCount;
  }

  get isPreparing(): boolean {
    return this.#preparingCount > 0;
  }

  get isIdle(): boolean {
    return this.#inFlightCount === 0 && this.#unrecordedCount === 0;
  }

  /** Whether the window, rate limit, order and breaker allow another request that is not a test. */
  mayStart({ maxConcurrency, settings }: EndpointConfig, now: number): boolean {
    if (!this.flow.hasCapacity(this.#inFlightCount, maxConcurrency) || now < this.flow.nextRequestAt) return false;
    // Otherwise several requests that were slow to prepare would be sent together.
    if (settings.rateLimit !== null && this.isPreparing) return false;
    if (!this.#breaker.isOpen && settings.ordered !== true) return true;
    // The next delivery is known only once the last failed or parked one is recorded.
    return this.#inFlightCount === 0 && this.#unrecordedBlockerCount === 0;
  }

  start(
    deliveries: readonly QueuedDelivery[],
    config: EndpointConfig,
    client: EndpointClient,
    generation: number,
  ): void {
    const { dispatcher, scheduler, clock } = this.#dependencies;
    const isTest = deliveries[0]?.kind === QueueKind.test;
    const wasProbe = this.#breaker.isOpen;
    let isSent = false;
    this.#inFlightCount++;
    this.#preparingCount++;
    dispatcher.dispatch({
      deliveries,
      config,
      client,
      tenant: this.#fairnessKey,
      acquireBytes: (byteCount) => scheduler.acquireBytes(this.#registration, byteCount),
      maySend: () => this.#owner.maySend(generation) && (isTest || this.#breaker.blockedUntil <= clock.now()),
      onSend: () => {
        isSent = true;
        this.#preparingCount--;
        if (!isTest) this.flow.recordStart(clock.now(), config.settings.rateLimit);
        if (config.settings.rateLimit !== null) this.#owner.scheduleUpdate();
      },
      onDone: (results) => {
        if (!isSent) this.#preparingCount--;
        const wasFull = !this.flow.hasCapacity(this.#inFlightCount, config.maxConcurrency);
        this.#inFlightCount--;
        scheduler.finishRequest(this.#registration);
        if (!this.#isClosed) this.#handleResults(deliveries, config, results, { wasProbe, wasFull });
        scheduler.dispatch();
      },
    });
  }

  enqueueOutcome(
    delivery: QueuedDelivery,
    { endpointId, retry }: EndpointConfig,
    transition: DeliveryTransition,
    attempt: CompletedAttempt | null = null,
  ): void {
    delivery.body = null;
    this.#unrecordedCount++;
    if (blocksOrder(transition)) this.#unrecordedBlockerCount++;
    this.#queue.buffer.markEnded(delivery, transition.kind !== "rescheduled");
    const maxAttempts = delivery.maxAttempts ?? retry.maxAttempts;
    const tenant = this.#tenant;
    this.#dependencies.recorder.add({ delivery, endpointId, tenant, maxAttempts, transition, attempt, lane: this });
  }

  onRecorded(outcome: Outcome): void {
    this.#unrecordedCount--;
    if (blocksOrder(outcome.transition)) this.#unrecordedBlockerCount--;
    this.#owner.onRecorded(outcome);
  }

  /** Results that arrive from now on are discarded. */
  close(): void {
    this.#isClosed = true;
  }

  #handleResults(
    deliveries: readonly QueuedDelivery[],
    config: EndpointConfig,
    results: readonly DispatchResult[],
    request: { wasProbe: boolean; wasFull: boolean },
  ): void {
    const now = this.#dependencies.clock.now();
    const sent = deliveries.filter((_, index) => results[index]?.kind === "sent");
    const response = results.find((result) => result.kind === "sent") as SentResult | undefined;
    // The rejection of a batch does not say which event caused it, so no delivery's attempt count increases.
    const isSplit = sent.length > 1 && response?.attempt.reply.responseClass === "rejected";
    if (isSplit) this.#queue.splitBatch(sent);
    const unsent: QueuedDelivery[] = [];
    // One jitter value for the whole batch, so that its retries are due together.
    const random = Math.random();
    for (const [index, result] of results.entries()) {
      const delivery = deliveries[index] as QueuedDelivery;
      if (result.kind === "unsent" || (isSplit && result.kind === "sent")) unsent.push(delivery);
      else if (result.kind === "decided") this.enqueueOutcome(delivery, config, result.transition);
      else {
        // The recorder replaces `reply` when it redacts a response, so each outcome needs its own attempt.
        const attempt = sent.length > 1 ? { ...result.attempt } : result.attempt;
        this.enqueueOutcome(delivery, config, computeTransition(delivery, config, attempt, now, random), attempt);
      }
    }
    if (response && !isSplit) this.#updateFlowAndBreaker(sent[0] as QueuedDelivery, config, response, request, now);
    const isLocalError = results.some((result) => result.kind === "unsent" && result.isLocalError);
    if (isLocalError) this.flow.waitUntil(now + LOCAL_ERROR_DELAY_MS);
    this.#owner.onRequestDone(unsent, isLocalError);
  }

  #updateFlowAndBreaker(
    delivery: QueuedDelivery,
    config: EndpointConfig,
    { attempt: { reply }, addressed }: SentResult,
    { wasProbe, wasFull }: { wasProbe: boolean; wasFull: boolean },
    now: number,
  ): void {
    const { responseClass, responseStatus, isOverloaded, latencyMs } = reply;
    // A failed test, and a response from a URL that has been replaced, do not count against the endpoint.
    const isCurrent = addressed.settings.url === config.settings.url && this.#breaker.appliesTo(config);
    if (!isCurrent || (delivery.kind === QueueKind.test && responseClass !== "accepted")) return;
    if (responseClass === "retryable") {
      this.flow.recordFailure({ isOverloaded, hasResponse: responseStatus !== null }, now);
    } else if (this.#breaker.isOpen) {
      this.flow.resetWindow();
    } else {
      const isWorkerBusy = this.#dependencies.scheduler.isBusy;
      const success = { latencyMs, wasFull: wasFull && this.#queue.buffer.hasBacklog, isWorkerBusy };
      this.flow.recordSuccess(success, config.maxConcurrency);
    }
    const observation = {
      responseClass,
      wasProbe,
      isFirstAttempt: delivery.countedAttempts === 0,
      isOrdered: config.settings.ordered !== false,
      now: Math.round(now),
    };
    this.#breaker.recordResponse(config, observation, reply.endpointRetryAfterMs);
  }
}
