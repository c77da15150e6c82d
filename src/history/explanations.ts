import type { ExplanationCode } from "../api/events.ts";
import type { MatchCondition } from "../api/match.ts";
import { findMismatch, findUnmatchedPath, getValueAtPath, type RoutableEvent } from "../domain/match.ts";
import { findFailedOperator, isOperators } from "../domain/match-condition.ts";
import { computeNextProbeAt } from "../domain/next-probe.ts";
import { QueueKind } from "../domain/queue-kind.ts";
import type { Revision } from "../domain/revision.ts";
import type { DeliveryRow } from "../store/queries/history/deliveries.ts";
import { ERASED_CHANNELS, ERASED_REASON } from "../store/queries/history/erase.ts";
import type { EventWithBodyRow } from "../store/queries/history/events.ts";
import type { EndpointStatusRow } from "../store/queries/history/explain.ts";
import { getCompletedAt, getDeliveryStatus, getScheduledAt } from "./view.ts";

export interface Diagnosis {
  code: ExplanationCode;
  message: string;
  at: number | null;
}

export interface ExplanationContext {
  event: EventWithBodyRow;
  routable: RoutableEvent;
  /** Returns the event's data. Call it only while the body is stored. */
  data(): unknown;
  endpoint: EndpointStatusRow;
  current: Revision;
  /** The revision that the event was routed by. */
  past: Revision | undefined;
  /** False for a tenant, whose messages must not name the operator's functions and keys. */
  forOperator: boolean;
}

const MAX_EXCERPT_LENGTH = 200;

const CAUSES = {
  manual: "manually",
  unverified: "until it answers the verification challenge",
  gone: "because it answered 410 Gone",
  failing: "because it kept failing",
} as const;

function createDiagnosis(code: ExplanationCode, message: string, at: number | null = null): Diagnosis {
  return { code, message, at };
}

function formatAtTime(time: number | null): string {
  return time === null ? "" : ` at ${new Date(time).toISOString()}`;
}

/** Quotes untrusted text as one line of at most `MAX_EXCERPT_LENGTH` characters, without control characters. */
function quoteExcerpt(text: string): string {
  const line = text.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim();
  return `"${line.length > MAX_EXCERPT_LENGTH ? `${line.slice(0, MAX_EXCERPT_LENGTH).toWellFormed()}…` : line}"`;
}

function describeFailedCondition(path: string, condition: MatchCondition, value: unknown): string {
  const operator = isOperators(condition) && findFailedOperator(value, condition);
  if (!operator) return `Its data did not have the value that the endpoint required at ${quoteExcerpt(path)}.`;
  return value === undefined
    ? `Its data had no value at ${quoteExcerpt(path)}, which the endpoint's ${operator} condition required.`
    : `Its data did not satisfy the endpoint's ${operator} condition at ${quoteExcerpt(path)}.`;
}

function describeLastResult({ responseStatus, responseBody, error }: DeliveryRow, { settings }: Revision): string {
  if (responseStatus !== null)
    return `was answered with ${responseStatus}${responseBody ? ` ${quoteExcerpt(responseBody)}` : ""}`;
  return `${settings.destination ? "was not accepted" : "got no response"}${error ? ` (${quoteExcerpt(error)})` : ""}`;
}

function describeInactiveState({ state, settings }: Revision): string {
  return `${state}${formatAtTime(settings.stateChangedAt)}${settings.stateCause ? ` ${CAUSES[settings.stateCause]}` : ""}`;
}

function explainCancelledEvent(cancelledAt: number): Diagnosis {
  return createDiagnosis("cancelled", `The event was cancelled${formatAtTime(cancelledAt)}.`, cancelledAt);
}

function explainHeld(
  delivery: DeliveryRow,
  { event, endpoint, current, forOperator }: ExplanationContext,
): Diagnosis | null {
  const { state, settings } = current;
  const since = settings.stateChangedAt;
  if (state === "deleted")
    return createDiagnosis(
      "deleted",
      `The endpoint was deleted${formatAtTime(since)}, before it was delivered.`,
      since,
    );
  if (delivery.queueKind === QueueKind.test) return null;
  if (event.cancelledAt !== null) return explainCancelledEvent(event.cancelledAt);
  if (event.deliverAt !== null && event.deliverAt > endpoint.now) {
    const message = `It is scheduled for ${new Date(event.deliverAt).toISOString()}.`;
    return createDiagnosis("scheduled", message, event.deliverAt);
  }
  if (state !== "active")
    return createDiagnosis("held", `It is held: the endpoint was ${describeInactiveState(current)}.`, since);
  if (endpoint.blockedReason !== null) {
    return createDiagnosis(
      "held",
      `It is held: ${forOperator ? endpoint.blockedReason : "the sender's worker is missing a key or function for this endpoint"}.`,
    );
  }
  if (endpoint.retryAfterUntil > endpoint.now && (getScheduledAt(delivery) ?? 0) < endpoint.retryAfterUntil) {
    const until = new Date(endpoint.retryAfterUntil).toISOString();
    return createDiagnosis(
      "held",
      `It is held: the endpoint's Retry-After header asked for no requests until ${until}.`,
      endpoint.retryAfterUntil,
    );
  }
  if (endpoint.openedAt !== null && endpoint.restarts === settings.restarts) {
    const probeAt = computeNextProbeAt(endpoint, settings.ordered === true, endpoint.now);
    const probe = probeAt === null ? "" : `, and the next probe is${formatAtTime(probeAt)}`;
    return createDiagnosis(
      "held",
      `It is held: the endpoint's breaker is open after repeated failures${probe}.`,
      probeAt,
    );
  }
  if (delivery.queueKind === QueueKind.parked) {
    const sharedKey = settings.ordered === "key" ? " with the same ordering key" : "";
    return createDiagnosis("held", `It is held: an earlier event${sharedKey} is still pending.`);
  }
  if (getScheduledAt(delivery) !== null || endpoint.workers === 0) return null;
  if (settings.ordered === true && endpoint.firstRetryAt !== null) {
    const { firstRetryAt: at } = endpoint;
    return createDiagnosis(
      "held",
      `It is held: the endpoint is ordered, and an earlier event is tried again${formatAtTime(at)}.`,
      at,
    );
  }
  if (settings.rateLimit === null) return null;
  return createDiagnosis("held", `It is queued under the endpoint's rate limit of ${settings.rateLimit} per second.`);
}

function explainPending(delivery: DeliveryRow, { endpoint, current }: ExplanationContext): Diagnosis {
  const at = getScheduledAt(delivery);
  const noWorkerSuffix = endpoint.workers === 0 ? ", but no worker is running" : "";
  if (at === null) return createDiagnosis("queued", `It is queued${noWorkerSuffix}.`);
  const last =
    delivery.number === null
      ? "It has not been tried yet"
      : `Attempt ${delivery.number} ${describeLastResult(delivery, current)}`;
  return createDiagnosis("retry_scheduled", `${last}, and the next try is${formatAtTime(at)}${noWorkerSuffix}.`, at);
}

export function explainDelivery(delivery: DeliveryRow, context: ExplanationContext): Diagnosis {
  const at = getCompletedAt(delivery);
  const { number, reason } = delivery;
  const attempt = number === null ? "" : `: attempt ${number} ${describeLastResult(delivery, context.current)}`;
  const reasonSuffix = reason === null ? "" : `: ${quoteExcerpt(reason)}`;
  switch (getDeliveryStatus(delivery)) {
    case "pending":
      return explainHeld(delivery, context) ?? explainPending(delivery, context);
    case "delivered":
      return createDiagnosis("delivered", `It was delivered${formatAtTime(at)}.`, at);
    case "failed":
      return createDiagnosis("failed", `It failed${formatAtTime(at)}${attempt || reasonSuffix}.`, at);
    case "expired":
      return createDiagnosis("expired", `It expired${formatAtTime(at)}, before it could be delivered${attempt}.`, at);
    case "skipped":
      return createDiagnosis("filtered", `The endpoint's filter rejected it${formatAtTime(at)}.`, at);
    case "cancelled":
      return createDiagnosis(
        "cancelled",
        `It was cancelled${formatAtTime(at)}${reason === ERASED_REASON ? " by an erasure" : reasonSuffix}.`,
        at,
      );
  }
}

function explainUnsubscribed(
  { event, routable, endpoint, data }: ExplanationContext,
  past: Revision,
): Diagnosis | null {
  const since = past.settings.stateChangedAt;
  switch (findMismatch({ ...past, endpointId: endpoint.endpointId }, routable)) {
    case "deleted":
      return createDiagnosis(
        "deleted",
        `The endpoint was deleted${formatAtTime(since)}, before the event was published.`,
        since,
      );
    case "not_targeted":
      return createDiagnosis(
        "not_targeted",
        "The event was published with a list of endpoints that does not include this one.",
      );
    case "type":
      return createDiagnosis(
        "not_subscribed",
        `The endpoint was not subscribed to ${quoteExcerpt(event.type)} at the time.`,
      );
    case "channel":
      if (event.channels === ERASED_CHANNELS) return null;
      return createDiagnosis(
        "not_subscribed",
        "The endpoint was subscribed to none of the event's channels at the time.",
      );
  }
  if (past.subscription.match === null) return null;
  if (event.body === null) {
    return past.state === "disabled"
      ? null
      : createDiagnosis("filtered", "It did not pass the endpoint's match, or was erased first.");
  }
  const path = findUnmatchedPath(past.subscription, data());
  if (path === null) return null;
  const condition = past.subscription.match[path] as MatchCondition;
  return createDiagnosis("filtered", describeFailedCondition(path, condition, getValueAtPath(data(), path)));
}

/** Explains why the event has no delivery to the endpoint. */
export function explainAbsence(context: ExplanationContext): Diagnosis {
  const { event, endpoint, past, current } = context;
  // An imported event has a recent `seq` regardless of its age, so the times are compared too.
  if (!past || endpoint.createdAt > event.createdAt) {
    const at = endpoint.createdAt;
    return createDiagnosis(
      "created_later",
      `The endpoint was created${formatAtTime(at)}, after the event was published.`,
      at,
    );
  }
  const unsubscribed = explainUnsubscribed(context, past);
  if (unsubscribed) return unsubscribed;
  if (past.state === "disabled") {
    return createDiagnosis(
      "disabled",
      `It was not queued: the endpoint had been ${describeInactiveState(past)}.`,
      past.settings.stateChangedAt,
    );
  }
  if (current.state === "deleted") {
    const at = current.settings.stateChangedAt;
    return createDiagnosis("deleted", `The endpoint was deleted${formatAtTime(at)}, before the event was routed.`, at);
  }
  if (event.cancelledAt !== null) return explainCancelledEvent(event.cancelledAt);
  if (event.unrouted) {
    const cause = endpoint.workers === 0 ? " because no worker is running" : ", and a worker is running";
    return createDiagnosis("not_routed", `It has not been routed yet${cause}.`);
  }
  if (event.body === null) {
    return createDiagnosis(
      "cancelled",
      `It was not queued, and its body was removed${formatAtTime(event.purgedAt)}.`,
      event.purgedAt,
    );
  }
  return createDiagnosis(
    "not_routed",
    "It was routed before a change to the endpoint had committed, so it was not queued.",
  );
}
