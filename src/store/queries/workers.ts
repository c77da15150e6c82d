import { inSubquery, NOW, REAL_NOW } from "../sql/expressions.ts";
import { atomicQuery, type Query, routine, writeOnlyQuery } from "../sql/query.ts";
import type { RowOf } from "../sql/shape.ts";
import { fromDialect, raw, type Sql, sql } from "../sql/sql.ts";
import { DO_NOTHING, deleteStep, insertStep, lockStep, readStep, type Step, updateStep } from "../sql/steps.ts";
import { rebaseLeases } from "./clock-steps.ts";
import { IS_LOCKED_LANE, lockLanes } from "./enqueue.ts";

/**
 * Changes when the server restarts or fails over, and when the database or the schema is restored. In each case rows
 * that a worker has read may be gone, and their ids may be reused.
 */
export const SERVER_IDENTITY: Sql = fromDialect((dialect) => dialect.getServerIdentity("queue"));

export interface WorkerIdentity {
  worker: number;
  /** The value of `SERVER_IDENTITY` when the worker registered. */
  serverIdentity: string;
}

/**
 * The first step of every write by a worker. A takeover deletes the worker's row, and this lock makes it wait until
 * the write has committed. A join alone would let the write run concurrently with the takeover.
 */
export function lockLease(worker: Sql | number): Step {
  return lockStep({
    name: "lease",
    table: "worker_leases",
    shape: { id: "int" },
    where: sql`id = ${worker}`,
    strength: "key share",
  });
}

export const HAS_LEASE: Sql = sql`exists (select 1 from step.lease)`;

const REGISTRATION = { now: "int", serverIdentity: "text" } as const;

export function registerWorker(id: number, name: string, leaseMs: number): Query<typeof REGISTRATION> {
  const registered = insertStep({
    name: "registered",
    table: "worker_leases",
    values: { id, name, started_at: REAL_NOW, seen_at: REAL_NOW, lease_until: sql`${REAL_NOW} + ${leaseMs}` },
    onConflict: DO_NOTHING,
  });
  return atomicQuery([registered], REGISTRATION, sql`select ${REAL_NOW} as now, ${SERVER_IDENTITY} as server_identity`);
}

export type Role = "router" | "maintenance";

export interface Heartbeat {
  worker: number;
  leaseMs: number;
  /** -1 for a worker that takes no more lanes. */
  busyLanes: number;
  inFlight: number;
  /** The worker's recent errors, for the `health()` of other processes. */
  problem: string | null;
  /** Workers that have not been seen for this long do not count as peers. */
  peerTimeoutMs: number;
}

const HEARTBEAT_ROW = {
  renewed: "int",
  ...REGISTRATION,
  orphanCount: "int",
  routerId: "int?",
  isRouterAlive: "int",
  maintenanceId: "int?",
  isMaintenanceAlive: "int",
  peerCount: "int",
  peerLaneCount: "int",
  hasExpiredDeliveries: "int",
} as const;

export type HeartbeatRow = RowOf<typeof HEARTBEAT_ROW>;

const DEAD_OWNERS = sql`select distinct owner from hooklane.lanes
  where owner is not null and owner not in (select id from hooklane.worker_leases)`;

function selectLeaderColumns(role: Role): Sql {
  const leaderId = raw(`(select worker_id from hooklane.leaders where role = '${role}')`);
  return sql`${leaderId} as ${raw(role)}_id,
    (select count(*) from hooklane.worker_leases where id = ${leaderId} and id not in (select id from step.ended))
      as is_${raw(role)}_alive`;
}

/** Renews one lease and deletes the expired ones. An expired lease remains usable until another worker deletes it. */
export const heartbeat = routine<Heartbeat>("heartbeat")((arg) => {
  const worker = arg.int("worker");
  const isPeer = sql`id <> ${worker} and busy_lanes >= 0 and seen_at > ${REAL_NOW} - ${arg.int("peerTimeoutMs")}`;
  return atomicQuery(
    [
      rebaseLeases(worker),
      updateStep({
        name: "renewed",
        table: "worker_leases",
        set: {
          seen_at: REAL_NOW,
          lease_until: sql`${REAL_NOW} + ${arg.int("leaseMs")}`,
          busy_lanes: arg.int("busyLanes"),
          in_flight: arg.int("inFlight"),
          problem: arg.text("problem"),
        },
        where: sql`id = ${worker}`,
        returning: ["id"],
      }),
      deleteStep({
        name: "ended",
        table: "worker_leases",
        where: sql`lease_until < ${REAL_NOW} and id <> ${worker} and id not in (select id from step.rebased_leases)`,
        skipLockedBy: "id",
        returning: ["id"],
      }),
    ],
    HEARTBEAT_ROW,
    sql`select (select count(*) from step.renewed) as renewed, ${REAL_NOW} as now, ${SERVER_IDENTITY} as server_identity,
          (select count(*) from step.ended) + (select count(*) from (${DEAD_OWNERS}) d) as orphan_count,
          ${selectLeaderColumns("router")}, ${selectLeaderColumns("maintenance")},
          count(*) as peer_count, coalesce(sum(busy_lanes), 0) as peer_lane_count,
          case when (select min(expires_at) from hooklane.queue where expires_at is not null) <= ${NOW}
            then 1 else 0 end as has_expired_deliveries
        from hooklane.worker_leases where ${isPeer}`,
  );
});

/** A separate statement, so that its snapshot includes the claims that committed just before a lease was deleted. */
export const releaseOrphanedLanes: Query = writeOnlyQuery([
  readStep("dead", { owner: "int" }, DEAD_OWNERS),
  lockLanes(
    sql`select endpoint_key from hooklane.lanes where ${inSubquery(sql`owner`, sql`select owner from step.dead`)}`,
  ),
  updateStep({
    name: "released",
    table: "lanes",
    set: { owner: null, due_at: NOW },
    where: sql`${IS_LOCKED_LANE} and owner in (select owner from step.dead)`,
  }),
]);

/** Returns a row if `worker` now has the role. It replaces only `previousLeader`, so one of several candidates wins. */
export function acquireRole(role: Role, worker: number, previousLeader: number | null): Query<{ workerId: "int" }> {
  return atomicQuery(
    [
      lockLease(worker),
      updateStep({
        name: "replaced",
        table: "leaders",
        set: { worker_id: worker },
        where: sql`role = ${role} and worker_id = ${previousLeader} and ${HAS_LEASE}`,
        returning: ["worker_id"],
      }),
      insertStep({
        name: "inserted",
        table: "leaders",
        columns: ["role", "worker_id"],
        select: sql`select ${role}, id from step.lease where not exists (select 1 from step.replaced)`,
        onConflict: DO_NOTHING,
        returning: ["worker_id"],
      }),
    ],
    { workerId: "int" },
    sql`select worker_id from step.replaced union all select worker_id from step.inserted`,
  );
}

export function releaseRole(role: Role, worker: number): Query {
  return writeOnlyQuery([
    deleteStep({ name: "released", table: "leaders", where: sql`role = ${role} and worker_id = ${worker}` }),
  ]);
}

export function endLease(worker: number): Query {
  return writeOnlyQuery([deleteStep({ name: "ended", table: "worker_leases", where: sql`id = ${worker}` })]);
}
