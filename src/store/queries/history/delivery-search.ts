import type { DeliveryStatus, ResponseStatusFilter } from "../../../api/deliveries.ts";
import { indexJoin, inSubquery, NEVER } from "../../sql/expressions.ts";
import { valueList } from "../../sql/inputs.ts";
import { type Query, select } from "../../sql/query.ts";
import { lateralJoin, seekKey } from "../../sql/scans.ts";
import { allOf, join, type Sql, sql } from "../../sql/sql.ts";
import { FIFO } from "../enqueue.ts";
import { IS_DELIVERED, IS_LAST_ATTEMPT, IS_OF_EVENT, IS_PENDING, isOfEventTo } from "./deliveries.ts";
import { buildEventConditions, buildKeyCondition, type EventFilter } from "./events.ts";
import {
  buildRangeConditions,
  type Condition,
  existsRow,
  hideFromPlanner,
  type KeysetRange,
  residualFilter,
  scanByTime,
  scanIndex,
} from "./index-scan.ts";

// Each `find…` function returns a SELECT of whole rows of `deliveries`.

export interface EndpointScope {
  tenant?: string;
  endpointKey?: number;
}

export interface DeliverySearch extends EndpointScope {
  event: EventFilter;
  deliveryId?: number;
  responseStatus?: ResponseStatusFilter;
}

/** The number of rows that an index scan reads in about a millisecond. */
export const SMALL_SCAN_ROWS = 1_000;

function hasStatus(status: DeliveryStatus): Sql {
  if (status === "pending") return IS_PENDING;
  return status === "delivered" ? IS_DELIVERED : sql`d.terminal_status = ${status}`;
}

function hasAnyStatus(statuses: readonly DeliveryStatus[] | undefined): Condition {
  return statuses && sql`(${join(statuses.map(hasStatus), " or ")})`;
}

function isInScope({ tenant, endpointKey }: EndpointScope): Condition[] {
  return [
    tenant !== undefined && sql`d.tenant = ${tenant}`,
    endpointKey !== undefined && sql`d.endpoint_key = ${endpointKey}`,
  ];
}

function matchesEventFilter(event: EventFilter): Condition {
  const eventConditions = buildEventConditions(event);
  return (
    eventConditions.length > 0 &&
    existsRow(sql`from hooklane.events e where e.seq = d.event_seq and ${residualFilter(eventConditions)}`)
  );
}

function matchesResponseStatus({ responseStatus }: DeliverySearch): Condition {
  if (responseStatus === undefined) return undefined;
  const matches =
    responseStatus === "none"
      ? sql`(a.response_status is null and a.failure_kind is not null)`
      : typeof responseStatus === "number"
        ? sql`a.response_status = ${responseStatus}`
        : sql`a.response_status / 100 = ${Number.parseInt(responseStatus, 10)}`;
  return existsRow(sql`from hooklane.attempts a where ${IS_LAST_ATTEMPT} and ${residualFilter([matches])}`);
}

/** Finds deliveries by an event key or by `candidateIds`. Such a search matches few enough rows to sort them. */
export function findByKey(
  search: DeliverySearch,
  statuses: readonly DeliveryStatus[] | undefined,
  keysetRange: KeysetRange,
  candidateIds?: readonly number[],
): Sql {
  const { after, oldestFirst, limit } = keysetRange;
  const [time = 0, id = 0] = after ?? [];
  const [comparison, direction] = oldestFirst ? [sql`>`, sql`asc`] : [sql`<`, sql`desc`];
  const conditions = [
    ...isInScope(search),
    ...buildRangeConditions(sql`d.created_at`, keysetRange),
    after ? sql`(d.created_at, d.id) ${comparison} (${time}, ${id})` : undefined,
    hasAnyStatus(statuses),
    search.deliveryId !== undefined && sql`d.id = ${search.deliveryId}`,
    matchesResponseStatus(search),
  ];
  const ofEvent = search.endpointKey === undefined ? IS_OF_EVENT : isOfEventTo(search.endpointKey);
  const rows = candidateIds
    ? sql`hooklane.deliveries d where ${inSubquery(sql`d.id`, valueList("int", candidateIds))}
        and ${residualFilter([...conditions, matchesEventFilter(search.event)])}`
    : sql`hooklane.events e ${indexJoin("deliveries", "d", ofEvent, "event")}
        where ${allOf([buildKeyCondition(search.event), residualFilter(conditions)])}`;
  return sql`select d.* from ${rows}
    order by d.created_at + 0 ${direction}, d.id ${direction} limit ${limit}`;
}

/** The index of `deliveries` whose leading column selects the scope. `index` is undefined for every endpoint. */
export function getScopeIndex({ tenant, endpointKey }: EndpointScope): { index?: string; prefix: Record<string, Sql> } {
  if (endpointKey !== undefined) return { index: "endpoint", prefix: { endpoint_key: sql`${endpointKey}` } };
  return tenant === undefined ? { prefix: {} } : { index: "tenant", prefix: { tenant: sql`${tenant}` } };
}

export function findByTime(search: DeliverySearch, status: DeliveryStatus | undefined, keysetRange: KeysetRange): Sql {
  const { index, prefix } = getScopeIndex(search);
  const where = [matchesEventFilter(search.event), matchesResponseStatus(search)];
  if (status === undefined || status === "delivered" || status === "pending") {
    return scanByTime("deliveries", keysetRange, { index, prefix, where: [status && hasStatus(status), ...where] });
  }
  return scanByTime("deliveries", keysetRange, {
    // These indexes keep the name that `terminal_status` had in format 1.
    index: index ? `${index}_ending` : "ending",
    prefix: { ...prefix, terminal_status: sql`${status}` },
    bounds: [sql`d.terminal_status is not null`],
    where,
  });
}

/** Newest event first. `after` contains the event's `created_at` and `seq`, and the delivery's id. */
export function findByType(search: DeliverySearch, type: string, { until, after, limit }: KeysetRange): Sql {
  const [time = NEVER, seq = NEVER, id = NEVER] = after ?? [];
  const conditions = residualFilter([
    ...buildRangeConditions(sql`d.created_at`, { until }),
    sql`(e.seq <> ${seq} or d.id < ${id})`,
    matchesResponseStatus(search),
  ]);
  const events = scanByTime(
    "events",
    { until, after: [time, Math.min(seq + 1, NEVER)], limit },
    {
      index: "type",
      prefix: { type: sql`${type}` },
      where: [existsRow(sql`from hooklane.deliveries d where ${IS_OF_EVENT} and ${conditions}`)],
    },
  );
  return sql`select d.* from (${events}) e ${indexJoin("deliveries", "d", IS_OF_EVENT, "event")} where ${conditions}
    order by e.created_at desc, e.seq desc, d.id desc limit ${limit}`;
}

/** The scope's endpoints as `p`, or undefined if the scope is every endpoint. */
export function selectScopeEndpoints({ tenant, endpointKey }: EndpointScope): Sql | undefined {
  if (endpointKey !== undefined) return sql`(select ${endpointKey} as key) p`;
  return tenant === undefined ? undefined : sql`(select key from hooklane.endpoints where tenant = ${tenant}) p`;
}

const IS_TIMED_IN_LANE: Sql = sql`q.endpoint_key = p.key and q.kind > ${FIFO}`;

export const HAS_BACKLOG: Sql = sql`(select count(*) from (${scanIndex({ table: "queue", alias: "q", order: ["id"], limit: SMALL_SCAN_ROWS })}) q) = ${SMALL_SCAN_ROWS}`;

/**
 * Selects whether a page of `limit` pending deliveries before `beforeId` is cheaper to read from the lanes of `endpoints`
 * than from the whole queue. It is not if the queue is short, if the page lies within the queue's next few rows, or if
 * the lanes
 * have many timed rows, which need a sort. The first two tests do not depend on the number of endpoints.
 */
export function selectPrefersLaneScan(
  endpointScope: EndpointScope,
  endpoints: Sql,
  beforeId: number,
  limit: number,
): Query<{ prefersLaneScan: "int" }> {
  const bounds = [sql`q.id < ${hideFromPlanner(beforeId)}`];
  const nextRows = scanIndex({ table: "queue", alias: "q", order: ["id"], bounds, limit: 4 * limit });
  const isInScopeRow = existsRow(
    sql`from hooklane.deliveries d where d.id = q.id and ${residualFilter(isInScope(endpointScope))}`,
  );
  const isPageWithinNextRows = sql`(select 1 from (${nextRows}) q where ${isInScopeRow} limit 1 offset ${limit - 1}) is not null`;
  const hasManyTimedRows = sql`(select 1 from ${endpoints} ${indexJoin("queue", "q", IS_TIMED_IN_LANE, "lane")} limit 1 offset ${SMALL_SCAN_ROWS}) is not null`;
  return select(
    { prefersLaneScan: "int" },
    sql`select case when not (${HAS_BACKLOG}) then 0 when ${isPageWithinNextRows} then 0 when ${hasManyTimedRows} then 0 else 1 end
          as prefers_lane_scan`,
  );
}

/** Highest id first, which is the order of the queue's indexes. */
export function findPending(
  search: DeliverySearch,
  lanes: Sql | undefined,
  beforeId: number,
  keysetRange: KeysetRange,
): Sql {
  const { limit } = keysetRange;
  const conditions = [
    ...isInScope(search),
    ...buildRangeConditions(sql`d.created_at`, keysetRange),
    matchesEventFilter(search.event),
    matchesResponseStatus(search),
  ];
  const matchesFilter = existsRow(sql`from hooklane.deliveries d where d.id = q.id and ${residualFilter(conditions)}`);
  const newest = { table: "queue", alias: "q", where: [matchesFilter], limit };
  const fifoRows = scanIndex({
    ...newest,
    index: "lane",
    prefix: { endpoint_key: sql`p.key`, kind: FIFO },
    order: ["due_at", "id"],
    bounds: [seekKey(["q.due_at", sql`0`], "<", ["q.id", sql`${beforeId}`], true)],
  });
  const joinFifoRows = lateralJoin(fifoRows, { table: "queue", alias: "fifo", key: "id" });
  const ids = lanes
    ? sql`select fifo.id from ${lanes} ${joinFifoRows}
          union all
          select q.id from ${lanes} ${indexJoin("queue", "q", IS_TIMED_IN_LANE, "lane")} where ${residualFilter([sql`q.id < ${beforeId}`, matchesFilter])}
          order by 1 desc limit ${limit}`
    : sql`select id from (${scanIndex({ ...newest, order: ["id"], bounds: [sql`q.id < ${hideFromPlanner(beforeId)}`] })}) q`;
  return sql`select d.* from (${ids}) found ${indexJoin("deliveries", "d", sql`d.id = found.id`)}`;
}
