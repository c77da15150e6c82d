import type { Dialect, OrderedScan, OutboxChanges } from "../../sql/dialect.ts";
import { allOf, join, raw, type Sql, sql } from "../../sql/sql.ts";
import {
  renderScanOrder,
  residualFilter,
  selectByUniqueKey,
  selectDistinctByProbes,
} from "../../sql/standard-scans.ts";
import { selectInput } from "./inputs.ts";
import { nextSequenceValue, REPAIR_SEQUENCES_NAME, selectLaggingSequences } from "./sequences.ts";

const evaluateOnce = (value: Sql | number): Sql => sql`(select ${value})`;

const inSubquery = (column: Sql, keys: Sql): Sql => sql`${column} = any (array(${keys}))`;

/** Always true, and disables parallel plans: PostgreSQL underestimates a parallel sort and may prefer it to the index. */
const NOT_IN_PARALLEL = sql`pg_backend_pid() is not null`;

/**
 * The ORDER BY is one that only this index provides (`inSubquery` keeps the leading column in it), and the limit is
 * hidden from the planner, so a sort never looks cheaper. The outer limit keeps the cost below `jit_above_cost`.
 */
function scanIndex(scan: OrderedScan): Sql {
  const { table, alias, prefix, order, bounds, where, limit } = scan;
  const equalities = Object.entries(prefix).map(([name, value], position) => {
    const column = raw(`${alias}.${name}`);
    return position > 0 ? sql`${column} = ${evaluateOnce(value)}` : inSubquery(column, sql`select ${value}`);
  });
  const conditions = allOf([...equalities, ...bounds, residualFilter([...where, NOT_IN_PARALLEL])]);
  return sql`select * from (select * from ${raw(`hooklane.${table} ${alias}`)} where ${conditions}
    order by ${renderScanOrder(scan, [...Object.keys(prefix), ...order])}
    limit ${evaluateOnce(limit ?? Number.MAX_SAFE_INTEGER)}) ${raw(alias)} ${limit === undefined ? sql`` : sql`limit ${limit}`}`;
}

/** Reading every stream from its start would find the rows too, but would visit each deleted row that an old snapshot keeps. */
const OUTBOX_CHANGES: OutboxChanges = {
  cursor: sql`pg_current_snapshot()::text`,
  selectRows(cursor) {
    const previous = sql`${cursor}::pg_snapshot`;
    // `offset 0` keeps the planner from grouping through the index by stream.
    return sql`select stream, seq from hooklane.outbox
      where xid >= pg_snapshot_xmax(${previous}) and xid < pg_snapshot_xmax(pg_current_snapshot())
      union all
      select stream, seq from hooklane.outbox where xid = any (array(
        select x from pg_snapshot_xip(${previous}) x where pg_visible_in_snapshot(x, pg_current_snapshot())))
      offset 0`;
  },
  isExact: true,
};

const SERVER_IDENTITIES = {
  queue: sql`(select concat_ws(' ', extract(epoch from pg_postmaster_start_time()), oid, 'hooklane.queue'::regclass::oid)
    from pg_database where datname = current_database())`,
  // The file also changes when the table is truncated.
  outbox: sql`concat(date_part('epoch', pg_postmaster_start_time()), '/', pg_relation_filenode('hooklane.outbox'))`,
};

export const POSTGRES: Dialect = {
  name: "postgres",
  parameterCasts: { int: ["", "::text::bigint"], uuid: ["", "::text::uuid"], text: ["", "::text"] },
  usesTriggers: false,
  seeksByRowValue: true,

  realNow: sql`floor(date_part('epoch', statement_timestamp()) * 1000)::bigint`,
  evaluateOnce,
  least: (left, right) => sql`least(${left}, ${right})`,
  greatest: (left, right) => sql`greatest(${left}, ${right})`,
  concat: (parts) => join(parts, " || "),
  controlCharacter: (code) => raw(`chr(${code})`),
  byteLength: (text) => sql`octet_length(${text})`,
  findText: (text, part) => sql`strpos(${text}, ${part})`,

  getJsonMember: (json, name) => sql`(${json}::json ->> '${raw(name)}')`,
  setJsonMember: (json, name, valueJson) => sql`jsonb_set(${json}::jsonb, '{${raw(name)}}', ${valueJson}::jsonb)::text`,
  getJsonArrayLength: (json) => sql`json_array_length(${json}::json)`,
  listJsonUuids: (json, alias) => ({
    source: sql`json_array_elements_text(${json}::json) ${raw(alias)} (value)`,
    value: raw(`${alias}.value::uuid`),
  }),
  aggregateJsonArray: (value) => sql`coalesce(json_agg(${value})::text, '[]')`,

  selectInput,
  nextSequenceValue,
  selectLaggingSequences,
  repairSequences: () => raw(`hooklane.${REPAIR_SEQUENCES_NAME}()`),

  lockClause: (strength, skipLocked) => raw(`for ${strength}${skipLocked ? " skip locked" : ""}`),
  selectLatestByUniqueKey: (lookup) => selectByUniqueKey(lookup, POSTGRES),

  inSubquery,
  inUnlockedRows: (_keyColumns, rows) => inSubquery(sql`ctid`, sql`select ctid ${rows} for update skip locked`),
  indexJoin(kind, table, alias, condition) {
    const rows = sql`lateral (select * from ${raw(`hooklane.${table} ${alias}`)} where ${condition} offset 0) ${raw(alias)}`;
    return kind === "inner" ? sql`cross join ${rows}` : sql`left join ${rows} on true`;
  },
  joinPage: ({ table, alias, columns = "*", where, until, orderBy, limit, skipLocked }) =>
    sql`cross join lateral (select ${raw(columns)} from hooklane.${raw(table)} where ${allOf([where, until])}
      order by ${orderBy} limit ${limit}${raw(skipLocked ? " for update skip locked" : "")}) ${raw(alias)}`,
  lateralJoin: (rows, { alias }) => sql`cross join lateral (${rows}) ${raw(alias)}`,
  scanIndex,
  selectDistinct: selectDistinctByProbes,
  useIndex: () => sql``,
  orderByIndex: (_prefixColumns, columns) => columns,
  equalsAsRange: (column, value) => sql`${column} between ${value} and ${value}`,
  computedLimit: (rowCount) => rowCount,

  getServerIdentity: (table) => SERVER_IDENTITIES[table],
  outboxChanges: OUTBOX_CHANGES,
  durabilitySettings: sql`select name, setting from pg_settings
    where name in ('fsync', 'synchronous_commit', 'full_page_writes', 'autovacuum', 'transaction_read_only')`,
};
