import { createPlaceholders, type Placeholders } from "./inputs.ts";
import type { Shape } from "./shape.ts";
import { type Sql, sql } from "./sql.ts";
import type { Step } from "./steps.ts";

/**
 * Steps that take effect together, and a final SELECT. PostgreSQL runs them as one statement, and MySQL in sequence
 * inside one procedure call, so no transaction is ever left open. SQLite runs them in sequence in one transaction. The
 * results are equal if a step reads earlier steps' changes only through their names, and no two steps change the same
 * row. On SQLite each step reads the clock again.
 */
export interface Query<Columns extends Shape = Shape, Args = void> {
  steps: readonly Step[];
  columns: Columns;
  result: Sql;
  routine?: { name: string; settings: Readonly<Record<string, string>> };
  /** Never called: it only declares the type `Args`. */
  accepts?(args: Args): void;
}

export function select<const Columns extends Shape>(columns: Columns, result: Sql): Query<Columns> {
  return { steps: [], columns, result };
}

export function atomicQuery<const Columns extends Shape>(
  steps: readonly Step[],
  columns: Columns,
  result: Sql,
): Query<Columns> {
  return { steps, columns, result };
}

/** A query whose caller reads no result rows. */
export function writeOnlyQuery(steps: readonly Step[]): Query<{ done: "int" }> {
  return atomicQuery(steps, { done: "int" }, sql`select 1 as done`);
}

/**
 * The size of the work tables varies between zero and millions of rows, so their statistics are usually stale. A routine
 * reads them only through `inSubquery`, `indexJoin` or a correlated subquery, and these settings restrict the planner to
 * index scans and hash joins of their results. Such a cached plan stays efficient when a table grows.
 */
export const INDEX_PLANNER_SETTINGS: Readonly<Record<string, string>> = {
  enable_seqscan: "off",
  enable_bitmapscan: "off",
  enable_nestloop: "off",
  enable_mergejoin: "off",
  enable_memoize: "off",
  jit: "off",
  plan_cache_mode: "force_generic_plan",
};

/** For a routine in which several indexes could serve a condition: without sorts, each `order by` selects one. */
export const ORDERED_SCAN_SETTINGS: Readonly<Record<string, string>> = {
  ...INDEX_PLANNER_SETTINGS,
  enable_sort: "off",
};

/**
 * A query of the hot path. On PostgreSQL `migrate` installs it as a function, which keeps its plan and its planner
 * settings with every driver and behind a pooler, without session state.
 * Each one must be listed in `schema/routines.ts`.
 */
export function routine<Args>(
  name: string,
  settings: Readonly<Record<string, string>> = INDEX_PLANNER_SETTINGS,
): <Columns extends Shape>(build: (arg: Placeholders<Args>) => Query<Columns>) => Query<Columns, Args> {
  return (build) => {
    const { steps, columns, result } = build(createPlaceholders<Args>());
    return { steps, columns, result, routine: { name, settings } };
  };
}
