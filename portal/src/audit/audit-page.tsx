import type { VNode } from "preact";
import { AUDIT_ACTIONS } from "../../../src/api/access.ts";
import { getJson } from "../api/request.ts";
import type { AuditEntry, Page as List } from "../api/types.ts";
import { getTenantColumn } from "../console/tenant-column.tsx";
import { EMPTY_VALUE } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { getRangeBounds } from "../lib/time-range.ts";
import { usePages } from "../lib/use-pages.ts";
import { SLOW_INTERVAL_MS } from "../lib/use-resource.ts";
import { FilterBar, FilterInput, FilterSelect, getFilters, NoMatches, TimeFilter } from "../ui/filters.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Card } from "../ui/surfaces.tsx";
import { PagedTable } from "../ui/table.tsx";
import { DateTime } from "../ui/time.tsx";
import { formatAction, formatDetails } from "./audit-text.ts";

const INTERFACE_LABELS: Readonly<Record<AuditEntry["via"], string>> = {
  library: "Library",
  command: "Command line",
  worker: "Worker",
  operator_key: "Operator key",
  api_key: "API key",
  token: "Token",
  login: "Login",
};

/** Maps each kind of audit target to the portal section that has its detail page. */
const TARGET_SECTIONS: Readonly<Record<string, string>> = {
  endpoint: "endpoints",
  event: "events",
  delivery: "deliveries",
};

/** Matches the audit actions that belong to no tenant, and therefore never appear in a tenant's log. */
const GLOBAL_ACTION = /^(event_type\.|secrets\.|data\.(purged|imported))/;

function Target({ action, targetId }: AuditEntry): VNode {
  const { getHref } = useScope();
  if (targetId === null) return <span class="muted">{EMPTY_VALUE}</span>;
  const section = action.endsWith(".deleted") ? undefined : TARGET_SECTIONS[action.split(".")[0] ?? ""];
  const id = <code class="truncate">{targetId}</code>;
  return section ? <a href={getHref([section, targetId])}>{id}</a> : id;
}

function Actor({ actor, via, role }: AuditEntry): VNode {
  return (
    <>
      <span class="truncate">{actor}</span>
      <span class="truncate muted">
        {INTERFACE_LABELS[via]}
        {via !== "operator_key" && role === "operator" && ", operator"}
      </span>
    </>
  );
}

export function AuditPage(): VNode {
  const scope = useScope();
  const filters = getFilters();
  const loadPage = (cursor: string | undefined): Promise<List<AuditEntry>> =>
    getJson(["audit"], {
      actor: filters.q?.trim(),
      action: filters.action,
      targetId: filters.targetId?.trim(),
      tenantId: scope.allTenants ? filters.tenantId?.trim() : undefined,
      ...getRangeBounds(filters),
      cursor,
      limit: 25,
    });
  const actions = AUDIT_ACTIONS.filter((action) => scope.allTenants || !GLOBAL_ACTION.test(action));
  const noEntries = (
    <Empty icon="history" title="No entries yet">
      Changes, retries and reads of a secret are recorded here.
    </Empty>
  );
  const noMatches = (
    <NoMatches noun="entries" hint="An actor or ID must be entered in full, in the same letter case." />
  );
  return (
    <Page title="Audit log" subtitle="Who did what, and when. It contains no secrets and no event data.">
      <FilterBar label="Actor" placeholder="Actor">
        <FilterInput name="targetId" label="Target ID" />
        {scope.allTenants && <FilterInput name="tenantId" label="Tenant ID" />}
        <FilterSelect
          name="action"
          label="Action"
          options={[["", "Any action"], ...actions.map((action) => [action, formatAction(action)] as const)]}
        />
        <TimeFilter />
      </FilterBar>
      <Card flush>
        <PagedTable
          label="Audit entries"
          pages={usePages(filters, loadPage, SLOW_INTERVAL_MS)}
          empty={Object.keys(filters).length === 0 ? noEntries : noMatches}
          getKey={({ id }) => id}
          columns={[
            {
              label: "Action",
              layoutClass: "full-width",
              cell: (entry) => (
                <>
                  <strong>{formatAction(entry.action)}</strong>
                  <p class="muted">{formatDetails(entry)}</p>
                </>
              ),
            },
            { label: "Actor", width: 180, layoutClass: "full-width inline", cell: (entry) => <Actor {...entry} /> },
            { label: "Target", layoutClass: "full-width", cell: (entry) => <Target {...entry} /> },
            getTenantColumn(scope),
            {
              label: "Time",
              width: 200,
              layoutClass: "end muted",
              cell: ({ createdAt }) => <DateTime at={createdAt} />,
            },
          ]}
        />
      </Card>
    </Page>
  );
}
