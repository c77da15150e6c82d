import * as z from "zod/mini";
import { apiKeyInput, apiKeyQuery } from "../../access/input.ts";
import { API_KEY_SCOPES, type ApiKeyInput } from "../../api/access.ts";
import type { PageQuery, TenantFilter } from "../../api/common.ts";
import { ApiResponse } from "../api-response.ts";
import { defineRoute, type Route, type RouteContext, requireFound } from "../route.ts";
import {
  createPageSchema,
  nullableString,
  nullableTimestamp,
  registerComponent,
  string,
  timestamp,
} from "../schemas/common.ts";

const apiKeyFields = {
  id: string,
  name: string,
  scopes: z.array(z.enum(API_KEY_SCOPES)),
  tenantId: nullableString,
  keyPrefix: string,
  createdAt: timestamp,
  expiresAt: nullableTimestamp,
  lastUsedAt: nullableTimestamp,
  revokedAt: nullableTimestamp,
};

export const apiKeyRoutes: Route[] = [
  defineRoute({
    name: "createApiKey",
    summary: "Create an API key. Only this response contains the key",
    method: "POST",
    path: "/v1/api-keys",
    access: "operator",
    status: 201,
    input: apiKeyInput,
    output: registerComponent("CreatedApiKey", z.object({ ...apiKeyFields, key: string })),
    handle: ({ service, input }: RouteContext<ApiKeyInput>) => service.hooks.apiKeys.create(input),
  }),
  defineRoute({
    name: "listApiKeys",
    summary: "List API keys, newest first",
    method: "GET",
    path: "/v1/api-keys",
    access: "operator",
    input: apiKeyQuery,
    output: createPageSchema(registerComponent("ApiKey", z.object(apiKeyFields))),
    handle: ({ service, input }: RouteContext<PageQuery & TenantFilter>) => service.hooks.apiKeys.list(input),
  }),
  defineRoute({
    name: "revokeApiKey",
    summary: "Revoke an API key",
    method: "DELETE",
    path: "/v1/api-keys/:id",
    access: "operator",
    status: 204,
    async handle({ service, id }: RouteContext<unknown>) {
      requireFound(await service.hooks.apiKeys.revoke(id), "unrevoked API key", id);
      return new ApiResponse(204, null);
    },
  }),
];
