import { indexJoin, inSubquery } from "../../sql/expressions.ts";
import { type Query, select } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { raw, type Sql, sql } from "../../sql/sql.ts";
import { deleteStep, readStep, type Step, updateStep } from "../../sql/steps.ts";
import { IS_OF_EVENT, IS_PENDING, RESPONSE_COLUMNS, type ResponseView } from "./deliveries.ts";
import { IS_UNROUTED } from "./events.ts";
import { countStepRows, HAS_HISTORY_LOCK, type LockedQuery, withHistoryLock } from "./history-lock.ts";
import { existsRow, type KeysetRange, residualFilter, scanByTime } from "./index-scan.ts";
import { deleteRows, EVENT_WEIGHT, removeBodies, selectDeliveryIds, selectKeys, WEIGHTED_ROW } from "./removal.ts";
import type { RetentionPeriod } from "./retention-checkpoints.ts";
import { ATTEMPT_COUNTERS, adjustStats, countIf, selectStatsChanges } from "./stats-counters.ts";

const RETENTION_CANDIDATE = { ...WEIGHTED_ROW, deferred: "int" } as const;

/** `weight` is 0 if the row has nothing to remove now. `deferred` is 1 if it may have something later. */
export type RetentionCandidate = RowOf<typeof RETENTION_CANDIDATE>;

/** The queries that apply one retention period. */
export interface RetentionRule {
  /** `until` is the cutoff: rows created before it have reached the period's age. */
  selectCandidates(keysetRange: KeysetRange & { until: number }): Query<typeof RETENTION_CANDIDATE>;
  /**
   * `finished` counts the rows that have not been requeued since `selectCandidates` ran. If `hasBroadcastCopies` is true,
   * `removed` omits broadcasts, which the first shard counts.
   */
  remove(
    rows: readonly RetentionCandidate[],
    cutoff: number,
    hasBroadcastCopies?: boolean,
  ): LockedQuery<"removed" | "finished">;
}

const IS_UNFINISHED: Sql = sql`(${IS_UNROUTED}
  or ${existsRow(sql`from hooklane.deliveries d where ${IS_OF_EVENT} and ${residualFilter([IS_PENDING])}`)})`;

const FINISHED: Sql = sql`select key from step.finished`;

function createEventRule(applies: Sql, steps: readonly Step[], removedStep: string): RetentionRule {
  return {
    selectCandidates(keysetRange) {
      // A scheduled event ages from `deliver_at`. Otherwise a failure could be deleted as soon as it occurred.
      const isKept = sql`((e.cancelled_at is null and coalesce(e.deliver_at, 0) >= ${keysetRange.until}) or ${IS_UNFINISHED})`;
      return select(
        RETENTION_CANDIDATE,
        sql`select e.seq as key, e.created_at, cast(${applies} and ${isKept} as integer) as deferred,
              case when ${applies} and not ${isKept} then ${EVENT_WEIGHT} else 0 end as weight
            from (${scanByTime("events", keysetRange, {})}) e order by e.created_at, e.seq`,
      );
    },
    remove(rows, _cutoff, hasBroadcastCopies) {
      // Only PostgreSQL has shards, and its statement still sees the rows that a step deletes.
      const removed = hasBroadcastCopies
        ? sql`(select count(*) from step.${raw(removedStep)} r ${indexJoin("events", "e", sql`e.seq = r.seq`)} where e.broadcast = 0)`
        : countStepRows(removedStep);
      const finished = sql`select e.seq from (select item as seq from (${selectKeys(rows)}) keys) e
        where ${HAS_HISTORY_LOCK} and not ${IS_UNFINISHED}`;
      return withHistoryLock([readStep("finished", { key: "int" }, finished), ...steps], {
        removed,
        finished: countStepRows("finished"),
      });
    },
  };
}

/** The last attempt's response is also its delivery's, so it is removed only when both periods have ended. */
function createResponseRule(view: ResponseView): RetentionRule {
  const isLast = sql`a.number = (select max(z.number) from hooklane.attempts z where z.delivery_id = a.delivery_id)`;
  const isShown = sql`coalesce(a.hidden_from, '') <> ${view}`;
  const hasResponse = sql`coalesce(${raw(RESPONSE_COLUMNS.map((column) => `a.${column}`).join(", "))}) is not null
    and (${isShown} ${view === "delivery" ? sql`and` : sql`or not`} (${isLast}))`;
  const hasResponseWhere = (age: Sql): Sql =>
    existsRow(sql`from hooklane.attempts a where a.delivery_id = d.id and ${residualFilter([age, hasResponse])}`);
  const isKeptForOtherView = sql`a.hidden_from is null and ${isLast}`;
  const clearedColumns = RESPONSE_COLUMNS.map((column) => [
    column,
    sql`case when ${isKeptForOtherView} then a.${raw(column)} end`,
  ]);
  return {
    selectCandidates: (keysetRange) =>
      select(
        RETENTION_CANDIDATE,
        sql`select d.id as key, d.created_at,
              cast(${IS_PENDING} or ${hasResponseWhere(sql`a.started_at >= ${keysetRange.until}`)} as integer) as deferred,
              cast(not ${IS_PENDING} and ${hasResponseWhere(sql`a.started_at < ${keysetRange.until}`)} as integer) as weight
            from (${scanByTime("deliveries", keysetRange, {})}) d order by d.created_at, d.id`,
      ),
    remove(rows, cutoff) {
      const finished = sql`select d.id from (select item as id from (${selectKeys(rows)}) keys) d
        where ${HAS_HISTORY_LOCK} and not ${IS_PENDING}`;
      const isDue = sql`${inSubquery(sql`a.delivery_id`, FINISHED)} and ${residualFilter([sql`a.started_at < ${cutoff}`, hasResponse])}`;
      return withHistoryLock(
        [
          readStep("finished", { key: "int" }, finished),
          readStep(
            "shown",
            { total: "int" },
            sql`select count(*) from hooklane.attempts a where ${isDue} and ${isShown}`,
          ),
          updateStep({
            name: "cleared",
            table: "attempts",
            alias: "a",
            set: {
              ...Object.fromEntries(clearedColumns),
              hidden_from: sql`case when ${isKeptForOtherView} then ${view} end`,
            },
            where: isDue,
          }),
        ],
        { removed: sql`(select total from step.shown)`, finished: countStepRows("finished") },
      );
    },
  };
}

export const RETENTION_RULES: Readonly<Record<RetentionPeriod, RetentionRule>> = {
  history: createEventRule(
    sql`true`,
    [
      deleteRows("attempts", "delivery_id", selectDeliveryIds(FINISHED), ["delivery_id", "latency_ms", "failure_kind"]),
      deleteRows("transformed_bodies", "delivery_id", selectDeliveryIds(FINISHED)),
      deleteRows("deliveries", "id", selectDeliveryIds(FINISHED), [
        "id",
        "endpoint_key",
        "tenant",
        "created_at",
        "terminal_status",
      ]),
      adjustStats(
        [
          selectStatsChanges(
            ATTEMPT_COUNTERS,
            sql`from step.deleted_attempts a join step.deleted_deliveries d on d.id = a.delivery_id`,
          ),
          selectStatsChanges(
            { delivered: countIf(sql`d.terminal_status is null`), failed: countIf(sql`d.terminal_status = 'failed'`) },
            sql`from step.deleted_deliveries d`,
          ),
        ],
        "subtract",
      ),
      deleteStep({ name: "deleted", table: "events", where: inSubquery(sql`seq`, FINISHED), returning: ["seq"] }),
    ],
    "deleted",
  ),
  bodies: createEventRule(
    sql`e.body is not null`,
    [deleteRows("transformed_bodies", "delivery_id", selectDeliveryIds(FINISHED)), removeBodies(FINISHED)],
    "emptied",
  ),
  attemptResponses: createResponseRule("attempts"),
  deliveryResponses: createResponseRule("delivery"),
};
