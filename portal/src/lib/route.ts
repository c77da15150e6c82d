import { batch, signal } from "@preact/signals";
import { createPersistentSignal } from "./persistent-signal.ts";
import { theme } from "./theme.ts";

export interface Route {
  segments: string[];
  query: URLSearchParams;
}

export type Query = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** The query parameters that store pagination cursors, one for each table of a page. */
const CURSOR_PARAMETERS = ["cursors", "deliveryCursors"] as const;

export type CursorParameter = (typeof CURSOR_PARAMETERS)[number];

export const token = createPersistentSignal("sessionStorage", "token");

/** The view's whole state: page, filters, period and pagination. It mirrors the URL fragment. */
export const route = signal<Route>({ segments: [], query: new URLSearchParams() });

/** The query string of the latest visit to each list, by path, encoded as URL parameters. */
const listQueries = createPersistentSignal("sessionStorage", "lists");

/** Returns the query string with its question mark. Empty values are omitted. */
export function formatQuery(query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => ((value ?? "") === "" ? [] : [[key, String(value)]]));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

export function formatPath(segments: readonly string[], query: Query = {}): string {
  return `/${segments.map(encodeURIComponent).join("/")}${formatQuery(query)}`;
}

/** Unlike `decodeURIComponent`, this does not throw on a truncated link. It keeps `+`, which base64 keys contain. */
function parseParameters(text: string): URLSearchParams {
  return new URLSearchParams(text.replaceAll("+", "%2B"));
}

function setRoute(pathAndQuery: string): void {
  const [path = "", ...queryParts] = pathAndQuery.split("?");
  const decodeSegment = (segment: string): string => parseParameters(`_=${segment}`).get("_") ?? "";
  const segments = path.split("/").filter(Boolean).map(decodeSegment);
  const query = new URLSearchParams(queryParts.join("?"));
  // The path of a list is /<section> or /tenants/<id>/<section>.
  if (segments.length % 2 === 1) {
    const queries = new URLSearchParams(listQueries.value ?? "");
    queries.set(`#${formatPath(segments)}`, String(query));
    listQueries.value = String(queries);
  }
  route.value = { segments, query };
}

/** Appends to the link of a list the filters and pagination of the latest visit to it. */
export function restoreListQuery(listHref: string): string {
  const query = new URLSearchParams(listQueries.value ?? "").get(listHref);
  return query ? `${listHref}?${query}` : listHref;
}

/** The tenant of a route `/tenants/<id>/…`, in which the operator views that tenant's portal. */
export function getRouteTenantId(): string | undefined {
  const [prefix, tenantId] = route.peek().segments;
  return prefix === "tenants" ? tenantId : undefined;
}

/** Keeps `route` equal to the fragment, which is a route (`#/endpoints`) or link parameters (`#token=…&theme=dark`). */
export function syncRouteWithUrl(): void {
  const readFragment = (): void => {
    const fragment = location.hash.slice(1);
    let path = fragment;
    if (!fragment.startsWith("/")) {
      const parameters = parseParameters(fragment);
      // A renewed token without `path` keeps the current view, including what `updateQuery` has changed.
      const { segments, query } = route.value;
      const currentPath = formatPath(segments, Object.fromEntries(query));
      path = `/${(parameters.get("path") ?? (fragment && currentPath)).replace(/^\//, "")}`;
      // Remove the token from the URL immediately, so that it is neither bookmarked nor shared.
      history.replaceState(null, "", `#${path}`);
      if (parameters.has("token")) token.value = parameters.get("token")?.trim() || null;
      if (/^(light|dark)$/.test(parameters.get("theme") ?? "")) theme.value = parameters.get("theme");
    }
    setRoute(path);
  };
  // A URL without a fragment selects the app's own login, which an earlier user's token must not override.
  if (location.hash === "") token.value = null;
  addEventListener("hashchange", () => batch(readFragment));
  readFragment();
}

/** Changes query parameters without adding a history entry. A change of any filter resets the pagination. */
export function updateQuery(changes: Query): void {
  const { segments, query } = route.value;
  const isPagination = CURSOR_PARAMETERS.some((name) => name in changes);
  const clearedCursors = isPagination ? {} : Object.fromEntries(CURSOR_PARAMETERS.map((name) => [name, null]));
  const path = formatPath(segments, { ...Object.fromEntries(query), ...clearedCursors, ...changes });
  history.replaceState(null, "", `#${path}`);
  setRoute(path);
}
