import { indexJoin, NOW, REAL_NOW } from "../../sql/expressions.ts";
import { type Query, select } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { PROBE_SCHEDULE_COLUMNS } from "../first-queue-rows.ts";
import { limitPageBytes, sumByteLengths } from "../page-bytes.ts";
import { IS_DELIVERED, isOfEventTo } from "./deliveries.ts";
import type { EndpointScope } from "./delivery-search.ts";
import { hideFromPlanner, scanIndex } from "./index-scan.ts";
import { selectRevisionAtPublish } from "./recover.ts";

const ENDPOINT_STATUS = {
  key: "int",
  endpointId: "uuid",
  createdAt: "int",
  revision: "int",
  revisionAtPublish: "int?",
  /** The event's delivered delivery if there is one, else a pending one, else the latest. */
  deliveryId: "int?",
  blockedReason: "text?",
  restarts: "int",
  openedAt: "int?",
  probeAt: "int?",
  retryAfterUntil: "int",
  /** When the lane's earliest retry is due. */
  firstRetryAt: "int?",
  firstScheduledAt: "int?",
  firstFifoId: "int?",
  workers: "int",
  /** The size of the two revisions. */
  byteCount: "int",
  now: "int",
} as const;

/** The state of one endpoint and its lane, and its delivery of one event. */
export type EndpointStatusRow = RowOf<typeof ENDPOINT_STATUS>;

function scanEndpointsAfter({ tenant, endpointKey }: EndpointScope, afterKey: number, limit: number): Sql {
  if (endpointKey !== undefined)
    return sql`select * from hooklane.endpoints where key = ${endpointKey} and key > ${afterKey}`;
  return scanIndex({
    table: "endpoints",
    alias: "p",
    ...(tenant !== undefined && { index: "tenant", prefix: { tenant: sql`${tenant}` } }),
    order: ["key"],
    oldestFirst: true,
    bounds: [sql`p.key > ${hideFromPlanner(afterKey)}`],
    limit,
  });
}

export function selectEndpointStatuses(
  eventSeq: number,
  endpointScope: EndpointScope,
  afterKey: number,
  limit: number,
): Query<typeof ENDPOINT_STATUS> {
  const endpoints = sql`select p.*, ${selectRevisionAtPublish(sql`p.key`)} as revision_at_publish
    from (${scanEndpointsAfter(endpointScope, afterKey, limit)}) p cross join (select ${eventSeq} as seq) e`;
  const sizes = sql`select p.*, (select sum(${sumByteLengths("r.subscription", "r.settings")}) from hooklane.revisions r
      where r.seq in (p.revision, p.revision_at_publish)) as byte_count
    from (${endpoints}) p`;
  return select(
    ENDPOINT_STATUS,
    sql`select p.key, p.id as endpoint_id, p.created_at, p.revision, p.revision_at_publish, p.byte_count,
          (select d.id from hooklane.deliveries d where ${isOfEventTo(sql`p.key`)}
           order by ${IS_DELIVERED} desc, d.terminal_status is null desc, d.created_at desc, d.id desc limit 1) as delivery_id,
          l.blocked_reason, l.restarts, l.opened_at, l.probe_at, l.retry_after_until,
          ${PROBE_SCHEDULE_COLUMNS},
          (select count(*) from hooklane.worker_leases where lease_until > ${REAL_NOW}) as workers, ${NOW} as now
        from (${limitPageBytes(sizes, sql`key`)}) p
        cross join (select ${eventSeq} as seq) e
        ${indexJoin("lanes", "l", sql`l.endpoint_key = p.key`)}
        order by p.key`,
  );
}
