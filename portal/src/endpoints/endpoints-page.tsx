import type { VNode } from "preact";
import { updateQuery } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { SegmentedControl } from "../ui/button.tsx";
import { FilterBar, getFilters, NoMatches } from "../ui/filters.tsx";
import { Page } from "../ui/page.tsx";
import { Card } from "../ui/surfaces.tsx";
import { AddEndpointButton, ENDPOINT_VIEWS, EndpointTable, NoEndpoints } from "./endpoint-table.tsx";

const VIEW_OPTIONS = Object.entries(ENDPOINT_VIEWS).map(([name, { label }]) => [name, label] as const);

export function EndpointsPage(): VNode {
  const { show = "", q } = getFilters();
  const view = Object.hasOwn(ENDPOINT_VIEWS, show) ? (show as keyof typeof ENDPOINT_VIEWS) : "all";
  const subtitle = useScope().allTenants ? "The endpoints of every tenant." : "The URLs that your events are sent to.";
  return (
    <Page title="Endpoints" subtitle={subtitle} actions={<AddEndpointButton />}>
      <FilterBar placeholder="Description, URL or ID">
        <SegmentedControl
          label="Show"
          options={VIEW_OPTIONS}
          value={view}
          onChange={(name) => updateQuery({ show: name })}
        />
      </FilterBar>
      <Card flush>
        <EndpointTable
          query={{ ...ENDPOINT_VIEWS[view].query, search: q }}
          empty={view === "all" && !q ? <NoEndpoints /> : <NoMatches noun="endpoints" />}
        />
      </Card>
    </Page>
  );
}
