import * as z from "zod/mini";
import type { Attempt, Delivery, DeliveryFilter, DeliveryStatus } from "../../../api/deliveries.ts";
import { HooklaneError } from "../../../api/errors.ts";
import type { TenantApi } from "../../../api/hooklane.ts";
import { eraseAttemptResponse } from "../../../history/erase-content.ts";
import { getContext, getTenantContext } from "../../../runtime/context.ts";
import type { ApiResponse } from "../../api-response.ts";
import { requireFound } from "../../route.ts";
import { booleanParameter, createEnumParameter, pageParameters } from "../input.ts";
import { readListPage } from "../pages.ts";
import { bindApplication, bindEndpoint, requireEndpoint, requireMessage } from "../resolve.ts";
import { defineSvixRoute, type SvixContext, type SvixRoute } from "../route.ts";
import {
  appendJsonMember,
  getAttemptStatusText,
  getDeliveryStatusText,
  getSvixEndpointId,
  MessageStatus,
  parseAttemptId,
  RESEND_REASON,
  serializeMessage,
  toAttemptOut,
  toEndpointOut,
  toStatusFields,
  toVisibleEvent,
} from "../views.ts";
import { matchesMessageFilter, messageListParameters, toTypeFilter } from "./messages.ts";

/** `true` permits statuses beyond the four basic ones. Hooklane returns only those four. */
const expandedStatuses = { expanded_statuses: z.optional(booleanParameter) };

const attemptedMessageParameters = z.extend(messageListParameters, {
  ...expandedStatuses,
  status: z.optional(createEnumParameter([0, 1, 2, 3])),
});

const attemptParameters = z.extend(attemptedMessageParameters, {
  status_code_class: z.optional(createEnumParameter([0, 100, 200, 300, 400, 500])),
  with_msg: z._default(booleanParameter, false),
});

type AttemptQuery = z.output<typeof attemptParameters>;

/** The library's statuses for each value of `MessageStatus`. */
const DELIVERY_STATUSES: readonly (readonly DeliveryStatus[])[] = [
  ["delivered"],
  ["pending"],
  ["failed", "expired", "cancelled", "skipped"],
  ["pending"],
];

function isInRange(time: Date, { before = Infinity, after = -Infinity }: { before?: number; after?: number }): boolean {
  return time.getTime() >= after && time.getTime() < before;
}

function matchesAttemptFilter(attempt: Attempt, query: AttemptQuery): boolean {
  const status = MessageStatus[getAttemptStatusText(attempt)];
  const statusClass = Math.floor((attempt.responseStatus ?? 0) / 100) * 100;
  return (
    (query.status ?? status) === status &&
    (query.status_code_class ?? statusClass) === statusClass &&
    isInRange(attempt.startedAt, query)
  );
}

/** A deleted endpoint is named by its id in Hooklane. */
async function loadSvixEndpointId({ endpoints }: TenantApi, id: string): Promise<string> {
  const endpoint = await endpoints.get(id);
  return endpoint ? getSvixEndpointId(endpoint) : id;
}

/** A resend adds a delivery, and the newest one has the message's status at the endpoint. */
async function isNewestDelivery({ deliveries }: TenantApi, { id, eventId, endpointId }: Delivery): Promise<boolean> {
  return (await deliveries.list({ eventId, endpointId, limit: 1 })).items[0]?.id === id;
}

/** Lists the newest delivery first, and within each delivery the newest attempt first. */
function listAttempts(
  context: SvixContext<AttemptQuery>,
  api: TenantApi,
  filter: Pick<DeliveryFilter, "endpointId" | "eventId">,
): Promise<ApiResponse> {
  const { query } = context;
  const endpointIds = new Map<string, Promise<string>>();

  async function expand(delivery: Delivery): Promise<string[]> {
    const { lastAttempt, eventId, eventType } = delivery;
    const isListed =
      lastAttempt !== null &&
      (filter.eventId ?? eventId) === eventId &&
      (filter.endpointId ?? delivery.endpointId) === delivery.endpointId &&
      (query.event_types?.includes(eventType) ?? true) &&
      isInRange(lastAttempt.startedAt, { after: query.after });
    if (!isListed || (delivery.attempts === 1 && !matchesAttemptFilter(lastAttempt, query))) return [];
    const stored = query.channel !== undefined || query.with_msg ? await api.events.get(eventId) : null;
    const event = stored && toVisibleEvent(context, stored);
    if (query.channel !== undefined && !(event && matchesMessageFilter(event, query))) return [];
    const message = query.with_msg && event && serializeMessage(event, query.with_content ? event.body : undefined);
    const endpointId = await endpointIds.getOrInsertComputed(delivery.endpointId, (id) => loadSvixEndpointId(api, id));
    return (await api.deliveries.attempts(delivery.id))
      .filter((attempt) => matchesAttemptFilter(attempt, query))
      .map((attempt) => JSON.stringify(toAttemptOut(context, { delivery, attempt, endpointId }, query.with_content)))
      .map((text) => (message ? appendJsonMember(text, "msg", message) : text))
      .reverse();
  }

  return readListPage<Delivery>(
    {
      // `after` cannot narrow the read: an old delivery can have a recent attempt.
      read: (page) => api.deliveries.list({ ...page, ...filter, ...toTypeFilter(query), until: query.before }),
      getKey: ({ id }) => id,
      get: (id) => api.deliveries.get(id),
      expand,
    },
    query,
  );
}

async function requireAttempt(context: SvixContext): Promise<{ api: TenantApi; delivery: Delivery; attempt: Attempt }> {
  const { message, attempt: attemptId } = context.params;
  const api = await bindApplication(context);
  const event = await requireMessage(api, message);
  const { deliveryId, number } = requireFound(parseAttemptId(attemptId), "attempt", attemptId);
  const delivery = await api.deliveries.get(deliveryId);
  const attempts = delivery?.eventId === event.id ? await api.deliveries.attempts(deliveryId) : [];
  const attempt = requireFound(attempts.find((candidate) => candidate.number === number) ?? null, "attempt", attemptId);
  return { api, delivery: delivery as Delivery, attempt };
}

const tenantRead = { method: "GET", access: "tenant" } as const;

export const attemptRoutes: SvixRoute[] = [
  defineSvixRoute({
    ...tenantRead,
    name: "listAttemptsByEndpoint",
    path: "/app/:app/attempt/endpoint/:endpoint",
    query: attemptParameters,
    async handle(context) {
      const { api, id } = await bindEndpoint(context);
      return listAttempts(context, api, { endpointId: id });
    },
  }),
  defineSvixRoute({
    ...tenantRead,
    name: "listAttemptsByMessage",
    path: "/app/:app/attempt/msg/:message",
    query: z.extend(attemptParameters, { endpoint_id: z.optional(z.string()) }),
    async handle(context) {
      const { endpoint_id: endpoint } = context.query;
      const api = await bindApplication(context);
      const eventId = (await requireMessage(api, context.params.message)).id;
      const endpointId = endpoint === undefined ? undefined : (await requireEndpoint(api, endpoint)).id;
      return listAttempts(context, api, { eventId, endpointId });
    },
  }),
  defineSvixRoute({
    ...tenantRead,
    name: "listAttemptedMessages",
    path: "/app/:app/endpoint/:endpoint/msg",
    query: attemptedMessageParameters,
    async handle(context) {
      const { api, id, query } = await bindEndpoint(context);
      const status = query.status === undefined ? undefined : DELIVERY_STATUSES[query.status];
      return readListPage<Delivery>(
        {
          read: (page) =>
            api.deliveries.list({ ...page, ...toTypeFilter(query), endpointId: id, status, since: query.after }),
          getKey: (delivery) => delivery.id,
          async expand(delivery) {
            if (query.status !== undefined && query.status !== MessageStatus[getDeliveryStatusText(delivery)])
              return [];
            const stored = await api.events.get(delivery.eventId);
            const event = stored && toVisibleEvent(context, stored);
            if (!event || !matchesMessageFilter(event, query) || !isInRange(event.createdAt, query)) return [];
            if (!(await isNewestDelivery(api, delivery))) return [];
            return [serializeMessage(event, query.with_content ? event.body : undefined, toStatusFields(delivery))];
          },
        },
        query,
      );
    },
  }),
  defineSvixRoute({
    ...tenantRead,
    name: "listAttemptedDestinations",
    path: "/app/:app/msg/:message/endpoint",
    query: z.object(pageParameters),
    async handle(context) {
      const api = await bindApplication(context);
      const eventId = (await requireMessage(api, context.params.message)).id;
      return readListPage<Delivery>(
        {
          read: (page) => api.deliveries.list({ ...page, eventId }),
          getKey: ({ id }) => id,
          async expand(delivery) {
            const endpoint = (await isNewestDelivery(api, delivery)) && (await api.endpoints.get(delivery.endpointId));
            return endpoint
              ? [JSON.stringify({ ...toEndpointOut(context, endpoint), ...toStatusFields(delivery) })]
              : [];
          },
        },
        context.query,
      );
    },
  }),
  defineSvixRoute({
    ...tenantRead,
    name: "getAttempt",
    path: "/app/:app/msg/:message/attempt/:attempt",
    query: z.object(expandedStatuses),
    async handle(context) {
      const { api, delivery, attempt } = await requireAttempt(context);
      const endpointId = await loadSvixEndpointId(api, delivery.endpointId);
      return toAttemptOut(context, { delivery, attempt, endpointId }, true);
    },
  }),
  defineSvixRoute({
    name: "expungeAttempt",
    method: "DELETE",
    path: "/app/:app/msg/:message/attempt/:attempt/content",
    access: "operator",
    async handle(context) {
      const { delivery, attempt } = await requireAttempt(context);
      const tenant = delivery.tenantId as string;
      await eraseAttemptResponse(await getTenantContext(getContext(context.service.hooks), tenant), tenant, attempt);
      return undefined;
    },
  }),
  defineSvixRoute({
    name: "resendMessage",
    method: "POST",
    path: "/app/:app/msg/:message/endpoint/:endpoint/resend",
    access: "tenant",
    rateLimit: "replays",
    status: 202,
    async handle(context) {
      const { api, id, params } = await bindEndpoint(context);
      const event = await requireMessage(api, params.message);
      const { deliveriesCreated } = await api.events.replay(event.id, { endpointIds: [id], reason: RESEND_REASON });
      if (deliveriesCreated > 0) return {};
      throw new HooklaneError(
        "CONFLICT",
        "The endpoint is disabled, or its eventTypes or channels exclude this message.",
      );
    },
  }),
];
