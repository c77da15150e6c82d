import type { Page } from "../api/common.ts";
import { HooklaneError } from "../api/errors.ts";
import type { IdCipher } from "../crypto/id-cipher.ts";

export function createCursorError(): HooklaneError {
  return new HooklaneError(
    "INVALID_INPUT",
    "cursor is not valid for this list. Pass the nextCursor of the previous page.",
  );
}

/** Returns the sort key encoded in `cursor`, or null for the first page. */
export function decodeCursor(
  idCipher: IdCipher,
  cursor: string | null | undefined,
  keyLength: number,
): number[] | null {
  if (!cursor) return null;
  const key = idCipher.fromText(cursor, keyLength);
  if (key) return key;
  throw createCursorError();
}

/** `rows` must have been read with `limit + 1`: the extra row indicates that a next page exists. */
export function toPage<Row, Item>(
  idCipher: IdCipher,
  rows: readonly Row[],
  limit: number,
  getSortKey: (row: Row) => readonly number[],
  toItem: (row: Row) => Item,
): Page<Item> {
  const lastRow = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit).map(toItem), nextCursor: lastRow ? idCipher.toText(getSortKey(lastRow)) : null };
}
