import type { FunctionComponent, VNode } from "preact";
import { ApiKeysPage } from "../api-keys/api-keys-page.tsx";
import { AuditPage } from "../audit/audit-page.tsx";
import { CataloguePage } from "../catalogue/catalogue-page.tsx";
import { ConsolePage } from "../console/console-page.tsx";
import { DeliveriesPage } from "../deliveries/deliveries-page.tsx";
import { DeliveryPage } from "../deliveries/delivery-page.tsx";
import { EndpointPage } from "../endpoints/endpoint-page.tsx";
import { EndpointsPage } from "../endpoints/endpoints-page.tsx";
import { EventPage } from "../events/event-page.tsx";
import { EventsPage } from "../events/events-page.tsx";
import { type Scope, useScope } from "../lib/scope.ts";
import { OverviewPage } from "../stats/overview-page.tsx";
import { TenantSettingsPage } from "../tenants/tenant-settings-page.tsx";
import { TenantsPage } from "../tenants/tenants-page.tsx";
import { NotFound } from "../ui/states.tsx";

interface Section {
  label: string;
  path: string;
  List: FunctionComponent;
  Item?: FunctionComponent<{ id: string }>;
}

export function getSections({ allTenants, viewedTenantId, hasAdminScope }: Scope): Section[] {
  const sections: (Section | false)[] = [
    allTenants
      ? { label: "Console", path: "", List: ConsolePage }
      : { label: "Overview", path: "", List: OverviewPage },
    { label: "Endpoints", path: "endpoints", List: EndpointsPage, Item: EndpointPage },
    { label: "Deliveries", path: "deliveries", List: DeliveriesPage, Item: DeliveryPage },
    { label: "Events", path: "events", List: EventsPage, Item: EventPage },
    { label: "Event types", path: "event-types", List: CataloguePage },
    allTenants && { label: "Tenants", path: "tenants", List: TenantsPage },
    allTenants && hasAdminScope && { label: "API keys", path: "api-keys", List: ApiKeysPage },
    hasAdminScope && { label: "Audit log", path: "audit", List: AuditPage },
    viewedTenantId !== undefined && { label: "Tenant settings", path: "settings", List: TenantSettingsPage },
  ];
  return sections.filter((section) => section !== false);
}

export function View({ section, id }: { section: string; id: string | undefined }): VNode {
  const { List, Item } = getSections(useScope()).find(({ path }) => path === section) ?? {};
  if (id === undefined && List) return <List />;
  if (id !== undefined && Item) return <Item id={id} />;
  return (
    <div class="card">
      <NotFound />
    </div>
  );
}
