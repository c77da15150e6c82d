import { evaluateOnce, NEVER } from "../../sql/expressions.ts";
import { fromDialect, join, raw, type Sql, sql } from "../../sql/sql.ts";
import { residualFilter } from "../../sql/standard-scans.ts";

export type Condition = Sql | false | undefined;

export interface IndexScan {
  table: string;
  alias: string;
  /** The part of the index's name after `by_`. Omit it for the primary key. */
  index?: string;
  /** The index's leading columns, with their values. */
  prefix?: Readonly<Record<string, Sql>>;
  /** The index's remaining columns. */
  order: readonly string[];
  oldestFirst?: boolean;
  /** Conditions that bound the scanned range of the index. */
  bounds?: readonly Condition[];
  /** Conditions that are evaluated on each scanned row. */
  where?: readonly Condition[];
  /** Omit it to read the whole range. */
  limit?: number;
}

/** A range of an index whose last columns are `created_at` and the table's primary key. */
export interface KeysetRange {
  since?: number;
  until?: number;
  /** The `created_at` and primary key of the previous page's last row. */
  after?: readonly number[] | null;
  oldestFirst?: boolean;
  limit: number;
}

/** Wraps `value` in a subquery, so that PostgreSQL's planner cannot compare it with column statistics. */
export function hideFromPlanner(value: Sql | string | number): Sql {
  return evaluateOnce(sql`${value}`);
}

export { residualFilter };

/** Selects the first `limit` rows in the order of one index, regardless of table statistics. */
export function scanIndex({ prefix = {}, oldestFirst, bounds = [], where = [], limit, ...scan }: IndexScan): Sql {
  const omitEmptyConditions = (conditions: readonly Condition[]): Sql[] =>
    conditions.filter((condition) => !!condition);
  const direction = oldestFirst ? "asc" : "desc";
  return fromDialect((dialect) =>
    dialect.scanIndex({
      ...scan,
      prefix,
      direction,
      bounds: omitEmptyConditions(bounds),
      where: omitEmptyConditions(where),
      limit,
    }),
  );
}

const KEYS = { events: "seq", deliveries: "id" } as const;

/** The predicates of the two partial `by_time` indexes. They are always true; a query must repeat one to use its index. */
export const TIME_INDEX_CONDITIONS = { events: sql`e.size >= 0`, deliveries: sql`d.revision >= 0` };

/** Selects one page of `keysetRange`. Conditions refer to events as `e` and to deliveries as `d`. */
export function scanByTime(
  table: keyof typeof KEYS,
  keysetRange: KeysetRange,
  { index = "time", prefix, bounds = [], where }: Pick<IndexScan, "index" | "prefix" | "bounds" | "where">,
): Sql {
  const { since, until, after, oldestFirst, limit } = keysetRange;
  const alias = table.charAt(0);
  const [time, key] = [raw(`${alias}.created_at`), raw(`${alias}.${KEYS[table]}`)];
  const [first, last] = [since ?? -NEVER, (until ?? NEVER) - 1];
  // The end bound is omitted when possible: with two bounds PostgreSQL estimates so few rows that it may sort a small table.
  const [start, end] = oldestFirst
    ? [sql`${time} >= ${hideFromPlanner(first)}`, until !== undefined && sql`${time} <= ${hideFromPlanner(last)}`]
    : [sql`${time} <= ${hideFromPlanner(last)}`, since !== undefined && sql`${time} >= ${hideFromPlanner(first)}`];
  const common = { table, alias, index, prefix, order: ["created_at", KEYS[table]], oldestFirst, where, limit };
  const scanFrom = (seekCondition: Sql): Sql =>
    scanIndex({ ...common, bounds: [...bounds, index === "time" && TIME_INDEX_CONDITIONS[table], seekCondition, end] });

  const [lastTime = 0, lastKey = 0] = after ?? [];
  if (!after || (oldestFirst ? lastTime < first : lastTime > last)) return scanFrom(start);
  // Many rows can share a `created_at`, so the seek must include the key.
  const comparison = raw(oldestFirst ? ">" : "<");
  const sameTime = scanFrom(sql`${time} = ${lastTime} and ${key} ${comparison} ${lastKey}`);
  return fromDialect(({ seeksByRowValue }) =>
    seeksByRowValue
      ? scanFrom(sql`(${time}, ${key}) ${comparison} (${hideFromPlanner(lastTime)}, ${hideFromPlanner(lastKey)})`)
      : mergeScans(table, [sameTime, scanFrom(sql`${time} ${comparison} ${lastTime}`)], keysetRange),
  );
}

/** Merges several `scanByTime` results of one table, and keeps the first `limit` rows. */
export function mergeScans(table: keyof typeof KEYS, scans: readonly Sql[], { oldestFirst, limit }: KeysetRange): Sql {
  const direction = oldestFirst ? "asc" : "desc";
  const all = join(
    scans.map((rows) => sql`select * from (${rows}) part`),
    " union all ",
  );
  return sql`select * from (${all}) parts
    order by ${raw(`created_at ${direction}, ${KEYS[table]} ${direction}`)} limit ${limit}`;
}

/** Returns `since` and `until` as conditions on `time`, for rows that are found through another index. */
export function buildRangeConditions(time: Sql, { since, until }: Pick<KeysetRange, "since" | "until">): Condition[] {
  return [since !== undefined && sql`${time} >= ${since}`, until !== undefined && sql`${time} < ${until}`];
}

/** `exists`, in a form that PostgreSQL never evaluates by hashing the whole table. `rows` starts at FROM. */
export function existsRow(rows: Sql): Sql {
  return sql`((select 1 ${rows} limit 1) is not null)`;
}
