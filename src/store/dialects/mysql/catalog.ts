import { CREATE_VERSION_TABLE, MIGRATIONS } from "../../schema/migrations.ts";
import { toText } from "../../sql/render.ts";
import { raw, Sql } from "../../sql/sql.ts";

// MySQL has no released format to upgrade, so it creates each table once, in its current shape. That shape is read from
// the migrations, which stay the only description of the schema.

export interface Column {
  name: string;
  type: string;
  /** `not null`, the default and a check, as written. */
  constraints: string;
}

export interface Index {
  name: string;
  /** Column names, or one expression in parentheses. */
  columns: string[];
  isUnique: boolean;
  /** The predicate of a partial index. */
  where?: string;
}

export interface Table {
  name: string;
  columns: Column[];
  primaryKey: string[];
  indexes: Index[];
  /** The rows of a new table, each list as written after VALUES. */
  seeds: { columns: string[]; values: string }[];
}

type Tables = Map<string, Table>;

/** Splits at the commas that are outside parentheses. */
function splitList(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const character of text) {
    depth += Number(character === "(") - Number(character === ")");
    if (character === "," && depth === 0) items.push("");
    else items[items.length - 1] += character;
  }
  return items.map((item) => item.trim());
}

function addDefinition(table: Table, definition: string): void {
  const primaryKey = /^primary key \((.*)\)$/.exec(definition)?.[1];
  if (primaryKey) {
    table.primaryKey = splitList(primaryKey);
    return;
  }
  const [name = "", type = "", ...words] = definition.split(" ");
  const constraints = words.join(" ");
  if (/\bprimary key\b/.test(constraints)) table.primaryKey = [name];
  if (/\bunique\b/.test(constraints)) {
    table.indexes.push({ name: `hooklane_${table.name}_by_${name}`, columns: [name], isUnique: true });
  }
  table.columns.push({ name, type, constraints: constraints.replace(/\b(primary key|unique)\b/, "").trim() });
}

function renameColumn(table: Table, from: string, to: string): void {
  const rename = (text: string): string => text.replace(new RegExp(`\\b${from}\\b`, "g"), to);
  for (const column of table.columns)
    [column.name, column.constraints] = [rename(column.name), rename(column.constraints)];
  for (const seed of table.seeds) seed.columns = seed.columns.map(rename);
  table.primaryKey = table.primaryKey.map(rename);
  for (const index of table.indexes) {
    index.columns = index.columns.map(rename);
    index.where &&= rename(index.where);
  }
}

function applyStatement(tables: Tables, statement: string): void {
  const getTable = (name: string): Table => tables.get(name) as Table;
  const rules: [RegExp, (...groups: string[]) => unknown][] = [
    [
      /^create table (?:if not exists )?(\w+) \((.*)\)$/,
      (name, definitions) => {
        tables.set(name, { name, columns: [], primaryKey: [], indexes: [], seeds: [] });
        for (const definition of splitList(definitions)) addDefinition(getTable(name), definition);
      },
    ],
    [
      /^create (unique )?index (\w+) on (\w+) \((.*?)\)(?: where (.*))?$/,
      (unique, name, table, columns, where) =>
        getTable(table).indexes.push({ name, columns: splitList(columns), isUnique: Boolean(unique), where }),
    ],
    [
      /^alter table (\w+) (add .*)$/,
      (table, additions) => {
        for (const addition of splitList(additions))
          addDefinition(getTable(table), addition.replace(/^add (column )?/, ""));
      },
    ],
    [/^alter table (\w+) rename column (\w+) to (\w+)$/, (table, from, to) => renameColumn(getTable(table), from, to)],
    [/^alter table (\w+) rename to (\w+)$/, (from, to) => tables.set(to, { ...getTable(from), name: to }).delete(from)],
    [/^drop table (\w+)$/, (name) => tables.delete(name)],
    [
      /^drop index (\w+)$/,
      (name) => {
        for (const table of tables.values()) table.indexes = table.indexes.filter((index) => index.name !== name);
      },
    ],
    [
      /^insert into (\w+) (?:\((.*?)\) )?values (.*)$/,
      (name, columns, values) => {
        const table = getTable(name);
        table.seeds.push({
          columns: columns ? splitList(columns) : table.columns.map((column) => column.name),
          values,
        });
      },
    ],
    // These convert existing rows, and a new table has none.
    [/^(?:update|delete) |^$/, () => {}],
  ];
  for (const [pattern, apply] of rules) {
    const match = pattern.exec(statement);
    if (match) return void apply(...match.slice(1));
  }
  throw new Error(`The MySQL catalog has no rule for the migration statement "${statement}".`);
}

function readTables(): Tables {
  const sources = MIGRATIONS.flatMap(({ changes, concurrentIndexes }) => [
    ...changes.filter((change) => change instanceof Sql),
    ...concurrentIndexes.map(({ name, table, definition }) => raw(`create index ${name} on ${table} ${definition};`)),
  ]);
  const tables: Tables = new Map();
  for (const source of [CREATE_VERSION_TABLE, ...sources]) {
    const text = toText(source, { dialect: "mysql", prefix: "" }).replace(/--.*/g, "").replace(/\s+/g, " ");
    for (const statement of text.split(";")) applyStatement(tables, statement.trim());
  }
  return tables;
}

let cachedTables: Tables | undefined;

/** The tables of the current schema version, by their names without the prefix. */
export function getCatalog(): ReadonlyMap<string, Table> {
  cachedTables ??= readTables();
  return cachedTables;
}
