import type { FairnessKey } from "../destination.ts";
import type { HttpResult, Route } from "./transport.ts";

/** The client computes these headers from the URL and the body. */
const COMPUTED_HEADERS = new Set(["host", "content-length"]);

/** `Route.post` as a promise, for a request that a library has built. Never rejects. */
export function postAndWait(
  route: Route,
  headers: Readonly<Record<string, string>>,
  body: Buffer,
  timeoutMs: number,
  tenant: FairnessKey | undefined,
): Promise<HttpResult> {
  const headerList = Object.entries(headers)
    .map(([name, value]) => [name.toLowerCase(), value] as const)
    .filter(([name]) => !COMPUTED_HEADERS.has(name));
  return new Promise((resolve) => route.post(headerList.flat(), body, timeoutMs, resolve, { tenant }));
}
