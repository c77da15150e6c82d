import { indexJoin, inSubquery, leftIndexJoin, nextDeliveryId } from "../../sql/expressions.ts";
import { input } from "../../sql/inputs.ts";
import { atomicQuery, type Query, select } from "../../sql/query.ts";
import { type RowOf, toColumnName } from "../../sql/shape.ts";
import { raw, sql } from "../../sql/sql.ts";
import { DO_NOTHING, deleteStep, insertStep, readStep, type Step, updateStep } from "../../sql/steps.ts";
import { FIFO, resetLanes, TIMED } from "../enqueue.ts";
import { rewindCheckpoints } from "../history/retention-checkpoints.ts";
import { ATTEMPT_COUNTERS, adjustStats, countIf, selectStatsChanges } from "../history/stats-counters.ts";
import { ATTEMPT_RESULT } from "../outcomes.ts";

const NEXT_KIND = sql`case when next_due = 0 then ${FIFO} else ${TIMED} end`;

const IMPORT_HISTORY = { lastEndpointKey: "int", scannedUntil: "int" } as const;

/** The last endpoint that any import has added, and the time before which retention has deleted history. */
export type ImportHistory = RowOf<typeof IMPORT_HISTORY>;

export function selectImportHistory(): Query<typeof IMPORT_HISTORY> {
  return select(
    IMPORT_HISTORY,
    sql`select coalesce((select max(endpoint_key) from hooklane.imported_endpoints), 0) as last_endpoint_key, scanned_until
        from hooklane.retention_checkpoints where name = 'history'`,
  );
}

const SOURCE_DELIVERY_IDS = { id: "uuid", eventId: "uuid", endpointId: "uuid" } as const;

const EXISTING_DELIVERY = {
  importedId: "uuid",
  eventSeq: "int?",
  purgedAt: "int?",
  endpointKey: "int?",
  endpointState: "text?",
  deliveryId: "int?",
  terminalStatus: "text?",
  /** Null unless it is pending. */
  queuedAttempts: "int?",
  attempts: "int",
} as const;

/** Hooklane's current rows for a source delivery, its event and its endpoint. */
export type ExistingDelivery = RowOf<typeof EXISTING_DELIVERY>;

export function selectExistingDeliveries(
  deliveries: readonly RowOf<typeof SOURCE_DELIVERY_IDS>[],
): Query<typeof EXISTING_DELIVERY> {
  return atomicQuery(
    [input("requested", SOURCE_DELIVERY_IDS, deliveries)],
    EXISTING_DELIVERY,
    sql`select w.id as imported_id, e.seq as event_seq, e.purged_at, p.key as endpoint_key, p.state as endpoint_state,
          d.id as delivery_id, d.terminal_status, q.attempts as queued_attempts,
          coalesce((select max(number) from hooklane.attempts where delivery_id = d.id), 0) as attempts
        from step.requested w
        ${leftIndexJoin("events", "e", sql`e.id = w.event_id`)}
        ${leftIndexJoin("endpoints", "p", sql`p.id = w.endpoint_id`)}
        ${leftIndexJoin("deliveries", "d", sql`d.imported_id = w.id`)}
        ${leftIndexJoin("queue", "q", sql`q.id = d.id`)}`,
  );
}

const IMPORTED_DELIVERY = {
  sourceId: "uuid",
  seq: "int",
  laneKey: "int",
  sourceCreatedAt: "int",
  attemptCount: "int",
  attemptLimit: "int",
  /** Null unless the delivery is pending. */
  nextDue: "int?",
  newTerminalStatus: "text?",
  finishedAt: "int?",
  cancelReason: "text?",
  /** The `existing` fields are the values of `ExistingDelivery`, for the optimistic concurrency check. */
  existingId: "int?",
  existingTerminalStatus: "text?",
  existingQueuedAttempts: "int?",
} as const;

export type ImportedDelivery = RowOf<typeof IMPORTED_DELIVERY>;

const IMPORTED_ATTEMPT = { sourceId: "uuid", ...ATTEMPT_RESULT, hiddenFrom: "text?" } as const;

export type ImportedAttempt = RowOf<typeof IMPORTED_ATTEMPT>;

const APPLIED_COLUMNS = ["id", "imported_id", "revision", "endpoint_key", "tenant", "created_at"];

/** The first delivery of an event to an endpoint gets `replay = 0`, which is the row that `recover` looks up. */
function buildInsertSteps(): Step[] {
  const originalDelivery = sql`select 1 from hooklane.deliveries where event_seq = n.seq and endpoint_key = n.lane_key and replay = 0`;
  return [
    readStep(
      "numbered",
      {
        id: "int",
        sourceId: "uuid",
        seq: "int",
        laneKey: "int",
        sourceCreatedAt: "int",
        attemptLimit: "int",
        newTerminalStatus: "text?",
        finishedAt: "int?",
        cancelReason: "text?",
        rowIndex: "int",
      },
      sql`select ${nextDeliveryId("changes", sql`ordinal`)} as id, source_id, seq, lane_key, source_created_at, attempt_limit, new_terminal_status, finished_at, cancel_reason,
            row_number() over (partition by seq, lane_key order by ordinal) as row_index
          from step.changes`,
    ),
    insertStep({
      name: "applied",
      table: "deliveries",
      columns: [
        "id",
        "event_seq",
        "endpoint_key",
        "replay",
        "revision",
        "created_at",
        "tenant",
        "max_attempts",
        "terminal_status",
        "ended_at",
        "reason",
        "imported_id",
      ],
      select: sql`select n.id, seq, lane_key, case when row_index = 1 and (${originalDelivery}) is null then 0 else n.id end, p.revision, source_created_at,
          p.tenant, attempt_limit, new_terminal_status, finished_at, cancel_reason, source_id
        from step.numbered n ${indexJoin("endpoints", "p", sql`p.key = n.lane_key`)} where true`,
      onConflict: DO_NOTHING,
      returning: APPLIED_COLUMNS,
    }),
  ];
}

/** Skips a delivery that a worker or an API call has changed since `selectExistingDeliveries` read it. */
function buildUpdateSteps(): Step[] {
  const isListed = inSubquery(sql`id`, sql`select existing_id from step.changes`);
  return [
    updateStep({
      name: "rescheduled",
      table: "queue",
      set: {
        attempts: sql`attempt_count`,
        counted_attempts: sql`attempt_count`,
        kind: NEXT_KIND,
        due_at: sql`next_due`,
        max_attempts: sql`attempt_limit`,
        planned_at: null,
      },
      from: "changes",
      where: sql`${isListed} and id = existing_id and attempts = existing_queued_attempts and next_due is not null`,
      returning: ["id"],
    }),
    deleteStep({
      name: "dequeued",
      table: "queue",
      where: sql`${isListed}
        and (id, attempts) in (select existing_id, existing_queued_attempts from step.changes where next_due is null)`,
      returning: ["id"],
    }),
    updateStep({
      name: "applied",
      table: "deliveries",
      set: {
        terminal_status: sql`new_terminal_status`,
        ended_at: sql`finished_at`,
        max_attempts: sql`attempt_limit`,
        reason: sql`coalesce(cancel_reason, reason)`,
      },
      from: "changes",
      where: sql`${isListed} and id = existing_id
        and (terminal_status = existing_terminal_status
          or id in (select id from (select id from step.rescheduled union all select id from step.dequeued) changed))`,
      returning: APPLIED_COLUMNS,
    }),
  ];
}

/** Writes the queue rows, attempts and statistics of the deliveries in the step `applied`. */
function buildDependentSteps(): Step[] {
  const withChanges = sql`step.applied a join step.changes c on c.source_id = a.imported_id`;
  const columns = Object.keys({ ...ATTEMPT_RESULT, hiddenFrom: "text?" }).map(toColumnName);
  return [
    insertStep({
      name: "enqueued",
      table: "queue",
      columns: [
        "id",
        "endpoint_key",
        "event_seq",
        "revision",
        "kind",
        "due_at",
        "attempts",
        "counted_attempts",
        "max_attempts",
      ],
      select: sql`select id, lane_key, seq, revision, ${NEXT_KIND}, next_due, attempt_count, attempt_count, attempt_limit from ${withChanges}
        where next_due is not null and existing_queued_attempts is null`,
      onConflict: DO_NOTHING,
    }),
    insertStep({
      name: "attempted",
      table: "attempts",
      columns: ["delivery_id", ...columns],
      select: sql`select id, ${raw(columns.join(", "))} from step.source_attempts join step.applied on imported_id = source_id where true`,
      onConflict: DO_NOTHING,
      returning: ["delivery_id", "started_at", "latency_ms", "failure_kind"],
    }),
    adjustStats([
      selectStatsChanges(ATTEMPT_COUNTERS, sql`from step.attempted a join step.applied d on d.id = a.delivery_id`),
      // A delivery that is already delivered is never updated.
      selectStatsChanges(
        {
          delivered: countIf(sql`c.new_terminal_status is null and c.next_due is null`),
          failed: sql`${countIf(sql`c.new_terminal_status = 'failed'`)} - ${countIf(sql`c.existing_terminal_status = 'failed'`)}`,
        },
        sql`from step.applied d join step.changes c on c.source_id = d.imported_id`,
      ),
    ]),
    rewindCheckpoints(sql`(select min(source_created_at) from step.changes)`),
    ...resetLanes(
      sql`select lane_key from step.changes where next_due is not null or existing_queued_attempts is not null`,
    ),
  ];
}

/** Inserts or updates all of `deliveries`, depending on `kind`. Returns the source ids of those that were stored. */
export function storeImportedDeliveries(
  kind: "added" | "updated",
  deliveries: readonly ImportedDelivery[],
  attempts: readonly ImportedAttempt[],
): Query<{ importedId: "uuid" }> {
  return atomicQuery(
    [
      input("changes", IMPORTED_DELIVERY, deliveries),
      input("source_attempts", IMPORTED_ATTEMPT, attempts),
      ...(kind === "added" ? buildInsertSteps() : buildUpdateSteps()),
      ...buildDependentSteps(),
    ],
    { importedId: "uuid" },
    sql`select imported_id from step.applied`,
  );
}
