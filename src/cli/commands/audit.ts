import type { Command } from "commander";
import type { AuditEntry, AuditQuery } from "../../api/access.ts";
import {
  type Flags,
  parseNonEmpty,
  type TenantFlags,
  toTenantFilter,
  withRangeFlags,
  withTenantFlags,
} from "../flags.ts";
import { type PageFlags, printListing, withPageFlags } from "../terminal/pages.ts";
import type { Columns } from "../terminal/table.ts";
import { parseTimeRange, type RangeFlags } from "../values.ts";
import { createHooksAction } from "../with-hooks.ts";

type AuditFlags = TenantFlags & RangeFlags & PageFlags & Pick<AuditQuery, "actor" | "action"> & { target?: string };

const AUDIT_COLUMNS: Columns<AuditEntry> = {
  TIME: ({ createdAt }) => createdAt,
  ACTION: ({ action }) => action,
  TARGET: ({ targetId }) => targetId,
  TENANT: ({ tenantId }) => tenantId,
  VIA: ({ via }) => via,
  ACTOR: ({ actor }) => actor,
};

export function addAudit(program: Command): void {
  const list = program
    .command("audit")
    .description("read the audit log")
    .command("list", { isDefault: true })
    .description("list audit entries, newest first");
  withPageFlags(withRangeFlags(withTenantFlags(list)))
    .option("--actor <name>", "filter by actor", parseNonEmpty)
    .option("--action <action>", "filter by action, such as endpoint.secret_revealed", parseNonEmpty)
    .option("--target <id>", "filter by the id of the changed object", parseNonEmpty)
    .action(
      createHooksAction((hooks, flags: Flags<AuditFlags>) => {
        const { actor, action, target: targetId } = flags;
        const filter = { ...toTenantFilter(flags), ...parseTimeRange(flags), actor, action, targetId };
        return printListing(flags, {
          read: (page) => hooks.audit.list({ ...filter, ...page }),
          columns: AUDIT_COLUMNS,
          empty: "No audit entries.",
        });
      }),
    );
}
