import type { VNode } from "preact";
import type { Endpoint } from "../api/types.ts";
import { getTenantColumn } from "../console/tenant-column.tsx";
import type { Query } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { usePages } from "../lib/use-pages.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Empty } from "../ui/states.tsx";
import { Chips } from "../ui/surfaces.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { DateTime, RelativeTime } from "../ui/time.tsx";
import { EndpointDialog } from "./endpoint-dialog.tsx";
import { getEndpointName, listEndpoints } from "./endpoint-search.ts";
import { EndpointStatusBadge } from "./endpoint-status.tsx";

const REFRESH_INTERVAL_MS = 5_000;

export function AddEndpointButton(): VNode | null {
  if (!useScope().canWrite) return null;
  return (
    <Button variant="primary" icon="plus" onClick={() => openDialog(<EndpointDialog />)}>
      Add endpoint
    </Button>
  );
}

export function NoEndpoints(): VNode {
  return (
    <Empty icon="link" title="No endpoints yet" action={<AddEndpointButton />}>
      An endpoint is a URL on your server. Once it is added, it gets a signed request for each event it subscribes to.
    </Empty>
  );
}

export function Subscription({ types, maxItems }: { types: readonly string[]; maxItems?: number }): VNode {
  return types.includes("*") ? <span>All events</span> : <Chips items={types} maxItems={maxItems} />;
}

const DEFAULT_COLUMNS: Column<Endpoint>[] = [
  {
    label: "Events",
    width: 300,
    layoutClass: "detail",
    cell: ({ types }) => <Subscription types={types} maxItems={2} />,
  },
  {
    label: "Added",
    width: 120,
    layoutClass: "end optional muted",
    cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
  },
];

const FAILING_COLUMNS: Column<Endpoint>[] = [
  {
    label: "Failing since",
    width: 220,
    layoutClass: "end labelled muted",
    cell: ({ failingSince }) => failingSince && <DateTime at={failingSince} />,
  },
];

export const ENDPOINT_VIEWS = {
  all: { label: "All", query: {} },
  failing: { label: "Failing", query: { failing: true, state: "active" } },
  paused: { label: "Paused", query: { state: "paused" } },
  disabled: { label: "Disabled", query: { state: "disabled" } },
} satisfies Record<string, { label: string; query: Query }>;

export function EndpointTable({ query, empty }: { query: Query; empty: VNode }): VNode {
  const scope = useScope();
  const pages = usePages(query, (cursor) => listEndpoints({ limit: 25, ...query, cursor }), REFRESH_INTERVAL_MS);
  const renderName = (endpoint: Endpoint): VNode => (
    <>
      <a class="row-link truncate" href={scope.getHref(["endpoints", endpoint.id])}>
        {getEndpointName(endpoint)}
      </a>
      {endpoint.description && <span class="truncate muted">{endpoint.url}</span>}
    </>
  );
  return (
    <PagedTable
      label="Endpoints"
      pages={pages}
      empty={empty}
      getKey={({ id }) => id}
      columns={[
        { label: "Endpoint", layoutClass: "title", cell: renderName },
        getTenantColumn(scope),
        {
          label: "Status",
          width: 124,
          layoutClass: "status",
          cell: (endpoint) => <EndpointStatusBadge endpoint={endpoint} />,
        },
        ...(query.failing ? FAILING_COLUMNS : DEFAULT_COLUMNS),
      ]}
    />
  );
}
