import type { VNode } from "preact";
import type { Attempt, Delivery, DeliveryStatus } from "../api/types.ts";
import { Badge, type Tone } from "../ui/surfaces.tsx";

export const STATUSES: Readonly<Record<DeliveryStatus, { label: string; tone: Tone }>> = {
  delivered: { label: "Delivered", tone: "success" },
  pending: { label: "Pending", tone: "info" },
  failed: { label: "Failed", tone: "error" },
  expired: { label: "Expired", tone: "warn" },
  skipped: { label: "Skipped", tone: "neutral" },
  cancelled: { label: "Cancelled", tone: "neutral" },
};

/** Whether the delivery waits for its event's `deliverAt`, rather than for a retry. */
export function isScheduled({ status, attempts, nextAttemptAt }: Delivery): boolean {
  return status === "pending" && attempts === 0 && nextAttemptAt !== null;
}

export function StatusBadge({ delivery }: { delivery: Delivery }): VNode {
  const { status, attempts } = delivery;
  if (isScheduled(delivery)) return <Badge tone="info">Scheduled</Badge>;
  if (status === "pending" && attempts > 0) return <Badge tone="warn">Retrying</Badge>;
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>;
}

/** A queue's address can be an HTTP URL too, so a caller that has the endpoint passes `isHttp`. */
export function describeOutcome(
  { responseStatus, failureKind, url }: Attempt,
  isHttp = url.startsWith("http"),
): string {
  if (responseStatus !== null) return `HTTP ${responseStatus}`;
  // A queue's acknowledgement has no status.
  if (failureKind === null) return "Accepted";
  if (failureKind === "url_validation") return "URL rejected";
  return isHttp ? "No response" : "Not accepted";
}

export function Outcome({ attempt }: { attempt: Attempt }): VNode {
  return (
    <span class="tone-text" data-tone={attempt.failureKind ? "error" : undefined}>
      {describeOutcome(attempt)}
    </span>
  );
}
