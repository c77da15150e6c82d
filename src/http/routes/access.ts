import * as z from "zod/mini";
import { tokenSelector } from "../../access/input.ts";
import { API_KEY_SCOPES, type TokenSelector } from "../../api/access.ts";
import { hasScope } from "../../domain/actor.ts";
import { ApiResponse } from "../api-response.ts";
import type { TokenInput } from "../options.ts";
import { getRequestOrigin } from "../request-origin.ts";
import { defineRoute, type Route, type RouteContext } from "../route.ts";
import { anyObject, createListSchema, integer } from "../schemas/common.ts";
import { accessToken, eventType, jwks, session } from "../schemas/service.ts";
import { ENDPOINT_FIELDS } from "../settings.ts";
import { getTenantWritableFields } from "../tenant-rules.ts";
import { tenantTokenInput } from "../tokens.ts";
import type { Session } from "../wire-types.ts";

function describeSession({ service: { settings, registered }, caller }: RouteContext<unknown>): Session {
  const { tenantId, readOnly, expiresAt, actor } = caller;
  const { filters, transforms } = tenantId === null ? registered : settings.tenants;
  const { name, color } = settings.portal || {};
  return {
    role: tenantId === null ? "operator" : "tenant",
    tenantId,
    readOnly,
    scopes: actor.scopes ? API_KEY_SCOPES.filter((scope) => hasScope(actor, scope)) : null,
    expiresAt: expiresAt?.toISOString() ?? null,
    branding: { name, color },
    endpointFields: tenantId === null ? [...ENDPOINT_FIELDS] : getTenantWritableFields(settings.tenants),
    filters,
    transforms,
    destinations: tenantId === null || settings.tenants.fields.includes("destination") ? registered.destinations : [],
  };
}

export const accessRoutes: Route[] = [
  defineRoute({
    name: "createToken",
    summary: "Create a token and a portal link for one tenant",
    method: "POST",
    path: "/v1/tokens",
    access: "operator",
    status: 201,
    input: tenantTokenInput,
    output: accessToken,
    handle({ service, caller, input, request, mountPath }: RouteContext<TokenInput>) {
      const mountUrl = service.settings.publicUrl ?? getRequestOrigin(request) + mountPath;
      return service.tokens.create(input, mountUrl, caller);
    },
  }),
  defineRoute({
    name: "revokeTokens",
    summary: "Revoke one token, or the tokens of a tenant or of one of its actors",
    method: "POST",
    path: "/v1/tokens/revoke",
    access: "operator",
    rejectsNullFields: true,
    input: tokenSelector,
    output: z.object({ revoked: integer }),
    handle: ({ service, caller, input }: RouteContext<TokenSelector>) => service.tokens.revoke(input, caller),
  }),
  defineRoute({
    name: "deleteSession",
    summary: "Sign out: revoke the token of this request. Has no effect on a key or the app's own login",
    method: "DELETE",
    path: "/v1/session",
    access: "tenant",
    scope: "read",
    allowsReadOnly: true,
    status: 204,
    async handle({ service, caller }: RouteContext<unknown>) {
      const { via, credentialId: id } = caller.actor;
      if (via === "token" && id) await service.tokens.revoke({ id }, caller);
      return new ApiResponse(204, null);
    },
  }),
  defineRoute({
    name: "getSession",
    summary: "Read the caller's identity and permissions",
    method: "GET",
    path: "/v1/session",
    access: "tenant",
    output: session,
    handle: describeSession,
  }),
  defineRoute({
    name: "listEventTypes",
    summary: "List the event types, with their schemas and examples",
    method: "GET",
    path: "/v1/event-types",
    access: "tenant",
    output: createListSchema(eventType),
    handle: async ({ service }: RouteContext<unknown>) => ({ items: await service.readCatalogue() }),
  }),
  defineRoute({
    name: "getJwks",
    summary: "Read the public keys that verify v2a signatures",
    method: "GET",
    path: "/v1/jwks.json",
    access: "public",
    output: jwks,
    handle: ({ service }: RouteContext<unknown>) => service.hooks.jwks(),
  }),
  defineRoute({
    name: "getOpenApi",
    summary: "Read this document",
    method: "GET",
    path: "/v1/openapi.json",
    access: "public",
    output: anyObject,
    handle: async ({ service, mountPath }: RouteContext<unknown>): Promise<Record<string, unknown>> => ({
      ...(await service.getOpenApiDocument()),
      servers: [{ url: service.settings.publicUrl ?? (mountPath || "..") }],
    }),
  }),
];
