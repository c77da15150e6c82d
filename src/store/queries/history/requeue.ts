import { indexJoin, inSubquery, least, NOW } from "../../sql/expressions.ts";
import { input } from "../../sql/inputs.ts";
import { atomicQuery, type Query, select } from "../../sql/query.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { deleteStep, insertStep, readStep, type Step, updateStep } from "../../sql/steps.ts";
import { enqueue, resetLanes, selectDeliverAt, TIMED } from "../enqueue.ts";
import { IS_PENDING, isOfEventTo, LAST_ATTEMPT_NUMBER } from "./deliveries.ts";
import { countStepRows, HAS_HISTORY_LOCK, type LockedQuery, withHistoryLock } from "./history-lock.ts";
import { existsRow, residualFilter } from "./index-scan.ts";
import { rewindCheckpoints } from "./retention-checkpoints.ts";
import { adjustStats, countIf, selectStatsChanges } from "./stats-counters.ts";

const HAS_EVENT_AND_ENDPOINT: Sql = residualFilter([
  sql`e.body is not null`,
  sql`e.cancelled_at is null`,
  sql`p.state <> 'deleted'`,
]);

/** Whether the event `e` can still be sent to the endpoint `p`. */
export const IS_SENDABLE: Sql = sql`${HAS_HISTORY_LOCK} and ${HAS_EVENT_AND_ENDPOINT}`;

const JOIN_EVENT_AND_ENDPOINT: Sql = sql`${indexJoin("events", "e", sql`e.seq = d.event_seq`)}
  ${indexJoin("endpoints", "p", sql`p.key = d.endpoint_key`)}`;

export interface RequeueOptions {
  /** A SELECT of whole rows of deliveries. */
  deliveries: Sql;
  /** The statuses that may be requeued, as an SQL list. */
  terminalStatuses: Sql;
  /** If true, the deliveries get every attempt of the retry policy again, and the endpoint's current revision. */
  resetAttempts: boolean;
  reason: string | null;
}

/** Queues finished deliveries again, without an expiry. Later steps read `requeued (endpoint_key)`. */
export function requeueDeliveries({ deliveries, terminalStatuses, resetAttempts, reason }: RequeueOptions): Step[] {
  return [
    readStep(
      "eligible",
      { id: "int", terminalStatus: "text?" },
      sql`select d.id, d.terminal_status from (${deliveries}) d ${JOIN_EVENT_AND_ENDPOINT} where ${IS_SENDABLE}`,
    ),
    // Comparing with the status that `eligible` read skips a delivery that has changed since, so the stats stay exact.
    updateStep({
      name: "reopened",
      table: "deliveries",
      set: {
        terminal_status: null,
        ended_at: null,
        reason,
        ...(resetAttempts && {
          revision: sql`(select p.revision from hooklane.endpoints p where p.key = endpoint_key)`,
        }),
      },
      where: sql`${inSubquery(sql`id`, sql`select id from step.eligible`)} and ${residualFilter([
        sql`terminal_status in (${terminalStatuses})`,
        sql`(id, terminal_status) in (select id, terminal_status from step.eligible)`,
      ])}`,
      returning: ["id", "endpoint_key", "tenant", "event_seq", "revision", "max_attempts", "created_at"],
    }),
    adjustStats([
      selectStatsChanges(
        { failed: sql`-${countIf(sql`d.id in (select id from step.eligible where terminal_status = 'failed')`)}` },
        sql`from step.reopened d`,
      ),
    ]),
    // `enqueued_at` gets its original value, so the result of a request that is still in flight applies to the new row.
    insertStep({
      name: "requeued",
      table: "queue",
      columns: [
        "id",
        "endpoint_key",
        "event_seq",
        "revision",
        "max_attempts",
        "attempts",
        "counted_attempts",
        "enqueued_at",
        "deliver_at",
      ],
      select: sql`select id, endpoint_key, event_seq, revision, max_attempts, attempt_count, ${resetAttempts ? sql`0` : sql`attempt_count`},
          created_at, ${selectDeliverAt(sql`counted.event_seq`)}
        from (select d.*, coalesce(${LAST_ATTEMPT_NUMBER}, 0) as attempt_count from step.reopened d) counted`,
      returning: ["endpoint_key"],
    }),
    rewindCheckpoints(sql`(select min(created_at) from step.reopened)`, ["attemptResponses", "deliveryResponses"]),
  ];
}

const RETRY_CANDIDATE = {
  id: "int",
  createdAt: "int",
  eventSeq: "int",
  endpointKey: "int",
  isSendable: "int",
  /** 1 if the event has another delivery to the same endpoint. */
  hasOtherDelivery: "int",
  /** 1 if such a delivery is pending, or was delivered after this one was created. */
  isSuperseded: "int",
} as const;

/** `deliveries` is a SELECT of whole rows. The result is ordered by creation. */
export function selectRetryCandidates(deliveries: Sql, oldestFirst: boolean): Query<typeof RETRY_CANDIDATE> {
  // The subquery aliases the other delivery as `d`, which is the alias that the shared conditions use.
  const hasOtherDelivery = (conditions: Sql[]): Sql =>
    existsRow(sql`from hooklane.deliveries d where ${isOfEventTo(sql`p.key`)}
      and ${residualFilter([sql`d.id <> failed.id`, ...conditions])}`);
  const wasAttemptedSince = existsRow(
    sql`from hooklane.attempts a where a.delivery_id = d.id and ${residualFilter([sql`a.started_at > failed.created_at`])}`,
  );
  const supersedes = [sql`d.terminal_status is null`, sql`(d.id > failed.id or ${IS_PENDING} or ${wasAttemptedSince})`];
  const direction = oldestFirst ? sql`asc` : sql`desc`;
  return select(
    RETRY_CANDIDATE,
    sql`select failed.id, failed.created_at, failed.event_seq, failed.endpoint_key,
          ${countIf(HAS_EVENT_AND_ENDPOINT)} as is_sendable, ${countIf(hasOtherDelivery([]))} as has_other_delivery,
          ${countIf(hasOtherDelivery(supersedes))} as is_superseded
        from (${deliveries}) failed
        ${indexJoin("events", "e", sql`e.seq = failed.event_seq`)}
        ${indexJoin("endpoints", "p", sql`p.key = failed.endpoint_key`)}
        order by failed.created_at ${direction}, failed.id ${direction}`,
  );
}

export function retryDeliveriesQuery(
  deliveries: Sql,
  eligibility: "failed" | "any",
  reason: string | null,
): LockedQuery<"retried"> {
  const terminalStatuses = eligibility === "failed" ? sql`'failed'` : sql`'failed', 'expired', 'cancelled'`;
  return withHistoryLock(
    [
      ...requeueDeliveries({ deliveries, terminalStatuses, resetAttempts: false, reason }),
      ...resetLanes(sql`select endpoint_key from step.requeued`),
    ],
    { retried: countStepRows("requeued") },
  );
}

/**
 * Makes the scheduled retries among `ids`, a SELECT, due now. `planned_at` keeps the original time, so an attempt that
 * fails early does not count against the retry policy.
 */
export function advanceRetriesQuery(ids: Sql): Query<{ advanced: "int" }> {
  return atomicQuery(
    [
      updateStep({
        name: "advanced",
        table: "queue",
        set: { planned_at: sql`coalesce(planned_at, due_at)`, due_at: least(sql`due_at`, NOW) },
        where: sql`${inSubquery(sql`id`, ids)} and ${residualFilter([sql`kind = ${TIMED}`])}`,
        returning: ["endpoint_key"],
      }),
      ...resetLanes(sql`select endpoint_key from step.advanced`),
    ],
    { advanced: "int" },
    sql`select ${countStepRows("advanced")} as advanced`,
  );
}

/** Cancels the pending deliveries among `ids`, a SELECT. */
export function cancelDeliveriesQuery(ids: Sql, reason: string | null): Query<{ cancelled: "int" }> {
  return atomicQuery(
    [
      deleteStep({ name: "dequeued", table: "queue", where: inSubquery(sql`id`, ids), returning: ["id"] }),
      updateStep({
        name: "ended",
        table: "deliveries",
        set: { terminal_status: sql`'cancelled'`, ended_at: NOW, reason },
        where: inSubquery(sql`id`, sql`select id from step.dequeued`),
        returning: ["endpoint_key"],
      }),
      ...resetLanes(sql`select endpoint_key from step.ended`),
    ],
    { cancelled: "int" },
    sql`select ${countStepRows("ended")} as cancelled`,
  );
}

/** `sendable` is 0, and nothing is queued, if the body has been removed since it was read. */
export function replayEventQuery(
  eventSeq: number,
  targets: readonly { key: number; revision: number; tenant: string }[],
  reason: string | null,
): LockedQuery<"sendable"> {
  const event = sql`select seq from hooklane.events where seq = ${eventSeq} and body is not null and ${HAS_HISTORY_LOCK}`;
  const source = sql`select ${eventSeq} as event_seq, key as endpoint_key, revision, tenant, null as expires_at, ordinal
    from step.targets where exists (select 1 from step.sendable)`;
  return withHistoryLock(
    [
      input("targets", { key: "int", revision: "int", tenant: "text" }, targets),
      readStep("sendable", { seq: "int" }, event),
      ...enqueue({ kind: "replayed", source, input: "targets", reason }),
      ...resetLanes(sql`select endpoint_key from step.enqueued`),
    ],
    { sendable: countStepRows("sendable") },
  );
}
