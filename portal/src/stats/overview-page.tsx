import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { Delivery, Page as List } from "../api/types.ts";
import { RecentDeliveries } from "../deliveries/delivery-table.tsx";
import { getEndpointName, listEndpoints } from "../endpoints/endpoint-search.ts";
import { ENDPOINT_VIEWS, NoEndpoints } from "../endpoints/endpoint-table.tsx";
import { formatLimitedCount } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { SLOW_INTERVAL_MS, useResource } from "../lib/use-resource.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Card, Notice } from "../ui/surfaces.tsx";
import { PeriodPicker, StatsPanel } from "./stats-panel.tsx";

const MAX_COUNTED_ENDPOINTS = 20;

function EndpointAlert({ view }: { view: "failing" | "disabled" }): VNode | null {
  const { getHref } = useScope();
  const query = { ...ENDPOINT_VIEWS[view].query, limit: MAX_COUNTED_ENDPOINTS };
  const { items = [], nextCursor } = useResource(view, () => listEndpoints(query), SLOW_INTERVAL_MS).value ?? {};
  const [first] = items;
  if (!first) return null;
  const isSingle = items.length === 1 && !nextCursor;
  const reviewLink = (
    <a class="button" href={isSingle ? getHref(["endpoints", first.id]) : getHref(["endpoints"], { show: view })}>
      Review
    </a>
  );
  const count = formatLimitedCount({ count: items.length, hasMore: !!nextCursor }, "endpoint");
  return (
    <Notice tone="error" action={reviewLink}>
      <strong>{isSingle ? getEndpointName(first) : count}</strong> {isSingle ? "is" : "are"} {view}.
    </Notice>
  );
}

/** Returns whether any endpoint or history exists. Deleted endpoints can still have history. */
async function checkForData(): Promise<boolean> {
  if ((await listEndpoints({ limit: 1 })).items.length > 0) return true;
  return (await getJson<List<Delivery>>(["deliveries"], { limit: 1 })).items.length > 0;
}

export function OverviewPage(): VNode {
  const dataCheck = useResource(null, checkForData, SLOW_INTERVAL_MS);
  return (
    <Page
      title="Overview"
      subtitle="How your endpoints are receiving webhooks."
      actions={dataCheck.value !== false && <PeriodPicker />}
    >
      <EndpointAlert view="failing" />
      <EndpointAlert view="disabled" />
      <Loaded resource={dataCheck} framed>
        {(hasData) =>
          hasData ? (
            <>
              <StatsPanel />
              <RecentDeliveries />
            </>
          ) : (
            <Card flush>
              <NoEndpoints />
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
