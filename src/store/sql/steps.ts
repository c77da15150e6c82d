import type { Dialect, LockStrength } from "./dialect.ts";
import type { Shape } from "./shape.ts";
import { type Bindings, type Sql, type SqlValue, sql } from "./sql.ts";

// A step reads the rows of an earlier one as the table `step.name`, which also declares the dependency.

export type InputRow = Readonly<Record<string, string | number | null>>;

export interface InputRows {
  shape: Shape;
  getRows(bindings: Bindings): readonly InputRow[];
  /** Whether `getRows` always returns exactly one row. */
  isSingleRow?: boolean;
}

interface StepOptions {
  name: string;
  /** Leaves the step out on a dialect for which this returns false. */
  when?(dialect: Dialect): boolean;
  /** The name of an earlier step. If that step has no rows, neither has this one, and sequential dialects skip it. */
  source?: string;
}

export interface InputStep extends StepOptions, InputRows {
  kind: "input";
}

export interface ReadStep extends StepOptions {
  kind: "read";
  shape: Shape;
  select: Sql;
}

interface TableStepOptions extends StepOptions {
  /** Without the `hooklane.` prefix. */
  table: string;
}

export interface LockStep extends TableStepOptions {
  kind: "lock";
  alias?: string;
  shape: Shape;
  /** The SELECT list. Default: the columns of `shape`. */
  columns?: Sql;
  where: Sql;
  /** The primary key, if `where` can select several rows. Locking in key order prevents deadlocks. */
  orderBy?: string;
  strength: LockStrength;
  skipLocked?: boolean;
}

interface WriteOptions extends TableStepOptions {
  /** The columns that later steps read, for each changed row. An update returns their new values. */
  returning?: readonly string[];
}

export interface ConflictClause {
  /** The columns of one unique index. Default: every unique index. */
  target?: readonly string[];
  /** The predicate of a partial `target`. */
  targetWhere?: Sql;
  /**
   * Updates the stored row, `existing`, from the proposed one, `excluded`. Each value may read only its own column of
   * `existing`. `target` must be the primary key. If omitted, the proposed row is skipped.
   */
  set?: Assignments;
}

export interface InsertStep extends WriteOptions {
  kind: "insert";
  columns: readonly string[];
  /** With `onConflict`, SQLite needs it to have a WHERE clause after its FROM clause. */
  select: Sql;
  onConflict?: ConflictClause;
}

/** The values are computed from the row as it was before the update. */
export type Assignments = Readonly<Record<string, SqlValue>>;

interface ChangeOptions extends WriteOptions {
  where?: Sql;
  /** The name of the primary key column. If set, rows that another transaction has locked are left out. */
  skipLockedBy?: string;
}

export interface UpdateStep extends ChangeOptions {
  kind: "update";
  alias?: string;
  set: Assignments;
  /** An earlier step, optionally followed by an alias. `where` must match each row with at most one of its rows. */
  from?: string;
}

export interface DeleteStep extends ChangeOptions {
  kind: "delete";
}

export type WriteStep = InsertStep | UpdateStep | DeleteStep;

export type Step = InputStep | ReadStep | LockStep | WriteStep;

export function isWriteStep(step: Step): step is WriteStep {
  return step.kind !== "input" && step.kind !== "read" && step.kind !== "lock";
}

/** A SELECT of the columns of `shape`, in that order. Later steps read its rows as they were at this point. */
export function readStep(name: string, shape: Shape, select: Sql, options?: Omit<StepOptions, "name">): Step {
  return { kind: "read", name, shape, select, ...options };
}

/** Locks the rows that satisfy `where` until the commit. A row that changes during the wait is tested again. */
export function lockStep(options: Omit<LockStep, "kind">): Step {
  return { kind: "lock", ...options };
}

type RowValues = { values: Assignments; columns?: never; select?: never };
type SelectedRows = Pick<InsertStep, "columns" | "select"> & { values?: never };

export function insertStep({
  values,
  ...options
}: Omit<InsertStep, "kind" | "columns" | "select"> & (RowValues | SelectedRows)): Step {
  if (!values) return { kind: "insert", ...(options as Omit<InsertStep, "kind">) };
  const list = Object.values(values).reduce((left, right) => sql`${left}, ${right}`);
  return { kind: "insert", ...options, columns: Object.keys(values), select: sql`select ${list}` };
}

export function updateStep(options: Omit<UpdateStep, "kind">): Step {
  return { kind: "update", source: options.from?.split(" ")[0], ...options };
}

export function deleteStep(options: Omit<DeleteStep, "kind">): Step {
  return { kind: "delete", ...options };
}

/** Skips a proposed row that conflicts with any unique index. */
export const DO_NOTHING: ConflictClause = {};

export function selectSteps(steps: readonly Step[], dialect: Dialect): Step[] {
  return steps.filter((step) => step.when?.(dialect) ?? true);
}
