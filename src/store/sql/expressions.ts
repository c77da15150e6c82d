import type { Sequence } from "./dialect.ts";
import { fromDialect, parameter, type Sql, sql } from "./sql.ts";

/** The database's clock in epoch milliseconds. Leases use it, so that advancing a test clock does not expire them. */
export const REAL_NOW: Sql = fromDialect((dialect) => dialect.realNow);

const CLOCK_OFFSET = parameter("int", ({ clockOffset }) => String(clockOffset));

/** Computes `value` once for each statement, or for each outer row that it refers to, and hides it from the planner. */
export function evaluateOnce(value: Sql): Sql {
  return fromDialect((dialect) => dialect.evaluateOnce(value));
}

/** The time that schedules and history use. */
export const NOW: Sql = evaluateOnce(sql`${REAL_NOW} + ${CLOCK_OFFSET}`);

/** A time later than every real one. */
export const NEVER: number = Number.MAX_SAFE_INTEGER;

/** For a SELECT in a step. Empty on SQLite, which has one writer and no row locks. A lock that waits needs `lockStep`. */
export const FOR_UPDATE_SKIP_LOCKED: Sql = fromDialect((dialect) => dialect.lockClause("update", true));

/** `column in (keys)`, in a form that is evaluated with the column's index. */
export function inSubquery(column: Sql, keys: Sql): Sql {
  return fromDialect((dialect) => dialect.inSubquery(column, keys));
}

/**
 * An inner join that does an index lookup in `table` for each outer row, regardless of the statistics.
 * `index` is the part of the index's name after `by_`. It is needed unless `condition` selects one row by a unique key.
 */
export function indexJoin(table: string, alias: string, condition: Sql, index?: string): Sql {
  return fromDialect((dialect) => dialect.indexJoin("inner", table, alias, condition, index));
}

/** `indexJoin` as a left join. */
export function leftIndexJoin(table: string, alias: string, condition: Sql): Sql {
  return fromDialect((dialect) => dialect.indexJoin("left", table, alias, condition));
}

/** Neither argument may be null: PostgreSQL ignores a null, and the others return it. */
export function least(left: Sql, right: Sql): Sql {
  return fromDialect((dialect) => dialect.least(left, right));
}

export function greatest(left: Sql, right: Sql): Sql {
  return fromDialect((dialect) => dialect.greatest(left, right));
}

export function concat(...parts: readonly Sql[]): Sql {
  return fromDialect((dialect) => dialect.concat(parts));
}

/** The size of a text column, which PostgreSQL knows without loading the value. SQLite counts characters. */
export function byteLength(text: Sql): Sql {
  return fromDialect((dialect) => dialect.byteLength(text));
}

export function containsText(column: Sql, text: Sql): Sql {
  return fromDialect((dialect) => sql`${dialect.findText(column, text)} > 0`);
}

/** A top-level member of the JSON text `json`: a scalar's value, the JSON text of an object, or null. */
export function getJsonMember(json: Sql, name: string): Sql {
  return fromDialect((dialect) => dialect.getJsonMember(json, name));
}

/** Reading `events` before each use too would make SERIALIZABLE publishers conflict with each other. */
const EVENT_SEQS: Sequence = { name: "event_seqs", column: "seq", tables: ["revisions", "events"] };
const DELIVERY_IDS: Sequence = { name: "delivery_ids", column: "id", tables: ["deliveries"] };

export const SEQUENCES: readonly Sequence[] = [EVENT_SEQS, DELIVERY_IDS];

/**
 * Numbers the row whose position in the input step `input` is `ordinal`, or without arguments a single row.
 * Events and endpoint revisions share one sequence, which orders them: an event numbered below an endpoint's first
 * revision is not routed to it.
 */
export function nextEventSeq(input?: string, ordinal: Sql = input ? sql`ordinal` : sql`1`): Sql {
  return fromDialect((dialect) => dialect.nextSequenceValue(EVENT_SEQS, { input, ordinal }));
}

/** The parameters are those of `nextEventSeq`. */
export function nextDeliveryId(input: string | undefined, ordinal: Sql): Sql {
  return fromDialect((dialect) => dialect.nextSequenceValue(DELIVERY_IDS, { input, ordinal }));
}
