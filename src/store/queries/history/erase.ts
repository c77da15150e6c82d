import { inSubquery } from "../../sql/expressions.ts";
import { type Query, select } from "../../sql/query.ts";
import { raw, type Sql, sql } from "../../sql/sql.ts";
import { readStep, updateStep } from "../../sql/steps.ts";
import { RESPONSE_COLUMNS } from "./deliveries.ts";
import { countStepRows, HAS_HISTORY_LOCK, type LockedQuery, withHistoryLock } from "./history-lock.ts";
import { existsRow, type KeysetRange, residualFilter, scanByTime } from "./index-scan.ts";
import { deleteRows, EVENT_WEIGHT, removeBodies, WEIGHTED_ROW } from "./removal.ts";

/** The reason of a delivery that an erasure cancelled. */
export const ERASED_REASON = "erased";

/** The `channels` of an erased event. An event that never had channels keeps null. */
export const ERASED_CHANNELS = "[]";

export function selectEventsToErase(
  tenant: string,
  subject: string | undefined,
  keysetRange: KeysetRange,
): Query<typeof WEIGHTED_ROW> {
  const events = scanByTime(
    "events",
    keysetRange,
    subject === undefined
      ? { index: "tenant", prefix: { tenant: sql`${tenant}` } }
      : {
          index: "subject",
          prefix: { subject: sql`${subject}` },
          where: [sql`e.tenant = ${tenant}`],
          bounds: [sql`e.subject is not null`],
        },
  );
  return select(
    WEIGHTED_ROW,
    sql`select e.seq as key, e.created_at, ${EVENT_WEIGHT} as weight from (${events}) e order by e.created_at, e.seq`,
  );
}

/** Selects the deliveries of `tenant`. `weight` is 1 for those of broadcasts, and otherwise 0. */
export function selectBroadcastDeliveries(tenant: string, keysetRange: KeysetRange): Query<typeof WEIGHTED_ROW> {
  const deliveries = scanByTime("deliveries", keysetRange, { index: "tenant", prefix: { tenant: sql`${tenant}` } });
  const isBroadcast = existsRow(
    sql`from hooklane.events e where e.seq = d.event_seq and ${residualFilter([sql`e.broadcast = 1`])}`,
  );
  return select(
    WEIGHTED_ROW,
    sql`select d.id as key, d.created_at, cast(${isBroadcast} as integer) as weight
        from (${deliveries}) d order by d.created_at, d.id`,
  );
}

/** The router creates deliveries only for outbox rows that it deletes itself, so none is created after this statement. */
export function eraseBodies(seqs: Sql): LockedQuery<"erased"> {
  const selected = sql`select seq from step.selected`;
  return withHistoryLock(
    [
      readStep("selected", { seq: "int" }, sql`select * from (${seqs}) keys where ${HAS_HISTORY_LOCK}`),
      deleteRows("outbox", "seq", selected),
      removeBodies(selected),
    ],
    { erased: countStepRows("emptied") },
  );
}

/** Clears every other column of these deliveries and events that could identify a person. Both arguments are SELECTs. */
export function eraseRelatedData(deliveryIds: Sql, eventSeqs: Sql | null): LockedQuery<"responses"> {
  const selected = sql`select id from step.selected`;
  const isOfSelected = inSubquery(sql`delivery_id`, selected);
  const clearedColumns = [...RESPONSE_COLUMNS, "error"];
  const steps = [
    readStep("selected", { id: "int" }, sql`select * from (${deliveryIds}) keys where ${HAS_HISTORY_LOCK}`),
    readStep(
      "responses",
      { total: "int" },
      sql`select count(coalesce(response_body, response_headers)) from hooklane.attempts where ${isOfSelected}`,
    ),
    updateStep({
      name: "cleared_attempts",
      table: "attempts",
      set: Object.fromEntries(clearedColumns.map((column) => [column, null])),
      where: sql`${isOfSelected} and coalesce(${raw(clearedColumns.join(", "))}) is not null`,
    }),
    updateStep({
      name: "cleared_reasons",
      table: "deliveries",
      set: { reason: null },
      where: sql`${inSubquery(sql`id`, selected)} and reason <> ${ERASED_REASON}`,
    }),
    deleteRows("transformed_bodies", "delivery_id", selected),
  ];
  if (eventSeqs) {
    const set = {
      subject: null,
      correlation_id: null,
      idempotency_key: null,
      ordering_key: null,
      channels: sql`case when channels is not null then ${ERASED_CHANNELS} end`,
    };
    const where = sql`${inSubquery(sql`seq`, eventSeqs)} and ${HAS_HISTORY_LOCK}
        and coalesce(subject, correlation_id, idempotency_key, ordering_key, nullif(channels, ${ERASED_CHANNELS})) is not null`;
    steps.push(updateStep({ name: "cleared_events", table: "events", set, where }));
  }
  return withHistoryLock(steps, { responses: sql`(select total from step.responses)` });
}
