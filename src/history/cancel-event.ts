import { createNotFoundError } from "../api/errors.ts";
import type { CancelEventResult } from "../api/events.ts";
import type { Context } from "../runtime/context.ts";
import { withAuditEntry } from "../store/queries/audit.ts";
import { markEventCancelled } from "../store/queries/history/events.ts";
import { sql } from "../store/sql/sql.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { createDeliveryActions } from "./change-deliveries.ts";
import { reasonOption } from "./input.ts";
import { findEvent } from "./lookups.ts";

/** The event's `cancelled_at` makes a lane cancel the deliveries that are routed after this call. */
export async function cancelEvent(
  context: Context,
  scope: Scope,
  id: string,
  options: unknown,
): Promise<CancelEventResult> {
  const { reason = "The event was cancelled." } = parseOrThrow(reasonOption, options, "INVALID_INPUT", "options");
  const event = await findEvent(context.db, scope, id);
  // A broadcast is visible to a tenant, but only the operator may cancel it.
  if (!event || (scope !== undefined && event.broadcast === 1)) throw createNotFoundError("event", id);
  const entry = { action: "event.cancelled", tenant: event.tenant, targetId: event.id } as const;
  await context.db.run(
    withAuditEntry(markEventCancelled(event.seq), context.actor, entry, sql`exists (select 1 from step.cancelled)`),
  );
  const { cancelled } = await createDeliveryActions(context, scope).cancelPending({ eventId: event.id, reason });
  return { eventId: event.id, deliveriesCancelled: cancelled };
}
