import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { ApiKeyScope } from "../../../src/api/access.ts";
import type { Session } from "../api/types.ts";
import { formatPath, type Query } from "./route.ts";

/** The caller's permissions, and the tenant whose data is displayed. */
export interface Scope {
  session: Session;
  /** May change endpoints, events and deliveries. */
  canWrite: boolean;
  /** May reveal and rotate signing secrets. */
  canManageSecrets: boolean;
  /** May change tenants, event types, tokens and API keys, if `isOperator` is true. */
  canAdminister: boolean;
  /** May read the audit log, and the API keys if `isOperator` is true. */
  hasAdminScope: boolean;
  isOperator: boolean;
  /** True for the operator outside any tenant's view. */
  allTenants: boolean;
  /** Set while the operator views one tenant. */
  viewedTenantId: string | undefined;
  /** Returns the link to a page within this scope. */
  getHref(segments: readonly string[], query?: Query): string;
}

export const getTenantHref = (tenantId: string): string => `#${formatPath(["tenants", tenantId])}`;

export function createScope(session: Session, viewedTenantId: string | undefined): Scope {
  const isOperator = session.role === "operator";
  const prefix = viewedTenantId === undefined ? [] : ["tenants", viewedTenantId];
  const hasScope = (scope: ApiKeyScope): boolean => session.scopes?.includes(scope) ?? true;
  return {
    session,
    canWrite: !session.readOnly && hasScope("manage"),
    canManageSecrets: !session.readOnly && hasScope("secrets"),
    canAdminister: !session.readOnly && hasScope("admin"),
    hasAdminScope: hasScope("admin"),
    isOperator,
    allTenants: isOperator && viewedTenantId === undefined,
    viewedTenantId,
    getHref: (segments, query) => `#${formatPath([...prefix, ...segments], query)}`,
  };
}

export const ScopeContext = createContext<Scope>(null as never);

export const useScope = (): Scope => useContext(ScopeContext);
