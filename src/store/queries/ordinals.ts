import { randomInt } from "node:crypto";
import { type Sql, sql } from "../sql/sql.ts";

/** Exceeds the number of rows to which one statement assigns ordinals. */
const BLOCK_SIZE = 2 ** 14;

let lastOrdinal = randomInt(2 ** 47);

/**
 * Returns the start of a block of numbers that order this process's rows within one `created_at`. The random origin
 * separates processes without a database sequence, which a logical copy could leave behind its table.
 */
export function allocateOrdinals(): number {
  lastOrdinal += BLOCK_SIZE;
  return lastOrdinal;
}

/** The keyset condition of a list in descending order. Undefined for the first page. */
export function isBeforePosition(position: readonly number[] | null | undefined): Sql | undefined {
  const [createdAt, ordinal = 0] = position ?? [];
  if (createdAt === undefined) return undefined;
  // MySQL does not seek by a row comparison.
  return sql`created_at <= ${createdAt} and (created_at, ordinal) < (${createdAt}, ${ordinal})`;
}
