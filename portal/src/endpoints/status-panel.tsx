import type { ComponentChildren, VNode } from "preact";
import type { Attempt, DeliveryCount, Endpoint } from "../api/types.ts";
import { describeOutcome } from "../deliveries/status.tsx";
import { formatCount, formatLimitedCount } from "../lib/format.ts";
import type { Query } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { toCustomRange } from "../lib/time-range.ts";
import { SLOW_INTERVAL_MS, useResource } from "../lib/use-resource.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Notice, PropertyList } from "../ui/surfaces.tsx";
import { DateTime, RelativeTime } from "../ui/time.tsx";
import { EnableButton } from "./endpoint-actions.tsx";
import { type EndpointStatus, getEndpointStatus, getStatusTone, isDisabledByOperator } from "./endpoint-status.tsx";
import { countDeliveries, countMissingEvents, findLastFailure, getOutageStart } from "./outage.ts";
import { RecoverDialog } from "./recover-dialog.tsx";

const MAX_EXCERPT_LENGTH = 120;

const DISABLED_DESCRIPTIONS: Readonly<Record<string, string>> = {
  gone: "It responded with 410 Gone, so new events are not queued. Fix your server, then enable it and recover the missed events.",
  failing:
    "Every request failed for too long, so new events are not queued. Fix your server, then enable it and recover the missed events.",
  manual:
    "The sender disabled it, and only the sender can enable it. New events are not queued, but can be recovered afterwards.",
};

function describeStatus(status: EndpointStatus, { stateCause, breaker }: Endpoint): string {
  if (status === "Disabled") return DISABLED_DESCRIPTIONS[stateCause ?? ""] ?? "";
  if (status === "Unverified") return "Events are held until it answers the verification challenge.";
  if (status === "Paused") return "Events keep queueing, and are sent when you resume.";
  const effect = breaker.state === "open" ? "Events are held until a request succeeds." : "Its latest requests failed.";
  return `${effect} Fix your server, send a test, and then recover the events that failed.`;
}

function LastResponse({ attempt }: { attempt: Attempt }): VNode {
  const text = (attempt.responseStatus === null ? attempt.error : attempt.responseBody) ?? "";
  return (
    <>
      <a href={useScope().getHref(["deliveries", attempt.deliveryId])}>{describeOutcome(attempt)}</a>,{" "}
      <RelativeTime at={attempt.startedAt} />
      {text && <span class="truncate muted">{text.slice(0, MAX_EXCERPT_LENGTH)}</span>}
    </>
  );
}

function MissingEvents({ endpoint }: { endpoint: Endpoint }): ComponentChildren {
  const { value, error } = useResource(endpoint.id, () => countMissingEvents(endpoint), 4 * SLOW_INTERVAL_MS);
  if (!value) return error ? "Unknown" : "Counting…";
  return `${value.isPartial ? "At least " : ""}${formatCount(value.missing, "event")}`;
}

/** Explains why an endpoint is not receiving events, what is affected, and what to do next. */
export function StatusPanel({ endpoint }: { endpoint: Endpoint }): VNode {
  const { getHref, canWrite, isOperator } = useScope();
  const { id: endpointId, failingSince, stateChangedAt, stateReason, breaker } = endpoint;
  const status = getEndpointStatus(endpoint);
  const since = status === "Failing" ? failingSince : stateChangedAt;
  const outageStart = getOutageStart(endpoint);
  const hasFailed = failingSince !== null || (status === "Disabled" && !isDisabledByOperator(endpoint));

  const loadDetails = (): Promise<[DeliveryCount, DeliveryCount | false, Attempt | undefined | false]> =>
    Promise.all([
      countDeliveries({ endpointId, status: "pending" }),
      status === "Failing" && countDeliveries({ endpointId, status: "failed", since: outageStart }),
      hasFailed && findLastFailure(endpointId),
    ]);
  const [pending, failed, lastFailure] = useResource([status, since], loadDetails, SLOW_INTERVAL_MS).value ?? [];
  const renderCount = (count: DeliveryCount, filters: Query): VNode => (
    <a href={getHref(["deliveries"], { endpointId, ...filters })}>
      {formatLimitedCount(count, "delivery", "deliveries")}
    </a>
  );

  const nextStep =
    status === "Failing" ? (
      <Button icon="history" onClick={() => openDialog(<RecoverDialog endpoint={endpoint} />)}>
        Recover events
      </Button>
    ) : (
      status === "Disabled" &&
      (isOperator || !isDisabledByOperator(endpoint)) && <EnableButton endpoint={endpoint} label="Enable and recover" />
    );
  const details = (
    <PropertyList
      properties={{
        [`${status} since`]: since && <DateTime at={since} />,
        Reason: stateReason,
        "Last response": lastFailure && <LastResponse attempt={lastFailure} />,
        "Next request": status === "Failing" && breaker.nextProbeAt && <RelativeTime at={breaker.nextProbeAt} />,
        Waiting: pending && renderCount(pending, { status: "pending" }),
        Failed: failed && outageStart && renderCount(failed, { status: "failed", ...toCustomRange(outageStart) }),
        Missing: status === "Disabled" && <MissingEvents endpoint={endpoint} />,
      }}
    />
  );
  return (
    <Notice tone={getStatusTone(status)} action={canWrite && nextStep} footer={details}>
      {describeStatus(status, endpoint)}
    </Notice>
  );
}
