import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { Delivery, Page } from "../api/types.ts";
import { getTenantColumn } from "../console/tenant-column.tsx";
import { getEndpointName } from "../endpoints/endpoint-search.ts";
import { EMPTY_VALUE, formatLatency } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { usePages } from "../lib/use-pages.ts";
import { LIVE_INTERVAL_MS } from "../lib/use-resource.ts";
import { type Filters, toApiQuery } from "../ui/filters.tsx";
import { Empty } from "../ui/states.tsx";
import { Card } from "../ui/surfaces.tsx";
import { PagedTable } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { Outcome, StatusBadge } from "./status.tsx";

function NoDeliveries(): VNode {
  return (
    <Empty icon="inbox" title="No deliveries yet">
      They appear here as events are sent. A test event is the quickest way to see one.
    </Empty>
  );
}

/** The marker precedes the name, so that truncation cannot hide it. */
export function getDestinationName({ endpointUrl, endpointDescription, endpointState }: Delivery): string {
  const name = getEndpointName({ url: endpointUrl, description: endpointDescription });
  return endpointState === "deleted" ? `Deleted endpoint: ${name}` : name;
}

interface DeliveryTableProps {
  filters: Filters;
  /** Restricts the table to the deliveries of one event. */
  eventId?: string;
  intervalMs: number;
  compact?: boolean;
  empty?: VNode | undefined;
}

export function DeliveryTable({
  filters,
  eventId,
  intervalMs,
  compact,
  empty = <NoDeliveries />,
}: DeliveryTableProps): VNode {
  const scope = useScope();
  const loadPage = (cursor: string | undefined): Promise<Page<Delivery>> =>
    getJson(["deliveries"], { ...toApiQuery(filters), eventId, cursor, limit: compact ? 8 : 25 });
  return (
    <PagedTable
      label="Deliveries"
      pages={usePages([filters, eventId], loadPage, intervalMs, "deliveryCursors")}
      compact={compact}
      empty={empty}
      getKey={({ id }) => id}
      columns={[
        { label: "Status", width: 128, layoutClass: "status", cell: (delivery) => <StatusBadge delivery={delivery} /> },
        {
          label: "Event",
          layoutClass: "title",
          cell: ({ id, eventType }) => (
            <a class="row-link truncate" href={scope.getHref(["deliveries", id])}>
              {eventType}
            </a>
          ),
        },
        getTenantColumn(scope),
        !(compact && filters.endpointId) && {
          label: "Endpoint",
          layoutClass: "detail",
          cell: (delivery) => <span class="truncate muted">{getDestinationName(delivery)}</span>,
        },
        {
          label: "Response",
          width: 108,
          cell: ({ lastAttempt }) =>
            lastAttempt ? <Outcome attempt={lastAttempt} /> : <span class="muted">{EMPTY_VALUE}</span>,
        },
        {
          label: "Took",
          width: 80,
          layoutClass: "end optional muted",
          cell: ({ lastAttempt }) => formatLatency(lastAttempt?.latencyMs ?? null),
        },
        {
          label: "Attempts",
          width: 84,
          layoutClass: "end optional muted",
          cell: ({ attempts }) => attempts || EMPTY_VALUE,
        },
        {
          label: "Created",
          width: 120,
          layoutClass: "end muted",
          cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
        },
      ]}
    />
  );
}

export function RecentDeliveries({ endpointId }: { endpointId?: string }): VNode {
  const filters: Filters = endpointId ? { endpointId } : {};
  const viewAllLink = (
    <a class="small" href={useScope().getHref(["deliveries"], filters)}>
      View all
    </a>
  );
  return (
    <Card title="Recent deliveries" actions={viewAllLink} flush>
      <DeliveryTable filters={filters} intervalMs={LIVE_INTERVAL_MS} compact />
    </Card>
  );
}
