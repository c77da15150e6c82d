import { greatest, NOW } from "../../sql/expressions.ts";
import { atomicQuery, type Query } from "../../sql/query.ts";
import { inUnlockedRows } from "../../sql/scans.ts";
import { join, raw, type Sql, sql } from "../../sql/sql.ts";
import { deleteStep, insertStep, type Step } from "../../sql/steps.ts";
import { countStepRows } from "./history-lock.ts";

// `delivery_stats` counts deliveries by creation time and current status, for each endpoint, each tenant and in total.
// Every statement that stores or deletes an attempt, or moves a delivery into or out of `delivered` or `failed`, must
// include an `adjustStats` step. That is what keeps each total equal to the list of its deliveries.

/** The UTC offset of every time zone is a multiple of this, so hours and days consist of whole periods in any zone. */
export const STATS_PERIOD_MS = 900_000;

const COUNTER_COLUMNS = ["attempts", "accepted_attempts", "delivered", "failed", "latency_sum", "latency_max"] as const;

export type Counters = Partial<Record<(typeof COUNTER_COLUMNS)[number], Sql>>;

/** A SELECT list of every counter column. Omitted ones are 0. */
export function buildCounterColumns(counters: Counters): Sql {
  return join(COUNTER_COLUMNS.map((column) => sql`${counters[column] ?? sql`0`} as ${raw(column)}`));
}

/** A SELECT list that aggregates the counter columns of a group. */
export const AGGREGATED_COUNTERS: Sql = raw(
  COUNTER_COLUMNS.map((column) => `${column === "latency_max" ? "max" : "sum"}(${column}) as ${column}`).join(", "),
);

/** 1 if `condition` is true, and 0 if it is false or null. */
export function countIf(condition: Sql): Sql {
  return sql`case when ${condition} then 1 else 0 end`;
}

/** The contribution of the attempt `a`. */
export const ATTEMPT_COUNTERS = {
  attempts: sql`1`,
  accepted_attempts: countIf(sql`a.failure_kind is null`),
  latency_sum: sql`a.latency_ms`,
  latency_max: sql`a.latency_ms`,
} satisfies Counters;

/** A SELECT of changes to the counters of the delivery `d`. `rows` starts at FROM. */
export function selectStatsChanges(counters: Counters, rows: Sql): Sql {
  return sql`select d.endpoint_key, d.tenant, d.created_at, ${buildCounterColumns(counters)} ${rows}`;
}

/**
 * Applies `changes`, each from `selectStatsChanges`. `subtract` is for deleted deliveries. Rows are locked in key order,
 * which prevents deadlocks and locks the `total` row, which all workers share, last.
 */
export function adjustStats(changes: readonly Sql[], operation: "add" | "subtract" = "add"): Step {
  const summed = COUNTER_COLUMNS.filter((column) => column !== "latency_max");
  const sign = operation === "add" ? "" : "-";
  const byEndpoint = sql`select endpoint_key, tenant, created_at - created_at % ${raw(STATS_PERIOD_MS)} as period_start,
      ${AGGREGATED_COUNTERS}
    from (${join(changes, " union all ")}) stats_change group by 1, 2, 3`;
  const set = Object.fromEntries([
    ...summed.map((column) => [column, raw(`existing.${column} + excluded.${column}`)]),
    ...["latency_max", "is_pruned", "updated_at"].map((column) => [
      column,
      greatest(raw(`existing.${column}`), raw(`excluded.${column}`)),
    ]),
  ]);
  return insertStep({
    name: "adjusted_stats",
    table: "delivery_stats",
    columns: ["scope", "scope_id", "period_start", ...COUNTER_COLUMNS, "is_pruned", "updated_at"],
    select: sql`select scope, case scope when 'endpoint' then cast(endpoint_key as text) when 'tenant' then tenant else '' end,
        period_start, ${raw(summed.map((column) => `${sign}sum(${column})`).join(", "))}, max(latency_max),
        ${raw(operation === "add" ? 0 : 1)}, ${operation === "add" ? NOW : sql`0`}
      from (${byEndpoint}) by_endpoint
      cross join (select 'endpoint' as scope union all select 'tenant' union all select 'total') scopes
      where true group by 1, 2, 3 order by 1, 2, 3`,
    onConflict: { target: ["scope", "scope_id", "period_start"], set },
  });
}

/** Deletes up to `limit` rows whose counters retention has reduced to 0. */
export function deleteEmptyStats(limit: number): Query<{ deleted: "int" }> {
  const empty = sql`from hooklane.delivery_stats
    where is_pruned = 1 and attempts = 0 and delivered = 0 and failed = 0 order by period_start limit ${limit}`;
  const where = inUnlockedRows("scope, scope_id, period_start", empty);
  return atomicQuery(
    [deleteStep({ name: "deleted", table: "delivery_stats", where, returning: ["scope"] })],
    { deleted: "int" },
    sql`select ${countStepRows("deleted")} as deleted`,
  );
}
