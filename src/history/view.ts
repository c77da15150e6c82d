import type { Attempt, Delivery, DeliveryStatus } from "../api/deliveries.ts";
import type { EventRecord } from "../api/events.ts";
import type { Config } from "../config/config.ts";
import { overrideRetry } from "../config/retry-options.ts";
import type { IdCipher } from "../crypto/id-cipher.ts";
import { QueueKind } from "../domain/queue-kind.ts";
import type { AttemptRow, DeliveryRow } from "../store/queries/history/deliveries.ts";
import type { EndpointSummary } from "../store/queries/history/endpoint-lookups.ts";
import type { EventRow } from "../store/queries/history/events.ts";
import { toDateOrNull } from "../util/to-date-or-null.ts";
import { toPublicTenant } from "../validation/tenant-scope.ts";

export function toEvent(row: EventRow): EventRecord {
  return {
    id: row.id,
    type: row.type,
    tenantId: toPublicTenant(row.tenant),
    broadcast: row.broadcast === 1,
    idempotencyKey: row.idempotencyKey,
    correlationId: row.correlationId,
    subject: row.subject,
    channels: JSON.parse(row.channels ?? "[]"),
    endpointIds: JSON.parse(row.endpointIds ?? "null"),
    createdAt: new Date(row.createdAt),
    expiresAt: toDateOrNull(row.expiresAt),
    deliverAt: toDateOrNull(row.deliverAt),
    orderingKey: row.orderingKey,
    cancelledAt: toDateOrNull(row.cancelledAt),
    purgedAt: toDateOrNull(row.purgedAt),
  };
}

export function getPublicId(idCipher: IdCipher, { id, importedId }: Pick<DeliveryRow, "id" | "importedId">): string {
  return importedId ?? idCipher.toUuid(id);
}

export function toAttempt(deliveryId: string, row: AttemptRow): Attempt {
  return {
    deliveryId,
    number: row.number ?? 0,
    startedAt: new Date(row.startedAt),
    url: row.url,
    responseStatus: row.responseStatus,
    responseBody: row.responseBody,
    responseTruncated: row.responseTruncated === 1,
    latencyMs: row.latencyMs,
    failureKind: row.failureKind as Attempt["failureKind"],
    error: row.error,
    validationReason: row.validationReason as Attempt["validationReason"],
    resolvedIp: row.resolvedIp,
    requestHeaders: JSON.parse(row.requestHeaders ?? "null"),
    responseHeaders: JSON.parse(row.responseHeaders ?? "null"),
  };
}

export function getDeliveryStatus({ dueAt, terminalStatus }: DeliveryRow): DeliveryStatus {
  return dueAt === null ? ((terminalStatus as DeliveryStatus | null) ?? "delivered") : "pending";
}

export function getCompletedAt(row: DeliveryRow): number | null {
  const status = getDeliveryStatus(row);
  if (status === "pending") return null;
  return status === "delivered" && row.number !== null ? row.startedAt + row.latencyMs : row.endedAt;
}

/** Returns the time of the retry or the `deliverAt` that the delivery waits for, or null if it has none. */
export function getScheduledAt({ queueKind, dueAt }: DeliveryRow): number | null {
  return queueKind === QueueKind.timed || queueKind === QueueKind.scheduled ? dueAt : null;
}

const RETRYABLE_STATUSES: readonly DeliveryStatus[] = ["failed", "expired", "cancelled"];

export function toDelivery(idCipher: IdCipher, config: Config, row: DeliveryRow, endpoint: EndpointSummary): Delivery {
  const policyMaxAttempts = overrideRetry(config.retry, JSON.parse(endpoint.retry ?? "null")).maxAttempts;
  const id = getPublicId(idCipher, row);
  const status = getDeliveryStatus(row);
  const attempts = row.number ?? 0;
  const isEventSendable = row.hasBody === 1 && row.isEventCancelled === 0;
  return {
    id,
    eventId: row.eventId,
    eventType: row.eventType,
    endpointId: endpoint.id,
    endpointUrl: endpoint.url,
    endpointDescription: endpoint.description,
    endpointState: endpoint.state as Delivery["endpointState"],
    tenantId: toPublicTenant(row.tenant),
    status,
    canRetry: RETRYABLE_STATUSES.includes(status) && isEventSendable && endpoint.state !== "deleted",
    attempts,
    maxAttempts: Math.max(row.maxAttempts ?? policyMaxAttempts, attempts + Number(status === "pending")),
    lastAttempt: row.number === null ? null : toAttempt(id, row),
    nextAttemptAt: toDateOrNull(getScheduledAt(row)),
    reason: row.reason,
    createdAt: new Date(row.createdAt),
    completedAt: toDateOrNull(getCompletedAt(row)),
  };
}
