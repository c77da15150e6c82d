import type { DistinctScan, IndexReference, PageJoin, UniqueLookup } from "./dialect.ts";
import { fromDialect, raw, type Sql, sql } from "./sql.ts";

// Access paths that do not depend on table statistics.

/** Joins each outer row with the first `limit` rows of an index range. */
export function joinPage(page: PageJoin): Sql {
  return fromDialect((dialect) => dialect.joinPage(page));
}

/** Joins each outer row with `rows`, a SELECT of whole rows of `source.table` that refers to it. */
export function lateralJoin(rows: Sql, source: Pick<PageJoin, "table" | "alias" | "key">): Sql {
  return fromDialect((dialect) => dialect.lateralJoin(rows, source));
}

/** A SELECT of `item`: the first `limit` distinct values of a column, at a cost that does not depend on their rows. */
export function selectDistinct(scan: DistinctScan): Sql {
  return fromDialect((dialect) => dialect.selectDistinct(scan));
}

/** Follows a table and its alias in a FROM clause. */
export function useIndex(table: string, index: IndexReference["index"]): Sql {
  return fromDialect((dialect) => dialect.useIndex({ table, index }));
}

/** The ORDER BY list for an index whose `prefixColumns` the WHERE clause compares with an outer row. */
export function orderByIndex(prefixColumns: string, columns: string): Sql {
  return fromDialect((dialect) => dialect.orderByIndex(raw(prefixColumns), raw(columns)));
}

/** `column = value`, in a form that keeps planners from choosing an index that starts with `column`. */
export function equalsAsRange(column: Sql, value: Sql): Sql {
  return fromDialect((dialect) => dialect.equalsAsRange(column, value));
}

/** `column = value`, in a form that keeps `column` in an ORDER BY that only one index provides. */
export function equalsInOrder(column: Sql, value: Sql): Sql {
  return fromDialect(({ seeksByRowValue }) =>
    seeksByRowValue ? sql`${column} >= ${value} and ${column} <= ${value}` : sql`${column} = ${value}`,
  );
}

type ColumnValue = readonly [column: string, value: Sql];

/**
 * Selects the rows whose `prefix` column has its value and whose `key` column satisfies `comparison`, in a form that an
 * index on `key` alone cannot serve: that would scan the rows of other prefixes. If `isOnlyPrefix` is true, the other
 * conditions already exclude every other prefix.
 */
export function seekKey(
  prefix: ColumnValue,
  comparison: "<" | ">" | ">=",
  key: ColumnValue,
  isOnlyPrefix = false,
): Sql {
  const [prefixColumn, keyColumn, operator] = [raw(prefix[0]), raw(key[0]), raw(comparison)];
  const bound = isOnlyPrefix ? sql`` : sql` and ${prefixColumn} ${raw(comparison === "<" ? ">=" : "<=")} ${prefix[1]}`;
  return fromDialect(({ seeksByRowValue }) =>
    seeksByRowValue
      ? sql`(${prefixColumn}, ${keyColumn}) ${operator} (${prefix[1]}, ${key[1]})${bound}`
      : sql`${prefixColumn} = ${prefix[1]} and ${keyColumn} ${operator} ${key[1]}`,
  );
}

/** The argument of a LIMIT that is not a single value. A statement can have one, and it cannot refer to an outer row. */
export function computedLimit(rowCount: Sql): Sql {
  return fromDialect((dialect) => dialect.computedLimit(rowCount));
}

/** Whether a row is among `rows`, which starts at FROM and may have a LIMIT. Rows that are locked are left out. */
export function inUnlockedRows(keyColumns: string, rows: Sql): Sql {
  return fromDialect((dialect) => dialect.inUnlockedRows(keyColumns, rows));
}

/** Finds the rows that an insert has conflicted with, even if they committed after the transaction's snapshot. */
export function selectLatestByUniqueKey(lookup: UniqueLookup): Sql {
  return fromDialect((dialect) => dialect.selectLatestByUniqueKey(lookup));
}
