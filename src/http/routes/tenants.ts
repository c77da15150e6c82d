import type { TenantInput, TenantQuery } from "../../api/tenants.ts";
import { tenantInput, tenantQuery } from "../../tenants/input.ts";
import { defineRoute, type Route, type RouteContext, requireFound } from "../route.ts";
import { createPageSchema } from "../schemas/common.ts";
import { tenant, tenantDeletionResult } from "../schemas/tenants.ts";

export const tenantRoutes: Route[] = [
  defineRoute({
    name: "upsertTenant",
    summary: "Create or update a tenant's record. An omitted field is kept, and null clears it",
    method: "POST",
    path: "/v1/tenants",
    access: "operator",
    input: tenantInput,
    output: tenant,
    handle: ({ service, input }: RouteContext<TenantInput>) => service.hooks.tenants.upsert(input),
  }),
  defineRoute({
    name: "listTenants",
    summary: "List the tenants that have a record, by id",
    method: "GET",
    path: "/v1/tenants",
    access: "operator",
    scope: "read",
    input: tenantQuery,
    output: createPageSchema(tenant),
    handle: ({ service, input }: RouteContext<TenantQuery>) => service.hooks.tenants.list(input),
  }),
  defineRoute({
    name: "getTenant",
    summary: "Read a tenant's record",
    method: "GET",
    path: "/v1/tenants/:id",
    access: "operator",
    scope: "read",
    output: tenant,
    handle: async ({ service, id }: RouteContext<unknown>) =>
      requireFound(await service.hooks.tenants.get(id), "tenant", id),
  }),
  defineRoute({
    name: "deleteTenant",
    summary: "End a tenant's access, and permanently delete its endpoints and history",
    method: "DELETE",
    path: "/v1/tenants/:id",
    access: "operator",
    output: tenantDeletionResult,
    handle: ({ service, id }: RouteContext<unknown>) => service.hooks.tenants.delete(id),
  }),
];
