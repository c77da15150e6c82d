import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { Endpoint } from "../api/types.ts";
import { RecentDeliveries } from "../deliveries/delivery-table.tsx";
import { route } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { LIVE_INTERVAL_MS, useResource } from "../lib/use-resource.ts";
import { PeriodPicker, StatsPanel } from "../stats/stats-panel.tsx";
import { Page, Tabs } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { createDraft } from "./draft.ts";
import { EndpointActions } from "./endpoint-actions.tsx";
import { getEndpointName } from "./endpoint-search.ts";
import { EndpointStatusBadge, getEndpointStatus } from "./endpoint-status.tsx";
import { SecretCard } from "./secret-card.tsx";
import { SettingsCard } from "./settings-card.tsx";
import { StatusPanel } from "./status-panel.tsx";
import { SubscriptionNotices } from "./subscription-notices.tsx";

function EndpointView({ endpoint }: { endpoint: Endpoint }): VNode {
  const { getHref, canWrite } = useScope();
  const isSettingsTab = route.value.query.get("tab") === "settings";
  const activity = { label: "Activity", href: getHref(["endpoints", endpoint.id]) };
  const settings = { label: "Settings", href: getHref(["endpoints", endpoint.id], { tab: "settings" }) };
  return (
    <Page
      title={getEndpointName(endpoint)}
      badge={<EndpointStatusBadge endpoint={endpoint} />}
      subtitle={endpoint.description && endpoint.url}
      back={{ label: "Endpoints", href: getHref(["endpoints"]) }}
      actions={canWrite && <EndpointActions endpoint={endpoint} />}
    >
      {getEndpointStatus(endpoint) !== "Active" && <StatusPanel endpoint={endpoint} />}
      <SubscriptionNotices types={endpoint.types} conditions={createDraft(endpoint).match} />
      <div class="tab-row">
        <Tabs label="Endpoint" links={[activity, settings]} current={(isSettingsTab ? settings : activity).href} />
        {!isSettingsTab && <PeriodPicker />}
      </div>
      {isSettingsTab ? (
        <div class="two-columns">
          <SettingsCard endpoint={endpoint} />
          <SecretCard endpoint={endpoint} />
        </div>
      ) : (
        <>
          <StatsPanel endpointId={endpoint.id} />
          <RecentDeliveries endpointId={endpoint.id} />
        </>
      )}
    </Page>
  );
}

export function EndpointPage({ id }: { id: string }): VNode {
  const endpoint = useResource(id, () => getJson<Endpoint>(["endpoints", id]), LIVE_INTERVAL_MS);
  return (
    <Loaded resource={endpoint} framed>
      {(value) => <EndpointView endpoint={value} />}
    </Loaded>
  );
}
