import * as z from "zod/mini";
import type { Endpoint, EndpointChanges } from "../../../api/endpoints.ts";
import { HooklaneError } from "../../../api/errors.ts";
import { generateSecret, normalizeSecret } from "../../../crypto/secret.ts";
import { getOriginalEndpointId, SVIX_ENDPOINT_SETTINGS, SVIX_ID_MEMBER } from "../../../domain/svix.ts";
import { isDisabledByOperator } from "../../../endpoints/state.ts";
import { ApiResponse } from "../../api-response.ts";
import {
  assertCallerMayChangeState,
  assertFieldsWritable,
  createWithinEndpointLimit,
  getTenantWritableFields,
} from "../../tenant-rules.ts";
import { createValidationError } from "../errors.ts";
import { createChannelList, identifier, orderParameter, pageParameters, stringMap } from "../input.ts";
import { readListPage, toSortOrder } from "../pages.ts";
import { bindApplication, bindEndpoint, findEndpoint, findEndpointByUid } from "../resolve.ts";
import { defineSvixRoute, type SvixContext, type SvixRoute } from "../route.ts";
import { toEndpointOut } from "../views.ts";
import { findEventType } from "./event-types.ts";

const eventTypes = z.nullish(z.array(identifier).check(z.minLength(1), z.maxLength(1_000)));
const throttleRate = z.nullish(z.int().check(z.gte(1), z.lte(65_535)));

const endpointUpdate = z.object({
  url: z.string(),
  uid: z.nullish(identifier),
  description: z.optional(z.string()),
  disabled: z.optional(z.boolean()),
  eventTypes,
  channels: z.nullish(createChannelList(10)),
  throttleRate,
  metadata: z.optional(stringMap),
  // The names that client libraries before version 2 send.
  filterTypes: eventTypes,
  rateLimit: throttleRate,
  version: z.nullish(z.literal(1, "must be 1: Hooklane does not store an endpoint version")),
});

const endpointIn = z.extend(endpointUpdate, { secret: z.optional(z.string()), headers: z.optional(stringMap) });

const endpointPatch = z.partial(endpointUpdate);

type Fields = z.output<typeof endpointPatch>;

/** The values of the fields that a PUT omits. */
const PUT_DEFAULTS: EndpointChanges = {
  externalId: null,
  description: null,
  types: null,
  channels: null,
  rateLimit: null,
  metadata: null,
};

function omitUndefined<Value extends object>(value: Value): Partial<Value> {
  return Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)) as Partial<Value>;
}

/** Converts the request's fields, and rejects those that the caller may not set. */
async function toChanges(context: SvixContext, fields: Fields, isReplacement: boolean): Promise<EndpointChanges> {
  const { url, uid, description, channels, metadata, eventTypes = fields.filterTypes } = fields;
  for (const type of new Set(eventTypes)) {
    if (await findEventType(context, type)) continue;
    throw createValidationError("eventTypes", `The event type "${type}" does not exist. Create it first.`);
  }
  const { throttleRate = fields.rateLimit } = fields;
  const changes: EndpointChanges = {
    ...(isReplacement && PUT_DEFAULTS),
    ...omitUndefined({
      url,
      externalId: uid,
      description: description === "" ? null : description,
      types: eventTypes,
      channels,
      rateLimit: throttleRate,
      metadata: metadata && Object.keys(metadata).length === 0 ? null : metadata,
    }),
  };
  if (context.caller.tenantId === null) return changes;
  // A tenant's PUT keeps the fields that only the operator can set.
  const writable: string[] = getTenantWritableFields(context.service.settings.tenants);
  const entries = Object.entries(changes).filter(
    ([name, value]) => !isReplacement || value !== null || writable.includes(name),
  );
  assertFieldsWritable(
    context,
    entries.map(([name]) => name),
  );
  return Object.fromEntries(entries);
}

function createUidConflict(uid: string): HooklaneError {
  return new HooklaneError("CONFLICT", `An endpoint with the uid "${uid}" already exists.`);
}

async function createEndpoint(context: SvixContext, fields: z.output<typeof endpointIn>): Promise<ApiResponse> {
  const { api } = context;
  const { url, uid, disabled, headers } = fields;
  const changes = await toChanges(context, fields, true);
  assertFieldsWritable(
    context,
    Object.keys(omitUndefined({ secret: fields.secret, headers, disabled: disabled || undefined })),
  );
  if (uid && (await findEndpointByUid(api, uid))) throw createUidConflict(uid);
  const secret = fields.secret === undefined ? generateSecret() : normalizeSecret(fields.secret);
  const state = disabled ? "disabled" : "active";
  const endpoint = await createWithinEndpointLimit(context, {}, () =>
    api.endpoints.create({ ...SVIX_ENDPOINT_SETTINGS, ...changes, url, secret, headers, state }),
  );
  // The library returns the existing endpoint if a concurrent request has created one with this uid.
  if (uid && endpoint.secret !== secret) throw createUidConflict(uid);
  return ApiResponse.json(201, toEndpointOut(context, endpoint));
}

async function updateEndpoint(
  context: SvixContext,
  endpoint: Endpoint,
  fields: Fields,
  isReplacement: boolean,
): Promise<object> {
  const { api, caller } = context;
  const { disabled = isReplacement ? false : undefined } = fields;
  const isDisabled = endpoint.state === "disabled";
  // A tenant can send back the uid and the rate that it has read, although it cannot change them.
  const isUnchangedByTenant = (value: unknown, stored: unknown): boolean =>
    caller.tenantId !== null && value === stored;
  const { uid, throttleRate = fields.rateLimit } = fields;
  const changedFields: Fields = {
    ...fields,
    ...(isUnchangedByTenant(uid, endpoint.externalId) && !isWritable(context, "externalId") && { uid: undefined }),
    ...(isUnchangedByTenant(throttleRate, endpoint.rateLimit) &&
      !isWritable(context, "rateLimit") && { throttleRate: undefined, rateLimit: undefined }),
  };
  const changes = await toChanges(context, changedFields, isReplacement);
  if (disabled === true && !isDisabled) assertFieldsWritable(context, ["disabled"]);
  if (disabled === false && isDisabledByOperator(endpoint))
    await assertCallerMayChangeState({ ...context, id: endpoint.id });
  const originalId = getOriginalEndpointId(endpoint);
  if (originalId && changes.metadata !== undefined) {
    changes.metadata = { ...changes.metadata, [SVIX_ID_MEMBER]: originalId };
  }

  let updated = Object.keys(changes).length > 0 ? await api.endpoints.update(endpoint.id, changes) : endpoint;
  if (disabled === true && !isDisabled) updated = await api.endpoints.disable(endpoint.id);
  if (disabled === false && isDisabled) {
    updated = await api.endpoints.enable(endpoint.id, { unlessManual: caller.tenantId !== null });
  }
  return toEndpointOut(context, updated);
}

function isWritable({ service }: SvixContext, field: string): boolean {
  return (getTenantWritableFields(service.settings.tenants) as string[]).includes(field);
}

const endpointRoute = { path: "/app/:app/endpoint/:endpoint", access: "tenant" } as const;

export const endpointRoutes: SvixRoute[] = [
  defineSvixRoute({
    name: "listEndpoints",
    method: "GET",
    path: "/app/:app/endpoint",
    access: "tenant",
    query: z.object({ ...pageParameters, order: orderParameter }),
    async handle(context) {
      const { endpoints } = await bindApplication(context);
      const order = toSortOrder(context.query.order ?? "descending");
      return readListPage<Endpoint>(
        {
          read: (page) => endpoints.list({ ...page, order }),
          getKey: ({ id }) => id,
          expand: (endpoint) => [JSON.stringify(toEndpointOut(context, endpoint))],
        },
        context.query,
      );
    },
  }),
  defineSvixRoute({
    name: "createEndpoint",
    method: "POST",
    path: "/app/:app/endpoint",
    access: "tenant",
    body: endpointIn,
    handle: async (context) => createEndpoint({ ...context, api: await bindApplication(context) }, context.body),
  }),
  defineSvixRoute({
    ...endpointRoute,
    name: "getEndpoint",
    method: "GET",
    handle: async (context) => toEndpointOut(context, (await bindEndpoint(context)).endpoint),
  }),
  defineSvixRoute({
    ...endpointRoute,
    name: "upsertEndpoint",
    method: "PUT",
    body: endpointUpdate,
    async handle(context) {
      const bound = { ...context, api: await bindApplication(context) };
      const endpoint = await findEndpoint(bound.api, context.params.endpoint);
      return endpoint ? updateEndpoint(bound, endpoint, context.body, true) : createEndpoint(bound, context.body);
    },
  }),
  defineSvixRoute({
    ...endpointRoute,
    name: "patchEndpoint",
    method: "PATCH",
    body: endpointPatch,
    async handle(context) {
      const bound = await bindEndpoint(context);
      return updateEndpoint(bound, bound.endpoint, context.body, false);
    },
  }),
  defineSvixRoute({
    ...endpointRoute,
    name: "deleteEndpoint",
    method: "DELETE",
    async handle(context) {
      const { api, id } = await bindEndpoint(context);
      await api.endpoints.delete(id);
      return undefined;
    },
  }),
];
