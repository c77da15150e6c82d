import * as z from "zod/mini";
import { auditQuery } from "../../access/input.ts";
import { AUDIT_ACTIONS, AUDIT_INTERFACES, type AuditEntry, type AuditQuery } from "../../api/access.ts";
import { defineRoute, type Route, type RouteContext } from "../route.ts";
import {
  anyObject,
  createPageSchema,
  nullableString,
  registerComponent,
  string,
  timestamp,
} from "../schemas/common.ts";
import { mapPageItems } from "../tenant-view.ts";

const auditEntry = registerComponent(
  "AuditEntry",
  z.object({
    id: string,
    action: z.enum(AUDIT_ACTIONS),
    actor: string,
    via: z.enum(AUDIT_INTERFACES),
    role: z.enum(["operator", "tenant"]),
    credentialId: nullableString,
    tenantId: nullableString,
    targetId: nullableString,
    details: anyObject,
    createdAt: timestamp,
  }),
);

/** Redacts the ids of the operator's tokens and API keys, which a tenant does not need. */
function redactAuditEntry(entry: AuditEntry): AuditEntry {
  return entry.role === "tenant" ? entry : { ...entry, credentialId: null };
}

export const auditRoutes: Route[] = [
  defineRoute({
    name: "listAuditEntries",
    summary: "List audit entries, newest first",
    method: "GET",
    path: "/v1/audit",
    access: "tenant",
    scope: "admin",
    input: auditQuery,
    output: createPageSchema(auditEntry),
    handle: ({ api, input }: RouteContext<AuditQuery>) => api.audit.list(input),
    forTenant: mapPageItems(redactAuditEntry),
  }),
];
