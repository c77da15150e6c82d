import { HooklaneError } from "../api/errors.ts";

/** The tenant that `tenant(id)` bound the API to, or undefined for the whole API. */
export type Scope = string | undefined;

/** Returns the stored tenant value, where '' means no tenant. Undefined if both `scope` and `tenantId` are undefined. */
export function resolveStoredTenant(scope: Scope, tenantId: string | null | undefined): string | undefined {
  if (scope !== undefined && tenantId !== undefined && tenantId !== scope) {
    throw new HooklaneError("INVALID_INPUT", "tenantId names another tenant than this API is bound to. Omit it.");
  }
  return scope ?? (tenantId === null ? "" : tenantId);
}

export function toPublicTenant(stored: string): string | null {
  return stored === "" ? null : stored;
}
