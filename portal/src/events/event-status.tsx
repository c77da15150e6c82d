import type { VNode } from "preact";
import type { EventRecord } from "../api/types.ts";
import { Badge } from "../ui/surfaces.tsx";

export function isEventScheduled({ deliverAt, cancelledAt }: EventRecord): boolean {
  return cancelledAt === null && deliverAt !== null && Date.parse(deliverAt) > Date.now();
}

/** Renders nothing for an event that is neither scheduled nor cancelled. */
export function EventStatusBadge({ event }: { event: EventRecord }): VNode | null {
  if (event.cancelledAt) return <Badge tone="neutral">Cancelled</Badge>;
  return isEventScheduled(event) ? <Badge tone="info">Scheduled</Badge> : null;
}
