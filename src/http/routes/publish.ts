import * as z from "zod/mini";
import type { EventInput } from "../../api/events.ts";
import { eventInput } from "../../publish/input.ts";
import { parseOrThrow } from "../../validation/parse.ts";
import { parseBatch, parseEvent } from "../event-json.ts";
import { IDEMPOTENCY_HEADER, readIdempotencyKey, withIdempotencyKey } from "../idempotency-key.ts";
import { defineRoute, type Route, type RouteContext } from "../route.ts";
import { createListSchema } from "../schemas/common.ts";
import { sendResult } from "../schemas/history.ts";

const MAX_BATCH_EVENTS = 1_000;

function createBatchSchema(event: z.ZodMiniType): z.ZodMiniObject {
  return z.strictObject({ events: z.array(event).check(z.maxLength(MAX_BATCH_EVENTS)) });
}

/** Validates only the envelope. The library validates the events. */
const batchEnvelope = createBatchSchema(z.unknown());

const publishRoute = {
  method: "POST",
  access: "operator",
  scope: "publish",
  status: 202,
  requestHeaders: {
    [IDEMPOTENCY_HEADER]: "The default idempotencyKey. In a batch, event n gets this value followed by #n",
  },
} as const;

export const publishRoutes: Route[] = [
  defineRoute({
    ...publishRoute,
    name: "sendEvent",
    summary: "Publish an event. Responds once the event is stored",
    path: "/v1/events",
    allowsTenantKey: true,
    input: eventInput,
    parseEvents: parseEvent,
    output: sendResult,
    handle: ({ api, input, request }: RouteContext<EventInput>) =>
      api.send(withIdempotencyKey(input, readIdempotencyKey(request))),
  }),
  defineRoute({
    ...publishRoute,
    name: "sendBatch",
    summary: "Publish several events atomically",
    path: "/v1/events/batch",
    allowsTenantKey: true,
    input: createBatchSchema(eventInput),
    parseEvents: parseBatch,
    output: createListSchema(sendResult),
    async handle({ api, input, request }: RouteContext<{ events: EventInput[] }>) {
      parseOrThrow(batchEnvelope, input, "INVALID_INPUT", 'batch, which is {"events":[…]}');
      const key = readIdempotencyKey(request);
      const events = input.events.map((event, index) => withIdempotencyKey(event, key && `${key}#${index}`));
      return { items: await api.sendMany(events) };
    },
  }),
  defineRoute({
    ...publishRoute,
    name: "broadcastEvent",
    summary: "Publish an event to every tenant",
    path: "/v1/events/broadcast",
    input: z.omit(eventInput, { tenantId: true }),
    parseEvents: parseEvent,
    output: sendResult,
    handle: ({ service, input, request }: RouteContext<EventInput & { tenantId?: never }>) =>
      service.hooks.broadcast(withIdempotencyKey(input, readIdempotencyKey(request))),
  }),
];
