import type { Attempt, Delivery } from "../../api/deliveries.ts";
import type { Endpoint } from "../../api/endpoints.ts";
import type { EventTypeRecord } from "../../api/event-types.ts";
import type { EventRecord } from "../../api/events.ts";
import type { Tenant } from "../../api/tenants.ts";
import {
  getOriginalEndpointId,
  SVIX_ID_MEMBER,
  type SvixEventTypeFields,
  type SvixEventTypeMetadata,
} from "../../domain/svix.ts";
import { redactAttempt, redactEndpoint, redactEvent } from "../tenant-view.ts";
import { IDENTIFIER_PATTERN } from "./input.ts";
import type { SvixContext } from "./route.ts";

// Converts the library's objects to the response bodies of Svix.

export const MessageStatus = { success: 0, pending: 1, fail: 2, sending: 3 } as const;

type StatusText = keyof typeof MessageStatus;

/** The `reason` of a delivery that `resend` created. Its attempts have the trigger type "manual". */
export const RESEND_REASON = "Resent through the Svix API";

/** Svix's metadata values are strings. */
function toMetadata(metadata: Record<string, unknown> | null): Record<string, string> {
  const entries = Object.entries(metadata ?? {}).filter(([name]) => name !== SVIX_ID_MEMBER);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/** Returns null for a key that is not a valid Svix uid, which the library and the native API accept. */
function toUid(key: string | null): string | null {
  return key !== null && IDENTIFIER_PATTERN.test(key) ? key : null;
}

export function toApplicationOut({ id, name, externalId, metadata, createdAt, updatedAt }: Tenant): object {
  const uid = toUid(externalId);
  return { id, uid, name: name ?? id, throttleRate: null, metadata: toMetadata(metadata), createdAt, updatedAt };
}

export function getSvixEndpointId(endpoint: Endpoint): string {
  return getOriginalEndpointId(endpoint) ?? endpoint.id;
}

export function toEndpointOut({ caller, service }: SvixContext, endpoint: Endpoint): object {
  const visible = caller.tenantId === null ? endpoint : redactEndpoint(endpoint, service.settings.tenants);
  const { url, types, channels, rateLimit, createdAt, updatedAt } = visible;
  const eventTypes = types.includes("*") ? null : types;
  const throttleRate = rateLimit === null ? null : Math.min(Math.ceil(rateLimit), 65_535);
  return {
    id: getSvixEndpointId(endpoint),
    uid: toUid(visible.externalId),
    url,
    description: visible.description ?? "",
    disabled: visible.state === "disabled",
    eventTypes,
    channels: channels.length > 0 ? channels : null,
    throttleRate,
    metadata: toMetadata(visible.metadata),
    createdAt,
    updatedAt,
    // Client libraries before version 2 read these names.
    filterTypes: eventTypes,
    rateLimit: throttleRate,
    version: 1,
  };
}

export function toEventTypeFields(record: EventTypeRecord): SvixEventTypeFields {
  const { name, description, archived, schema } = record;
  const metadata: SvixEventTypeMetadata = record.metadata ?? {};
  const { deprecated = false, groupName = null, schemaVersion = "1", olderSchemas } = metadata;
  const schemas = schema && { ...olderSchemas, [schemaVersion]: schema };
  return { name, description: description ?? "", archived, deprecated, groupName, schemas };
}

export function toEventTypeOut(record: EventTypeRecord, withContent = true): object {
  const { createdAt, updatedAt } = record;
  return { ...toEventTypeFields(record), ...(!withContent && { schemas: null }), createdAt, updatedAt };
}

/** Adds a member whose value is already JSON text, so that its numbers keep their digits. */
export function appendJsonMember(objectText: string, name: string, valueText: string): string {
  return `${objectText.slice(0, -1)},"${name}":${valueText}}`;
}

export type Message = Pick<EventRecord, "id" | "type" | "idempotencyKey" | "channels" | "createdAt" | "deliverAt">;

/** `body` is undefined if the request did not ask for content, and null if it was purged. */
export function serializeMessage(message: Message, body: string | null | undefined, extraFields?: object): string {
  const { id, type, idempotencyKey, channels, createdAt, deliverAt } = message;
  const fields = {
    id,
    eventId: toUid(idempotencyKey),
    eventType: type,
    channels: channels.length > 0 ? channels : null,
    timestamp: createdAt.toISOString(),
    deliverAt,
    ...extraFields,
  };
  return appendJsonMember(JSON.stringify(fields), "payload", body === null ? '{"expired":true}' : (body ?? "{}"));
}

export function toVisibleEvent<Event extends EventRecord>({ caller }: SvixContext, event: Event): Event {
  return caller.tenantId === null ? event : redactEvent(event);
}

/** "sending" means that an attempt has failed and another will follow. */
export function getDeliveryStatusText({ status, attempts }: Delivery): StatusText {
  if (status === "pending") return attempts === 0 ? "pending" : "sending";
  return status === "delivered" ? "success" : "fail";
}

export function toStatusFields(delivery: Delivery): object {
  const statusText = getDeliveryStatusText(delivery);
  return { status: MessageStatus[statusText], statusText, nextAttempt: delivery.nextAttemptAt };
}

export function getAttemptStatusText({ failureKind }: Attempt): StatusText {
  return failureKind === null ? "success" : "fail";
}

export function parseAttemptId(id: string): { deliveryId: string; number: number } | null {
  const match = /^atmpt_([\da-f-]{36})_(\d{1,9})$/.exec(id);
  return match && { deliveryId: match[1] as string, number: Number(match[2]) };
}

export function toAttemptOut(
  { caller }: SvixContext,
  { delivery, attempt, endpointId }: { delivery: Delivery; attempt: Attempt; endpointId: string },
  withContent: boolean,
): object {
  const { url, responseStatus, responseBody, error } = caller.tenantId === null ? attempt : redactAttempt(attempt);
  const statusText = getAttemptStatusText(attempt);
  return {
    id: `atmpt_${delivery.id}_${attempt.number}`,
    msgId: delivery.eventId,
    endpointId,
    url,
    response: (withContent && (responseStatus === null ? error : responseBody)) || "",
    responseStatusCode: responseStatus ?? 0,
    responseDurationMs: attempt.latencyMs,
    status: MessageStatus[statusText],
    statusText,
    triggerType: delivery.reason === RESEND_REASON ? 1 : 0,
    timestamp: attempt.startedAt,
  };
}
