import { createNotFoundError } from "../api/errors.ts";
import type { IdCipher } from "../crypto/id-cipher.ts";
import { parseRevision, type Revision } from "../domain/revision.ts";
import type { Database } from "../store/database.ts";
import { findById } from "../store/queries/history/deliveries.ts";
import {
  type EndpointSummary,
  selectEndpointKey,
  selectEndpointSummaries,
} from "../store/queries/history/endpoint-lookups.ts";
import { type EventWithBodyRow, selectEvent } from "../store/queries/history/events.ts";
import { selectNow } from "../store/queries/history/stats.ts";
import { selectRevisions } from "../store/queries/revisions.ts";
import { isUuid, type Sql } from "../store/sql/sql.ts";
import type { Scope } from "../validation/tenant-scope.ts";

/** Returns the database's time in epoch milliseconds, which is the clock of every `created_at`. */
export async function readNow(db: Database): Promise<number> {
  return ((await db.run(selectNow))[0] as { now: number }).now;
}

export async function loadEndpointSummaries(
  db: Database,
  deliveries: readonly { endpointKey: number }[],
): Promise<Map<number, EndpointSummary>> {
  const keys = [...new Set(deliveries.map(({ endpointKey }) => endpointKey))];
  const rows = keys.length > 0 ? await db.run(selectEndpointSummaries(keys)) : [];
  return new Map(rows.map((row) => [row.key, row]));
}

export async function findEvent(db: Database, scope: Scope, id: unknown): Promise<EventWithBodyRow | null> {
  const [row] = isUuid(id) ? await db.run(selectEvent(id, scope)) : [];
  return row ?? null;
}

export async function requireEvent(db: Database, scope: Scope, id: string): Promise<EventWithBodyRow> {
  const event = await findEvent(db, scope, id);
  if (!event) throw createNotFoundError("event", id);
  return event;
}

/** Returns a SELECT of the delivery with this public id, or null if `id` is not a UUID. */
export function findDeliveryById(idCipher: IdCipher, scope: Scope, id: unknown): Sql | null {
  return isUuid(id) ? findById(idCipher.fromUuid(id) ?? id, scope) : null;
}

/** Returns undefined if `id` is undefined, and null if `tenant` has no such endpoint. */
export async function findEndpointKey(
  db: Database,
  tenant: string | undefined,
  id: string | undefined,
): Promise<number | null | undefined> {
  if (id === undefined) return undefined;
  const [row] = isUuid(id) ? await db.run(selectEndpointKey(id, tenant)) : [];
  return row?.key ?? null;
}

export async function loadRevisions(
  db: Database,
  seqs: readonly (number | null)[],
): Promise<Map<number | null, Revision>> {
  const uniqueSeqs = [...new Set(seqs)].filter((seq) => seq !== null);
  const rows = uniqueSeqs.length > 0 ? await db.run(selectRevisions(uniqueSeqs)) : [];
  return new Map(rows.map((row) => [row.seq, parseRevision(row)]));
}
