import type { EventsApi } from "../api/events.ts";
import { hasEnvelope } from "../domain/envelope.ts";
import type { Context } from "../runtime/context.ts";
import { selectEvents } from "../store/queries/history/events.ts";
import { computePageLimit } from "../store/queries/page-bytes.ts";
import { decodeCursor, toPage } from "../validation/cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope } from "../validation/tenant-scope.ts";
import { eventQuery } from "./input.ts";
import { findEndpointKey, findEvent } from "./lookups.ts";
import { resolveTextSearch } from "./text-search.ts";
import { toEvent } from "./view.ts";

export function createEventReader(context: Context, scope: Scope): Pick<EventsApi, "get" | "list"> {
  const { db, loadIdCipher } = context;
  return {
    async get(id) {
      const row = await findEvent(db, scope, id);
      return row && { ...toEvent(row), body: row.body, envelope: hasEnvelope(row, row.type) };
    },

    async list(query = {}) {
      const input = parseOrThrow(eventQuery, query, "INVALID_INPUT", "query");
      const { limit, cursor, since, until, tenantId, endpointId, search: text, ...filter } = input;
      const tenant = resolveStoredTenant(scope, tenantId);
      const idCipher = await loadIdCipher();
      const keysetRange = { since, until, after: decodeCursor(idCipher, cursor, 2), limit: limit + 1 };
      const endpointKey = await findEndpointKey(db, scope, endpointId);
      const resolved = await resolveTextSearch(context, tenant, { ...filter, scope }, text);
      if (endpointKey === null || !resolved) return { items: [], nextCursor: null };
      // Every shard has a copy of a broadcast, and a list across shards shows the first shard's.
      const omitsBroadcasts = context.shardIndex > 0 && (tenant ?? endpointKey ?? resolved.deliveryId) === undefined;
      const search = {
        ...resolved.event,
        tenant: scope === undefined ? tenant : undefined,
        endpointKey,
        omitsBroadcasts,
      };
      const rows = await db.run(selectEvents(search, keysetRange));
      return toPage(idCipher, rows, computePageLimit(rows, limit), (row) => [row.sortTime, row.sortKey], toEvent);
    },
  };
}
