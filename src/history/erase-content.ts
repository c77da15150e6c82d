import type { Attempt } from "../api/deliveries.ts";
import type { Context } from "../runtime/context.ts";
import { withAuditEntry } from "../store/queries/audit.ts";
import { ERASED_REASON, eraseBodies, eraseRelatedData } from "../store/queries/history/erase.ts";
import { eraseResponse } from "../store/queries/history/erase-response.ts";
import { HAS_HISTORY_LOCK } from "../store/queries/history/history-lock.ts";
import { selectDeliveryIds, selectKeys } from "../store/queries/history/removal.ts";
import { runWithHistoryLock } from "./batches.ts";
import { cancelDeliveries } from "./change-deliveries.ts";
import { findDeliveryById, findEvent } from "./lookups.ts";

/**
 * Erases one event's body, and the responses that could quote it, in the order that `erase` uses. Its keys stay, so it
 * can still be found. Returns false if `tenant` does not own the event, as for a broadcast.
 */
export async function eraseEventBody(context: Context, tenant: string, eventId: string): Promise<boolean> {
  const { db, actor } = context;
  const event = await findEvent(db, tenant, eventId);
  if (!event || event.broadcast) return false;
  const seqs = selectKeys([{ key: event.seq }]);
  const entry = { action: "data.erased", tenant, targetId: event.id } as const;
  await runWithHistoryLock(db, withAuditEntry(eraseBodies(seqs), actor, entry, HAS_HISTORY_LOCK));
  await cancelDeliveries(context, selectDeliveryIds(seqs), ERASED_REASON);
  await runWithHistoryLock(db, eraseRelatedData(selectDeliveryIds(seqs), null));
  return true;
}

export async function eraseAttemptResponse(
  { db, actor, loadIdCipher }: Context,
  tenant: string,
  { deliveryId, number }: Pick<Attempt, "deliveryId" | "number">,
): Promise<void> {
  const delivery = findDeliveryById(await loadIdCipher(), tenant, deliveryId);
  const entry = { action: "data.erased", tenant, targetId: deliveryId, details: { attempt: number } } as const;
  if (delivery) await db.run(withAuditEntry(eraseResponse(delivery, number), actor, entry));
}
