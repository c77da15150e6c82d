import type { SendResult } from "../../destinations/destination.ts";
import { QueueKind } from "../../domain/queue-kind.ts";
import { computeRetryStep } from "../../domain/retry.ts";
import type { QueuedDelivery } from "../../store/queries/pages.ts";
import type { BufferedDelivery } from "../lanes/key-chains.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";

export interface CompletedAttempt {
  /** With any password redacted. */
  url: string;
  startedAt: number;
  reply: SendResult;
  /** True if `reply.error` is the message of the app's filter or transform. */
  mayQuoteData?: boolean;
}

export type DeliveryTransition =
  | { kind: "delivered" | "failed" | "expired" }
  | { kind: "skipped" | "cancelled"; reason: string }
  /** `queueKind` defaults to `timed`. */
  | { kind: "rescheduled"; queueKind?: number; dueAt: number; countedAttempts: number; plannedAt: number | null };

/** The result of processing a delivery, kept in memory until the recorder has stored it. */
export interface Outcome {
  delivery: Pick<QueuedDelivery, "id" | "endpointKey" | "eventId" | "attempts" | "enqueuedAt" | "trace"> &
    Partial<Pick<QueuedDelivery, "orderingKey">>;
  endpointId: string;
  tenant: string;
  maxAttempts: number;
  transition: DeliveryTransition;
  /** Null when no request was made. */
  attempt: CompletedAttempt | null;
  /** Attempt numbers that were already in use: an attempt in flight at a cancel can be stored after a manual retry. */
  skippedAttemptNumbers?: number;
  lane: { onRecorded(outcome: Outcome): void } | null;
}

/** False for a delivery that is only parked or scheduled. */
export function isRetry(transition: DeliveryTransition): boolean {
  return transition.kind === "rescheduled" && transition.queueKind === undefined;
}

/** True if, on an endpoint with `ordered: true`, the delivery stays ahead of the later ones. */
export function blocksOrder(transition: DeliveryTransition): boolean {
  return transition.kind === "rescheduled" && transition.queueKind !== QueueKind.scheduled;
}

/** Returns the number of attempts of the delivery, including this one. */
export function getAttemptCount({ delivery, attempt, skippedAttemptNumbers = 0 }: Outcome): number {
  return delivery.attempts + skippedAttemptNumbers + (attempt ? 1 : 0);
}

export function computeTransition(
  delivery: QueuedDelivery,
  config: EndpointConfig,
  attempt: CompletedAttempt,
  now: number,
  random: number,
): DeliveryTransition {
  const { responseClass, retryAfterMs } = attempt.reply;
  const { countedAttempts, maxAttempts, expiresAt } = delivery;
  const plannedAt = delivery.plannedAt ?? delivery.dueAt;
  const earlyByMs = plannedAt > attempt.startedAt ? Math.max(1, plannedAt - now) : 0;
  const policy = maxAttempts === null ? config.retry : { ...config.retry, maxAttempts };
  const step = computeRetryStep(policy, { responseClass, countedAttempts, earlyByMs, retryAfterMs }, random);
  if (step.kind !== "retry") return step;
  // The retry is due at `expiresAt` at the latest, so that it does not block an ordered lane after that time.
  const dueAt = Math.min(Math.round(now + step.afterMs), expiresAt ?? Number.POSITIVE_INFINITY);
  return {
    kind: "rescheduled",
    dueAt,
    countedAttempts: step.countedAttempts,
    plannedAt: earlyByMs > 0 ? delivery.plannedAt : null,
  };
}

/** Creates the result of an attempt in which the app's filter or transform threw. */
export function createFunctionErrorResult(error: string): SendResult {
  return {
    responseStatus: null,
    responseBody: null,
    responseTruncated: false,
    latencyMs: 0,
    failureKind: "dispatch_error",
    error: error
      .slice(0, 1_000)
      .toWellFormed()
      .replace(/\p{Cc}/gu, " "),
    validationReason: null,
    resolvedIp: null,
    requestHeaders: null,
    responseHeaders: null,
    responseClass: "retryable",
    isOverloaded: false,
    retryAfterMs: null,
    endpointRetryAfterMs: null,
    challengeResponse: null,
    isLocalError: false,
  };
}

export function computeTransitionWithoutRequest(
  { size, expiresAt, deliverAt, cancelledAt, deferral, countedAttempts, plannedAt }: BufferedDelivery,
  { state }: EndpointConfig,
  now: number,
): DeliveryTransition | null {
  if (state === "deleted") return { kind: "cancelled", reason: "The endpoint was deleted." };
  // Checked first: if a parked delivery ended instead, the next one of its key could overtake the one that blocks it.
  if (deferral === "parked")
    return { kind: "rescheduled", queueKind: QueueKind.parked, dueAt: 0, countedAttempts, plannedAt };
  if (size === null) return { kind: "cancelled", reason: "The event was erased." };
  if (cancelledAt !== null) return { kind: "cancelled", reason: "The event was cancelled." };
  if (deferral === "scheduled") {
    return { kind: "rescheduled", queueKind: QueueKind.scheduled, dueAt: deliverAt ?? 0, countedAttempts, plannedAt };
  }
  return expiresAt !== null && expiresAt <= now ? { kind: "expired" } : null;
}
