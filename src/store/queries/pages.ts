import { indexJoin } from "../sql/expressions.ts";
import { atomicQuery, routine } from "../sql/query.ts";
import { joinPage, orderByIndex, seekKey, useIndex } from "../sql/scans.ts";
import type { RowOf } from "../sql/shape.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { FIFO, TEST, TIMED } from "./enqueue.ts";

/** A larger body is loaded only when its request is about to start. */
export const MAX_INLINE_BODY_BYTES = 8_192;

/** Which request of `PageRequests` a row belongs to. */
export const PagePart = { fifo: 0, timed: 1, ordered: 2, nextDue: 3, tests: 4 } as const;

const PAGE_ROW = {
  part: "int",
  endpointKey: "int",
  dueAt: "int",
  kind: "int",
  id: "int",
  eventSeq: "int",
  revision: "int",
  attempts: "int",
  countedAttempts: "int",
  maxAttempts: "int?",
  plannedAt: "int?",
  expiresAt: "int?",
  enqueuedAt: "int",
  eventId: "uuid",
  /** Null when the body has been erased. */
  size: "int?",
  trace: "text?",
  deliverAt: "int?",
  cancelledAt: "int?",
  orderingKey: "text?",
  /** The latest timed or parked row of the lane that has the same `orderingKey` and a lower id. */
  predecessorId: "int?",
  /** `type`, `createdAt` and `envelope` are set only for the lanes in `batched`. */
  type: "text?",
  createdAt: "int?",
  envelope: "int?",
  body: "text?",
} as const;

/** A queue row with its event. A `nextDue` row has only the first three columns. */
export type QueuedDelivery = RowOf<typeof PAGE_ROW>;

export interface PageRequests {
  /** The maximum number of rows for each lane in each part. */
  limit: number;
  /** Selects the `fifo` rows after `afterId`, in order of id. */
  fifo: { laneKey: number; afterId: number }[];
  tests: { laneKey: number; afterId: number }[];
  /** Selects the `timed` rows with `due_at <= dueBy`, in order of `due_at`, and the earliest `due_at` after `dueBy`. */
  timed: { laneKey: number; afterDue: number; afterId: number; dueBy: number }[];
  /** Selects the `timed` rows after `afterId`, whether or not they are due, in order of id. */
  ordered: { laneKey: number; afterId: number }[];
  /** The lanes that send batches. */
  batched: { laneKey: number }[];
}

export type PageName = Exclude<keyof PageRequests, "limit" | "batched">;

const PREDECESSOR_ID = sql`(select p.id from hooklane.queue p ${useIndex("queue", "ordering_key")}
  where p.endpoint_key = q.endpoint_key and ${seekKey(["p.ordering_key", sql`e.ordering_key`], "<", ["p.id", sql`q.id`])}
  order by ${orderByIndex("p.endpoint_key desc", "p.ordering_key desc, p.id desc")} limit 1)`;

const BATCH_COLUMNS = raw(
  ["type", "created_at", "envelope"]
    .map(
      (column) => `case when q.endpoint_key in (select lane_key from step.batched) then e.${column} end as ${column}`,
    )
    .join(", "),
);

function selectPages(part: PageName, condition: Sql, orderBy: Sql, limit: Sql, until?: Sql): Sql {
  const where = sql`endpoint_key = w.lane_key and ${condition}`;
  return sql`select ${raw(PagePart[part])} as part, q.endpoint_key, q.due_at, q.kind, q.id, q.event_seq, q.revision, q.attempts, q.counted_attempts,
      q.max_attempts, q.planned_at, q.expires_at, q.enqueued_at, e.id as event_id,
      case when e.body is not null then e.size end as size,
      e.trace, e.deliver_at, e.cancelled_at, e.ordering_key,
      case when e.ordering_key is not null then ${PREDECESSOR_ID} end as predecessor_id, ${BATCH_COLUMNS},
      case when e.size <= ${raw(MAX_INLINE_BODY_BYTES)} then e.body end as body
    from step.${raw(part)} w ${joinPage({ table: "queue", index: "lane", alias: "q", key: "id", where, until, orderBy, limit })}
    ${indexJoin("events", "e", sql`e.seq = q.event_seq`)}`;
}

/** The cursor condition of the kinds `fifo` and `test`, whose `due_at` is always 0. */
const IS_AFTER_ID: Sql = seekKey(["due_at", sql`0`], ">", ["id", sql`w.after_id`], true);

const LANE_ORDER = orderByIndex("endpoint_key, kind", "due_at, id");

const NEXT_DUE_AT = sql`(select due_at from hooklane.queue ${useIndex("queue", "lane")}
  where endpoint_key = lane_key and kind = ${TIMED} and due_at > due_by order by ${orderByIndex("endpoint_key, kind", "due_at")} limit 1)`;

/** Each part is written so that the primary key cannot serve it: that would scan other lanes' backlogs. */
export const readPages = routine<PageRequests>("read_pages")((arg) => {
  const limit = arg.int("limit");
  return atomicQuery(
    [
      arg.input("fifo", { laneKey: "int", afterId: "int" }),
      arg.input("tests", { laneKey: "int", afterId: "int" }),
      arg.input("timed", { laneKey: "int", afterDue: "int", afterId: "int", dueBy: "int" }),
      arg.input("ordered", { laneKey: "int", afterId: "int" }),
      arg.input("batched", { laneKey: "int" }),
    ],
    PAGE_ROW,
    sql`${selectPages("fifo", sql`kind = ${FIFO} and ${IS_AFTER_ID}`, LANE_ORDER, limit)}
        union all
        ${selectPages("tests", sql`kind = ${TEST} and ${IS_AFTER_ID}`, LANE_ORDER, limit)}
        union all
        ${selectPages("timed", sql`kind = ${TIMED} and (due_at, id) > (w.after_due, w.after_id)`, LANE_ORDER, limit, sql`due_at <= w.due_by`)}
        union all
        ${selectPages("ordered", sql`kind = ${TIMED} and id + 0 > w.after_id`, sql`id + 0`, limit)}
        union all
        select ${raw(PagePart.nextDue)}, lane_key, due_at, ${raw(
          Array(Object.keys(PAGE_ROW).length - 3)
            .fill("null")
            .join(", "),
        )}
        from (select lane_key, ${NEXT_DUE_AT} as due_at
              from step.timed) n
        where due_at is not null`,
  );
});
