import { HooklaneError } from "../api/errors.ts";
import type { Caller } from "./authenticate.ts";
import type { Route } from "./route.ts";

export const TENANT_HEADER = "Hooklane-Tenant";

export const TENANT_HEADER_DESCRIPTION =
  "A percent-encoded tenant id. It limits the operator's request to what that tenant sees, including its broadcasts.";

function decodeTenantId(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    throw new HooklaneError("INVALID_INPUT", `The ${TENANT_HEADER} header must be percent-encoded UTF-8.`);
  }
}

/** Returns the tenant that the route's `api` is bound to, or null for all tenants. */
export function resolveBoundTenant(route: Pick<Route, "access">, request: Request, caller: Caller): string | null {
  const header = route.access === "tenant" ? request.headers.get(TENANT_HEADER) : null;
  if (header === null) return caller.tenantId || null;
  const tenantId = decodeTenantId(header);
  if (caller.tenantId !== null && caller.tenantId !== tenantId) {
    throw new HooklaneError("FORBIDDEN", `The ${TENANT_HEADER} header must name the caller's own tenant. Omit it.`);
  }
  return tenantId;
}
