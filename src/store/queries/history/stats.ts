import { NOW } from "../../sql/expressions.ts";
import { type Query, select } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { join, raw, type Sql, sql } from "../../sql/sql.ts";
import { IS_DELIVERED } from "./deliveries.ts";
import { type EndpointScope, getScopeIndex } from "./delivery-search.ts";
import { existsRow, hideFromPlanner, scanIndex, TIME_INDEX_CONDITIONS } from "./index-scan.ts";
import { AGGREGATED_COUNTERS, buildCounterColumns, countIf, STATS_PERIOD_MS } from "./stats-counters.ts";

const BUCKET = {
  start: "int",
  attempts: "int",
  acceptedAttempts: "int",
  delivered: "int",
  failed: "int",
  latencySum: "int",
  latencyMax: "int",
} as const;

export type BucketRow = RowOf<typeof BUCKET>;

export const selectNow: Query<{ now: "int" }> = select({ now: "int" }, sql`select ${NOW} as now`);

/** The leading primary key columns of the scope's rows in `delivery_stats`. */
export function getStatsKey({ tenant, endpointKey }: EndpointScope): { scope: Sql; scope_id: Sql } {
  if (endpointKey !== undefined) return { scope: sql`'endpoint'`, scope_id: sql`${String(endpointKey)}` };
  return { scope: tenant === undefined ? sql`'total'` : sql`'tenant'`, scope_id: sql`${tenant ?? ""}` };
}

/** The scope's deliveries created in `[since, until)`, as `d`. The result starts at FROM. */
function fromDeliveries(endpointScope: EndpointScope, since: Sql | number, until: Sql | number, limit?: number): Sql {
  const { index, prefix } = getScopeIndex(endpointScope);
  const bounds = [
    index === undefined && TIME_INDEX_CONDITIONS.deliveries,
    sql`d.created_at >= ${hideFromPlanner(since)} and d.created_at < ${hideFromPlanner(until)}`,
  ];
  const order = ["created_at", "id"];
  const rows = scanIndex({ table: "deliveries", alias: "d", index: index ?? "time", prefix, order, bounds, limit });
  return sql`from (${rows}) d`;
}

function aggregateAttempts(aggregate: string): Sql {
  return sql`(select coalesce(${raw(aggregate)}, 0) from hooklane.attempts a where a.delivery_id = d.id)`;
}

/** The counters of the periods that start in `[since, until)`. The maximum of a pruned period is read from `attempts`. */
function selectStoredCounters(endpointScope: EndpointScope, since: number, until: number): Sql {
  const periods = scanIndex({
    table: "delivery_stats",
    alias: "t",
    prefix: getStatsKey(endpointScope),
    order: ["period_start"],
    bounds: [sql`t.period_start >= ${hideFromPlanner(since)} and t.period_start < ${hideFromPlanner(until)}`],
  });
  const remaining = fromDeliveries(endpointScope, sql`t.period_start`, sql`t.period_start + ${STATS_PERIOD_MS}`);
  const remainingMax = sql`(select coalesce(max(${aggregateAttempts("max(a.latency_ms)")}), 0) ${remaining})`;
  return sql`select t.period_start, t.attempts, t.accepted_attempts, t.delivered, t.failed, t.latency_sum,
      case when t.is_pruned = 1 then ${remainingMax} else t.latency_max end as latency_max
    from (${periods}) t`;
}

/**
 * The counters of `[since, until)`, which is part of one period. The deliveries are read only if the period also has
 * some outside that range, so a range that ends at the current time usually costs one stored row.
 */
function selectPartialPeriod(endpointScope: EndpointScope, start: number, since: number, until: number): Sql[] {
  const end = start + STATS_PERIOD_MS;
  const hasDeliveries = (from: number, to: number): Sql => existsRow(fromDeliveries(endpointScope, from, to, 1));
  const hasDeliveriesOutsideRange = sql`(${hasDeliveries(start, since)} or ${hasDeliveries(until, end)})`;
  const counters = buildCounterColumns({
    attempts: aggregateAttempts("count(*)"),
    accepted_attempts: aggregateAttempts("count(*) - count(a.failure_kind)"),
    delivered: countIf(IS_DELIVERED),
    failed: countIf(sql`d.terminal_status = 'failed'`),
    latency_sum: aggregateAttempts("sum(a.latency_ms)"),
    latency_max: aggregateAttempts("max(a.latency_ms)"),
  });
  const scanUntil = sql`case when ${hasDeliveriesOutsideRange} then ${until} else ${since} end`;
  return [
    sql`${selectStoredCounters(endpointScope, start, end)} where not ${hasDeliveriesOutsideRange}`,
    sql`select ${start} as period_start, ${counters} ${fromDeliveries(endpointScope, since, scanUntil)}`,
  ];
}

export interface BucketRange {
  since: number;
  until: number;
  /** The start of the first group. It is a multiple of `STATS_PERIOD_MS`, and not after `since`. */
  origin: number;
  /** A multiple of `STATS_PERIOD_MS`. */
  widthMs: number;
}

/** Sums the deliveries created in `[since, until)` in groups of `widthMs`. Empty groups may be omitted. */
export function selectBuckets(
  endpointScope: EndpointScope,
  { since, until, origin, widthMs }: BucketRange,
): Query<typeof BUCKET> {
  const getPeriodStart = (time: number): number => Math.floor(time / STATS_PERIOD_MS) * STATS_PERIOD_MS;
  const partialPeriodStarts = new Set(
    [since, until].filter((time) => time % STATS_PERIOD_MS !== 0).map(getPeriodStart),
  );
  const parts = [
    selectStoredCounters(endpointScope, since, getPeriodStart(until)),
    ...[...partialPeriodStarts].flatMap((start) =>
      selectPartialPeriod(endpointScope, start, Math.max(since, start), Math.min(until, start + STATS_PERIOD_MS)),
    ),
  ];
  return select(
    BUCKET,
    sql`select period_start - (period_start - ${origin}) % ${widthMs} as start, ${AGGREGATED_COUNTERS}
        from (${join(parts, " union all ")}) periods group by 1`,
  );
}
