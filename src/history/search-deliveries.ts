import type { DeliveryStatus } from "../api/deliveries.ts";
import type { Context } from "../runtime/context.ts";
import type { Database } from "../store/database.ts";
import { selectDeliveredUpperBound } from "../store/queries/history/delivered-upper-bound.ts";
import { type DeliveryKey, selectDeliveryKeys } from "../store/queries/history/deliveries.ts";
import {
  type DeliverySearch,
  findByKey,
  findByTime,
  findByType,
  findPending,
  selectPrefersLaneScan,
  selectScopeEndpoints,
} from "../store/queries/history/delivery-search.ts";
import { buildKeyCondition } from "../store/queries/history/events.ts";
import { type KeysetRange, mergeScans } from "../store/queries/history/index-scan.ts";
import { selectDeliveryIdsByResponse } from "../store/queries/history/response-status.ts";
import { NEVER } from "../store/sql/expressions.ts";
import { isUuid } from "../store/sql/sql.ts";
import { resolveStoredTenant, type Scope } from "../validation/tenant-scope.ts";
import type { ParsedDeliveryFilter } from "./input.ts";
import { findEndpointKey } from "./lookups.ts";
import { resolveTextSearch } from "./text-search.ts";

export interface DeliveryMatch {
  row: DeliveryKey;
  /** The cursor of the page that follows this row. */
  position: readonly number[];
}

export const POSITION_LENGTH = 3;

const MAX_RESPONSE_CANDIDATES = 100;

/** Resolves the ids and the search text of `filter`. Returns null if nothing can match. */
export async function toSearch(
  context: Context,
  scope: Scope,
  filter: ParsedDeliveryFilter,
): Promise<DeliverySearch | null> {
  const { tenantId, endpointId, eventId, type, correlationId, idempotencyKey, responseStatus } = filter;
  const tenant = resolveStoredTenant(scope, tenantId);
  const endpointKey = await findEndpointKey(context.db, tenant, endpointId);
  if (endpointKey === null || (eventId !== undefined && !isUuid(eventId))) return null;
  const event = { scope, id: eventId, type, correlationId, idempotencyKey };
  const resolved = await resolveTextSearch(context, tenant, event, filter.search);
  return resolved && { ...resolved, tenant, endpointKey, responseStatus };
}

function compareNewestFirst(left: Pick<DeliveryKey, "createdAt" | "id">, right: typeof left): number {
  return right.createdAt - left.createdAt || right.id - left.id;
}

async function readByType(
  db: Database,
  search: DeliverySearch,
  type: string,
  keysetRange: KeysetRange,
): Promise<DeliveryMatch[]> {
  const rows = await db.run(selectDeliveryKeys(findByType(search, type, keysetRange)));
  return rows
    .sort(
      (left, right) =>
        right.eventCreatedAt - left.eventCreatedAt || right.eventSeq - left.eventSeq || right.id - left.id,
    )
    .map((row) => ({ row, position: [row.eventCreatedAt, row.eventSeq, row.id] }));
}

async function readPending(db: Database, search: DeliverySearch, keysetRange: KeysetRange): Promise<DeliveryKey[]> {
  const endpoints = selectScopeEndpoints(search);
  const beforeId = keysetRange.after?.[2] ?? NEVER;
  const [plan] = endpoints ? await db.run(selectPrefersLaneScan(search, endpoints, beforeId, keysetRange.limit)) : [];
  const found = findPending(search, plan?.prefersLaneScan ? endpoints : undefined, beforeId, keysetRange);
  return (await db.run(selectDeliveryKeys(found))).sort((left, right) => right.id - left.id);
}

async function readFinished(
  db: Database,
  search: DeliverySearch,
  statuses: readonly DeliveryStatus[],
  keysetRange: KeysetRange,
): Promise<DeliveryKey[]> {
  if (statuses.length === 0) return [];
  const [{ latest } = { latest: NEVER }] = statuses.includes("delivered")
    ? await db.run(selectDeliveredUpperBound(search))
    : [];
  const boundedRange = { ...keysetRange, until: Math.min(keysetRange.until ?? NEVER, latest + 1) };
  const scans = statuses.map((status) =>
    findByTime(search, status, status === "delivered" ? boundedRange : keysetRange),
  );
  return db.run(selectDeliveryKeys(mergeScans("deliveries", scans, keysetRange)));
}

/** Pending deliveries are read in id order and the others in time order, so the cursor has a position for each list. */
function interleave(
  pending: readonly DeliveryKey[],
  others: readonly DeliveryKey[],
  { after }: KeysetRange,
): DeliveryMatch[] {
  const pendingIds = new Set(pending.map(({ id }) => id));
  const [byId, byTime] = [
    pending.toReversed(),
    others
      .filter(({ id }) => !pendingIds.has(id))
      .sort(compareNewestFirst)
      .reverse(),
  ];
  const [createdAt = NEVER, id = NEVER, previousPendingId = NEVER] = after ?? [];
  let oldest = { createdAt, id };
  let lastPendingId = previousPendingId;
  const found: DeliveryMatch[] = [];
  for (;;) {
    const [nextPending, other] = [byId.at(-1), byTime.at(-1)];
    const row = (nextPending && (!other || compareNewestFirst(nextPending, other) < 0) ? byId : byTime).pop();
    if (!row) return found;
    if (row === nextPending) lastPendingId = row.id;
    if (compareNewestFirst(oldest, row) < 0) oldest = row;
    found.push({ row, position: [oldest.createdAt, oldest.id, lastPendingId] });
  }
}

/** Returns the only deliveries that can match a rare `responseStatus`, for which a scan by time would read every row. */
async function findResponseCandidates(db: Database, { responseStatus }: DeliverySearch): Promise<number[] | undefined> {
  if (responseStatus === undefined) return undefined;
  const query = selectDeliveryIdsByResponse(responseStatus, MAX_RESPONSE_CANDIDATES + 1);
  const rows = query && (await db.run(query));
  return rows && rows.length <= MAX_RESPONSE_CANDIDATES ? rows.map(({ deliveryId }) => deliveryId) : undefined;
}

/** Returns the keys of at least the first `limit` matches, newest first, through the most selective index. */
export async function searchDeliveries(
  db: Database,
  search: DeliverySearch,
  statuses: readonly DeliveryStatus[] | undefined,
  keysetRange: KeysetRange,
): Promise<DeliveryMatch[]> {
  if (buildKeyCondition(search.event)) {
    return interleave([], await db.run(selectDeliveryKeys(findByKey(search, statuses, keysetRange))), keysetRange);
  }
  const { type } = search.event;
  const isByType = !statuses && type !== undefined && !selectScopeEndpoints(search) && keysetRange.since === undefined;
  if (isByType) return readByType(db, search, type, keysetRange);
  // The number of candidates can change between pages, so they replace only the scans that have the same cursor.
  const candidateIds = statuses?.includes("pending") ? undefined : await findResponseCandidates(db, search);
  if (candidateIds) {
    const rows = findByKey(search, statuses, keysetRange, candidateIds);
    return interleave([], await db.run(selectDeliveryKeys(rows)), keysetRange);
  }
  if (statuses) {
    const pending = statuses.includes("pending") ? await readPending(db, search, keysetRange) : [];
    const finished = statuses.filter((status) => status !== "pending");
    return interleave(pending, await readFinished(db, search, finished, keysetRange), keysetRange);
  }
  return interleave([], await db.run(selectDeliveryKeys(findByTime(search, undefined, keysetRange))), keysetRange);
}
