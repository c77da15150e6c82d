import { getJson } from "../api/request.ts";
import type { Endpoint, Page } from "../api/types.ts";
import { stripScheme } from "../lib/format.ts";
import type { Query } from "../lib/route.ts";

export function getEndpointName({ description, url }: Pick<Endpoint, "description" | "url">): string {
  return description?.trim() || stripScheme(url);
}

/** Reads one page. The server applies `search` and the other filters, so no view needs the whole list. */
export function listEndpoints(query: Query, options?: { isUnscoped: boolean }): Promise<Page<Endpoint>> {
  return getJson(["endpoints"], query, options);
}
