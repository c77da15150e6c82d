import type { Page } from "../api/common.ts";
import { MAX_PAGE_BYTES } from "../store/queries/page-bytes.ts";
import { createCursorError } from "../validation/cursor.ts";

const CURSOR_SEPARATOR = "~";
/** The shard's list has ended. The cursor of a list that has not started is empty. */
const FINISHED = "-";

type SortKey = readonly (number | string)[];

export interface ShardPageQuery {
  limit: number;
  cursor: string | null;
  until?: number;
}

export interface MergedList<Item> {
  shardIndexes: readonly number[];
  readPage(shardIndex: number, query: ShardPageQuery): Promise<Page<Item>>;
  getSortKey(item: Item, shardIndex: number): SortKey;
  order: "asc" | "desc";
  /**
   * For a list that is newest first: returns a time after the creation of every stored item, given those of the first
   * pages. It ends the range of a shard that has no cursor yet, so that no later page has newer items.
   */
  getUpperBound?(items: readonly Item[]): Promise<number>;
}

interface ShardPage<Item> extends Page<Item> {
  shardIndex: number;
}

function compareKeys(left: SortKey, right: SortKey): number {
  const position = left.findIndex((value, index) => value !== right[index]);
  if (position === -1) return 0;
  return (left[position] as number) < (right[position] as number) ? -1 : 1;
}

/** Yields each item with its page, in the order of `list`. The items of one page keep their order. */
function* mergeItems<Item>(
  list: MergedList<Item>,
  pages: readonly ShardPage<Item>[],
): Generator<{ item: Item; page: ShardPage<Item> }> {
  const sign = list.order === "asc" ? 1 : -1;
  const queues = pages.map((page) =>
    page.items.map((item) => ({ item, page, key: list.getSortKey(item, page.shardIndex) })).reverse(),
  );
  for (;;) {
    let firstQueue: (typeof queues)[number] | undefined;
    for (const queue of queues) {
      const [head, firstHead] = [queue.at(-1), firstQueue?.at(-1)];
      if (head && (!firstHead || sign * compareKeys(head.key, firstHead.key) < 0)) firstQueue = queue;
    }
    const next = firstQueue?.pop();
    if (!next) return;
    yield next;
  }
}

/** Returns how many items of each page are in the merged one. It ends where a shard's next item is unknown. */
function countMergedItems<Item>(
  list: MergedList<Item>,
  pages: readonly ShardPage<Item>[],
  limit: number,
): Map<ShardPage<Item>, number> {
  const counts = new Map(pages.map((page) => [page, 0]));
  const needsNextPage = (page: ShardPage<Item>): boolean =>
    page.nextCursor !== null && counts.get(page) === page.items.length;
  if (pages.some(needsNextPage)) return counts;
  let byteCount = 0;
  for (const { item, page } of mergeItems(list, pages).take(limit)) {
    counts.set(page, (counts.get(page) as number) + 1);
    byteCount += JSON.stringify(item).length;
    // The JSON of an item is larger than the text that `MAX_PAGE_BYTES` limits.
    if (needsNextPage(page) || byteCount >= 2 * MAX_PAGE_BYTES) break;
  }
  return counts;
}

function decodeMergedCursor(
  cursor: string | null | undefined,
  shardCount: number,
): { until?: number; cursors: string[] } {
  if (!cursor) return { cursors: Array(shardCount).fill("") };
  const [until = "", ...cursors] = cursor.split(CURSOR_SEPARATOR);
  if (cursors.length !== shardCount || !/^\d{0,15}$/.test(until)) throw createCursorError();
  return { until: until === "" ? undefined : Number(until), cursors };
}

/**
 * Returns one page of a list that spans shards. Its cursor has each shard's own. A shard whose page is used only in part
 * is read again with that limit, which gives the cursor after its last merged item.
 */
export async function readMergedPage<Item>(
  list: MergedList<Item>,
  query: { limit: number; cursor?: string | null; until?: number },
): Promise<Page<Item>> {
  const { shardIndexes } = list;
  const start = decodeMergedCursor(query.cursor, shardIndexes.length);
  const cursors = new Map(shardIndexes.map((shardIndex, position) => [shardIndex, start.cursors[position] as string]));
  let upperBound = start.until;

  async function readShardPage(shardIndex: number, limit: number): Promise<ShardPage<Item>> {
    const cursor = cursors.get(shardIndex) || null;
    const bound = cursor === null &&
      upperBound !== undefined && { until: Math.min(upperBound, query.until ?? upperBound) };
    return { ...(await list.readPage(shardIndex, { limit, cursor, ...bound })), shardIndex };
  }

  const unfinished = shardIndexes.filter((shardIndex) => cursors.get(shardIndex) !== FINISHED);
  const pages = await Promise.all(unfinished.map((shardIndex) => readShardPage(shardIndex, query.limit)));
  const counts = [...countMergedItems(list, pages, query.limit)];
  if (counts.some(([page, count]) => count < page.items.length)) {
    upperBound ??= await list.getUpperBound?.(pages.flatMap(({ items }) => items));
  }
  const usedPages = await Promise.all(
    counts.flatMap(([page, count]) => {
      if (count === page.items.length) return page;
      return count > 0 ? readShardPage(page.shardIndex, count) : [];
    }),
  );
  for (const { shardIndex, nextCursor } of usedPages) cursors.set(shardIndex, nextCursor ?? FINISHED);
  const isFinished = cursors.values().every((cursor) => cursor === FINISHED);
  return {
    items: Array.from(mergeItems(list, usedPages), ({ item }) => item),
    nextCursor: isFinished ? null : [upperBound ?? "", ...cursors.values()].join(CURSOR_SEPARATOR),
  };
}
