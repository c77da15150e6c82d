import type { Page } from "../../api/common.ts";
import type { HooklaneError } from "../../api/errors.ts";
import { ApiResponse } from "../api-response.ts";
import { createValidationError, QUERY_PATH_PREFIX } from "./errors.ts";

const MAX_READ_SIZE = 250;
/** A request that reaches one of these limits returns a short page, whose iterator continues the scan. */
const MAX_SCANNED_ROWS = 5_000;
const MAX_PAGE_CHARS = 8 * 1_024 * 1_024;

export interface PageRequest {
  limit: number;
  iterator?: string;
}

export interface PageSource<Row> {
  read(query: { limit: number; cursor: string | null }): Promise<Page<Row>>;
  /** Must be unique among the rows. */
  getKey(row: Row): string;
  /** Returns the row's items as JSON texts. It returns none for a row that the filters exclude. */
  expand(row: Row): string[] | Promise<string[]>;
  /** Reads a row by key. Required if `expand` can return several items, since a page can then end inside a row. */
  get?(key: string): Promise<Row | null>;
}

/** The decoded iterator: the last `remaining` items of the row `key`, and then the rows from `cursor`, if any. */
interface Position {
  cursor: string | null;
  key?: string;
  remaining?: number;
}

function createIteratorError(): HooklaneError {
  return createValidationError(`${QUERY_PATH_PREFIX}iterator`, "must be the iterator of the previous page");
}

/** The prefix keeps an iterator from starting with "-", which Svix reserves for paging backward. */
function encodeIterator({ cursor, key, remaining }: Position): string {
  return `it.${cursor ?? ""}${key === undefined ? "" : `.${key}.${remaining}`}`;
}

function decodeIterator(iterator: string): Position {
  const match = /^it\.([^.]*)(?:\.([^.]+)\.([1-9]\d{0,5}))?$/.exec(iterator);
  if (!match || !(match[1] || match[2])) throw createIteratorError();
  return { cursor: match[1] || null, key: match[2], remaining: Number(match[3] ?? 0) };
}

function createListResponse(items: readonly string[], next: Position): ApiResponse {
  const done = next.cursor === null && next.key === undefined;
  const iterator = JSON.stringify(done ? null : encodeIterator(next));
  const text = `{"data":[${items.join(",")}],"iterator":${iterator},"prevIterator":null,"done":${done}}`;
  return new ApiResponse(200, text, "application/json");
}

/** Fills one page of a Svix list from a list of the library, whose rows map to any number of items. */
export async function readListPage<Row>(source: PageSource<Row>, request: PageRequest): Promise<ApiResponse> {
  const { limit, iterator } = request;
  const start = iterator === undefined ? null : decodeIterator(iterator);
  const items: string[] = [];
  let cursor = start?.cursor ?? null;
  let charCount = 0;
  const isFull = (): boolean => items.length >= limit || charCount >= MAX_PAGE_CHARS;

  /** Returns the number of `rowItems` that did not fit. */
  function append(rowItems: readonly string[]): number {
    for (const [index, item] of rowItems.entries()) {
      if (isFull()) return rowItems.length - index;
      items.push(item);
      charCount += item.length;
    }
    return 0;
  }

  if (start?.key !== undefined) {
    const row = await source.get?.(start.key);
    const remaining = append(row ? (await source.expand(row)).slice(-(start.remaining as number)) : []);
    if (remaining > 0) return createListResponse(items, { ...start, remaining });
    if (cursor === null) return createListResponse(items, { cursor });
  }

  let readSize = limit;
  for (let scannedCount = 0; !isFull() && scannedCount < MAX_SCANNED_ROWS;) {
    const page = await source.read({ limit: readSize, cursor }).catch((error) => {
      throw iterator !== undefined && /^cursor /.test(error?.message) ? createIteratorError() : error;
    });
    const checkpoint = { length: items.length, charCount };
    let consumedCount = 0;
    let remaining = 0;
    while (consumedCount < page.items.length && !isFull()) {
      remaining = append(await source.expand(page.items[consumedCount++] as Row));
    }
    const lastRow = page.items[consumedCount - 1] as Row;
    // A cursor exists only for the end of a library page, so a partly consumed page is read again with a lower `limit`.
    const consumed = consumedCount < page.items.length ? await source.read({ limit: consumedCount, cursor }) : page;
    if (consumed !== page && consumed.items.map(source.getKey).at(-1) !== source.getKey(lastRow)) {
      // The rows changed between the two reads. Each repetition reads fewer, so the loop ends.
      items.length = checkpoint.length;
      charCount = checkpoint.charCount;
      readSize = consumedCount;
      continue;
    }
    cursor = consumed.nextCursor;
    if (remaining > 0) return createListResponse(items, { cursor, key: source.getKey(lastRow), remaining });
    if (cursor === null) break;
    scannedCount += readSize;
    readSize = Math.min(readSize * 2, MAX_READ_SIZE);
  }
  return createListResponse(items, { cursor });
}

export function toSortOrder(order: "ascending" | "descending"): "asc" | "desc" {
  return order === "ascending" ? "asc" : "desc";
}
