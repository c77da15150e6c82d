import type { SendResult } from "../api/events.ts";
import type { Database } from "../store/database.ts";
import { findOriginals, type NewEvent, publish, publishOne, publishUnlessBlocked } from "../store/queries/publish.ts";
import type { Program } from "../store/sql/program.ts";

/**
 * Runs one statement, and a second if an idempotency key is a duplicate. If `waitForLocks` is false, a key that an open
 * transaction has locked causes a lock timeout instead of a wait. Returns null, having stored nothing, if
 * `eventTypesVersion` is outdated. With no `events`, it only compares that version. Null skips the comparison.
 */
export function* storeEvents(
  db: Database,
  events: readonly NewEvent[],
  eventTypesVersion: string | null,
  waitForLocks = true,
): Program<SendResult[] | null> {
  const originals = new Map<string, string>();
  // The loop repeats only if retention deleted an original event between the two statements.
  for (let newEvents = events; newEvents === events || newEvents.length > 0;) {
    const routine = waitForLocks ? (newEvents.length === 1 ? publishOne : publish) : publishUnlessBlocked;
    const args = { newEvents, eventTypesVersion: newEvents === events ? eventTypesVersion : null };
    const stored = new Set((yield* db.program(routine, args)).map(({ id }) => id));
    if (stored.has(null)) return null;
    const duplicates = newEvents.filter(({ id, idempotencyKey }) => idempotencyKey !== null && !stored.has(id));
    if (duplicates.length === 0) break;
    for (const { id, original } of yield* db.program(findOriginals(duplicates), undefined)) originals.set(id, original);
    newEvents = duplicates.filter(({ id }) => !originals.has(id));
  }
  return events.map((event) => {
    const id = originals.get(event.id) ?? event.id;
    return { id, reused: id !== event.id };
  });
}
