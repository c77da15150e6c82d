import { ENDPOINT_CONFIG_COLUMNS } from "../../domain/revision.ts";
import { FOR_UPDATE_SKIP_LOCKED, greatest, indexJoin, inSubquery, NOW } from "../sql/expressions.ts";
import { atomicQuery, ORDERED_SCAN_SETTINGS, routine } from "../sql/query.ts";
import { computedLimit, equalsInOrder, joinPage, orderByIndex, selectDistinct, useIndex } from "../sql/scans.ts";
import { type RowOf, toColumnName } from "../sql/shape.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { lockStep, readStep, updateStep } from "../sql/steps.ts";
import { PARKED, SCHEDULED } from "./enqueue.ts";
import { LANE_COUNTERS, LANE_STATE, type LaneKey } from "./lanes.ts";
import { HAS_LEASE, lockLease, SERVER_IDENTITY, type WorkerIdentity } from "./workers.ts";

const LANE_ROW = {
  endpointKey: "int",
  tenant: "text",
  ...LANE_COUNTERS,
  ...LANE_STATE,
  lowWatermarkId: "int",
} as const;

const CLAIMED_LANE = { ...LANE_ROW, ...ENDPOINT_CONFIG_COLUMNS, hasParked: "int", nextScheduledAt: "int?" } as const;

export type ClaimedLane = RowOf<typeof CLAIMED_LANE>;

/** Lists up to `limit` tenants that have scheduled lanes, from `from` on, with one index probe for each. */
export const readDueTenants = routine<{ from: string; limit: number }>(
  "read_due_tenants",
  ORDERED_SCAN_SETTINGS,
)((arg) => {
  const isScheduled = sql`due_at is not null`;
  const orderBy = sql`tenant, due_at`;
  const tenants = selectDistinct({
    table: "lanes",
    index: "tenant_due",
    column: "tenant",
    where: isScheduled,
    start: sql`>= ${arg.text("from")}`,
    orderBy,
    limit: arg.int("limit"),
  });
  const firstDueAt = sql`(select due_at from hooklane.lanes ${useIndex("lanes", "tenant_due")}
    where ${isScheduled} and ${equalsInOrder(sql`tenant`, sql`found.item`)} order by ${orderBy} limit 1)`;
  return atomicQuery(
    [],
    { name: "text", isDue: "int" },
    sql`select item as name, case when ${firstDueAt} <= ${NOW} then 1 else 0 end as is_due from (${tenants}) found`,
  );
});

export interface ClaimArgs extends WorkerIdentity {
  /** The lanes that have been due longest fill the claim up to this number, after those of `tenants`. */
  limit: number;
  /**
   * Up to `lanesPerTenant` lanes of each are claimed. `isListed` is a filler: an input row needs one non-empty value.
   */
  tenants: readonly { name: string; isListed: number }[];
  lanesPerTenant: number;
  /** Claimed if they are due, in addition to `limit`. */
  priorityLanes: readonly LaneKey[];
  avoidedLanes: readonly LaneKey[];
}

/** Selects the earliest `due_at` of one queue kind, for the claimed lane `c`. */
function selectFirstDueAt(kind: Sql): Sql {
  return sql`(select due_at from hooklane.queue ${useIndex("queue", "lane")} where endpoint_key = c.endpoint_key and kind = ${kind}
    order by ${orderByIndex("endpoint_key, kind", "due_at")} limit 1)`;
}

export const claimLanes = routine<ClaimArgs>(
  "claim_lanes",
  ORDERED_SCAN_SETTINGS,
)((arg) => {
  const columns = Object.keys(LANE_ROW).map(toColumnName);
  const worker = arg.int("worker");
  const shape = { endpointKey: "int" } as const;
  const isAllowed = sql`endpoint_key not in (select lane_key from step.avoided_lanes)
    and ${HAS_LEASE} and ${SERVER_IDENTITY} = ${arg.text("serverIdentity")}`;
  const isDue = sql`${isAllowed} and due_at <= ${NOW}`;
  const ofEachTenant = joinPage({
    table: "lanes",
    index: "tenant_due",
    alias: "l",
    key: "endpoint_key",
    columns: "endpoint_key",
    where: sql`${isDue} and ${equalsInOrder(sql`tenant`, sql`t.name`)}`,
    orderBy: sql`tenant, due_at`,
    limit: arg.int("lanesPerTenant"),
    skipLocked: true,
  });
  const remaining = greatest(sql`0`, sql`${arg.int("limit")} - (select count(*) from step.by_tenant)`);
  // `+ 0` keeps planners from scanning every lane that is due.
  const isPrioritized = sql`${isAllowed} and ${inSubquery(sql`endpoint_key`, sql`select lane_key from step.priority_lanes`)}
    and due_at + 0 <= ${NOW}`;
  const selected = ["by_tenant", "oldest", "prioritized"].map((step) => `select endpoint_key from step.${step}`);
  return atomicQuery(
    [
      arg.input("tenants", { name: "text", isListed: "int" }),
      arg.input("priorityLanes", { laneKey: "int" }),
      arg.input("avoidedLanes", { laneKey: "int" }),
      lockLease(worker),
      readStep("by_tenant", shape, sql`select l.endpoint_key from step.tenants t ${ofEachTenant}`, {
        source: "tenants",
      }),
      readStep(
        "oldest",
        shape,
        sql`select endpoint_key from hooklane.lanes ${useIndex("lanes", "due")}
            where ${isDue} and endpoint_key not in (select endpoint_key from step.by_tenant)
            order by due_at limit ${computedLimit(remaining)} ${FOR_UPDATE_SKIP_LOCKED}`,
      ),
      lockStep({
        name: "prioritized",
        source: "priority_lanes",
        table: "lanes",
        shape,
        where: isPrioritized,
        strength: "update",
        skipLocked: true,
      }),
      updateStep({
        name: "claimed",
        table: "lanes",
        set: { owner: worker, fence: sql`fence + 1`, due_at: null },
        where: inSubquery(sql`endpoint_key`, raw(selected.join(" union all "))),
        returning: columns,
      }),
    ],
    CLAIMED_LANE,
    sql`select c.*, e.revision, e.id as endpoint_id, r.state, r.settings,
          case when ${selectFirstDueAt(PARKED)} is null then 0 else 1 end as has_parked,
          ${selectFirstDueAt(SCHEDULED)} as next_scheduled_at
        from step.claimed c ${indexJoin("endpoints", "e", sql`e.key = c.endpoint_key`)}
        ${indexJoin("revisions", "r", sql`r.seq = e.revision`)}`,
  );
});
