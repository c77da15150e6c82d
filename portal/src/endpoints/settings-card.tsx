import type { VNode } from "preact";
import type { Endpoint } from "../api/types.ts";
import { TenantLink } from "../console/tenant-column.tsx";
import { formatCount, formatLatency } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copy.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, Chips, PropertyList } from "../ui/surfaces.tsx";
import { DateTime } from "../ui/time.tsx";
import { describeCondition } from "./conditions.ts";
import { ORDERINGS } from "./delivery-fields.tsx";
import { EndpointDialog } from "./endpoint-dialog.tsx";
import { Subscription } from "./endpoint-table.tsx";

const renderChips = (items: string[]): VNode | false => items.length > 0 && <Chips items={items} />;

function describeBatch({ maxEvents, maxWait }: NonNullable<Endpoint["batch"]>): string {
  return `Up to ${formatCount(maxEvents, "event")}${maxWait > 0 ? `, waiting up to ${formatLatency(maxWait)}` : ""}`;
}

export function SettingsCard({ endpoint }: { endpoint: Endpoint }): VNode {
  const { canWrite, hasAdminScope, allTenants, session, getHref } = useScope();
  const { destination, oauth2, ordered, batch, externalId } = endpoint;
  const destinationLabel = session.destinations.find(({ type }) => type === destination?.type)?.label;
  const editButton = (
    <Button icon="edit" onClick={() => openDialog(<EndpointDialog endpoint={endpoint} />)}>
      Edit
    </Button>
  );
  const conditions = Object.entries(endpoint.match ?? {}).map(([path, value]) => describeCondition(path, value));
  const actions = (
    <>
      {hasAdminScope && (
        <a class="small" href={getHref(["audit"], { targetId: endpoint.id })}>
          View changes
        </a>
      )}
      {canWrite && editButton}
    </>
  );
  return (
    <Card title="Configuration" actions={actions}>
      <PropertyList
        properties={{
          Destination: destinationLabel ?? destination?.type,
          URL: <Copyable text={endpoint.url} noun="URL" />,
          Tenant: allTenants && <TenantLink tenantId={endpoint.tenantId} />,
          Events: <Subscription types={endpoint.types} />,
          Channels: renderChips(endpoint.channels),
          Conditions: renderChips(conditions),
          "Custom headers": renderChips(Object.keys(endpoint.headers)),
          "OAuth 2.0": oauth2 && `Client ${oauth2.clientId} at ${oauth2.tokenUrl}`,
          "OAuth 2.0 scopes": renderChips(oauth2?.scopes ?? []),
          "Signature header prefixes": renderChips(endpoint.headerPrefixes ?? []),
          Filter: endpoint.filter,
          Transform: endpoint.transform,
          Order: ordered && ORDERINGS[ordered === "key" ? "key" : "all"].label,
          Batches: batch && describeBatch(batch),
          Timeout: endpoint.timeout && formatLatency(endpoint.timeout),
          "Requests at once": endpoint.concurrency,
          "Requests a second": endpoint.rateLimit,
          "Success statuses": endpoint.successStatuses.length > 0 && `2xx, ${endpoint.successStatuses.join(", ")}`,
          "Client certificate": endpoint.hasClientCertificate && "Presented on each connection",
          "Endpoint ID": <Copyable text={endpoint.id} noun="endpoint ID" />,
          "External ID": externalId && <Copyable text={externalId} noun="external ID" />,
          Added: <DateTime at={endpoint.createdAt} />,
        }}
      />
    </Card>
  );
}
