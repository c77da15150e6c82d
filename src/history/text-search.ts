import type { Context } from "../runtime/context.ts";
import type { EventFilter } from "../store/queries/history/events.ts";
import { selectSearchMatches } from "../store/queries/history/text-search.ts";
import { findDeliveryById } from "./lookups.ts";

export interface ResolvedSearch {
  event: EventFilter;
  /** Set if the search text is the id of this delivery. */
  deliveryId?: number;
}

/**
 * Adds the `search` filter `text` to `event`, as the most selective conditions that match the same rows. Returns null if
 * nothing can match.
 */
export async function resolveTextSearch(
  { db, loadIdCipher }: Context,
  tenant: string | undefined,
  event: EventFilter,
  text: string | undefined,
): Promise<ResolvedSearch | null> {
  if (!text) return { event };
  // No stored key or type contains these characters, and PostgreSQL rejects a NUL.
  if (/[\p{Cc}\p{Cs}]/u.test(text)) return null;
  const delivery = findDeliveryById(await loadIdCipher(), tenant, text);
  const [matches] = await db.run(selectSearchMatches({ text, scope: event.scope, tenant, delivery }));
  const { deliveryId = null, eventSeq = null, isType, isKey } = matches ?? {};
  if (deliveryId !== null && eventSeq !== null) return { event: { ...event, seq: eventSeq }, deliveryId };
  if (isKey) return { event: { ...event, [isType ? "anyKeyOrType" : "anyKey"]: text } };
  return isType && (event.type ?? text) === text ? { event: { ...event, type: text } } : null;
}
