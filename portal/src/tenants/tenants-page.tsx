import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { Page as List, Tenant } from "../api/types.ts";
import { EMPTY_VALUE } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { usePages } from "../lib/use-pages.ts";
import { SLOW_INTERVAL_MS } from "../lib/use-resource.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { FilterBar, getFilters, NoMatches } from "../ui/filters.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Card } from "../ui/surfaces.tsx";
import { PagedTable } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { TenantDialog } from "./tenant-dialog.tsx";

const NO_RECORD_HINT = "Only tenants with a record are listed. “Open tenant” finds the others too.";

export function TenantsPage(): VNode {
  const { canAdminister, getHref } = useScope();
  const search = getFilters().q?.trim();
  const loadPage = (cursor: string | undefined): Promise<List<Tenant>> =>
    getJson(["tenants"], { search, cursor, limit: 25 });
  const addButton = (
    <Button variant="primary" icon="plus" onClick={() => openDialog(<TenantDialog />)}>
      Add tenant
    </Button>
  );
  const noRecords = (
    <Empty icon="book" title="No tenant records yet">
      {NO_RECORD_HINT}
    </Empty>
  );
  return (
    <Page
      title="Tenants"
      subtitle="Your customers' names, external IDs and access."
      actions={canAdminister && addButton}
    >
      <FilterBar placeholder="Name, ID or external ID" />
      <Card flush>
        <PagedTable
          label="Tenants"
          pages={usePages(search, loadPage, SLOW_INTERVAL_MS)}
          empty={search ? <NoMatches noun="tenants" hint={NO_RECORD_HINT} /> : noRecords}
          getKey={({ id }) => id}
          columns={[
            {
              label: "Name",
              layoutClass: "title",
              cell: ({ id, name }) => (
                <a class="row-link truncate" href={getHref(["tenants", id, "settings"])}>
                  {name?.trim() || id}
                </a>
              ),
            },
            { label: "Tenant ID", layoutClass: "detail muted", cell: ({ id }) => <code class="truncate">{id}</code> },
            {
              label: "External ID",
              layoutClass: "optional muted",
              cell: ({ externalId }) => <code class="truncate">{externalId ?? EMPTY_VALUE}</code>,
            },
            {
              label: "Added",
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
