import type { Attempt, Delivery, DeliveryStatus as EngineStatus } from "../api/deliveries.ts";
import type { Endpoint, EndpointWithSecret } from "../api/endpoints.ts";
import { ENDPOINT_DISABLED_REASON_CONSECUTIVE_FAILURES_EXCEEDED } from "./constants.ts";
import type {
  DeliveryAttemptRecord,
  DeliveryAttemptStatus,
  DeliveryRecord,
  DeliveryStatus,
  EndpointRecord,
  EndpointRecordWithSecret,
} from "./record-types.ts";

/** No status maps to `skipped`, so skipped deliveries are not listed. */
export const ENGINE_STATUSES: Readonly<Record<DeliveryStatus, readonly EngineStatus[]>> = {
  PENDING: ["pending"],
  SENDING: [],
  SENT: ["delivered"],
  FAILED: ["failed", "expired", "cancelled"],
};

export function stripSecretPrefix(secret: string): string {
  return secret.replace(/^whsec_/, "");
}

function getDisabledReason({ stateCause, stateReason, breaker }: Endpoint): string | null {
  if (stateCause === "manual") return stateReason;
  if (stateCause === "gone" || stateCause === "unverified") return stateCause;
  return stateCause === "failing" || breaker.state === "open"
    ? ENDPOINT_DISABLED_REASON_CONSECUTIVE_FAILURES_EXCEEDED
    : null;
}

export function toEndpointRecord(endpoint: Endpoint): EndpointRecord {
  const { id, url, types, state, breaker, description, metadata, tenantId, createdAt, updatedAt } = endpoint;
  return {
    id,
    url,
    events: types,
    active: state === "active" && breaker.state !== "open",
    description,
    metadata,
    tenantId,
    consecutiveFailures: breaker.failures,
    disabledAt: endpoint.stateChangedAt ?? breaker.openedAt,
    disabledReason: getDisabledReason(endpoint),
    previousSecretExpiresAt: endpoint.previousSecretExpiresAt,
    createdAt,
    updatedAt,
  };
}

export function toRecordWithSecret(endpoint: EndpointWithSecret): EndpointRecordWithSecret {
  return { ...toEndpointRecord(endpoint), secret: stripSecretPrefix(endpoint.secret) };
}

function getDeliveryStatus({ status }: Delivery): DeliveryAttemptStatus {
  if (status === "pending") return "PENDING";
  return status === "delivered" ? "SENT" : "FAILED";
}

function getLastError({ status, lastAttempt, reason }: Delivery): string | null {
  if (status === "expired") return "The event expired";
  if (status === "cancelled") return reason ? `Cancelled: ${reason}` : "Cancelled";
  return lastAttempt?.error ?? null;
}

export function toDeliveryRecord(delivery: Delivery, currentUrl: string | null): DeliveryRecord {
  const { id, eventId, endpointId, tenantId, attempts, maxAttempts, nextAttemptAt, lastAttempt } = delivery;
  return {
    id,
    eventId,
    endpointId,
    destinationUrl: lastAttempt?.url ?? currentUrl,
    tenantId,
    status: getDeliveryStatus(delivery),
    attempts,
    maxAttempts,
    nextAttemptAt,
    lastAttemptAt: lastAttempt?.startedAt ?? null,
    completedAt: delivery.completedAt,
    responseStatus: lastAttempt?.responseStatus ?? null,
    responseBody: lastAttempt?.responseBody ?? null,
    latencyMs: lastAttempt?.latencyMs ?? null,
    lastError: getLastError(delivery),
  };
}

export function toAttemptRecord(attempt: Attempt, delivery: Delivery): DeliveryAttemptRecord {
  const { deliveryId, number, responseStatus, responseBody, latencyMs } = attempt;
  const endedInFailure = getDeliveryStatus(delivery) === "FAILED" && number === delivery.attempts;
  const failedStatus = endedInFailure ? "FAILED" : "PENDING";
  return {
    id: `${deliveryId}:${number}`,
    deliveryId,
    attemptNumber: number,
    status: attempt.failureKind === null ? "SENT" : failedStatus,
    responseStatus,
    responseBody,
    responseBodyTruncated: attempt.responseTruncated,
    latencyMs,
    lastError: attempt.error,
    createdAt: attempt.startedAt,
  };
}
