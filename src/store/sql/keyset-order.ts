import { raw, type Sql, sql } from "./sql.ts";

export type SortOrder = "asc" | "desc";

/** Returns the ORDER BY item of a list that is sorted by the unique `column`, and the condition for rows after `after`. */
export function buildKeysetOrder(
  column: string,
  order: SortOrder | undefined,
  after: string | number | undefined,
): { orderBy: Sql; isAfter: Sql | false } {
  const [direction, comparison] = order === "desc" ? ["desc", "<"] : ["asc", ">"];
  return {
    orderBy: raw(`${column} ${direction}`),
    isAfter: after !== undefined && sql`${raw(`${column} ${comparison}`)} ${after}`,
  };
}
