import type { Dialect, DistinctScan, OrderedScan, UniqueLookup } from "./dialect.ts";
import { allOf, join, raw, type Sql, sql } from "./sql.ts";

// The scan implementations that several dialects share.

/** Wraps `conditions` so that planners neither use an index for them nor estimate them as highly selective. */
export function residualFilter(conditions: readonly (Sql | false | undefined)[]): Sql {
  return sql`case when ${allOf(conditions)} then true else false end`;
}

export function getIndexName(table: string, index: string): string {
  return `hooklane_${table}_by_${index}`;
}

export function renderScanOrder({ alias, direction }: OrderedScan, columns: readonly string[]): Sql {
  return raw(columns.map((column) => `${alias}.${column} ${direction}`).join(", "));
}

/** A skip scan as a recursive query: one index probe for each value. */
export function selectDistinctByProbes({ table, column, where, start, orderBy, limit }: DistinctScan): Sql {
  const name = raw(column);
  const selectFirst = (comparison: Sql): Sql =>
    sql`(select ${name} from hooklane.${raw(table)} where ${allOf([where, sql`${name} ${comparison}`])} order by ${orderBy ?? name} limit 1)`;
  return sql`with recursive probes (item, row_count) as (
      select ${selectFirst(start)}, 1 where ${limit} > 0
      union all
      select ${selectFirst(sql`> probes.item`)}, row_count + 1 from probes where item is not null and row_count < ${limit})
    select item from probes where item is not null`;
}

/** For a database on which a statement sees every commit that an earlier insert of its transaction conflicted with. */
export function selectByUniqueKey({ columns, from, table, alias, key }: UniqueLookup, dialect: Dialect): Sql {
  const equalities = Object.entries(key).map(([column, value]) => sql`${raw(`${alias}.${column}`)} = ${value}`);
  return sql`select ${columns} from ${from} ${dialect.indexJoin("inner", table, alias, join(equalities, " and "))}`;
}
