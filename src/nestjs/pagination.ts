import type { Page, PageQuery } from "../api/common.ts";

const MAX_PAGE_SIZE = 1_000;

/** Returns `limit` items from `offset` of a cursor-paginated list. The items before `offset` are read and discarded. */
export async function collectPages<Item>(
  list: (page: PageQuery) => Promise<Page<Item>>,
  { offset = 0, limit = Infinity } = {},
): Promise<Item[]> {
  const collected: Item[] = [];
  let cursor: string | null = null;
  for (let readCount = 0; collected.length < limit;) {
    const page: Page<Item> = await list({ cursor, limit: Math.min(MAX_PAGE_SIZE, offset + limit - readCount) });
    collected.push(...page.items.slice(Math.max(0, offset - readCount)));
    readCount += page.items.length;
    cursor = page.nextCursor;
    if (cursor === null) break;
  }
  return collected;
}
