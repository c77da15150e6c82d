import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { EventRecord, Page as List } from "../api/types.ts";
import { getTenantColumn } from "../console/tenant-column.tsx";
import { EndpointFilter } from "../endpoints/endpoint-filter.tsx";
import { EMPTY_VALUE } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { usePages } from "../lib/use-pages.ts";
import { getFilters, HistoryFilterBar, NoMatches, toApiQuery, useLiveUpdates } from "../ui/filters.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Card } from "../ui/surfaces.tsx";
import { PagedTable } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { EventStatusBadge } from "./event-status.tsx";

export function EventsPage(): VNode {
  const scope = useScope();
  const filters = getFilters();
  const [intervalMs, liveToggle] = useLiveUpdates();
  const loadPage = (cursor: string | undefined): Promise<List<EventRecord>> =>
    getJson(["events"], {
      ...toApiQuery({ ...filters, status: undefined, responseStatus: undefined }),
      cursor,
      limit: 25,
    });
  const noEvents = (
    <Empty icon="inbox" title="No events yet">
      Events appear here as they happen, whether or not an endpoint subscribes to them.
    </Empty>
  );
  return (
    <Page
      title="Events"
      subtitle="Everything that happened. Open an event to see where it went, and why."
      actions={liveToggle}
    >
      <HistoryFilterBar>
        <EndpointFilter />
      </HistoryFilterBar>
      <Card flush>
        <PagedTable
          label="Events"
          pages={usePages(filters, loadPage, intervalMs)}
          empty={Object.keys(filters).length === 0 ? noEvents : <NoMatches noun="events" />}
          getKey={({ id }) => id}
          columns={[
            {
              label: "Type",
              layoutClass: "title",
              cell: (event) => (
                <div class="cluster">
                  <a class="row-link truncate" href={scope.getHref(["events", event.id])}>
                    {event.type}
                  </a>
                  <EventStatusBadge event={event} />
                </div>
              ),
            },
            getTenantColumn(scope),
            {
              label: "Event ID",
              width: 320,
              layoutClass: "detail muted",
              cell: ({ id }) => <code class="truncate">{id}</code>,
            },
            {
              label: "Correlation ID",
              layoutClass: "optional muted",
              cell: ({ correlationId }) => <span class="truncate">{correlationId ?? EMPTY_VALUE}</span>,
            },
            {
              label: "Published",
              width: 120,
              layoutClass: "end status muted",
              cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
            },
          ]}
        />
      </Card>
    </Page>
  );
}
