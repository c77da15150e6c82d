import type { Page } from "../api/common.ts";
import type { Attempt, DeliveriesApi, Delivery, DeliveryStatus } from "../api/deliveries.ts";
import type { Context } from "../runtime/context.ts";
import {
  findByIds,
  selectAttempts,
  selectDeliveryDetails,
  selectDeliveryWithBody,
} from "../store/queries/history/deliveries.ts";
import { computePageLimit } from "../store/queries/page-bytes.ts";
import { decodeCursor, toPage } from "../validation/cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { attemptQuery, deliveryCountQuery, deliveryQuery, type ParsedDeliveryFilter } from "./input.ts";
import { findDeliveryById, loadEndpointSummaries } from "./lookups.ts";
import { type DeliveryMatch, POSITION_LENGTH, searchDeliveries, toSearch } from "./search-deliveries.ts";
import { getPublicId, toAttempt, toDelivery } from "./view.ts";

interface MatchQuery extends ParsedDeliveryFilter {
  status?: DeliveryStatus | DeliveryStatus[];
  limit: number;
  after?: number[] | null;
}

/** Returns up to `limit + 1` matches. The extra one shows that more exist. */
async function findMatches(context: Context, scope: Scope, query: MatchQuery): Promise<DeliveryMatch[]> {
  const { status, since, until, after } = query;
  const statuses = status && [...new Set([status].flat())];
  const search = await toSearch(context, scope, query);
  if (!search || statuses?.length === 0) return [];
  const limit = query.limit + 1;
  return (await searchDeliveries(context.db, search, statuses, { since, until, after, limit })).slice(0, limit);
}

/** Reads keys and sizes first, and then the details of only the deliveries that fit in the page's byte limit. */
async function listDeliveries(context: Context, scope: Scope, input: unknown): Promise<Page<Delivery>> {
  const { db, config } = context;
  const { cursor, ...query } = parseOrThrow(deliveryQuery, input, "INVALID_INPUT", "query");
  const idCipher = await context.loadIdCipher();
  const matches = await findMatches(context, scope, {
    ...query,
    after: decodeCursor(idCipher, cursor, POSITION_LENGTH),
  });
  const keys = matches.map(({ row }) => row);
  const endpoints = await loadEndpointSummaries(db, keys);
  const sizes = keys.map(({ byteCount, endpointKey }) => {
    const { url = "", description } = endpoints.get(endpointKey) ?? {};
    return { byteCount: byteCount + Buffer.byteLength(url) + Buffer.byteLength(description ?? "") };
  });
  const limit = computePageLimit(sizes, query.limit);
  const { items: ids, nextCursor } = toPage(
    idCipher,
    matches,
    limit,
    ({ position }) => position,
    ({ row }) => row.id,
  );
  const rows = ids.length > 0 ? await db.run(selectDeliveryDetails(findByIds(ids))) : [];
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  // Between the two reads a delivery may have been deleted, or have changed to a status that was not requested.
  const items = ids.flatMap((id) => {
    const row = rowsById.get(id);
    const endpoint = row && endpoints.get(row.endpointKey);
    return row && endpoint ? toDelivery(idCipher, config, row, endpoint) : [];
  });
  const statuses = query.status && [query.status].flat();
  return { items: items.filter(({ status }) => statuses?.includes(status) ?? true), nextCursor };
}

async function listAttempts(context: Context, scope: Scope, id: string, input: unknown): Promise<Page<Attempt>> {
  const { limit, cursor } = parseOrThrow(attemptQuery, input, "INVALID_INPUT", "query");
  const idCipher = await context.loadIdCipher();
  const [afterNumber = -1] = decodeCursor(idCipher, cursor, 1) ?? [];
  const delivery = findDeliveryById(idCipher, scope, id);
  const rows = delivery ? await context.db.run(selectAttempts(delivery, afterNumber, limit + 1)) : [];
  return toPage(
    idCipher,
    rows,
    computePageLimit(rows, limit),
    ({ number }) => [number ?? 0],
    (row) => toAttempt(getPublicId(idCipher, row), row),
  );
}

export function createDeliveryReader(
  context: Context,
  scope: Scope,
): Pick<DeliveriesApi, "get" | "list" | "count" | "attempts" | "listAttempts"> {
  const { db, config, loadIdCipher } = context;
  return {
    async get(id) {
      const idCipher = await loadIdCipher();
      const delivery = findDeliveryById(idCipher, scope, id);
      const [row] = delivery ? await db.run(selectDeliveryWithBody(delivery)) : [];
      const endpoint = row && (await loadEndpointSummaries(db, [row])).get(row.endpointKey);
      return row && endpoint ? { ...toDelivery(idCipher, config, row, endpoint), body: row.body } : null;
    },

    list: (query = {}) => listDeliveries(context, scope, query),

    async count(input = {}) {
      const query = parseOrThrow(deliveryCountQuery, input, "INVALID_INPUT", "query");
      const { length } = await findMatches(context, scope, query);
      return { count: Math.min(length, query.limit), hasMore: length > query.limit };
    },

    listAttempts: (id, query = {}) => listAttempts(context, scope, id, query),

    async attempts(id) {
      const attempts: Attempt[] = [];
      let cursor: string | null = null;
      do {
        const page: Page<Attempt> = await listAttempts(context, scope, id, { cursor });
        attempts.push(...page.items);
        cursor = page.nextCursor;
      } while (cursor);
      return attempts;
    },
  };
}
