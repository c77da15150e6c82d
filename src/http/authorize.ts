import type { ApiKeyScope } from "../api/access.ts";
import { HooklaneError } from "../api/errors.ts";
import { hasScope } from "../domain/actor.ts";
import type { Caller } from "./authenticate.ts";
import type { Route } from "./route.ts";

export type AccessRule = Pick<Route, "access" | "scope" | "revealsSecret" | "allowsTenantKey" | "allowsReadOnly"> & {
  method: string;
};

/** Returns the scope that an API key needs for a route. */
export function getRequiredScope({ scope, access, revealsSecret, method }: AccessRule): ApiKeyScope {
  if (scope) return scope;
  if (access === "operator") return "admin";
  if (revealsSecret) return "secrets";
  return method === "GET" ? "read" : "manage";
}

/** Restricts API keys only. */
export function assertScope({ actor }: Caller, scope: ApiKeyScope): void {
  if (hasScope(actor, scope)) return;
  throw new HooklaneError("FORBIDDEN", `This needs the scope ${scope}. The API key has ${actor.scopes?.join(", ")}.`);
}

export function assertRouteAccess(rule: AccessRule, caller: Caller): void {
  const isAllowedTenantKey = rule.allowsTenantKey && caller.actor.via === "api_key";
  if (caller.tenantId !== null && rule.access !== "tenant" && !isAllowedTenantKey) {
    throw new HooklaneError("FORBIDDEN", "Only the operator may do this.");
  }
  if (caller.readOnly && !rule.allowsReadOnly && (rule.method !== "GET" || rule.revealsSecret)) {
    throw new HooklaneError("FORBIDDEN", "This access is read-only: it cannot change data or reveal secrets.");
  }
  assertScope(caller, getRequiredScope(rule));
}
