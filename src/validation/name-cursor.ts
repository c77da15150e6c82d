import type { Page } from "../api/common.ts";
import { createCursorError } from "./cursor.ts";
import { nameSchema } from "./fields.ts";

function encodeNameCursor(name: string): string {
  return Buffer.from(name).toString("base64url");
}

/** Returns the name after which the page starts, or undefined for the first page. */
export function decodeNameCursor(cursor: string | null | undefined): string | undefined {
  if (!cursor) return undefined;
  const name = Buffer.from(cursor, "base64url").toString();
  if (encodeNameCursor(name) === cursor && nameSchema.safeParse(name).success) return name;
  throw createCursorError();
}

/**
 * Builds a page of a list that is ordered by a unique name. An item beyond `limit` indicates that a next page exists.
 */
export function toNamePage<Item>(items: readonly Item[], limit: number, getName: (item: Item) => string): Page<Item> {
  const lastItem = items.length > limit ? items[limit - 1] : undefined;
  return { items: items.slice(0, limit), nextCursor: lastItem ? encodeNameCursor(getName(lastItem)) : null };
}
