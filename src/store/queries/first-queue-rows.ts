import { orderByIndex, useIndex } from "../sql/scans.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { FIFO, SCHEDULED, TIMED } from "./enqueue.ts";

/** The first queue row of a kind for the lane `l`, in the order of the queue's index. */
export function selectFirstQueueRow(column: "id" | "due_at", kind: Sql): Sql {
  return sql`(select q.${raw(column)} from hooklane.queue q ${useIndex("queue", "lane")}
    where q.endpoint_key = l.endpoint_key and q.kind = ${kind}
    order by ${orderByIndex("q.endpoint_key, q.kind", "q.due_at, q.id")} limit 1)`;
}

/** The queue columns of `ProbeSchedule`, for the lane aliased `l`. */
export const PROBE_SCHEDULE_COLUMNS: Sql = sql`${selectFirstQueueRow("due_at", TIMED)} as first_retry_at,
  ${selectFirstQueueRow("due_at", SCHEDULED)} as first_scheduled_at, ${selectFirstQueueRow("id", FIFO)} as first_fifo_id`;
