import type { Dialect } from "./dialect.ts";
import { toColumnName } from "./shape.ts";
import { join, raw, type Sql, sql } from "./sql.ts";
import type { Assignments, ConflictClause, DeleteStep, Step, UpdateStep } from "./steps.ts";

// Each step as one statement, for the databases that have RETURNING and ON CONFLICT.

/** The names under which later steps read the columns of `step`. */
export function getStepColumns(step: Step): readonly string[] {
  if (!("shape" in step)) return step.returning ?? [];
  const columns = Object.keys(step.shape).map(toColumnName);
  return step.kind === "input" ? [...columns, "ordinal"] : columns;
}

function renderAssignments(assignments: Assignments): Sql {
  return join(Object.entries(assignments).map(([column, value]) => sql`${raw(column)} = ${value}`));
}

function renderConflictClause({ target, targetWhere, set }: ConflictClause): Sql {
  const columns = raw(target ? `(${target.join(", ")})` : "");
  const action = set ? sql`update set ${renderAssignments(set)}` : sql`nothing`;
  return sql`on conflict ${columns} ${targetWhere ? sql`where ${targetWhere}` : sql``} do ${action}`;
}

function renderWhere({ kind, table, where, skipLockedBy }: UpdateStep | DeleteStep, dialect: Dialect): Sql {
  if (!where) return sql``;
  if (!skipLockedBy) return sql`where ${where}`;
  const lock = dialect.lockClause(kind === "delete" ? "update" : "no key update", true);
  const keys = sql`select ${raw(skipLockedBy)} from hooklane.${raw(table)} where ${where} ${lock}`;
  return sql`where ${dialect.inSubquery(raw(skipLockedBy), keys)}`;
}

export function renderStandardStep(step: Step, dialect: Dialect): Sql {
  if (step.kind === "input") return dialect.selectInput(step);
  if (step.kind === "read") return step.select;
  const table = raw(`hooklane.${step.table}`);
  const columns = raw(getStepColumns(step).join(", "));
  if (step.kind === "lock") {
    const orderBy = raw(step.orderBy ? `order by ${step.orderBy}` : "");
    return sql`select ${step.columns ?? columns} from ${table} ${raw(step.alias ?? "")} where ${step.where}
      ${orderBy} ${dialect.lockClause(step.strength, step.skipLocked ?? false)}`;
  }
  const returning = step.returning?.length ? sql` returning ${columns}` : sql``;
  if (step.kind === "delete") return sql`delete from ${table} ${renderWhere(step, dialect)}${returning}`;
  if (step.kind === "update") {
    return sql`update ${table} ${raw(step.alias ? `as ${step.alias}` : "")} set ${renderAssignments(step.set)}
      ${raw(step.from ? `from step.${step.from}` : "")} ${renderWhere(step, dialect)}${returning}`;
  }
  return sql`insert into ${table} ${raw(step.onConflict?.set ? "as existing" : "")} (${raw(step.columns.join(", "))})
    ${step.select}${step.onConflict ? sql` ${renderConflictClause(step.onConflict)}` : sql``}${returning}`;
}
