import { isNotFound } from "../api/api-error.ts";
import { getJson } from "../api/request.ts";
import type { Page, Tenant } from "../api/types.ts";
import { listEndpoints } from "../endpoints/endpoint-search.ts";

const MAX_RESULTS = 100;

/** Returns `null` for a tenant without a record. */
export function findTenant(tenantId: string): Promise<Tenant | null> {
  return getJson<Tenant>(["tenants", tenantId]).catch((error) => (isNotFound(error) ? null : Promise.reject(error)));
}

/** Records are optional, so the result also has the tenants of the endpoints that match `search`. Sorted by id. */
export async function suggestTenants(search: string): Promise<Pick<Tenant, "id" | "name">[]> {
  const query = { search, limit: MAX_RESULTS };
  const [records, endpoints] = await Promise.all([
    getJson<Page<Tenant>>(["tenants"], query),
    listEndpoints(query, { isUnscoped: true }),
  ]);
  const namesById = new Map(records.items.map(({ id, name }) => [id, name]));
  const ids = new Set([...namesById.keys(), ...endpoints.items.flatMap(({ tenantId }) => tenantId ?? [])]);
  return [...ids].sort().map((id) => ({ id, name: namesById.get(id) ?? null }));
}
