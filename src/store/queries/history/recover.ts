import { indexJoin, leftIndexJoin } from "../../sql/expressions.ts";
import { input } from "../../sql/inputs.ts";
import { type Query, select } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { enqueue, resetLanes } from "../enqueue.ts";
import { findByIds, isOfEventTo } from "./deliveries.ts";
import { IS_UNROUTED, scanTenantEvents } from "./events.ts";
import { countStepRows, type LockedQuery, withHistoryLock } from "./history-lock.ts";
import { type KeysetRange, scanIndex } from "./index-scan.ts";
import { IS_SENDABLE, requeueDeliveries } from "./requeue.ts";

/** The revision of the endpoint that the event `e` was routed by. Null if the endpoint was created after it. */
export function selectRevisionAtPublish(endpointKey: Sql | number): Sql {
  const earlier = scanIndex({
    table: "revisions",
    alias: "r",
    index: "endpoint",
    prefix: { endpoint_key: sql`${endpointKey}` },
    order: ["seq"],
    bounds: [sql`r.seq < e.seq`],
    limit: 1,
  });
  return sql`(select r.seq from (${earlier}) r)`;
}

const CANDIDATE = {
  seq: "int",
  createdAt: "int",
  type: "text",
  channels: "text?",
  endpointIds: "text?",
  size: "int",
  hasBody: "int",
  unrouted: "int",
  revision: "int?",
  deliveryId: "int?",
  terminalStatus: "text?",
  isTest: "int",
  cancelledAt: "int?",
} as const;

/** An event, with its pending or delivered delivery to the endpoint if there is one, and otherwise the latest. */
export type Candidate = RowOf<typeof CANDIDATE>;

export function selectCandidates(
  endpoint: { key: number; tenant: string },
  keysetRange: KeysetRange,
): Query<typeof CANDIDATE> {
  const decidingDeliveryId = sql`(select d.id from hooklane.deliveries d where ${isOfEventTo(endpoint.key)}
    order by d.terminal_status is null desc, d.id desc limit 1)`;
  return select(
    CANDIDATE,
    sql`select e.seq, e.created_at, e.type, e.channels, e.endpoint_ids, e.size, e.cancelled_at,
          cast(e.body is not null as integer) as has_body, cast(${IS_UNROUTED} as integer) as unrouted,
          ${selectRevisionAtPublish(endpoint.key)} as revision, deciding.id as delivery_id, deciding.terminal_status,
          case when deciding.max_attempts = 1 and deciding.imported_id is null then 1 else 0 end as is_test
        from (${scanTenantEvents(endpoint.tenant, keysetRange)}) e
        ${leftIndexJoin("deliveries", "deciding", sql`deciding.id = ${decidingDeliveryId}`)}
        order by e.created_at, e.seq`,
  );
}

export interface MissingDeliveries {
  /** Deliveries that failed or expired. */
  deliveryIds: readonly number[];
  /** Events that were never queued, in the order in which to send them. */
  eventSeqs: readonly number[];
}

export function recoverMissing(key: number, missing: MissingDeliveries, reason: string | null): LockedQuery<"queued"> {
  const source = sql`select e.seq as event_seq, p.key as endpoint_key, p.revision, p.tenant, null as expires_at, u.ordinal
    from step.unqueued u ${indexJoin("events", "e", sql`e.seq = u.seq`)} ${indexJoin("endpoints", "p", sql`p.key = ${key}`)}
    where ${IS_SENDABLE} order by u.ordinal`;
  return withHistoryLock(
    [
      input(
        "unqueued",
        { seq: "int" },
        missing.eventSeqs.map((seq) => ({ seq })),
      ),
      ...requeueDeliveries({
        deliveries: findByIds(missing.deliveryIds),
        terminalStatuses: sql`'failed', 'expired'`,
        resetAttempts: true,
        reason,
      }),
      ...enqueue({ kind: "recovered", source, input: "unqueued", reason }),
      ...resetLanes(sql`select endpoint_key from step.requeued union select endpoint_key from step.enqueued`),
    ],
    { queued: sql`${countStepRows("requeued")} + ${countStepRows("enqueued")}` },
  );
}
