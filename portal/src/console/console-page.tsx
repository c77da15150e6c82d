import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { Health } from "../api/types.ts";
import { ENDPOINT_VIEWS, EndpointTable } from "../endpoints/endpoint-table.tsx";
import { EMPTY_VALUE, formatDuration, formatNumber } from "../lib/format.ts";
import { LIVE_INTERVAL_MS, useResource } from "../lib/use-resource.ts";
import { PeriodPicker, StatsPanel } from "../stats/stats-panel.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, Card, Figures, Notice } from "../ui/surfaces.tsx";
import { Table } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { useThroughput } from "./use-throughput.ts";

const formatOldestAge = (ageMs: number | null): string =>
  ageMs === null ? "None waiting" : `Oldest ${formatDuration(ageMs)}`;

function BacklogFigures({ backlog }: { backlog: NonNullable<Health["backlog"]> }): VNode {
  const { unrouted, pending, oldestUnroutedAgeMs, oldestPendingAgeMs } = backlog;
  const oldestAgeMs = unrouted + pending > 0 ? Math.max(oldestUnroutedAgeMs ?? 0, oldestPendingAgeMs ?? 0) : null;
  const rate = useThroughput(oldestAgeMs ?? 0);
  const heldNote = backlog.held > 0 ? `, ${formatNumber(backlog.held)} held` : "";
  return (
    <Figures
      figures={[
        {
          label: "Throughput",
          value: rate === null ? EMPTY_VALUE : formatNumber(rate),
          note: rate === null ? "Measuring…" : "Deliveries a second",
        },
        {
          label: "Events to route",
          value: formatNumber(backlog.unrouted),
          note: formatOldestAge(backlog.oldestUnroutedAgeMs),
        },
        { label: "Due now", value: formatNumber(backlog.due), note: formatOldestAge(backlog.oldestDueAgeMs) },
        {
          label: "Backlog",
          value: formatNumber(unrouted + pending),
          note: formatOldestAge(oldestAgeMs) + heldNote,
        },
      ]}
    />
  );
}

function Workers({ workers }: Pick<Health, "workers">): VNode {
  if (workers.length === 0)
    return (
      <Empty icon="server" tone="warn" title="No worker is running">
        Events are stored, and are sent once a worker starts.
      </Empty>
    );
  return (
    <Table
      label="Workers"
      rows={workers}
      getKey={({ id }) => id}
      columns={[
        { label: "Worker", layoutClass: "title", cell: ({ name }) => <strong class="truncate">{name}</strong> },
        {
          label: "Role",
          width: 170,
          layoutClass: "status",
          cell: ({ routing }) => <Badge tone="success">{routing ? "Routing" : "Delivering"}</Badge>,
        },
        { label: "Busy lanes", width: 110, layoutClass: "labelled", cell: ({ busyLanes }) => formatNumber(busyLanes) },
        { label: "In flight", width: 100, layoutClass: "labelled", cell: ({ inFlight }) => formatNumber(inFlight) },
        {
          label: "Started",
          width: 120,
          layoutClass: "optional muted",
          cell: ({ startedAt }) => <RelativeTime at={startedAt} />,
        },
        {
          label: "Last seen",
          width: 120,
          layoutClass: "end muted",
          cell: ({ seenAt }) => <RelativeTime at={seenAt} />,
        },
      ]}
    />
  );
}

export function ConsolePage(): VNode {
  const health = useResource(null, () => getJson<Health>(["health"]), LIVE_INTERVAL_MS);
  const { value, error } = health;
  const badge = value && !error && (
    <Badge tone={value.ok ? "success" : "error"}>{value.ok ? "Healthy" : "Needs attention"}</Badge>
  );
  const noFailingEndpoints = (
    <Empty icon="done" tone="success" title="No endpoint is failing">
      Endpoints whose latest request failed are listed here.
    </Empty>
  );
  return (
    <Page title="Console" badge={badge} subtitle="Delivery across all tenants and workers.">
      <Loaded resource={health} framed>
        {({ problems, backlog }) => (
          <>
            {problems.map((problem) => (
              <Notice key={problem} tone="error">
                {problem}
              </Notice>
            ))}
            {backlog && <BacklogFigures backlog={backlog} />}
          </>
        )}
      </Loaded>
      <Card title="Failing endpoints" flush>
        <EndpointTable query={{ ...ENDPOINT_VIEWS.failing.query, limit: 10 }} empty={noFailingEndpoints} />
      </Card>
      {value?.database.reachable && (
        <Card title="Workers" flush>
          <Workers workers={value.workers} />
        </Card>
      )}
      <div class="section-head">
        <h2>Traffic</h2>
        <PeriodPicker />
      </div>
      <StatsPanel />
    </Page>
  );
}
