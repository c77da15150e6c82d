import type { Page } from "../api/types.ts";
import { type CursorParameter, route, updateQuery } from "./route.ts";
import { type Resource, useResource } from "./use-resource.ts";

export interface Pages<Item> extends Resource<Page<Item>> {
  /** Starts at 1. */
  pageNumber: number;
  goToPrevious: (() => void) | undefined;
  goToNext: (() => void) | undefined;
}

/** Paginates by cursor. The URL's `parameter` stores the cursors of all pages up to the current one. */
export function usePages<Item>(
  key: unknown,
  load: (cursor: string | undefined) => Promise<Page<Item>>,
  intervalMs = 0,
  parameter: CursorParameter = "cursors",
): Pages<Item> {
  const cursors = route.value.query.get(parameter)?.split(" ").filter(Boolean) ?? [];
  const resource = useResource([key, cursors], () => load(cursors.at(-1)), intervalMs);
  const nextCursor = resource.value?.nextCursor;
  const setCursors = (nextCursors: string[]): void => updateQuery({ [parameter]: nextCursors.join(" ") });
  return {
    ...resource,
    pageNumber: cursors.length + 1,
    goToPrevious: cursors.length > 0 ? () => setCursors(cursors.slice(0, -1)) : undefined,
    goToNext: nextCursor ? () => setCursors([...cursors, nextCursor]) : undefined,
  };
}
