import { greatest, indexJoin, NEVER, NOW } from "../sql/expressions.ts";
import { valueList } from "../sql/inputs.ts";
import { type Query, select, writeOnlyQuery } from "../sql/query.ts";
import { selectDistinct } from "../sql/scans.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { FIFO, resetLanes, SCHEDULED, TEST, TIMED } from "./enqueue.ts";
import { selectFirstQueueRow } from "./first-queue-rows.ts";

/** One index probe for each lane that has pending rows, however many rows it has. */
function selectPendingLaneKeys(afterKey: number, limit: number): Sql {
  const keys = selectDistinct({
    table: "queue",
    index: "lane",
    column: "endpoint_key",
    start: sql`> ${afterKey}`,
    limit: sql`${limit}`,
  });
  return sql`select item as lane_key from (${keys}) found`;
}

/** A lane is blocked indefinitely while its endpoint is inactive, and until the router has seen it become active. */
const BLOCKED_UNTIL = sql`case when e.state in ('paused', 'disabled') then ${raw(NEVER)}
  when l.blocked_until < ${raw(NEVER)} or exists (select 1 from hooklane.outbox where seq = e.revision) then l.blocked_until
  else 0 end`;

const MAY_START_AT = greatest(BLOCKED_UNTIL, greatest(sql`l.next_request_at`, sql`l.retry_after_until`));

const HAS_DUE_ROW = sql`${selectFirstQueueRow("id", TEST)} is not null or (${MAY_START_AT} <= ${NOW}
  and (${selectFirstQueueRow("id", FIFO)} is not null or ${selectFirstQueueRow("due_at", TIMED)} <= ${NOW}
    or ${selectFirstQueueRow("due_at", SCHEDULED)} <= ${NOW}))`;

const IS_STALLED = sql`${selectFirstQueueRow("id", FIFO)} <= l.low_watermark_id
  or (l.owner is null and (l.due_at is null or l.due_at > ${NOW}) and (${HAS_DUE_ROW}))`;

/**
 * A page of the lanes that have pending rows. A lane is stalled if no worker would read one of them: the row is below
 * the lane's low watermark, or it is due while the lane is neither owned nor due.
 */
export function selectPendingLanes(afterKey: number, limit: number): Query<{ laneKey: "int"; isStalled: "int" }> {
  return select(
    { laneKey: "int", isStalled: "int" },
    sql`select k.lane_key, case when ${IS_STALLED} then 1 else 0 end as is_stalled
        from (${selectPendingLaneKeys(afterKey, limit)}) k
        ${indexJoin("lanes", "l", sql`l.endpoint_key = k.lane_key`)}
        ${indexJoin("endpoints", "e", sql`e.key = k.lane_key`)}
        order by k.lane_key`,
  );
}

export function resetStalledLanes(laneKeys: readonly number[]): Query {
  return writeOnlyQuery(resetLanes(sql`select item from ${valueList("int", laneKeys)} keys`));
}
