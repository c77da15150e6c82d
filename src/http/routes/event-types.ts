import * as z from "zod/mini";
import type { EventTypeInput, EventTypeQuery } from "../../api/event-types.ts";
import { eventTypeInput, eventTypeQuery } from "../../event-types/input.ts";
import { ApiResponse } from "../api-response.ts";
import { defineRoute, type Route, type RouteContext, requireFound } from "../route.ts";
import {
  anyObject,
  boolean,
  createPageSchema,
  nullableString,
  registerComponent,
  string,
  timestamp,
} from "../schemas/common.ts";

const storedEventType = registerComponent(
  "StoredEventType",
  z.object({
    name: string,
    description: nullableString,
    schema: z.nullable(anyObject),
    example: z.unknown(),
    metadata: z.nullable(anyObject),
    validate: boolean,
    archived: boolean,
    createdAt: timestamp,
    updatedAt: timestamp,
  }),
);

export const eventTypeRoutes: Route[] = [
  defineRoute({
    name: "upsertEventType",
    summary: "Store, update or restore an event type. An omitted field is kept, and null clears it",
    method: "POST",
    path: "/v1/event-types",
    access: "operator",
    input: eventTypeInput,
    output: storedEventType,
    handle: ({ service, input }: RouteContext<EventTypeInput>) => service.hooks.eventTypes.upsert(input),
  }),
  defineRoute({
    name: "listStoredEventTypes",
    summary: "List the event types that are stored in the database, by name",
    method: "GET",
    path: "/v1/stored-event-types",
    access: "operator",
    scope: "read",
    input: eventTypeQuery,
    output: createPageSchema(storedEventType),
    handle: ({ service, input }: RouteContext<EventTypeQuery>) => service.hooks.eventTypes.list(input),
  }),
  defineRoute({
    name: "getEventType",
    summary: "Read a stored event type by name",
    method: "GET",
    path: "/v1/event-types/:id",
    access: "operator",
    scope: "read",
    output: storedEventType,
    handle: async ({ service, id }: RouteContext<unknown>) =>
      requireFound(await service.hooks.eventTypes.get(id), "event type", id),
  }),
  defineRoute({
    name: "archiveEventType",
    summary: "Remove a stored event type from the catalogue",
    method: "POST",
    path: "/v1/event-types/:id/archive",
    access: "operator",
    output: storedEventType,
    handle: ({ service, id }: RouteContext<unknown>) => service.hooks.eventTypes.archive(id),
  }),
  defineRoute({
    name: "deleteEventType",
    summary: "Delete a stored event type. Its events are kept",
    method: "DELETE",
    path: "/v1/event-types/:id",
    access: "operator",
    status: 204,
    async handle({ service, id }: RouteContext<unknown>) {
      requireFound(await service.hooks.eventTypes.delete(id), "event type", id);
      return new ApiResponse(204, null);
    },
  }),
];
