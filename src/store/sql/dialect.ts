import type { DialectName } from "../bridges/bridge.ts";
import type { ScalarType, Sql } from "./sql.ts";
import type { InputRows } from "./steps.ts";

/** `key share` blocks only a deletion of the row, and `no key update` every change except that lock. */
export type LockStrength = "update" | "no key update" | "key share";

export interface Sequence {
  name: string;
  column: string;
  /** The tables whose keys come from the sequence. Before each use it is compared with at least the first one. */
  tables: readonly [string, ...string[]];
}

/** The rows that one statement numbers: one for each row of the input step `input`, or else a single row. */
export interface Numbering {
  input: string | undefined;
  /** Counts those rows from 1. */
  ordinal: Sql;
}

export interface IndexReference {
  table: string;
  /** The part of the index's name after `by_`. Omit it for the primary key. */
  index?: string;
}

export interface OrderedScan extends IndexReference {
  alias: string;
  /** The index's leading columns, with their values. */
  prefix: Readonly<Record<string, Sql>>;
  /** The index's remaining columns. */
  order: readonly string[];
  direction: "asc" | "desc";
  /** Conditions that bound the scanned range of the index. */
  bounds: readonly Sql[];
  /** Conditions that are evaluated on each scanned row. */
  where: readonly Sql[];
  limit: number | undefined;
}

export interface PageJoin extends IndexReference {
  alias: string;
  /** Default `*`. */
  columns?: string;
  /** A column that identifies a row of `table` among those that satisfy `scope`. */
  key: string;
  /** A condition on `alias`, for a table whose primary key has other columns too. */
  scope?: Sql;
  /** May refer to the outer row. */
  where: Sql;
  /** The upper bound of the range: once it is false for a row, it is false for all later rows. */
  until?: Sql;
  orderBy: Sql;
  limit: Sql;
  /** Locks the rows for update, and leaves out those that another transaction has locked. */
  skipLocked?: boolean;
}

export interface DistinctScan extends IndexReference {
  column: string;
  /** Fixes the index's columns before `column`, or repeats the index's predicate. */
  where?: Sql;
  /** The comparison that the first value satisfies, such as `>= 'a'`. */
  start: Sql;
  /** Default `column`. */
  orderBy?: Sql;
  limit: Sql;
}

export interface UniqueLookup {
  columns: Sql;
  /** The outer rows, to which the values of `key` refer. */
  from: Sql;
  table: string;
  alias: string;
  /** The columns of a unique index, with their values. */
  key: Readonly<Record<string, Sql>>;
}

/** What the router needs to find the outbox rows that have committed since its previous read. */
export interface OutboxChanges {
  /** An expression of the text that the next read passes to `selectRows`. */
  cursor: Sql;
  /** A SELECT of `stream` and `seq` that has at least the lowest newly committed row of each stream. */
  selectRows(cursor: Sql): Sql;
  /** False if `selectRows` also returns rows that an earlier read has seen. */
  isExact: boolean;
}

/**
 * The SQL that differs between databases. Queries reach it through the functions of `expressions.ts` and `scans.ts`,
 * which describe each member. Each dialect's `compile.ts` turns steps into statements.
 */
export interface Dialect {
  readonly name: DialectName;
  /** The text before and after the placeholder of a parameter. */
  readonly parameterCasts: Readonly<Record<ScalarType, readonly [string, string]>>;
  /** Encodes the value of a text parameter, which its cast then decodes. */
  encodeText?(text: string): string;
  /**
   * True if a caller's commit can fall between the steps of a query. Triggers then make the changes that must be
   * atomic with the insert of an event or a revision.
   */
  readonly usesTriggers: boolean;
  /** Whether a comparison of row values positions a scan on all of their columns. */
  readonly seeksByRowValue: boolean;

  readonly realNow: Sql;
  evaluateOnce(value: Sql): Sql;
  least(left: Sql, right: Sql): Sql;
  greatest(left: Sql, right: Sql): Sql;
  concat(parts: readonly Sql[]): Sql;
  controlCharacter(code: number): Sql;
  byteLength(text: Sql): Sql;
  findText(text: Sql, part: Sql): Sql;

  getJsonMember(json: Sql, name: string): Sql;
  setJsonMember(json: Sql, name: string, valueJson: Sql): Sql;
  getJsonArrayLength(json: Sql): Sql;
  /** A FROM item named `alias` with a row for each UUID of a JSON array, and the expression of that UUID. */
  listJsonUuids(json: Sql, alias: string): { source: Sql; value: Sql };
  aggregateJsonArray(value: Sql): Sql;

  /** A SELECT of the columns of `input.shape`, and then an ordinal from 1. */
  selectInput(input: InputRows): Sql;
  nextSequenceValue(sequence: Sequence, numbering: Numbering): Sql;
  /** A SELECT of `name`, `last_value` and `max_key` for each sequence that is behind its tables. */
  selectLaggingSequences(sequences: readonly Sequence[]): Sql;
  /** An expression that advances those sequences and returns their number. */
  repairSequences(sequences: readonly Sequence[]): Sql;

  lockClause(strength: LockStrength, skipLocked: boolean): Sql;
  selectLatestByUniqueKey(lookup: UniqueLookup): Sql;

  inSubquery(column: Sql, keys: Sql): Sql;
  inUnlockedRows(keyColumns: string, rows: Sql): Sql;
  indexJoin(kind: "inner" | "left", table: string, alias: string, condition: Sql, index?: string): Sql;
  joinPage(page: PageJoin): Sql;
  lateralJoin(rows: Sql, source: Pick<PageJoin, "table" | "alias" | "key">): Sql;
  scanIndex(scan: OrderedScan): Sql;
  selectDistinct(scan: DistinctScan): Sql;
  useIndex(index: IndexReference): Sql;
  orderByIndex(prefixColumns: Sql, columns: Sql): Sql;
  equalsAsRange(column: Sql, value: Sql): Sql;
  computedLimit(rowCount: Sql): Sql;

  /** Changes when the server restarts or fails over, and when a restore recreates `table`. */
  getServerIdentity(table: "queue" | "outbox"): Sql;
  readonly outboxChanges: OutboxChanges;
  /** A SELECT of `name` and `setting` for the settings that decide whether a commit is possible and durable. */
  readonly durabilitySettings: Sql;
}
