import type { Attempt, Delivery, DeliveryWithBody } from "../../api/deliveries.ts";
import type { EventRecord, EventWithBody, Explanation } from "../../api/events.ts";
import { type Columns, formatDetails, formatTable } from "../terminal/table.ts";
import { colorize, indent } from "../terminal/text.ts";
import { formatMilliseconds } from "./endpoints.ts";

export const EVENT_COLUMNS: Columns<EventRecord> = {
  ID: ({ id }) => id,
  PUBLISHED: ({ createdAt }) => createdAt,
  TENANT: ({ tenantId, broadcast }) => (broadcast ? "(all)" : tenantId),
  TYPE: ({ type }) => type,
};

export const DELIVERY_COLUMNS: Columns<Delivery> = {
  ID: ({ id }) => id,
  CREATED: ({ createdAt }) => createdAt,
  STATUS: ({ status }) => status,
  ATTEMPTS: ({ attempts }) => attempts,
  ENDPOINT: formatDeliveryEndpoint,
  TYPE: ({ eventType }) => eventType,
  RESULT: ({ lastAttempt }) => lastAttempt && getAttemptResult(lastAttempt),
};

export const EXPLANATION_COLUMNS: Columns<Explanation> = {
  ENDPOINT: ({ endpointId }) => endpointId,
  URL: ({ url }) => url,
  OUTCOME: ({ code }) => code,
  DELIVERY: ({ deliveryId }) => deliveryId,
  REASON: ({ message }) => message,
};

function formatDeliveryEndpoint({ endpointId, endpointState }: Delivery): string {
  return endpointState === "deleted" ? `${endpointId} (deleted)` : endpointId;
}

function formatHeaders(headers: Attempt["requestHeaders"] | undefined): string {
  return Object.entries(headers ?? {})
    .map(([name, value]) => `${name}: ${value}`)
    .join("\n");
}

function getAttemptResult({ responseStatus, failureKind, error }: Attempt): number | string | null {
  return responseStatus ?? (failureKind === null ? "accepted" : error);
}

export function formatAttempts(attempts: readonly Attempt[]): string {
  if (attempts.length === 0) return "No attempt has been made.";
  return formatTable(
    {
      ATTEMPT: ({ number }) => number,
      STARTED: ({ startedAt }) => startedAt,
      LATENCY: ({ latencyMs }) => formatMilliseconds(latencyMs),
      URL: ({ url }) => url,
      RESULT: getAttemptResult,
    },
    attempts,
  );
}

function formatSection(heading: string, text: string | null | undefined): string {
  return text ? `\n\n${colorize("dim", heading)}\n${indent(text)}` : "";
}

export function formatEvent(event: EventWithBody): string {
  const fields = formatDetails({
    Id: event.id,
    Type: event.type,
    Tenant: event.tenantId,
    Broadcast: event.broadcast || null,
    "Idempotency key": event.idempotencyKey,
    "Correlation id": event.correlationId,
    Subject: event.subject,
    Channels: event.channels,
    "Only to": event.endpointIds?.length === 0 ? "nobody" : event.endpointIds,
    Published: event.createdAt,
    "Ordering key": event.orderingKey,
    "Deliver at": event.deliverAt,
    Cancelled: event.cancelledAt,
    Expires: event.expiresAt,
    "Body removed": event.purgedAt,
  });
  return fields + formatSection("BODY", event.body);
}

export function formatDelivery(delivery: DeliveryWithBody): string {
  const { lastAttempt } = delivery;
  const fields = formatDetails({
    Id: delivery.id,
    Status: delivery.status,
    Reason: delivery.reason,
    Event: delivery.eventId,
    Type: delivery.eventType,
    Endpoint: formatDeliveryEndpoint(delivery),
    Tenant: delivery.tenantId,
    Attempts: `${delivery.attempts} of ${delivery.maxAttempts}`,
    "Last attempt": lastAttempt?.startedAt,
    URL: lastAttempt?.url,
    Result: lastAttempt && getAttemptResult(lastAttempt),
    "Next attempt": delivery.nextAttemptAt,
    Created: delivery.createdAt,
    Completed: delivery.completedAt,
  });
  const response = lastAttempt?.responseTruncated ? "RESPONSE (truncated)" : "RESPONSE";
  return [
    fields,
    formatSection("REQUEST HEADERS", formatHeaders(lastAttempt?.requestHeaders)),
    formatSection("BODY", delivery.body),
    formatSection("RESPONSE HEADERS", formatHeaders(lastAttempt?.responseHeaders)),
    formatSection(response, lastAttempt?.responseBody),
  ].join("");
}
