import * as z from "zod/mini";
import {
  boolean,
  integer,
  nullableNumber,
  nullableString,
  nullableTimestamp,
  registerComponent,
  string,
  stringArray,
  timestamp,
  urlRejectionReason,
} from "./common.ts";

export const sendResult = registerComponent("SendResult", z.object({ id: string, reused: boolean }));

const eventFields = {
  id: string,
  type: string,
  tenantId: nullableString,
  broadcast: boolean,
  idempotencyKey: nullableString,
  correlationId: nullableString,
  subject: nullableString,
  channels: stringArray,
  endpointIds: z.nullable(stringArray),
  createdAt: timestamp,
  expiresAt: nullableTimestamp,
  deliverAt: nullableTimestamp,
  orderingKey: nullableString,
  cancelledAt: nullableTimestamp,
  purgedAt: nullableTimestamp,
};

export const event = registerComponent("Event", z.object(eventFields));

export const eventWithBody = registerComponent(
  "EventWithBody",
  z.object({ ...eventFields, body: nullableString, envelope: z.nullable(z.boolean()) }),
);

export const cancelEventResult = registerComponent(
  "CancelEventResult",
  z.object({ eventId: string, deliveriesCancelled: integer }),
);

export const replayResult = registerComponent(
  "ReplayResult",
  z.object({ eventId: string, deliveriesCreated: integer, endpointIds: stringArray }),
);

export const explanation = registerComponent(
  "Explanation",
  z.object({
    endpointId: string,
    url: string,
    description: nullableString,
    code: z.enum([
      "delivered",
      "failed",
      "retry_scheduled",
      "scheduled",
      "queued",
      "held",
      "not_subscribed",
      "not_targeted",
      "filtered",
      "created_later",
      "disabled",
      "deleted",
      "expired",
      "cancelled",
      "not_routed",
    ]),
    message: string,
    deliveryId: nullableString,
    at: nullableTimestamp,
  }),
);

export const attempt = registerComponent(
  "Attempt",
  z.object({
    deliveryId: string,
    number: integer,
    startedAt: timestamp,
    url: string,
    responseStatus: nullableNumber,
    responseBody: nullableString,
    responseTruncated: boolean,
    latencyMs: z.number(),
    failureKind: z.nullable(z.enum(["http_error", "dispatch_error", "url_validation"])),
    error: nullableString,
    validationReason: z.nullable(urlRejectionReason),
    resolvedIp: nullableString,
    requestHeaders: z.nullable(z.record(string, string)),
    responseHeaders: z.nullable(z.record(string, string)),
  }),
);

const deliveryFields = {
  id: string,
  eventId: string,
  eventType: string,
  endpointId: string,
  endpointUrl: string,
  endpointDescription: nullableString,
  endpointState: z.enum(["active", "paused", "disabled", "deleted"]),
  tenantId: nullableString,
  status: z.enum(["pending", "delivered", "failed", "expired", "skipped", "cancelled"]),
  canRetry: boolean,
  attempts: integer,
  maxAttempts: integer,
  lastAttempt: z.nullable(attempt),
  nextAttemptAt: nullableTimestamp,
  reason: nullableString,
  createdAt: timestamp,
  completedAt: nullableTimestamp,
};

export const delivery = registerComponent("Delivery", z.object(deliveryFields));

export const deliveryWithBody = registerComponent(
  "DeliveryWithBody",
  z.object({ ...deliveryFields, body: nullableString }),
);

export const retryFailedResult = registerComponent(
  "RetryFailedResult",
  z.object({ matched: integer, retried: integer, skipped: integer, until: z.optional(timestamp) }),
);

export const cancelPendingResult = registerComponent(
  "CancelPendingResult",
  z.object({ matched: integer, cancelled: integer, until: z.optional(timestamp) }),
);

export const deliveryCount = registerComponent("DeliveryCount", z.object({ count: integer, hasMore: boolean }));
