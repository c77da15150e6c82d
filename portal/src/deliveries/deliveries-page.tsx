import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { EventRecord, Page as List } from "../api/types.ts";
import { EndpointFilter } from "../endpoints/endpoint-filter.tsx";
import { useScope } from "../lib/scope.ts";
import { useResource } from "../lib/use-resource.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import type { Options } from "../ui/fields.tsx";
import {
  FilterSelect,
  getFilters,
  HistoryFilterBar,
  NoMatches,
  useLiveUpdates,
  validateFilters,
} from "../ui/filters.tsx";
import { Page } from "../ui/page.tsx";
import { Card } from "../ui/surfaces.tsx";
import { DeliveryTable } from "./delivery-table.tsx";
import { RetryFailedDialog } from "./retry-failed-dialog.tsx";
import { STATUSES } from "./status.tsx";

const STATUS_OPTIONS: Options = [
  ["", "Any status"],
  ...Object.entries(STATUSES).map(([status, { label }]) => [status, label] as const),
];

const RESPONSE_STATUSES = [
  "2xx",
  "3xx",
  "4xx",
  "400",
  "401",
  "403",
  "404",
  "410",
  "422",
  "429",
  "5xx",
  "500",
  "502",
  "503",
  "504",
];

const RESPONSE_OPTIONS: Options = [
  ["", "Any response"],
  ["none", "No response"],
  ...RESPONSE_STATUSES.map((status) => [status, `HTTP ${status}`] as const),
];

/** An event that no endpoint subscribed to has no delivery, so the search also looks for the event. */
function NoMatchingDeliveries({ search }: { search: string | undefined }): VNode {
  const { getHref } = useScope();
  const findEvent = async (): Promise<EventRecord | undefined> =>
    search ? (await getJson<List<EventRecord>>(["events"], { search, limit: 1 })).items[0] : undefined;
  const event = useResource(search ?? null, findEvent).value;
  const hint = event && (
    <>
      An event matches the search. <a href={getHref(["events", event.id])}>See what happened to it</a>.
    </>
  );
  return <NoMatches noun="deliveries" hint={hint} />;
}

export function DeliveriesPage(): VNode {
  const { canWrite } = useScope();
  const filters = getFilters();
  const [intervalMs, liveToggle] = useLiveUpdates();
  const actions = (
    <>
      {canWrite && filters.status === "failed" && (
        <Button icon="retry" onClick={() => validateFilters() && openDialog(<RetryFailedDialog filters={filters} />)}>
          Retry failed
        </Button>
      )}
      {liveToggle}
    </>
  );
  const empty = Object.keys(filters).length > 0 ? <NoMatchingDeliveries search={filters.q?.trim()} /> : undefined;
  return (
    <Page title="Deliveries" subtitle="One row for each event and endpoint, newest first." actions={actions}>
      <HistoryFilterBar>
        <FilterSelect name="status" label="Status" options={STATUS_OPTIONS} />
        <FilterSelect name="responseStatus" label="Response" options={RESPONSE_OPTIONS} />
        <EndpointFilter />
      </HistoryFilterBar>
      <Card flush>
        <DeliveryTable filters={filters} intervalMs={intervalMs} empty={empty} />
      </Card>
    </Page>
  );
}
