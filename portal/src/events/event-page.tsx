import type { VNode } from "preact";
import { getJson, postJson } from "../api/request.ts";
import type { EventWithBody, Explanation, Page as List, ReplayResult } from "../api/types.ts";
import { TenantLink } from "../console/tenant-column.tsx";
import { DeliveryTable } from "../deliveries/delivery-table.tsx";
import { getEndpointName } from "../endpoints/endpoint-search.ts";
import { countDeliveries } from "../endpoints/outage.ts";
import { formatCount } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { usePages } from "../lib/use-pages.ts";
import { LIVE_INTERVAL_MS, useResource } from "../lib/use-resource.ts";
import { Button } from "../ui/button.tsx";
import { openConfirmation } from "../ui/confirm.tsx";
import { Copyable } from "../ui/copy.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Badge, Card, Chips, PropertyList } from "../ui/surfaces.tsx";
import { PagedTable } from "../ui/table.tsx";
import { DateTime } from "../ui/time.tsx";
import { EventStatusBadge, isEventScheduled } from "./event-status.tsx";
import { EXPLANATION_BADGES, ExplanationMessage, RequestBody } from "./explanation.tsx";

function Destinations({ id }: { id: string }): VNode {
  const { getHref } = useScope();
  const loadPage = (cursor: string | undefined): Promise<List<Explanation>> =>
    getJson(["events", id, "explain"], { cursor, limit: 20 });
  function renderEndpoint({ deliveryId, endpointId, code, url, description }: Explanation): VNode {
    const name = getEndpointName({ url, description });
    if (code === "deleted" && !deliveryId) return <span class="truncate">{name}</span>;
    return (
      <a class="row-link truncate" href={getHref(deliveryId ? ["deliveries", deliveryId] : ["endpoints", endpointId])}>
        {name}
      </a>
    );
  }
  return (
    <PagedTable
      label="Endpoints"
      pages={usePages(id, loadPage, LIVE_INTERVAL_MS)}
      empty={
        <Empty icon="link" tone="neutral" title="No endpoints">
          There was nowhere to send this event.
        </Empty>
      }
      getKey={({ endpointId }) => endpointId}
      columns={[
        { label: "Endpoint", width: 240, layoutClass: "title", cell: renderEndpoint },
        {
          label: "Outcome",
          width: 150,
          layoutClass: "status",
          cell: ({ code }) => <Badge tone={EXPLANATION_BADGES[code].tone}>{EXPLANATION_BADGES[code].label}</Badge>,
        },
        {
          label: "What happened",
          layoutClass: "detail muted",
          cell: (explanation) => <ExplanationMessage explanation={explanation} />,
        },
      ]}
    />
  );
}

function EventActions({ event }: { event: EventWithBody }): VNode {
  const { allTenants } = useScope();
  const pendingCount = useResource(
    event.id,
    () => countDeliveries({ eventId: event.id, status: "pending", limit: 1 }),
    LIVE_INTERVAL_MS,
  ).value?.count;
  // A broadcast belongs to no single tenant.
  const canCancel = (isEventScheduled(event) || Boolean(pendingCount)) && (allTenants || !event.broadcast);
  const confirmCancel = (): void =>
    openConfirmation({
      title: "Cancel this event?",
      consequence:
        "The endpoints that do not have it yet never get it, and it cannot be retried or replayed. A request that has already started may still arrive.",
      label: "Cancel event",
      danger: true,
      async action() {
        await postJson(["events", event.id, "cancel"]);
        return "Event cancelled";
      },
    });
  const confirmReplay = (): void =>
    openConfirmation({
      title: "Send this event again?",
      consequence:
        "It goes to every endpoint that subscribes to it now, including those that already have it. Its webhook-id stays the same.",
      label: "Replay event",
      async action() {
        const { deliveriesCreated } = await postJson<ReplayResult>(["events", event.id, "replay"]);
        if (deliveriesCreated === 0) throw new Error("Nothing was sent: no endpoint can take this event now.");
        return `${formatCount(deliveriesCreated, "delivery", "deliveries")} queued`;
      },
    });
  return (
    <>
      {event.body !== null && !isEventScheduled(event) && (
        <Button icon="retry" onClick={confirmReplay}>
          Replay
        </Button>
      )}
      {canCancel && (
        <Button icon="off" onClick={confirmCancel}>
          Cancel event
        </Button>
      )}
    </>
  );
}

function EventView({ event }: { event: EventWithBody }): VNode {
  const { getHref, canWrite, allTenants } = useScope();
  return (
    <Page
      title={event.type}
      badge={<EventStatusBadge event={event} />}
      subtitle={
        <>
          Published on <DateTime at={event.createdAt} />
        </>
      }
      back={{ label: "Events", href: getHref(["events"]) }}
      actions={canWrite && !event.cancelledAt && <EventActions event={event} />}
    >
      <Card title="Where it went" flush>
        <Destinations id={event.id} />
      </Card>
      <Card title="All deliveries, including replays" flush>
        <DeliveryTable
          filters={{}}
          eventId={event.id}
          intervalMs={LIVE_INTERVAL_MS}
          empty={<p class="card-body muted">This event has no deliveries.</p>}
        />
      </Card>
      <div class="with-aside">
        <Card title="Content">
          <RequestBody body={event.body} />
        </Card>
        <Card title="Details">
          <PropertyList
            properties={{
              "Event ID": <Copyable text={event.id} noun="event ID" />,
              Tenant: allTenants && <TenantLink {...event} />,
              "Correlation ID": event.correlationId && <Copyable text={event.correlationId} noun="correlation ID" />,
              "Idempotency key": event.idempotencyKey && (
                <Copyable text={event.idempotencyKey} noun="idempotency key" />
              ),
              "Ordering key": event.orderingKey && <Copyable text={event.orderingKey} noun="ordering key" />,
              "Scheduled for": event.deliverAt && <DateTime at={event.deliverAt} />,
              Cancelled: event.cancelledAt && <DateTime at={event.cancelledAt} />,
              Subject: event.subject,
              Channels: event.channels.length > 0 && <Chips items={event.channels} />,
              Expires: event.expiresAt && <DateTime at={event.expiresAt} />,
              "Content removed": event.purgedAt && <DateTime at={event.purgedAt} />,
            }}
          />
        </Card>
      </div>
    </Page>
  );
}

export function EventPage({ id }: { id: string }): VNode {
  const event = useResource(id, () => getJson<EventWithBody>(["events", id]));
  return (
    <Loaded resource={event} framed>
      {(value) => <EventView event={value} />}
    </Loaded>
  );
}
