import { join, raw, type Sql, sql } from "../sql/sql.ts";

/** A page ends with the row at which its variable-length text reaches this size, so it always has at least one row. */
export const MAX_PAGE_BYTES: number = 1024 * 1024;

/** The total size of nullable text columns. Neither database reads a large value to compute it. */
export function sumByteLengths(...columns: readonly string[]): Sql {
  return join(
    columns.map((column) => raw(`coalesce(octet_length(${column}), 0)`)),
    " + ",
  );
}

/**
 * Keeps the leading `rows` that fit in a page, and one more that shows that a next page exists. `rows` is a SELECT
 * with a `byte_count` column, and `order` is its ORDER BY list.
 */
export function limitPageBytes(rows: Sql, order: Sql): Sql {
  return sql`select * from (
      select sized.*, sum(byte_count) over (order by ${order} rows between unbounded preceding and 2 preceding) as preceding_bytes
      from (${rows}) sized
    ) summed where coalesce(preceding_bytes, 0) < ${MAX_PAGE_BYTES}`;
}

/** Returns `limit`, or less if fewer of `rows` reach `MAX_PAGE_BYTES`. */
export function computePageLimit(rows: readonly { byteCount: number }[], limit: number): number {
  let totalBytes = 0;
  for (const [index, { byteCount }] of rows.entries()) {
    totalBytes += byteCount;
    if (totalBytes >= MAX_PAGE_BYTES) return Math.min(index + 1, limit);
  }
  return limit;
}
