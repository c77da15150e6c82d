import type { ReasonOption } from "../../api/common.ts";
import type { EventQuery, ExplainQuery, ReplayOptions } from "../../api/events.ts";
import { eventQuery, explainQuery, reasonOption, replayOptions } from "../../history/input.ts";
import { defineRoute, type Route, type RouteContext, requireFound } from "../route.ts";
import { createPageSchema } from "../schemas/common.ts";
import { cancelEventResult, event, eventWithBody, explanation, replayResult } from "../schemas/history.ts";
import { mapPageItems, redactEvent, redactExplanation } from "../tenant-view.ts";

export const eventRoutes: Route[] = [
  defineRoute({
    name: "listEvents",
    summary: "List events, newest first",
    method: "GET",
    path: "/v1/events",
    access: "tenant",
    input: eventQuery,
    output: createPageSchema(event),
    handle: ({ api, input }: RouteContext<EventQuery>) => api.events.list(input),
    forTenant: mapPageItems(redactEvent),
  }),
  defineRoute({
    name: "getEvent",
    summary: "Read an event and its body",
    method: "GET",
    path: "/v1/events/:id",
    access: "tenant",
    output: eventWithBody,
    handle: async ({ api, id }: RouteContext<unknown>) => requireFound(await api.events.get(id), "event", id),
    forTenant: redactEvent,
  }),
  defineRoute({
    name: "explainEvent",
    summary: "Explain an event's outcome for each endpoint",
    method: "GET",
    path: "/v1/events/:id/explain",
    access: "tenant",
    input: explainQuery,
    output: createPageSchema(explanation),
    handle: ({ api, id, input }: RouteContext<ExplainQuery>) => api.events.explain(id, input),
    forTenant: mapPageItems(redactExplanation),
  }),
  defineRoute({
    name: "replayEvent",
    summary: "Send an event again, to the endpoints that match now",
    method: "POST",
    path: "/v1/events/:id/replay",
    access: "tenant",
    rateLimit: "replays",
    input: replayOptions,
    output: replayResult,
    handle: ({ api, id, input }: RouteContext<ReplayOptions>) => api.events.replay(id, input),
  }),
  defineRoute({
    name: "cancelEvent",
    summary: "Stop an event from being sent, permanently",
    method: "POST",
    path: "/v1/events/:id/cancel",
    access: "tenant",
    input: reasonOption,
    output: cancelEventResult,
    handle: ({ api, id, input }: RouteContext<ReasonOption>) => api.events.cancel(id, input),
  }),
];
