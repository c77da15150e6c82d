import { greatest, least, NEVER } from "../../sql/expressions.ts";
import { type Query, select } from "../../sql/query.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { type EndpointScope, HAS_BACKLOG, SMALL_SCAN_ROWS } from "./delivery-search.ts";
import { scanIndex } from "./index-scan.ts";
import { getStatsKey } from "./stats.ts";
import { STATS_PERIOD_MS } from "./stats-counters.ts";

/** The end of the latest period in which a delivered delivery was created. */
function boundByStats(endpointScope: EndpointScope): Sql {
  const latestPeriod = scanIndex({
    table: "delivery_stats",
    alias: "t",
    prefix: getStatsKey(endpointScope),
    order: ["period_start"],
    where: [sql`t.delivered > 0`],
    limit: 1,
  });
  return sql`coalesce((select t.period_start from (${latestPeriod}) t) + ${STATS_PERIOD_MS}, 0)`;
}

/**
 * No delivery above the highest attempted id is delivered. Concurrent statements interleave ids and creation times, so
 * the bound is the maximum over the preceding `SMALL_SCAN_ROWS` ids. An imported delivery's id is unrelated to its time.
 */
function boundByAttempts(): Sql {
  const preceding = scanIndex({
    table: "deliveries",
    alias: "d",
    order: ["id"],
    bounds: [sql`d.id <= (select max(delivery_id) from hooklane.attempts)`],
    limit: SMALL_SCAN_ROWS,
  });
  const lastImportedAt = sql`coalesce((select max(created_at) from hooklane.deliveries where imported_id is not null), 0)`;
  return greatest(
    sql`(select case when count(imported_id) = 0 then coalesce(max(created_at), 0) else ${NEVER} end from (${preceding}) d)`,
    lastImportedAt,
  );
}

/**
 * Selects an upper bound on the `created_at` of delivered deliveries, so that listing them need not scan a newer backlog.
 * There is no index of delivered rows, because maintaining one would add a write to every success.
 */
export function selectDeliveredUpperBound(endpointScope: EndpointScope): Query<{ latest: "int" }> {
  const latest = least(boundByStats(endpointScope), boundByAttempts());
  return select({ latest: "int" }, sql`select case when ${HAS_BACKLOG} then ${latest} else ${NEVER} end as latest`);
}
