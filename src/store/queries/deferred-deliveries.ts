import type { PageJoin } from "../sql/dialect.ts";
import { inSubquery } from "../sql/expressions.ts";
import { atomicQuery, ORDERED_SCAN_SETTINGS, routine } from "../sql/query.ts";
import { equalsInOrder, joinPage, orderByIndex, selectDistinct, useIndex } from "../sql/scans.ts";
import type { RowOf } from "../sql/shape.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { readStep, updateStep } from "../sql/steps.ts";
import { PARKED, SCHEDULED, TIMED } from "./enqueue.ts";
import { HAS_LEASE, lockLease } from "./workers.ts";

/** One statement activates at most this many scheduled rows of a lane, and as many parked ones under `unparksAll`. */
export const MAX_ACTIVATED_PER_LANE = 1_000;
export const MAX_UNPARKED_PER_KEY = 64;

const LANE_REQUEST = { laneKey: "int", now: "int", dueBy: "int", unparksAll: "int" } as const;
const KEY_REQUEST = { laneKey: "int", keyName: "text" } as const;
const ACTIVATION = { laneKey: "int", activatedCount: "int", nextScheduledAt: "int?", hasParked: "int" } as const;

export type Activation = RowOf<typeof ACTIVATION>;

export interface ActivationArgs {
  worker: number;
  /** Scheduled rows are activated if they are due by `dueBy`. Parked rows become due at `now`. */
  laneRequests: readonly RowOf<typeof LANE_REQUEST>[];
  /** A key's first parked rows are activated if no retry precedes them. */
  keyRequests: readonly RowOf<typeof KEY_REQUEST>[];
}

/** The conditions of `page` can refer to the request as `r`. */
function selectForEach(
  requests: Sql,
  page: Pick<PageJoin, "index" | "where" | "until" | "orderBy">,
  limit: number,
): Sql {
  const rows = joinPage({ ...page, table: "queue", alias: "q", key: "id", columns: "id, kind", limit: raw(limit) });
  return sql`select q.id, q.kind from (${requests}) r ${rows}`;
}

const LANE_ORDER = orderByIndex("endpoint_key, kind", "due_at, id");

function isOfKind(kind: Sql): Sql {
  return sql`endpoint_key = r.lane_key and kind = ${kind}`;
}

/** The first `due_at` among the rows of the request's lane that satisfy `where`. */
function selectDueAt(where: Sql, offset = 0): Sql {
  return sql`(select due_at from hooklane.queue ${useIndex("queue", "lane")} where ${where}
    order by ${orderByIndex("endpoint_key, kind", "due_at")} limit 1${raw(offset > 0 ? ` offset ${offset}` : "")})`;
}

/** Makes deferred rows `timed`, so that their lanes fetch them. From then on a scheduled row blocks its ordering key. */
export const activateDeliveries = routine<ActivationArgs>(
  "activate_deliveries",
  ORDERED_SCAN_SETTINGS,
)((arg) => {
  const ofKey = {
    index: "ordering_key",
    where: sql`endpoint_key = r.lane_key and ${equalsInOrder(sql`ordering_key`, sql`r.key_name`)}`,
    orderBy: orderByIndex("endpoint_key", "ordering_key, id"),
  };
  const scheduled = selectForEach(
    sql`select * from step.lane_requests`,
    { index: "lane", where: isOfKind(SCHEDULED), until: sql`due_at <= r.due_by`, orderBy: LANE_ORDER },
    MAX_ACTIVATED_PER_LANE,
  );
  const allParked = selectForEach(
    sql`select * from step.lane_requests where unparks_all = 1`,
    { index: "lane", where: isOfKind(PARKED), orderBy: LANE_ORDER },
    MAX_ACTIVATED_PER_LANE,
  );
  const firstKind = sql`(select kind from hooklane.queue ${useIndex("queue", ofKey.index)} where ${ofKey.where}
    order by ${ofKey.orderBy} limit 1)`;
  const parkedByKey = selectForEach(
    sql`select * from step.key_requests r where ${firstKind} = ${PARKED}`,
    ofKey,
    MAX_UNPARKED_PER_KEY,
  );
  return atomicQuery(
    [
      arg.input("laneRequests", LANE_REQUEST),
      arg.input("keyRequests", KEY_REQUEST),
      lockLease(arg.int("worker")),
      readStep(
        "selected",
        { id: "int", kind: "int" },
        sql`${scheduled} union all ${allParked} union all ${parkedByKey}`,
      ),
      readStep(
        "remaining",
        { laneKey: "int", nextScheduledAt: "int?" },
        sql`select lane_key, coalesce(
              ${selectDueAt(sql`${isOfKind(SCHEDULED)} and due_at <= r.due_by`, MAX_ACTIVATED_PER_LANE)},
              ${selectDueAt(sql`${isOfKind(SCHEDULED)} and due_at > r.due_by`)})
            from step.lane_requests r`,
      ),
      updateStep({
        name: "activated",
        table: "queue",
        set: {
          kind: TIMED,
          due_at: sql`case when kind = ${SCHEDULED} then due_at else (select max(now) from step.lane_requests) end`,
          ordering_key: sql`coalesce(ordering_key, (select e.ordering_key from hooklane.events e where e.seq = event_seq))`,
        },
        where: sql`${inSubquery(sql`id`, sql`select id from step.selected where kind >= ${PARKED}`)} and kind + 0 >= ${PARKED} and ${HAS_LEASE}`,
        returning: ["endpoint_key"],
      }),
    ],
    ACTIVATION,
    sql`select r.lane_key, coalesce(a.row_count, 0) as activated_count, r.next_scheduled_at,
          case when ${selectDueAt(isOfKind(PARKED))} is null then 0 else 1 end as has_parked
        from step.remaining r
        left join (select endpoint_key, count(*) as row_count from step.activated group by endpoint_key) a on a.endpoint_key = r.lane_key`,
  );
});

/** Lists up to `limit` of the ordering keys for which a lane has timed or parked rows, with one index probe for each. */
export const readDeferredKeys = routine<{ laneKey: number; afterKey: string; limit: number }>(
  "read_deferred_keys",
  ORDERED_SCAN_SETTINGS,
)((arg) => {
  const keys = selectDistinct({
    table: "queue",
    index: "ordering_key",
    column: "ordering_key",
    where: sql`endpoint_key = ${arg.int("laneKey")}`,
    start: sql`> ${arg.text("afterKey")}`,
    limit: arg.int("limit"),
  });
  return atomicQuery([], { keyName: "text" }, sql`select item as key_name from (${keys}) found`);
});
