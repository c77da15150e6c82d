import type { LockStrength } from "../../sql/dialect.ts";
import { type Shape, toColumnName } from "../../sql/shape.ts";
import { join, raw, type Sql, sql } from "../../sql/sql.ts";
import type { DeleteStep, InsertStep, LockStep, ReadStep, UpdateStep } from "../../sql/steps.ts";
import type { Index, Table } from "./catalog.ts";
import { MYSQL } from "./dialect.ts";
import { computeKeyDigest, getTextType, MATERIALIZE, MAX_KEY_LENGTH } from "./parts.ts";
import { Opcode } from "./procedure.ts";
import { getStepVariable, type Instructions, renderJsonTable, type ScriptScope } from "./script.ts";
import { quoteName } from "./spelling.ts";
import { findGuardedIndex, getColumnType, getKeyLockIndex, getTable } from "./tables.ts";
import { analyze, type JsonColumn } from "./template.ts";

// MySQL has no RETURNING, so a step first selects its rows into a variable, and then writes from that variable. The
// SELECT locks only what it names, while a subquery of a write would lock every row and gap that it reads.

const listNames = (names: readonly string[]): Sql => raw(names.map(quoteName).join(", "));

const aggregateRows = (values: Sql): Sql => sql`json_arrayagg(json_array(${values}))`;

function describeColumns(table: Table, names: readonly string[]): JsonColumn[] {
  return names.map((name) => ({ name, type: getColumnType(table, name) }));
}

/** The text of a read or lock step is a name or a status. */
function describeShape(shape: Shape): JsonColumn[] {
  return Object.entries(shape).map(([key, type]) => ({
    name: toColumnName(key),
    type: type.startsWith("int") ? "bigint" : getTextType(MAX_KEY_LENGTH),
  }));
}

/** The row's digest in `unique_keys`, or null if the index leaves the row out. */
function computeRowDigest(table: Table, { columns, where }: Index): Sql {
  const digest = computeKeyDigest(table.name, Object.fromEntries(columns.map((name) => [name, raw(quoteName(name))])));
  return sql`case when ${raw(where ?? columns.map((name) => `${name} is not null`).join(" and "))} then ${digest} end`;
}

function getRowSeq({ primaryKey }: Table): Sql {
  return raw(primaryKey[0] === "seq" ? "seq" : "0");
}

function insertDigests(table: Table, index: Index, rows: Sql, condition: Sql = sql`true`): Sql {
  const digest = computeRowDigest(table, index);
  return sql`insert into hooklane.unique_keys (digest, row_seq)
    select unhex(${digest}), ${getRowSeq(table)} from ${rows} where ${digest} is not null and ${condition}`;
}

export function compileRead({ name, shape, select }: ReadStep, scope: ScriptScope): Instructions[] {
  const columns = describeShape(shape);
  const names = listNames(columns.map((column) => column.name));
  const capture = scope.compile(
    scope.withSteps(
      sql`select ${aggregateRows(names)} into ${raw(getStepVariable(name))} from (${select}) step_rows (${names})`,
    ),
  );
  scope.addCapturedStep(name, columns);
  return [capture];
}

interface LockedRows extends Pick<UpdateStep, "name" | "alias" | "from" | "where"> {
  strength: LockStrength;
  skipLocked: boolean | undefined;
}

/**
 * Finds the keys without a lock, then locks them in order and tests each row again. One locking scan would wait for
 * every row that it passes, such as the uncommitted ones of a caller, and could lock the gaps between them.
 */
function captureLockedRows(table: Table, rows: LockedRows, values: Sql, scope: ScriptScope): Instructions {
  const { name, alias = "", from, where = sql`true`, strength, skipLocked = false } = rows;
  const [source, target] = [raw(`hooklane.${table.name} ${alias}`), alias || `hooklane.${table.name}`];
  const keys = table.primaryKey.map((column) => `${target}.${quoteName(column)}`);
  const joined = raw(from ? `cross join step.${from}` : "");
  const candidates = sql`select distinct ${raw(keys.map((key, index) => `${key} as candidate_${index}`).join(", "))}
    from ${source} ${joined} where ${where} order by ${raw(keys.map((_, index) => index + 1).join(", "))} ${raw(MATERIALIZE)}`;
  const index = (strength !== "no key update" && getKeyLockIndex(table)) || "primary";
  const lock = sql`${MYSQL.lockClause(strength, false)} of ${raw(target)} ${raw(skipLocked ? "skip locked" : "")}`;
  return scope.compile(
    scope.withSteps(sql`select straight_join count(*), ${aggregateRows(values)} into @hooklane_count, ${raw(getStepVariable(name))}
      from (${candidates}) candidates join ${source} force index (${raw(index)})
        on ${raw(keys.map((key, index) => `${key} = candidate_${index}`).join(" and "))}
      ${joined} where ${where} ${lock}`),
  );
}

export function compileLock(step: LockStep, scope: ScriptScope): Instructions[] {
  const columns = describeShape(step.shape);
  const values = step.columns ?? listNames(columns.map(({ name }) => name));
  const capture = captureLockedRows(getTable(step.table), { skipLocked: false, ...step }, values, scope);
  scope.addCapturedStep(step.name, columns);
  return [capture];
}

export function compileChange(step: UpdateStep | DeleteStep, scope: ScriptScope): Instructions[] {
  const table = getTable(step.table);
  const { returning = [] } = step;
  const set = step.kind === "update" ? step.set : {};
  const guard = findGuardedIndex(table);
  const guardColumns = table.columns
    .map(({ name }) => name)
    .filter((name) => guard?.columns.includes(name) || guard?.where?.split(" ").includes(name));
  const changedGuard = step.kind === "delete" || guardColumns.some((name) => name in set) ? guard : undefined;
  const names = [
    ...new Set([...returning, ...table.primaryKey, ...Object.keys(set), ...(changedGuard ? guardColumns : [])]),
  ];
  const target = (step.kind === "update" && step.alias) || `hooklane.${table.name}`;
  const values = names.map((name) => (name in set ? sql`${set[name] ?? null}` : raw(`${target}.${quoteName(name)}`)));
  const columns = describeColumns(table, names);
  if (changedGuard) {
    values.push(computeRowDigest(table, changedGuard));
    columns.push({ name: "previous_digest", type: getTextType(64) });
  }
  const strength = step.kind === "delete" ? "update" : "no key update";
  const capture = captureLockedRows(
    table,
    { ...step, strength, skipLocked: Boolean(step.skipLockedBy) },
    join(values),
    scope,
  );

  const rows = raw(`${renderJsonTable(getStepVariable(step.name), columns)} changed_rows`);
  const sameKey = table.primaryKey.map((name) => `target.${quoteName(name)} = changed_rows.${quoteName(name)}`);
  const targets = sql`${rows} straight_join hooklane.${raw(table.name)} target force index (primary) on ${raw(sameKey.join(" and "))}`;
  const assignments = Object.keys(set).map((name) => `target.${quoteName(name)} = changed_rows.${quoteName(name)}`);
  const writes = [
    step.kind === "delete"
      ? sql`delete target from ${targets}`
      : sql`update ${targets} set ${raw(assignments.join(", "))}`,
  ];
  if (changedGuard) {
    const hasNewDigest =
      step.kind === "delete" ? sql`true` : sql`not (previous_digest <=> ${computeRowDigest(table, changedGuard)})`;
    writes.push(sql`delete target from ${rows} straight_join hooklane.unique_keys target force index (primary)
      on target.digest = unhex(previous_digest) where ${hasNewDigest}`);
    if (step.kind === "update") writes.push(insertDigests(table, changedGuard, rows, hasNewDigest));
  }
  scope.addCapturedStep(step.name, columns.slice(0, returning.length));
  return [capture, ...writes.map((write) => scope.compile(write, Opcode.executeIfRows))];
}

/** Removes the rows that `Opcode.insertEach` has rejected from a variable. */
function removeRejectedRows(variable: string): Sql {
  return raw(`select json_arrayagg(row_json) into ${variable}
    from json_table(${variable}, '$[*]' columns (ordinal for ordinality, row_json json path '$')) all_rows
    where ordinal not in (select * from (select ordinal from json_table(concat('[0', @hooklane_rejected, ']'), '$[*]'
      columns (ordinal bigint path '$')) listed ${MATERIALIZE}) rejected_rows)`);
}

/** Fails at once where claiming a digest would wait for another transaction. It locks no gap at READ COMMITTED. */
const PROBE_CLAIMS = sql`select count(*) into @hooklane_limit
  from json_table(@hooklane_claims, '$[*]' columns (digest char(64) path '$[1]')) claims
  straight_join hooklane.unique_keys claimed force index (primary) on claimed.digest = unhex(claims.digest) for share of claimed nowait`;

function compileUpsert(step: InsertStep, rows: Sql, scope: ScriptScope): Instructions[] {
  const table = getTable(step.table);
  const { returning = [] } = step;
  const assignments = Object.entries(step.onConflict?.set ?? {}).map(
    ([name, value]) => sql`hooklane.${raw(table.name)}.${raw(quoteName(name))} = ${value}`,
  );
  const upsert = sql`insert into hooklane.${raw(table.name)} (${listNames(step.columns)})
    select * from (select * from ${rows} order by ${listNames(table.primaryKey)} ${raw(MATERIALIZE)}) excluded
    on duplicate key update ${join(assignments)}`;
  const sameKey = table.primaryKey.map((name) => `target.${quoteName(name)} = proposed.${quoteName(name)}`);
  const readBack = sql`select ${aggregateRows(raw(returning.map((name) => `target.${quoteName(name)}`).join(", ")))}
    into ${raw(getStepVariable(step.name))} from ${rows}
    straight_join hooklane.${raw(table.name)} target force index (primary) on ${raw(sameKey.join(" and "))} for update of target`;
  return [
    scope.compile(upsert, Opcode.executeIfRows, (text) => text.replace(/\bexisting\./g, `hooklane.${table.name}.`)),
    ...(returning.length > 0 ? [scope.compile(readBack, Opcode.executeIfRows)] : []),
  ];
}

export function compileInsert(step: InsertStep, scope: ScriptScope, waitsForLocks: boolean): Instructions[] {
  const table = getTable(step.table);
  const { returning = [], onConflict } = step;
  const names = listNames(step.columns);
  const insertInto = sql`insert into hooklane.${raw(table.name)} (${names})`;
  const tableGuard = findGuardedIndex(table);
  const guard = tableGuard?.columns.every((name) => step.columns.includes(name)) ? tableGuard : undefined;
  if (!onConflict && !guard && returning.length === 0 && !analyze(step.select).text.includes("hooklane.")) {
    return [scope.compile(sql`${insertInto} ${scope.withSteps(step.select)}`)];
  }

  const skipsConflicts = onConflict !== undefined && !onConflict.set;
  const targetsGuard = guard !== undefined && onConflict?.target?.join() === guard.columns.join();
  const claimsDigest = guard !== undefined && skipsConflicts && (targetsGuard || !onConflict.target);
  const insertsEachRow = skipsConflicts && !targetsGuard;
  const digest = claimsDigest ? computeRowDigest(table, guard) : sql`null`;
  const primaryKey = Object.fromEntries(table.primaryKey.map((name) => [name, raw(quoteName(name))]));
  const lockName = insertsEachRow ? sql`coalesce(${digest}, ${computeKeyDigest(table.name, primaryKey)})` : digest;
  const stepVariable = getStepVariable(step.name);
  const captures = Object.entries({
    "@hooklane_count": skipsConflicts ? sql`count(${lockName})` : sql`count(*)`,
    "@hooklane_rows": aggregateRows(names),
    ...(returning.length > 0 && { [stepVariable]: aggregateRows(listNames(returning)) }),
    ...(skipsConflicts && {
      "@hooklane_claims": aggregateRows(sql`${lockName}, ${digest}, ${guard ? getRowSeq(table) : sql`0`}`),
    }),
  });
  const capture = sql`select ${join(captures.map(([, value]) => value))} into ${raw(captures.map(([variable]) => variable).join(", "))}
    from (${step.select} ) proposed (${names})`;
  const instructions = [scope.compile(scope.withSteps(capture))];

  const columns = describeColumns(table, step.columns);
  const listRows = (variable: string): Sql => raw(`${renderJsonTable(variable, columns)} proposed`);
  const rows = listRows("@hooklane_rows");
  if (skipsConflicts) {
    const insertRow = insertsEachRow ? sql`${insertInto} select * from ${listRows("@hooklane_row")}` : sql``;
    if (!waitsForLocks) instructions.push(scope.compile(PROBE_CLAIMS, Opcode.executeIfRows));
    instructions.push(scope.compile(insertRow, Opcode.insertEach));
    for (const variable of ["@hooklane_rows", ...(returning.length > 0 ? [stepVariable] : [])]) {
      instructions.push(scope.compile(removeRejectedRows(variable), Opcode.executeIfRows));
    }
  }
  if (onConflict?.set) instructions.push(...compileUpsert(step, rows, scope));
  else if (!insertsEachRow) instructions.push(scope.compile(sql`${insertInto} select * from ${rows}`));
  if (guard && !claimsDigest) instructions.push(scope.compile(insertDigests(table, guard, rows)));
  scope.addCapturedStep(step.name, describeColumns(table, returning));
  return instructions;
}
