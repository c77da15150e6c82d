import * as z from "zod/mini";
import { HooklaneError } from "../../../api/errors.ts";
import type { EventRecord } from "../../../api/events.ts";
import type { TenantApi } from "../../../api/hooklane.ts";
import { eraseEventBody } from "../../../history/erase-content.ts";
import { getContext, getTenantContext } from "../../../runtime/context.ts";
import { instant } from "../../../validation/fields.ts";
import { ApiResponse } from "../../api-response.ts";
import { getMemberSource } from "../../event-json.ts";
import { readIdempotencyKey } from "../../idempotency-key.ts";
import { requireFound } from "../../route.ts";
import { createValidationError } from "../errors.ts";
import {
  booleanParameter,
  createChannelList,
  identifier,
  instantParameter,
  jsonObject,
  pageParameters,
} from "../input.ts";
import { readListPage } from "../pages.ts";
import { bindApplication, findMessage, requireApplication, requireMessage } from "../resolve.ts";
import { defineSvixRoute, type SvixContext, type SvixRoute } from "../route.ts";
import { serializeMessage, toVisibleEvent } from "../views.ts";
import { applicationIn, resolveOrCreateApplication } from "./applications.ts";

const DAY_MS = 86_400_000;
/** Client libraries send this `payloadRetentionPeriod` when the caller sets none. */
const DEFAULT_RETENTION_DAYS = 90;
/** An `eventId` cannot contain a colon, so the two kinds of idempotency key never collide. */
const HEADER_KEY_PREFIX = "idem:";

const contentParameters = z.object({ with_content: z._default(booleanParameter, true) });

export const messageListParameters = z.extend(contentParameters, {
  ...pageParameters,
  channel: z.optional(identifier),
  before: z.optional(instantParameter),
  after: z.optional(instantParameter),
  event_types: z.optional(
    z.pipe(
      z.transform((text: unknown) => String(text).split(",")),
      z.array(identifier),
    ),
  ),
});

export type MessageListQuery = z.output<typeof messageListParameters>;

/** Returns the library's filter for `event_types`. It takes one type, so `matchesMessageFilter` applies a longer list. */
export function toTypeFilter({ event_types: types }: MessageListQuery): { type?: string } {
  return types?.length === 1 ? { type: types[0] } : {};
}

export function matchesMessageFilter({ type, channels }: EventRecord, query: MessageListQuery): boolean {
  return (
    (query.event_types?.includes(type) ?? true) && (query.channel === undefined || channels.includes(query.channel))
  );
}

function isJsonText(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const messageIn = z.object({
  eventType: identifier,
  payload: jsonObject,
  eventId: z.optional(identifier),
  channels: z.optional(createChannelList(5)),
  deliverAt: z.optional(instant),
  application: z.optional(applicationIn),
  payloadRetentionPeriod: z.optional(z.int()),
  transformationsParams: z.optional(
    z.object({
      rawPayload: z.optional(
        z.string().check(z.refine(isJsonText, "must be JSON: Hooklane sends no other content type")),
      ),
      headers: z.optional(z.object({ "content-type": z.optional(z.literal("application/json")) })),
    }),
  ),
});

type CreateContext = SvixContext<z.output<typeof contentParameters>, z.output<typeof messageIn>>;

function assertRetentionPeriod({ service, body }: CreateContext): void {
  const days = body.payloadRetentionPeriod ?? DEFAULT_RETENTION_DAYS;
  if (days === DEFAULT_RETENTION_DAYS || days * DAY_MS === getContext(service.hooks).config.retention.bodies) return;
  const message =
    "Hooklane has no retention period for a single message. Set retention.bodies to this period, or omit it.";
  throw createValidationError("payloadRetentionPeriod", message);
}

/** Responds to a request whose `eventId` or `Idempotency-Key` belongs to the stored message `id`. */
async function respondToDuplicate(context: CreateContext, api: TenantApi, id: string): Promise<ApiResponse> {
  const event = await requireMessage(api, id);
  if (context.body.eventId !== undefined && event.correlationId !== readIdempotencyKey(context.request)) {
    throw new HooklaneError("CONFLICT", `A message with the eventId "${context.body.eventId}" already exists.`);
  }
  // The request's payload is returned, because a key that can only publish must not read a stored one.
  return createMessageResponse(context, event);
}

function getPayloadText({ body, bodyText }: CreateContext): string {
  return body.transformationsParams?.rawPayload ?? getMemberSource(bodyText, "payload");
}

function createMessageResponse(context: CreateContext, message: Parameters<typeof serializeMessage>[0]): ApiResponse {
  const payload = context.query.with_content ? getMemberSource(context.bodyText, "payload") : undefined;
  return new ApiResponse(202, serializeMessage(message, payload), "application/json");
}

/**
 * The event's idempotency key is the `eventId`, or else the `Idempotency-Key`, so the insert itself detects a
 * duplicate. If there is an `eventId`, the header is stored as the correlation id, which distinguishes a retry from a
 * conflict.
 */
async function createMessage(context: CreateContext): Promise<ApiResponse> {
  const { eventType: type, eventId, channels, application, deliverAt } = context.body;
  assertRetentionPeriod(context);
  const headerKey = readIdempotencyKey(context.request);
  const { hooks } = context.service;
  const tenantId = await resolveOrCreateApplication(context, application);
  if (eventId !== undefined) {
    // The unique index covers one event type, and an `eventId` must be unique across types.
    const [existing] = (await hooks.events.list({ tenantId, idempotencyKey: eventId, limit: 1 })).items;
    if (existing) return respondToDuplicate(context, hooks, existing.id);
  }
  const idempotencyKey = eventId ?? (headerKey === undefined ? null : HEADER_KEY_PREFIX + headerKey);
  const correlationId = eventId === undefined ? undefined : headerKey;
  const createdAt = new Date();
  const { id, reused } = await hooks.send({
    tenantId,
    type,
    body: getPayloadText(context),
    envelope: false,
    channels,
    deliverAt,
    idempotencyKey: idempotencyKey ?? undefined,
    correlationId,
  });
  if (reused) return respondToDuplicate(context, hooks, id);
  const times = { createdAt, deliverAt: deliverAt === undefined ? null : new Date(deliverAt) };
  return createMessageResponse(context, { id, type, idempotencyKey, channels: channels ?? [], ...times });
}

/** Returns false if the application has no such message. */
async function expungeMessage({ service }: SvixContext, tenantId: string, idOrEventId: string): Promise<boolean> {
  const event = await findMessage(service.hooks.tenant(tenantId), idOrEventId);
  return (
    event !== null && eraseEventBody(await getTenantContext(getContext(service.hooks), tenantId), tenantId, event.id)
  );
}

export const messageRoutes: SvixRoute[] = [
  defineSvixRoute({
    name: "createMessage",
    method: "POST",
    path: "/app/:app/msg",
    access: "operator",
    scope: "publish",
    allowsTenantKey: true,
    containsPayload: true,
    skipsResponseStore: true,
    query: contentParameters,
    body: messageIn,
    handle: createMessage,
  }),
  defineSvixRoute({
    name: "listMessages",
    method: "GET",
    path: "/app/:app/msg",
    access: "tenant",
    query: messageListParameters,
    async handle(context) {
      const { query } = context;
      const { events } = await bindApplication(context);
      return readListPage<EventRecord>(
        {
          read: (page) => events.list({ ...page, ...toTypeFilter(query), since: query.after, until: query.before }),
          getKey: ({ id }) => id,
          async expand(record) {
            const event = toVisibleEvent(context, record);
            if (!matchesMessageFilter(event, query)) return [];
            const body = query.with_content ? ((await events.get(event.id))?.body ?? null) : undefined;
            return [serializeMessage(event, body)];
          },
        },
        query,
      );
    },
  }),
  defineSvixRoute({
    name: "getMessage",
    method: "GET",
    path: "/app/:app/msg/:message",
    access: "tenant",
    query: contentParameters,
    async handle(context) {
      const event = toVisibleEvent(
        context,
        await requireMessage(await bindApplication(context), context.params.message),
      );
      const text = serializeMessage(event, context.query.with_content ? event.body : undefined);
      return new ApiResponse(200, text, "application/json");
    },
  }),
  defineSvixRoute({
    name: "expungeMessage",
    method: "DELETE",
    path: "/app/:app/msg/:message/content",
    access: "operator",
    async handle(context) {
      const { message } = context.params;
      requireFound(await expungeMessage(context, (await requireApplication(context)).id, message), "message", message);
      return undefined;
    },
  }),
  defineSvixRoute({
    name: "expungeMessages",
    method: "POST",
    path: "/app/:app/msg/bulk-expunge",
    access: "operator",
    body: z.object({ ids: z._default(z.array(identifier).check(z.maxLength(1_000)), []) }),
    async handle(context) {
      const tenant = await requireApplication(context);
      const results = new Map<string, string>();
      for (const id of new Set(context.body.ids)) {
        results.set(id, (await expungeMessage(context, tenant.id, id)) ? "expunged" : "not-found");
      }
      return { results: Object.fromEntries(results) };
    },
  }),
];
