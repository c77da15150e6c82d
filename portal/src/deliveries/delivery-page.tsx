import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { getJson, postJson } from "../api/request.ts";
import type { DeliveryWithBody, Endpoint, Explanation, Page as List } from "../api/types.ts";
import { TenantLink } from "../console/tenant-column.tsx";
import { EXPLANATION_BADGES, ExplanationMessage, RequestBody } from "../events/explanation.tsx";
import { MINUTE } from "../lib/format.ts";
import { useScope } from "../lib/scope.ts";
import { LIVE_INTERVAL_MS, SLOW_INTERVAL_MS, useResource } from "../lib/use-resource.ts";
import { ActionButton } from "../ui/button.tsx";
import { Copyable } from "../ui/copy.tsx";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Card, Notice, PropertyList } from "../ui/surfaces.tsx";
import { DateTime } from "../ui/time.tsx";
import { Attempts } from "./attempts.tsx";
import { getDestinationName } from "./delivery-table.tsx";
import { isScheduled, StatusBadge } from "./status.tsx";

function DeliveryExplanation({
  delivery: { id, eventId, endpointId, status, attempts },
}: {
  delivery: DeliveryWithBody;
}): VNode | null {
  const loadExplanation = (): Promise<List<Explanation>> => getJson(["events", eventId, "explain"], { endpointId });
  const explanation = useResource([id, status, attempts], loadExplanation, status === "pending" ? LIVE_INTERVAL_MS : 0)
    .value?.items[0];
  if (!explanation) return null;
  return (
    <Notice tone={EXPLANATION_BADGES[explanation.code].tone}>
      {explanation.deliveryId !== id && "This event has another delivery to the same endpoint. "}
      <ExplanationMessage explanation={explanation} />
    </Notice>
  );
}

function DeliveryActions({ delivery }: { delivery: DeliveryWithBody }): VNode {
  const { id, status, nextAttemptAt, canRetry, endpointState } = delivery;
  const createAction = (path: string, message: string) => (): Promise<string> =>
    postJson(["deliveries", id, path]).then(() => message);
  const isPending = status === "pending";
  return (
    <>
      {isPending && nextAttemptAt && !isScheduled(delivery) && endpointState === "active" && (
        <ActionButton variant="primary" icon="retry" action={createAction("retry-now", "Retry queued")}>
          Retry now
        </ActionButton>
      )}
      {isPending && (
        <ActionButton icon="off" action={createAction("cancel", "Delivery cancelled")}>
          Cancel delivery
        </ActionButton>
      )}
      {canRetry && (
        <ActionButton variant="primary" icon="retry" action={createAction("retry", "Queued again")}>
          Retry
        </ActionButton>
      )}
    </>
  );
}

function DeliveryView({ delivery }: { delivery: DeliveryWithBody }): VNode {
  const { getHref, canWrite, allTenants } = useScope();
  const { id, eventId, endpointId, status, nextAttemptAt, completedAt } = delivery;
  const endpointName = getDestinationName(delivery);
  const endpoint = useResource(endpointId, () => getJson<Endpoint>(["endpoints", endpointId])).value;
  return (
    <Page
      title={delivery.eventType}
      badge={<StatusBadge delivery={delivery} />}
      subtitle={
        delivery.endpointState === "deleted" ? (
          endpointName
        ) : (
          <>
            Delivery to <a href={getHref(["endpoints", endpointId])}>{endpointName}</a>
          </>
        )
      }
      back={{ label: "Deliveries", href: getHref(["deliveries"]) }}
      actions={canWrite && <DeliveryActions delivery={delivery} />}
    >
      <DeliveryExplanation delivery={delivery} />
      <div class="with-aside">
        <div class="stack">
          <Card title="Attempts" flush>
            <Attempts delivery={delivery} queueUrl={endpoint?.destination ? endpoint.url : undefined} />
          </Card>
          <Card title="Request">
            <div class="stack tight">
              {endpoint?.batch && (
                <p class="hint">This endpoint receives batches. Each lists its events in “events”, with their IDs.</p>
              )}
              <RequestBody body={delivery.body} />
            </div>
          </Card>
        </div>
        <Card
          title="Details"
          actions={
            <a class="small" href={getHref(["events", eventId])}>
              View event
            </a>
          }
        >
          <PropertyList
            properties={{
              [endpoint?.batch ? "Event ID" : "Event ID, sent as webhook-id"]: (
                <Copyable text={eventId} noun="event ID" />
              ),
              "Delivery ID": <Copyable text={id} noun="delivery ID" />,
              Tenant: allTenants && <TenantLink tenantId={delivery.tenantId} />,
              Attempts: status === "pending" && `${delivery.attempts} of ${delivery.maxAttempts} used`,
              Created: <DateTime at={delivery.createdAt} />,
              [isScheduled(delivery) ? "Scheduled for" : "Retry due"]: nextAttemptAt && <DateTime at={nextAttemptAt} />,
              Finished: completedAt && <DateTime at={completedAt} />,
              Reason: delivery.reason,
            }}
          />
        </Card>
      </div>
    </Page>
  );
}

/** A request that started before a cancellation can still change the status, until the longest request timeout. */
function mayChangeSoon({ status, completedAt }: DeliveryWithBody): boolean {
  return status === "pending" || (status === "cancelled" && Date.now() - Date.parse(completedAt ?? "") < 10 * MINUTE);
}

export function DeliveryPage({ id }: { id: string }): VNode {
  const [intervalMs, setIntervalMs] = useState(LIVE_INTERVAL_MS);
  const delivery = useResource(id, () => getJson<DeliveryWithBody>(["deliveries", id]), intervalMs);
  const isLive = !delivery.value || mayChangeSoon(delivery.value);
  // Each response contains the body, which may be large, so a finished delivery is polled less often.
  useEffect(() => setIntervalMs(isLive ? LIVE_INTERVAL_MS : SLOW_INTERVAL_MS), [isLive]);
  return (
    <Loaded resource={delivery} framed>
      {(value) => <DeliveryView delivery={value} />}
    </Loaded>
  );
}
