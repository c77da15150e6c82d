import { SEQUENCES } from "../../sql/expressions.ts";
import { getIndexName } from "../../sql/standard-scans.ts";
import { type Column, getCatalog, type Index, type Table } from "./catalog.ts";
import { COLLATION, getTextType, MAX_KEY_LENGTH } from "./parts.ts";
import { PREFIX, quoteName } from "./spelling.ts";

/** The tables that a caller's transaction writes, and whose unique keys its input can repeat. */
const CALLER_TABLES = ["events", "endpoints", "tenants"];

/**
 * InnoDB emulates no `for key share`, but a shared lock on a covering index has its effect: it blocks a deletion, and no
 * update of other columns. These tables get such an index on their primary key.
 */
const KEY_LOCK_TABLES = ["worker_leases"];

export function getTable(name: string): Table {
  const table = getCatalog().get(name);
  if (!table) throw new Error(`The schema has no table ${name}.`);
  return table;
}

export function getKeyLockIndex({ name }: Table): string | undefined {
  return KEY_LOCK_TABLES.includes(name) ? getIndexName(name, "key_lock") : undefined;
}

/**
 * The unique index whose values are kept in `unique_keys`. A duplicate in a unique secondary index makes InnoDB lock the
 * gaps around it, at every isolation level, and a duplicate primary key locks only that row.
 */
export function findGuardedIndex({ name, indexes, columns }: Table): Index | undefined {
  if (!CALLER_TABLES.includes(name)) return undefined;
  const isNullable = (column: Column): boolean => !column.constraints.includes("not null");
  return indexes.find(
    (index) => index.isUnique && columns.some((column) => index.columns.includes(column.name) && isNullable(column)),
  );
}

export function getColumnType(table: Table, name: string): string {
  const type = table.columns.find((column) => column.name === name)?.type;
  if (!type) throw new Error(`The table ${table.name} has no column ${name}.`);
  // It is a name with a prefix.
  if (name === "unique_key") return getTextType(MAX_KEY_LENGTH);
  if (type.startsWith("varchar")) return `${type} collate ${COLLATION}`;
  if (type !== "text") return type;
  const isKey = [table.primaryKey, ...table.indexes.map(({ columns }) => columns)].flat().includes(name);
  return getTextType(isKey ? 255 : null);
}

function renderColumnList(columns: readonly string[]): string {
  return `(${columns.map((column) => (column.startsWith("(") ? column : quoteName(column))).join(", ")})`;
}

/** MySQL has no partial index, so the column that a selective predicate tests leads the index instead. */
function renderIndex(table: Table, index: Index): string {
  const tested = /^(\w+) (?:is not null|=|>) ?\d*$/.exec(index.where ?? "")?.[1];
  const columns = tested && !index.columns.includes(tested) ? [tested, ...index.columns] : index.columns;
  const isUnique = index.isUnique && index !== findGuardedIndex(table);
  return `${isUnique ? "unique " : ""}index ${index.name} ${renderColumnList(columns)}`;
}

function renderCreateTable(name: string, definitions: readonly string[]): string {
  return `create table if not exists ${PREFIX}${name} (\n  ${definitions.join(",\n  ")}
) engine = InnoDB row_format = dynamic collate = ${COLLATION}`;
}

function renderTable(table: Table): string {
  const keyLockIndex = getKeyLockIndex(table);
  return renderCreateTable(table.name, [
    ...table.columns.map(({ name, constraints }) =>
      // A text column takes its default only as an expression.
      `${quoteName(name)} ${getColumnType(table, name)} ${constraints.replace(/default ('.*')/, "default ($1)")}`.trim(),
    ),
    `primary key ${renderColumnList(table.primaryKey)}`,
    ...table.indexes.map((index) => renderIndex(table, index)),
    ...(keyLockIndex ? [`unique index ${keyLockIndex} ${renderColumnList(table.primaryKey)}`] : []),
  ]);
}

/** Each statement creates one table with its indexes, atomically, and does nothing if the table exists. */
export function listTableStatements(): string[] {
  return [
    ...getCatalog().values().map(renderTable),
    // Only the counter of such a table matters: each statement deletes the rows that it has inserted.
    ...SEQUENCES.map(({ name }) => renderCreateTable(name, ["id bigint auto_increment primary key"])),
    renderCreateTable("unique_keys", ["digest binary(32) primary key", "row_seq bigint"]),
  ];
}

export function listSeedStatements(): string[] {
  return [...getCatalog().values()].flatMap(({ name, seeds }) =>
    seeds.map(
      ({ columns, values }) => `insert ignore into ${PREFIX}${name} ${renderColumnList(columns)} values ${values}`,
    ),
  );
}
