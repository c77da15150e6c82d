import { inSubquery, NOW } from "../../sql/expressions.ts";
import { valueList } from "../../sql/inputs.ts";
import { raw, type Sql, sql } from "../../sql/sql.ts";
import { deleteStep, type Step, updateStep } from "../../sql/steps.ts";
import { IS_OF_EVENT, LOW_SELECTIVITY_HINT } from "./deliveries.ts";

// Steps and expressions shared by retention and erasure.

/** A candidate for removal. `weight` approximates the number of rows that removing it changes. */
export const WEIGHTED_ROW = { key: "int", createdAt: "int", weight: "int" } as const;

/** The maximum total `weight` of one statement, unless a single event exceeds it. */
export const MAX_BATCH_WEIGHT = 2_000;

/** The `weight` of the event `e`. */
export const EVENT_WEIGHT: Sql = sql`1 + e.size / 16384 + (select count(*) from (
  select 1 from hooklane.deliveries d where ${IS_OF_EVENT} limit ${MAX_BATCH_WEIGHT}) fanout)`;

export function selectKeys(rows: readonly { key: number }[]): Sql {
  const keys = rows.map(({ key }) => key);
  return sql`select item from ${valueList("int", keys)} list_items`;
}

/** Selects the ids of the deliveries of the events `seqs`, a SELECT. */
export function selectDeliveryIds(seqs: Sql): Sql {
  return sql`select id from hooklane.deliveries d where ${inSubquery(sql`d.event_seq`, seqs)} and ${LOW_SELECTIVITY_HINT}`;
}

/** Sets the bodies of the events `seqs` to null. Later steps read `emptied (seq)`. */
export function removeBodies(seqs: Sql): Step {
  return updateStep({
    name: "emptied",
    table: "events",
    set: { body: null, purged_at: NOW },
    where: sql`${inSubquery(sql`seq`, seqs)} and body is not null`,
    returning: ["seq"],
  });
}

/** Later steps read the `returning` columns of the deleted rows from `deleted_<table>`. */
export function deleteRows(table: string, column: string, keys: Sql, returning: readonly string[] = []): Step {
  return deleteStep({ name: `deleted_${table}`, table, where: inSubquery(raw(column), keys), returning });
}
