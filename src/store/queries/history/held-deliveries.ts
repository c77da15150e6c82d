import { greatest, indexJoin, inSubquery, NOW } from "../../sql/expressions.ts";
import { valueList } from "../../sql/inputs.ts";
import { type Query, select, writeOnlyQuery } from "../../sql/query.ts";
import { sql } from "../../sql/sql.ts";
import { updateStep } from "../../sql/steps.ts";
import { extractSetting } from "./endpoint-lookups.ts";
import { hideFromPlanner, scanByTime, scanIndex } from "./index-scan.ts";

/**
 * Selects the pending deliveries after `afterId` that were created before `cutoff`. `heldSince` is null unless the
 * endpoint is paused or disabled, or its breaker is open, and never precedes `deliver_at`.
 * The upper bound on the id excludes newer backlog from the scan.
 */
export function selectOldPending(
  cutoff: number,
  afterId: number,
  limit: number,
): Query<{ id: "int"; heldSince: "int?" }> {
  const lastOldId = sql`(select d.id from (${scanByTime("deliveries", { until: cutoff, limit: 1 }, {})}) d)`;
  const bounds = [sql`q.id > ${hideFromPlanner(afterId)}`, sql`q.id <= ${lastOldId}`];
  const availableAt = greatest(sql`d.created_at`, sql`coalesce(q.deliver_at, 0)`);
  const inactiveSince = sql`(select cast(${extractSetting("stateChangedAt")} as bigint) from hooklane.revisions r where r.seq = p.revision)`;
  return select(
    { id: "int", heldSince: "int?" },
    sql`select q.id, case
            when p.state in ('paused', 'disabled') then ${greatest(availableAt, sql`coalesce(${inactiveSince}, 0)`)}
            when l.opened_at is not null then ${greatest(availableAt, sql`l.opened_at`)}
          end as held_since
        from (${scanIndex({ table: "queue", alias: "q", order: ["id"], oldestFirst: true, bounds, limit })}) q
        ${indexJoin("deliveries", "d", sql`d.id = q.id`)}
        ${indexJoin("endpoints", "p", sql`p.key = q.endpoint_key`)}
        ${indexJoin("lanes", "l", sql`l.endpoint_key = q.endpoint_key`)}
        order by q.id`,
  );
}

/** Sets the expiry of these pending deliveries to now. A worker then ends them and emits their notices. */
export function markExpired(ids: readonly number[]): Query {
  return writeOnlyQuery([
    updateStep({
      name: "marked",
      table: "queue",
      set: { expires_at: NOW },
      where: sql`${inSubquery(sql`id`, valueList("int", ids))} and coalesce(expires_at > ${NOW}, true)`,
    }),
  ]);
}
