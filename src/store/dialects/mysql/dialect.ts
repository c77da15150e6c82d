import type { Dialect, IndexReference, OrderedScan, PageJoin, UniqueLookup } from "../../sql/dialect.ts";
import { allOf, join, raw, type Sql, sql } from "../../sql/sql.ts";
import { getIndexName, renderScanOrder, residualFilter } from "../../sql/standard-scans.ts";
import { COLLATION, computeKeyDigest, getTextType, InputSql, SqlWithPrerequisite } from "./parts.ts";
import { toBase64 } from "./statement.ts";

const BINARY_COLLATION = raw(`collate ${COLLATION}`);

/** Text is sent in base64, which no `sql_mode`, connection character set or client-side escaping can change. */
const TEXT_CAST = ["convert(from_base64(", `) using utf8mb4) collate ${COLLATION}`] as const;

/** Unlike `unix_timestamp(now())`, it is unambiguous in the hour that a time zone repeats. */
export const EPOCH_MS = "(timestampdiff(microsecond, '1970-01-01', utc_timestamp(3)) div 1000)";

/** The procedure replaces it with the value of `@hooklane_limit`, because LIMIT takes only a literal. */
export const LIMIT_PLACEHOLDER = "{limit}";

function useIndex({ table, index }: IndexReference): Sql {
  return raw(`force index (${index ? getIndexName(table, index) : "primary"})`);
}

/** MySQL sorts unless the ORDER BY repeats the columns that are compared with an outer row. */
function scanIndex(scan: OrderedScan): Sql {
  const { table, alias, prefix, order, bounds, where, limit } = scan;
  const equalities = Object.entries(prefix).map(([name, value]) => sql`${raw(`${alias}.${name}`)} = ${value}`);
  return sql`select * from ${raw(`hooklane.${table} ${alias}`)} ${useIndex(scan)}
    where ${allOf([...equalities, ...bounds, residualFilter(where)])}
    order by ${renderScanOrder(scan, [...Object.keys(prefix), ...order])} ${limit === undefined ? sql`` : sql`limit ${limit}`}`;
}

/** A bound that refers to the outer row does not end the scan, so `until` is applied after the limit. */
function joinPage(page: PageJoin): Sql {
  const { table, alias, columns = "*", where, until, orderBy, limit, skipLocked } = page;
  const rows = sql`select ${raw(until ? "*" : columns)} from hooklane.${raw(table)} ${useIndex(page)} where ${where}
    order by ${orderBy} limit ${limit}${raw(skipLocked ? " for update skip locked" : "")}`;
  const bounded = until ? sql`select ${raw(columns)} from (${rows}) page_rows where ${until}` : rows;
  return sql`cross join lateral (${bounded}) ${raw(alias)}`;
}

/** A locking read sees the latest commit. Both lookups are of an existing primary key, so neither locks a gap. */
function selectLatestByUniqueKey({ columns, from, table, alias, key }: UniqueLookup): Sql {
  return sql`select ${columns} from ${from}
    straight_join hooklane.unique_keys unique_key force index (primary)
      on unique_key.digest = unhex(${computeKeyDigest(table, key)})
    straight_join ${raw(`hooklane.${table} ${alias}`)} force index (primary) on ${raw(alias)}.seq = unique_key.row_seq
    for share`;
}

/**
 * The clock sequence of a version 1 UUID is drawn at random when the server starts. The LIMIT makes MySQL evaluate it
 * once for each statement.
 */
function getServerIdentity(table: string): Sql {
  return sql`(select identity from (
    select cast(concat_ws(' ', @@server_uuid, substring(uuid(), 20, 4), unix_timestamp(create_time)) as text) as identity
    from information_schema.tables where table_schema = database() and table_name = 'hooklane.${raw(table)}' limit 1) server)`;
}

const SETTING_NAMES = [
  "innodb_flush_log_at_trx_commit",
  "innodb_doublewrite",
  "binlog_format",
  "read_only",
  "autocommit",
];

export const MYSQL: Dialect = {
  name: "mysql",
  parameterCasts: { int: ["cast(", " as signed)"], uuid: TEXT_CAST, text: TEXT_CAST },
  encodeText: toBase64,
  usesTriggers: false,
  seeksByRowValue: false,

  realNow: raw(EPOCH_MS),
  evaluateOnce: (value) => sql`(${value})`,
  least: (left, right) => sql`least(${left}, ${right})`,
  greatest: (left, right) => sql`greatest(${left}, ${right})`,
  concat: (parts) => sql`concat(${join(parts)})`,
  controlCharacter: (code) => sql`_utf8mb4 x'${raw(code.toString(16).padStart(2, "0"))}' ${BINARY_COLLATION}`,
  byteLength: (text) => sql`octet_length(${text})`,
  findText: (text, part) => sql`instr(${text}, ${part})`,

  getJsonMember(json, name) {
    const member = sql`json_extract(${json}, '$.${raw(name)}')`;
    return sql`(case when json_type(${member}) <> 'NULL' then json_unquote(${member}) ${BINARY_COLLATION} end)`;
  },
  setJsonMember: (json, name, valueJson) =>
    sql`cast(json_set(${json}, '$.${raw(name)}', cast(${valueJson} as json)) as text)`,
  getJsonArrayLength: (json) => sql`json_length(${json})`,
  listJsonUuids: (json, alias) => ({
    source: sql`json_table(${json}, '$[*]' columns (value ${raw(getTextType(36))} path '$')) ${raw(alias)}`,
    value: raw(`${alias}.value`),
  }),
  aggregateJsonArray: (value) => sql`coalesce(cast(json_arrayagg(${value}) as text), '[]')`,

  selectInput: (input) => new InputSql(input),
  nextSequenceValue: (sequence, { input, ordinal }) =>
    new SqlWithPrerequisite(
      { kind: "allocation", sequence, input },
      sql`(@hooklane_first_id + (${ordinal} - 1) * cast(@@auto_increment_increment as signed))`,
    ),
  // A counter cannot be read without advancing it, and `repairSequences` does both.
  selectLaggingSequences: () => sql`select null as name, null as last_value, null as max_key where false`,
  repairSequences: (sequences) => new SqlWithPrerequisite({ kind: "repair", sequences }, sql`@hooklane_repaired_count`),

  lockClause: (strength, skipLocked) =>
    raw(`for ${strength === "key share" ? "share" : "update"}${skipLocked ? " skip locked" : ""}`),
  selectLatestByUniqueKey,

  // As a derived table, `keys` may have a LIMIT or a UNION and still drive a semijoin.
  inSubquery: (column, keys) => sql`${column} in (select * from (${keys}) subquery_keys)`,
  inUnlockedRows: (keyColumns, rows) =>
    sql`(${raw(keyColumns)}) in (select * from (select ${raw(keyColumns)} ${rows} for update skip locked) unlocked_rows)`,
  indexJoin: (kind, table, alias, condition, index) =>
    sql`${raw(`${kind === "inner" ? "straight_join" : "left join"} hooklane.${table} ${alias}`)}
      ${index ? useIndex({ table, index }) : sql``} on ${condition}`,
  joinPage,
  lateralJoin: (rows, { alias }) => sql`cross join lateral (${rows}) ${raw(alias)}`,
  scanIndex,
  selectDistinct: (scan) =>
    sql`select ${raw(scan.column)} as item from hooklane.${raw(scan.table)} ${useIndex(scan)}
      where ${allOf([scan.where, sql`${raw(scan.column)} ${scan.start}`])} group by 1 order by 1 limit ${scan.limit}`,
  useIndex,
  orderByIndex: (prefixColumns, columns) => sql`${prefixColumns}, ${columns}`,
  // A range that refers to an outer row does not narrow an index scan.
  equalsAsRange: (column, value) => sql`${column} = ${value}`,
  computedLimit: (rowCount) => new SqlWithPrerequisite({ kind: "limit", rowCount }, raw(LIMIT_PLACEHOLDER)),

  getServerIdentity,
  // InnoDB exposes no transaction ids, so each read finds the first row of every stream with a loose index scan.
  outboxChanges: {
    cursor: sql`'all'`,
    selectRows: (cursor) =>
      sql`select stream, min(seq) as seq from hooklane.outbox ${useIndex({ table: "outbox", index: "stream" })}
        where ${cursor} is not null group by stream`,
    isExact: false,
  },
  durabilitySettings: join(
    SETTING_NAMES.map((name) => raw(`select '${name}' as name, cast(@@${name} as text) as setting`)),
    " union all ",
  ),
};
