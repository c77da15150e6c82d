import { indexJoin, inSubquery, NOW } from "../sql/expressions.ts";
import { input } from "../sql/inputs.ts";
import { atomicQuery, type Query, routine, select, writeOnlyQuery } from "../sql/query.ts";
import { type RowOf, toColumnName } from "../sql/shape.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { DO_NOTHING, deleteStep, insertStep, lockStep, updateStep } from "../sql/steps.ts";
import { ERASED_REASON } from "./history/erase.ts";
import { ATTEMPT_COUNTERS, adjustStats, countIf, selectStatsChanges } from "./history/stats-counters.ts";
import { NEW_EVENT, type NewEvent, publishEvents } from "./publish.ts";
import { HAS_LEASE, lockLease } from "./workers.ts";

const COMPLETION = { deliveryId: "int", expectedAttempts: "int", expectedEnqueuedAt: "int" } as const;
const RESCHEDULE = {
  ...COMPLETION,
  nextAttempts: "int",
  nextCountedAttempts: "int",
  nextKind: "int",
  nextOrderingKey: "text?",
  nextDueAt: "int",
  nextPlannedAt: "int?",
} as const;
const TERMINATION = { deliveryId: "int", nextStatus: "text", nextReason: "text?" } as const;

/** The columns that recorded and imported attempts share. */
export const ATTEMPT_RESULT = {
  number: "int",
  startedAt: "int",
  latencyMs: "int",
  responseStatus: "int?",
  responseTruncated: "int",
  url: "text",
  responseBody: "text?",
  failureKind: "text?",
  error: "text?",
} as const;

const ATTEMPT = {
  deliveryId: "int",
  ...ATTEMPT_RESULT,
  validationReason: "text?",
  resolvedIp: "text?",
  requestHeaders: "text?",
  responseHeaders: "text?",
} as const;

export type AttemptRow = RowOf<typeof ATTEMPT>;

const LATE_ATTEMPT = { ...ATTEMPT, eventId: "uuid" } as const;

export type LateAttemptRow = RowOf<typeof LATE_ATTEMPT>;

export interface ResultRows {
  worker: number;
  /**
   * Queue rows to delete. Matching `expectedAttempts` makes the write idempotent. Matching `expectedEnqueuedAt` protects
   * another delivery that has reused the id after a failover.
   */
  completions: RowOf<typeof COMPLETION>[];
  reschedules: RowOf<typeof RESCHEDULE>[];
  /** The entries of `completions` whose final status is not `delivered`. */
  terminations: RowOf<typeof TERMINATION>[];
  newAttempts: AttemptRow[];
  /** Notice events. Each is published only if the result of the delivery `cause` is stored. */
  newEvents: (NewEvent & { cause: number })[];
}

const ATTEMPT_COLUMNS = Object.keys(ATTEMPT).map(toColumnName);

/** The union is a derived table, because MySQL would evaluate a bare one again for each outer row. */
const APPLIED = sql`(select id from (select id from step.completed union all select id from step.rescheduled) applied)`;

const JOIN_DELIVERY: Sql = indexJoin("deliveries", "d", sql`d.id = a.delivery_id`);

/** Stores a batch of results. Returns the deliveries whose queue row had changed since their owner read it. */
export const recordResults = routine<ResultRows>("record_results")((arg) =>
  atomicQuery(
    [
      arg.input("completions", COMPLETION),
      arg.input("reschedules", RESCHEDULE),
      arg.input("terminations", TERMINATION),
      arg.input("newAttempts", ATTEMPT),
      arg.input("newEvents", { ...NEW_EVENT, cause: "int" }),
      lockLease(arg.int("worker")),
      deleteStep({
        name: "completed",
        source: "completions",
        table: "queue",
        where: sql`${inSubquery(sql`id`, sql`select delivery_id from step.completions`)} and ${HAS_LEASE}
          and ((id, attempts + 0, enqueued_at) in (select delivery_id, expected_attempts, expected_enqueued_at from step.completions)) is true`,
        returning: ["id"],
      }),
      updateStep({
        name: "rescheduled",
        table: "queue",
        set: {
          attempts: sql`next_attempts`,
          counted_attempts: sql`next_counted_attempts`,
          kind: sql`next_kind`,
          ordering_key: sql`next_ordering_key`,
          due_at: sql`next_due_at`,
          planned_at: sql`next_planned_at`,
        },
        from: "reschedules",
        where: sql`${inSubquery(sql`id`, sql`select delivery_id from step.reschedules`)}
          and id = delivery_id and attempts = expected_attempts and enqueued_at = expected_enqueued_at and ${HAS_LEASE}`,
        returning: ["id"],
      }),
      // PostgreSQL runs unreferenced steps in reverse order, so here the shared stats rows are locked only briefly.
      adjustStats([
        selectStatsChanges(
          { ...ATTEMPT_COUNTERS, delivered: ATTEMPT_COUNTERS.accepted_attempts },
          sql`from step.new_attempts a ${JOIN_DELIVERY} where (a.delivery_id in ${APPLIED}) is true`,
        ),
        selectStatsChanges(
          { failed: countIf(sql`a.next_status = 'failed'`) },
          sql`from step.terminations a ${JOIN_DELIVERY} where (a.delivery_id in (select id from step.completed)) is true`,
        ),
      ]),
      updateStep({
        name: "terminated",
        table: "deliveries",
        set: { terminal_status: sql`next_status`, ended_at: NOW, reason: sql`coalesce(next_reason, reason)` },
        from: "terminations",
        where: sql`${inSubquery(sql`id`, sql`select delivery_id from step.terminations where delivery_id in (select id from step.completed)`)}
          and id = delivery_id`,
      }),
      insertStep({
        name: "attempted",
        source: "new_attempts",
        table: "attempts",
        columns: ATTEMPT_COLUMNS,
        select: sql`select ${raw(ATTEMPT_COLUMNS.join(", "))} from step.new_attempts where (delivery_id in ${APPLIED}) is true`,
      }),
      ...publishEvents(sql`(cause in ${APPLIED}) is true`),
    ],
    { deliveryId: "int", leased: "int" },
    sql`select delivery_id, (select count(*) from step.lease) as leased
        from (select delivery_id from step.completions union all select delivery_id from step.reschedules) results
        where delivery_id not in ${APPLIED}`,
  ),
);

/**
 * Stores the attempts that were in flight when their delivery was cancelled, erased or expired. An accepted attempt
 * changes the status to `delivered`. The error text of an erased delivery is not stored. The event id is compared
 * because a failover can reuse a delivery id.
 */
export function recordLateAttempts(worker: number, attempts: readonly LateAttemptRow[]): Query {
  const values = ATTEMPT_COLUMNS.map((column) =>
    column === "error" ? "case when d.is_erased = 0 then a.error end" : `a.${column}`,
  );
  const isErased = sql`d.reason = ${ERASED_REASON} or (select body is null from hooklane.events where seq = d.event_seq)`;
  const acceptedIds = sql`select id from step.terminated where id in (select delivery_id from step.new_attempts where failure_kind is null)`;
  return writeOnlyQuery([
    input("new_attempts", LATE_ATTEMPT, attempts),
    lockLease(worker),
    lockStep({
      name: "terminated",
      table: "deliveries",
      alias: "d",
      shape: {
        id: "int",
        endpointKey: "int",
        tenant: "text",
        createdAt: "int",
        terminalStatus: "text",
        isErased: "int",
      },
      columns: sql`id, endpoint_key, tenant, created_at, terminal_status, ${countIf(isErased)}`,
      where: sql`${inSubquery(sql`id`, sql`select delivery_id from step.new_attempts`)} and terminal_status is not null and ${HAS_LEASE}
        and ((id, (select e.id from hooklane.events e where e.seq = d.event_seq)) in (select delivery_id, event_id from step.new_attempts)) is true`,
      orderBy: "id",
      strength: "no key update",
    }),
    insertStep({
      name: "attempted",
      table: "attempts",
      columns: ATTEMPT_COLUMNS,
      select: sql`select ${raw(values.join(", "))} from step.new_attempts a join step.terminated d on d.id = a.delivery_id where true`,
      onConflict: DO_NOTHING,
      returning: ["delivery_id", "latency_ms", "failure_kind"],
    }),
    updateStep({
      name: "corrected",
      table: "deliveries",
      set: { terminal_status: null, ended_at: null },
      where: inSubquery(sql`id`, acceptedIds),
    }),
    adjustStats([
      selectStatsChanges(ATTEMPT_COUNTERS, sql`from step.attempted a join step.terminated d on d.id = a.delivery_id`),
      selectStatsChanges(
        { delivered: sql`1`, failed: sql`-${countIf(sql`d.terminal_status = 'failed'`)}` },
        sql`from step.terminated d where d.id in (${acceptedIds})`,
      ),
    ]),
  ]);
}

const EXPIRED = {
  id: "int",
  endpointKey: "int",
  attempts: "int",
  enqueuedAt: "int",
  maxAttempts: "int?",
  eventId: "uuid",
  endpointId: "uuid",
  tenant: "text",
  settings: "text",
} as const;

/**
 * Selects expired deliveries. A lane's owner expires its own, because it knows which are in flight, so those of owned
 * lanes are selected only `graceMs` after their expiry.
 */
export function selectExpired(graceMs: number, limit: number): Query<typeof EXPIRED> {
  return select(
    EXPIRED,
    sql`select q.id, q.endpoint_key, q.attempts, q.enqueued_at, q.max_attempts, e.id as event_id, p.id as endpoint_id, p.tenant, r.settings
        from (select * from hooklane.queue
              where expires_at <= ${NOW} and (expires_at <= ${NOW} - ${graceMs}
                or endpoint_key not in (select endpoint_key from hooklane.lanes where owner is not null))
              order by expires_at limit ${limit}) q
        ${indexJoin("events", "e", sql`e.seq = q.event_seq`)}
        ${indexJoin("endpoints", "p", sql`p.key = q.endpoint_key`)}
        ${indexJoin("revisions", "r", sql`r.seq = p.revision`)}`,
  );
}
