import * as z from "zod/mini";
import type { EndpointChanges, EndpointInput, EndpointQuery, RotateOptions, StatsQuery } from "../../api/endpoints.ts";
import { SVIX_ENDPOINT_SETTINGS } from "../../domain/svix.ts";
import { endpointInput, endpointQuery, rotateRequest, updateRequest } from "../../endpoints/input.ts";
import { endpointStatsQuery } from "../../history/input.ts";
import { ApiResponse } from "../api-response.ts";
import { defineRoute, type Route, type RouteContext, requireFound } from "../route.ts";
import { createPageSchema, string } from "../schemas/common.ts";
import { endpoint, endpointWithSecret, stats } from "../schemas/endpoints.ts";
import { usesSvixFormat } from "../svix-defaults.ts";
import { resolveBoundTenant } from "../tenant-header.ts";
import { assertChangesAllowed, assertFieldsWritable, createWithinEndpointLimit } from "../tenant-rules.ts";
import { mapPageItems, redactEndpoint } from "../tenant-view.ts";

const singleEndpointRoute = { path: "/v1/endpoints/:id", access: "tenant" } as const;

const secretReturningRoute = {
  method: "POST",
  access: "tenant",
  output: endpointWithSecret,
  forTenant: redactEndpoint,
} as const;

export const endpointRoutes: Route[] = [
  defineRoute({
    ...secretReturningRoute,
    name: "createEndpoint",
    summary: "Add an endpoint. The response contains its secret",
    path: "/v1/endpoints",
    status: 201,
    input: endpointInput,
    async handle(context: RouteContext<EndpointInput>) {
      await assertChangesAllowed(context);
      const idempotencyKey =
        context.input.idempotencyKey ?? (context.request.headers.get("idempotency-key") || undefined);
      const tenantId =
        context.input.tenantId ?? resolveBoundTenant({ access: "tenant" }, context.request, context.caller);
      const defaults = usesSvixFormat(context, tenantId) ? SVIX_ENDPOINT_SETTINGS : {};
      const create = () => context.api.endpoints.create({ ...defaults, ...context.input, idempotencyKey });
      return createWithinEndpointLimit(context, { ...context.input, idempotencyKey }, create);
    },
  }),
  defineRoute({
    name: "listEndpoints",
    summary: "List endpoints, oldest first",
    method: "GET",
    path: "/v1/endpoints",
    access: "tenant",
    input: endpointQuery,
    output: createPageSchema(endpoint),
    handle: ({ api, input }: RouteContext<EndpointQuery>) => api.endpoints.list(input),
    forTenant: mapPageItems(redactEndpoint),
  }),
  defineRoute({
    ...singleEndpointRoute,
    name: "getEndpoint",
    summary: "Read an endpoint",
    method: "GET",
    output: endpoint,
    handle: async ({ api, id }: RouteContext<unknown>) => requireFound(await api.endpoints.get(id), "endpoint", id),
    forTenant: redactEndpoint,
  }),
  defineRoute({
    ...singleEndpointRoute,
    name: "updateEndpoint",
    summary: "Change an endpoint. null resets a field to its default",
    method: "PATCH",
    input: updateRequest,
    output: endpoint,
    async handle(context: RouteContext<EndpointChanges & { expectedVersion?: number }>) {
      await assertChangesAllowed(context);
      const { expectedVersion, ...changes } = context.input;
      return context.api.endpoints.update(context.id, changes, { expectedVersion });
    },
    forTenant: redactEndpoint,
  }),
  defineRoute({
    ...singleEndpointRoute,
    name: "deleteEndpoint",
    summary: "Delete an endpoint and cancel its pending deliveries",
    method: "DELETE",
    status: 204,
    async handle({ api, id }: RouteContext<unknown>) {
      requireFound(await api.endpoints.delete(id), "endpoint", id);
      return new ApiResponse(204, null);
    },
  }),
  defineRoute({
    name: "revealSecret",
    summary: "Read an endpoint's signing secret",
    method: "GET",
    path: "/v1/endpoints/:id/secret",
    access: "tenant",
    revealsSecret: true,
    output: z.object({ secret: string }),
    handle: async ({ api, id }: RouteContext<unknown>) => ({ secret: await api.endpoints.revealSecret(id) }),
  }),
  defineRoute({
    ...secretReturningRoute,
    name: "rotateSecret",
    summary: "Replace an endpoint's signing secret",
    path: "/v1/endpoints/:id/rotate-secret",
    scope: "secrets",
    input: rotateRequest,
    handle(context: RouteContext<RotateOptions>) {
      if (context.input.secret !== undefined) assertFieldsWritable(context, ["secret"]);
      return context.api.endpoints.rotateSecret(context.id, context.input);
    },
  }),
  defineRoute({
    name: "getEndpointStats",
    summary: "Read an endpoint's totals by hour or day",
    method: "GET",
    path: "/v1/endpoints/:id/stats",
    access: "tenant",
    input: endpointStatsQuery,
    output: stats,
    handle: ({ api, id, input }: RouteContext<StatsQuery>) => api.endpoints.stats(id, input),
  }),
];
