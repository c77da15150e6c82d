import type { Dialect, Numbering, OrderedScan, Sequence } from "../../sql/dialect.ts";
import { allOf, join, parameter, raw, type Sql, sql } from "../../sql/sql.ts";
import {
  getIndexName,
  renderScanOrder,
  residualFilter,
  selectByUniqueKey,
  selectDistinctByProbes,
} from "../../sql/standard-scans.ts";
import type { InputRows } from "../../sql/steps.ts";

const evaluateOnce = (value: Sql): Sql => sql`(select ${value})`;

function selectInput({ shape, getRows }: InputRows): Sql {
  const keys = Object.keys(shape);
  const json = parameter("text", (bindings) =>
    JSON.stringify(getRows(bindings).map((row) => keys.map((key) => row[key] ?? null))),
  );
  const members = Object.values(shape).map((type, index) =>
    type === "text?" ? `nullif(value ->> ${index}, '')` : `value ->> ${index}`,
  );
  return sql`select ${raw(members.join(", "))}, key + 1 from json_each(${json})`;
}

/** Each insert compares the counter with the tables, so no sequence can lag. */
function nextSequenceValue({ column, tables }: Sequence, { ordinal }: Numbering): Sql {
  const names = raw(tables.map((table) => `'hooklane.${table}'`).join(", "));
  const maxKeys = raw(tables.map((table) => `coalesce((select max(${column}) from hooklane.${table}), 0)`).join(", "));
  return sql`(select max(coalesce(max(seq), 0), ${maxKeys}) from sqlite_sequence where name in (${names})) + ${ordinal}`;
}

function scanIndex(scan: OrderedScan): Sql {
  const { table, alias, index, prefix, order, bounds, where, limit } = scan;
  const equalities = Object.entries(prefix).map(
    ([name, value]) => sql`${raw(`${alias}.${name}`)} = ${evaluateOnce(value)}`,
  );
  return sql`select * from ${raw(`hooklane.${table} ${alias} ${index ? `indexed by ${getIndexName(table, index)}` : ""}`)}
    where ${allOf([...equalities, ...bounds, residualFilter(where)])}
    order by ${renderScanOrder(scan, order)} ${limit === undefined ? sql`` : sql`limit ${limit}`}`;
}

export const SQLITE: Dialect = {
  name: "sqlite",
  parameterCasts: { int: ["cast(", " as integer)"], uuid: ["", ""], text: ["", ""] },
  usesTriggers: true,
  seeksByRowValue: false,

  realNow: sql`cast(round(unixepoch('subsec') * 1000) as integer)`,
  evaluateOnce,
  least: (left, right) => sql`min(${left}, ${right})`,
  greatest: (left, right) => sql`max(${left}, ${right})`,
  concat: (parts) => join(parts, " || "),
  controlCharacter: (code) => raw(`char(${code})`),
  byteLength: (text) => sql`length(${text})`,
  findText: (text, part) => sql`instr(${text}, ${part})`,

  getJsonMember: (json, name) => sql`(${json} ->> '${raw(name)}')`,
  setJsonMember: (json, name, valueJson) => sql`json_set(${json}, '$.${raw(name)}', json(${valueJson}))`,
  getJsonArrayLength: (json) => sql`json_array_length(${json})`,
  listJsonUuids: (json, alias) => ({ source: sql`json_each(${json}) ${raw(alias)}`, value: raw(`${alias}.value`) }),
  aggregateJsonArray: (value) => sql`json_group_array(${value})`,

  selectInput,
  nextSequenceValue,
  selectLaggingSequences: () => sql`select null as name, null as last_value, null as max_key where false`,
  repairSequences: () => sql`0`,

  lockClause: () => sql``,
  selectLatestByUniqueKey: (lookup) => selectByUniqueKey(lookup, SQLITE),

  inSubquery: (column, keys) => sql`${column} in (${keys})`,
  inUnlockedRows: (keyColumns, rows) => sql`(${raw(keyColumns)}) in (select ${raw(keyColumns)} ${rows})`,
  indexJoin: (kind, table, alias, condition) =>
    sql`${raw(`${kind === "inner" ? "cross" : "left"} join hooklane.${table} ${alias}`)} on ${condition}`,
  joinPage({ table, alias, key, scope, where, until, orderBy, limit }) {
    const keys = sql`select ${raw(key)} from hooklane.${raw(table)} where ${allOf([where, until])}
      order by ${orderBy} limit ${limit}`;
    return sql`cross join ${raw(`hooklane.${table} ${alias}`)} on ${allOf([scope, sql`${raw(`${alias}.${key}`)} in (${keys})`])}`;
  },
  lateralJoin: (rows, { table, alias, key }) =>
    sql`cross join ${raw(`hooklane.${table} ${alias} on ${alias}.${key}`)} in (select ${raw(key)} from (${rows}))`,
  scanIndex,
  selectDistinct: selectDistinctByProbes,
  useIndex: () => sql``,
  orderByIndex: (_prefixColumns, columns) => columns,
  equalsAsRange: (column, value) => sql`${column} between ${value} and ${value}`,
  computedLimit: (rowCount) => rowCount,

  getServerIdentity: () => sql`'sqlite'`,
  // With one writer, rows commit in order of seq.
  outboxChanges: {
    cursor: sql`(select cast(coalesce(max(seq), 0) as text) from hooklane.outbox)`,
    // `limit -1` keeps the planner from grouping through the index by stream.
    selectRows: (cursor) =>
      sql`select stream || '' as stream, seq from hooklane.outbox where seq > cast(${cursor} as integer) limit -1`,
    isExact: true,
  },
  durabilitySettings: sql`select 'journal_mode' as name, journal_mode as setting from pragma_journal_mode
    union all select 'synchronous', cast(synchronous as text) from pragma_synchronous
    union all select 'file', file from pragma_database_list where name = 'main'`,
};
