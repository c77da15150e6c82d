import * as z from "zod/mini";
import type { EventTypeRecord } from "../../../api/event-types.ts";
import { type SvixEventTypeFields, toEventTypeInput } from "../../../domain/svix.ts";
import { ApiResponse } from "../../api-response.ts";
import { requireFound } from "../../route.ts";
import { createSvixError } from "../errors.ts";
import { booleanParameter, identifier, jsonObject, orderParameter, pageParameters, parseBody } from "../input.ts";
import { readListPage, toSortOrder } from "../pages.ts";
import { defineSvixRoute, type SvixContext, type SvixRoute } from "../route.ts";
import { toEventTypeFields, toEventTypeOut } from "../views.ts";

const eventTypeUpdate = z.object({
  description: z.string(),
  archived: z.optional(z.boolean()),
  deprecated: z.optional(z.boolean()),
  groupName: z.nullish(identifier),
  schemas: z.nullish(z.record(z.string(), jsonObject)),
});

const eventTypeIn = z.extend(eventTypeUpdate, { name: identifier });

const DEFAULT_FIELDS = { description: "", archived: false, deprecated: false, groupName: null, schemas: null };

/** Finds a type of the catalogue, or for the operator also an archived one. */
export async function findEventType(
  { service, caller }: SvixContext,
  name: string,
): Promise<Pick<EventTypeRecord, "example" | "schema"> | null> {
  const entry = (await service.readCatalogue()).find(({ type }) => type === name);
  return entry ?? (caller.tenantId === null ? service.hooks.eventTypes.get(name) : null);
}

async function requireEventType({ service, params }: SvixContext): Promise<EventTypeRecord> {
  return requireFound(await service.hooks.eventTypes.get(params.eventType), "event type", params.eventType);
}

async function saveEventType(
  { service }: SvixContext,
  baseFields: SvixEventTypeFields,
  changes: Partial<SvixEventTypeFields>,
  previous: EventTypeRecord | null,
): Promise<object> {
  const definedChanges = Object.entries(changes).filter(([, value]) => value !== undefined);
  const input = toEventTypeInput({ ...baseFields, ...Object.fromEntries(definedChanges) });
  // Svix has neither setting, so a value that was stored through another interface is kept.
  const keptFields = previous && {
    validate: previous.validate && previous.schema !== null,
    ...(changes.schemas === undefined && baseFields.schemas !== null && { example: previous.example }),
  };
  return toEventTypeOut(await service.hooks.eventTypes.upsert({ ...input, ...keptFields }));
}

const singleTypePath = "/event-type/:eventType";

export const eventTypeRoutes: SvixRoute[] = [
  defineSvixRoute({
    name: "listEventTypes",
    method: "GET",
    path: "/event-type",
    access: "tenant",
    query: z.object({
      ...pageParameters,
      order: orderParameter,
      include_archived: z._default(booleanParameter, false),
      with_content: z._default(booleanParameter, false),
    }),
    handle({ service, query, caller }) {
      // As in the native catalogue, a tenant does not see archived types.
      const includeArchived = query.include_archived && caller.tenantId === null;
      const order = toSortOrder(query.order ?? "ascending");
      return readListPage<EventTypeRecord>(
        {
          read: (page) => service.hooks.eventTypes.list({ ...page, order, includeArchived }),
          getKey: ({ name }) => name,
          expand: (record) => [JSON.stringify(toEventTypeOut(record, query.with_content))],
        },
        query,
      );
    },
  }),
  defineSvixRoute({
    name: "createEventType",
    method: "POST",
    path: "/event-type",
    access: "operator",
    status: 201,
    body: eventTypeIn,
    async handle(context) {
      const { name } = context.body;
      const previous = await context.service.hooks.eventTypes.get(name);
      if (previous && !previous.archived) {
        return createSvixError(409, "event_type_exists", `The event type "${name}" already exists.`);
      }
      return saveEventType(context, { ...DEFAULT_FIELDS, name }, context.body, previous);
    },
  }),
  defineSvixRoute({
    name: "getEventType",
    method: "GET",
    path: singleTypePath,
    access: "tenant",
    async handle(context) {
      const record = await requireEventType(context);
      const isVisible = !record.archived || context.caller.tenantId === null;
      return toEventTypeOut(requireFound(isVisible && record, "event type", record.name));
    },
  }),
  defineSvixRoute({
    name: "upsertEventType",
    method: "PUT",
    path: singleTypePath,
    access: "operator",
    body: eventTypeUpdate,
    async handle(context) {
      const { name } = parseBody(z.pick(eventTypeIn, { name: true }), { name: context.params.eventType });
      const previous = await context.service.hooks.eventTypes.get(name);
      const saved = await saveEventType(context, { ...DEFAULT_FIELDS, name }, context.body, previous);
      return ApiResponse.json(previous ? 200 : 201, saved);
    },
  }),
  defineSvixRoute({
    name: "patchEventType",
    method: "PATCH",
    path: singleTypePath,
    access: "operator",
    body: z.partial(eventTypeUpdate),
    async handle(context) {
      const previous = await requireEventType(context);
      return saveEventType(context, toEventTypeFields(previous), context.body, previous);
    },
  }),
  defineSvixRoute({
    name: "deleteEventType",
    method: "DELETE",
    path: singleTypePath,
    access: "operator",
    query: z.object({ expunge: z._default(booleanParameter, false) }),
    async handle(context) {
      const { name } = await requireEventType(context);
      await context.service.hooks.eventTypes[context.query.expunge ? "delete" : "archive"](name);
      return undefined;
    },
  }),
];
