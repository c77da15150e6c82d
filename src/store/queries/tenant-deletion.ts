import type { Actor } from "../../domain/actor.ts";
import { BROADCAST_STREAM, CONTROL_STREAM, toStreamLiteral } from "../schema/outbox-stream.ts";
import { containsText, inSubquery, NOW, REAL_NOW } from "../sql/expressions.ts";
import { atomicQuery, type Query, select, writeOnlyQuery } from "../sql/query.ts";
import { join, type Sql, sql } from "../sql/sql.ts";
import { DO_NOTHING, deleteStep, insertStep, readStep, type Step, updateStep } from "../sql/steps.ts";
import { auditStep } from "./audit.ts";
import { lockLanes } from "./enqueue.ts";
import { IS_PENDING } from "./history/deliveries.ts";
import { countStepRows, HAS_HISTORY_LOCK, type LockedQuery, withHistoryLock } from "./history/history-lock.ts";
import { existsRow, type KeysetRange, residualFilter, scanByTime, scanIndex } from "./history/index-scan.ts";
import { deleteRows, WEIGHTED_ROW } from "./history/removal.ts";
import { ATTEMPT_COUNTERS, adjustStats, countIf, selectStatsChanges } from "./history/stats-counters.ts";

/**
 * Every query that finds rows by tenant depends on this condition. Once any process has finished the deletion, the id
 * can be used again, and a slower process must not remove the new data.
 */
function isBeingDeleted(tenant: string): Sql {
  return sql`exists (select 1 from hooklane.tenant_deletions where tenant = ${tenant})`;
}

/** Writes the audit entry, unless the deletion had started already. */
export function startDeletion(tenant: string, actor: Actor): Query {
  return writeOnlyQuery([
    insertStep({
      name: "started",
      table: "tenant_deletions",
      values: { tenant, started_at: NOW },
      onConflict: DO_NOTHING,
      returning: ["tenant"],
    }),
    deleteStep({ name: "deleted_record", table: "tenants", where: sql`id = ${tenant}` }),
    auditStep(actor, { action: "tenant.deleted", tenant, targetId: tenant }, sql`exists (select 1 from step.started)`),
  ]);
}

export function selectUnfinishedDeletions(minAgeMs: number): Query<{ tenant: "text" }> {
  return select(
    { tenant: "text" },
    sql`select tenant from hooklane.tenant_deletions where started_at <= ${NOW} - ${minAgeMs} order by started_at`,
  );
}

const ENDPOINT = { key: "int", id: "uuid", state: "text", revision: "int" } as const;

/** Includes the endpoints that are marked as deleted. */
export function selectTenantEndpoints(tenant: string, afterKey: number, limit: number): Query<typeof ENDPOINT> {
  const scan = { table: "endpoints", alias: "p", index: "tenant", order: ["key"], oldestFirst: true, limit };
  const endpoints = scanIndex({ ...scan, prefix: { tenant: sql`${tenant}` }, bounds: [sql`p.key > ${afterKey}`] });
  return select(
    ENDPOINT,
    sql`select key, id, state, revision from (${endpoints}) p where ${isBeingDeleted(tenant)} order by key`,
  );
}

/** Deletes up to `limit` rows of the tenant's stream, which also has its copies of broadcasts. */
export function deleteOutboxRows(tenant: string, untilMs: number, limit: number): Query<{ deleted: "int" }> {
  const seqs = sql`select o.seq from (select seq from hooklane.outbox where stream = ${tenant} order by seq limit ${limit}) o
    where coalesce((select created_at from hooklane.events e where e.seq = o.seq), 0) < ${untilMs}`;
  const where = sql`${inSubquery(sql`seq`, seqs)} and stream = ${tenant} and ${isBeingDeleted(tenant)}`;
  return atomicQuery(
    [deleteStep({ name: "deleted", table: "outbox", where, returning: ["seq"] })],
    { deleted: "int" },
    sql`select ${countStepRows("deleted")} as deleted`,
  );
}

/**
 * `isBehind` is 1 while a router may still create deliveries from a subscription older than the revision `seq`.
 * Without a worker no subscription is cached. Expired leases are deleted, since a frozen worker could still use one.
 */
export function checkRouterProgress(tenant: string, seq: number): Query<{ isBehind: "int" }> {
  const streams = [toStreamLiteral(CONTROL_STREAM), toStreamLiteral(BROADCAST_STREAM), sql`${tenant}`];
  const hasUnroutedRows = join(
    streams.map((stream) => existsRow(sql`from hooklane.outbox where stream = ${stream} and seq <= ${seq}`)),
    " or ",
  );
  const deleteExpired = deleteStep({
    name: "deleted_worker_leases",
    table: "worker_leases",
    where: sql`lease_until < ${REAL_NOW}`,
    skipLockedBy: "id",
    returning: ["id"],
  });
  const hasWorker = sql`exists (select 1 from hooklane.worker_leases where id not in (select id from step.deleted_worker_leases))`;
  return atomicQuery(
    [deleteExpired],
    { isBehind: "int" },
    sql`select ${countIf(sql`${hasWorker} and (${hasUnroutedRows})`)} as is_behind`,
  );
}

/** Includes the tenant's deliveries of broadcasts. */
export function selectTenantDeliveries(tenant: string, keysetRange: KeysetRange): Query<typeof WEIGHTED_ROW> {
  const deliveries = scanByTime("deliveries", keysetRange, { index: "tenant", prefix: { tenant: sql`${tenant}` } });
  return select(
    WEIGHTED_ROW,
    sql`select d.id as key, d.created_at,
          1 + (select count(*) from hooklane.attempts a where a.delivery_id = d.id) as weight
        from (${deliveries}) d where ${isBeingDeleted(tenant)} order by d.created_at, d.id`,
  );
}

/**
 * Replaces the `event_seq` of finished deliveries with a negative number. A retry, and the late attempt of a request
 * that was in flight, both need the event. So after this statement `deleteDetachedDeliveries` sees every attempt.
 */
export function detachDeliveries(ids: Sql): LockedQuery<"done"> {
  const detached = updateStep({
    name: "detached",
    table: "deliveries",
    alias: "d",
    set: { event_seq: sql`-d.id` },
    where: sql`${inSubquery(sql`d.id`, ids)} and ${residualFilter([sql`not ${IS_PENDING}`])} and ${HAS_HISTORY_LOCK}`,
  });
  return withHistoryLock([detached], { done: sql`1` });
}

export function deleteDetachedDeliveries(ids: Sql): LockedQuery<"deleted"> {
  const selected = sql`select id from step.selected`;
  const detached = sql`select id from hooklane.deliveries
    where ${inSubquery(sql`id`, ids)} and ${residualFilter([sql`event_seq < 0`])} and ${HAS_HISTORY_LOCK}`;
  const statuses = {
    delivered: countIf(sql`d.terminal_status is null`),
    failed: countIf(sql`d.terminal_status = 'failed'`),
  };
  return withHistoryLock(
    [
      readStep("selected", { id: "int" }, detached),
      deleteRows("attempts", "delivery_id", selected, ["delivery_id", "latency_ms", "failure_kind"]),
      deleteRows("transformed_bodies", "delivery_id", selected),
      deleteRows("deliveries", "id", selected, ["id", "endpoint_key", "tenant", "created_at", "terminal_status"]),
      adjustStats(
        [
          selectStatsChanges(
            ATTEMPT_COUNTERS,
            sql`from step.deleted_attempts a join step.deleted_deliveries d on d.id = a.delivery_id`,
          ),
          selectStatsChanges(statuses, sql`from step.deleted_deliveries d`),
        ],
        "subtract",
      ),
    ],
    { deleted: countStepRows("deleted_deliveries") },
  );
}

export function selectTenantEvents(tenant: string, keysetRange: KeysetRange): Query<typeof WEIGHTED_ROW> {
  const events = scanByTime("events", keysetRange, { index: "tenant", prefix: { tenant: sql`${tenant}` } });
  return select(
    WEIGHTED_ROW,
    sql`select e.seq as key, e.created_at, 1 + e.size / 16384 as weight
        from (${events}) e where ${isBeingDeleted(tenant)} order by e.created_at, e.seq`,
  );
}

export function deleteEvents(seqs: Sql): LockedQuery<"deleted"> {
  const selected = sql`select seq from step.selected`;
  return withHistoryLock(
    [
      readStep("selected", { seq: "int" }, sql`select * from (${seqs}) seqs where ${HAS_HISTORY_LOCK}`),
      deleteRows("outbox", "seq", selected),
      deleteRows("events", "seq", selected, ["seq"]),
    ],
    { deleted: countStepRows("deleted_events") },
  );
}

/** Selects the notice events of `type`. `weight` is 1 for those about `tenant`, and otherwise 0. */
export function selectNoticeEvents(tenant: string, type: string, keysetRange: KeysetRange): Query<typeof WEIGHTED_ROW> {
  const events = scanByTime("events", keysetRange, { index: "type", prefix: { type: sql`${type}` } });
  const isAboutTenant = containsText(sql`e.body`, sql`${`"tenantId":${JSON.stringify(tenant)}`}`);
  return select(
    WEIGHTED_ROW,
    sql`select e.seq as key, e.created_at, ${countIf(isAboutTenant)} as weight
        from (${events}) e where ${isBeingDeleted(tenant)} order by e.created_at, e.seq`,
  );
}

/** Deletes every row of each endpoint in `keys` whose deletion revision has a seq of at most `untilSeq`. */
export function deleteEndpointRows(keys: Sql, untilSeq: number): LockedQuery<"deleted"> {
  const deliveries = scanIndex({
    table: "deliveries",
    alias: "d",
    index: "endpoint",
    prefix: { endpoint_key: sql`p.key` },
    order: ["created_at", "id"],
    limit: 1,
  });
  const isRemovable = [
    sql`p.state = 'deleted'`,
    sql`p.revision <= ${untilSeq}`,
    sql`not ${existsRow(sql`from (${deliveries}) found`)}`,
  ];
  const removable = sql`select key from step.removable`;
  return withHistoryLock(
    [
      readStep(
        "removable",
        { key: "int" },
        sql`select p.key from hooklane.endpoints p
            where ${inSubquery(sql`p.key`, keys)} and ${residualFilter(isRemovable)} and ${HAS_HISTORY_LOCK}`,
      ),
      lockLanes(removable),
      deleteRows("lanes", "endpoint_key", sql`select endpoint_key from step.locked_lanes`),
      deleteRows("revisions", "endpoint_key", removable, ["seq"]),
      deleteRows("outbox", "seq", sql`select seq from step.deleted_revisions`),
      deleteRows("imported_endpoints", "endpoint_key", removable),
      deleteStep({
        name: "deleted_stats",
        table: "delivery_stats",
        where: sql`scope = 'endpoint' and ${inSubquery(sql`scope_id`, sql`select cast(key as text) from step.removable`)}`,
      }),
      deleteRows("endpoints", "key", removable, ["key"]),
    ],
    { deleted: countStepRows("deleted_endpoints") },
  );
}

/** Deletes up to `limit` of the tenant's audit entries, and keeps the latest `tenant.deleted`. */
export function deleteOtherAuditEntries(tenant: string, limit: number): Query<{ deleted: "int" }> {
  const entries = sql`select created_at, ordinal from hooklane.audit_entries where tenant = ${tenant}`;
  const kept = sql`${entries} and action = 'tenant.deleted' order by created_at desc, ordinal desc limit 1`;
  const others = sql`${entries} and (created_at, ordinal) not in (select * from (${kept}) kept) order by created_at, ordinal limit ${limit}`;
  const where = sql`(created_at, ordinal) in (select * from (${others}) oldest) and ${isBeingDeleted(tenant)}`;
  return atomicQuery(
    [deleteStep({ name: "deleted", table: "audit_entries", where, returning: ["ordinal"] })],
    { deleted: "int" },
    sql`select ${countStepRows("deleted")} as deleted`,
  );
}

/** Deletes up to `limit` of the responses that the Svix API has stored about the tenant. */
export function deleteStoredResponses(tenant: string, limit: number): Query<{ deleted: "int" }> {
  const hashes = sql`select request_hash from hooklane.idempotent_requests where tenant = ${tenant} limit ${limit}`;
  const where = sql`${inSubquery(sql`request_hash`, hashes)} and ${isBeingDeleted(tenant)}`;
  return atomicQuery(
    [deleteStep({ name: "deleted", table: "idempotent_requests", where, returning: ["request_hash"] })],
    { deleted: "int" },
    sql`select ${countStepRows("deleted")} as deleted`,
  );
}

/** Ends the deletion, unless the tenant still has an endpoint or a delivery. `isPending` is 1 if it has not ended. */
export function finishDeletion(tenant: string): LockedQuery<"isPending"> {
  const deliveries = scanByTime("deliveries", { limit: 1 }, { index: "tenant", prefix: { tenant: sql`${tenant}` } });
  const isFinished = sql`exists (select 1 from step.finished)`;
  const steps: Step[] = [
    deleteStep({
      name: "finished",
      table: "tenant_deletions",
      where: sql`tenant = ${tenant} and ${HAS_HISTORY_LOCK}
        and not ${existsRow(sql`from hooklane.endpoints p where p.tenant = ${tenant}`)}
        and not ${existsRow(sql`from (${deliveries}) found`)}`,
      returning: ["tenant"],
    }),
    deleteStep({ name: "deleted_record", table: "tenants", where: sql`id = ${tenant} and ${isFinished}` }),
    deleteStep({
      name: "deleted_stats",
      table: "delivery_stats",
      where: sql`scope = 'tenant' and scope_id = ${tenant} and ${isFinished}`,
    }),
  ];
  return withHistoryLock(steps, { isPending: countIf(sql`${isBeingDeleted(tenant)} and not ${isFinished}`) });
}
