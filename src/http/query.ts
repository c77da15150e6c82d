import { HooklaneError } from "../api/errors.ts";

const toNumber = (text: string): unknown => (/^\d+$/.test(text) ? Number(text) : text);
const toBoolean = (text: string): unknown => (text === "true" || text === "false" ? text === "true" : text);

/** An unescaped "+" before the UTC offset arrives as a space. `2027` and `20270131` are not read as epoch milliseconds. */
const toInstant = (text: string): unknown =>
  /^(0|\d{11,})$/.test(text) ? Number(text) : text.replace(/(?<=T[\d:.]+) (?=\d\d:\d\d$)/, "+");

/** An unrecognized value stays a string, which the route's schema then rejects. */
const PARSERS = new Map<string, (text: string) => unknown>([
  ["limit", toNumber],
  ["responseStatus", toNumber],
  ["failing", toBoolean],
  ["includeArchived", toBoolean],
  ["withoutTenant", toBoolean],
  ["since", toInstant],
  ["until", toInstant],
  ["status", (text) => text.split(",")],
]);

/** Converts a query string to the library's query object. */
export function parseQuery(url: string): Record<string, unknown> {
  if (!url.includes("?")) return {};
  const params = new URL(url).searchParams;
  const entries = [...new Set(params.keys())].map((key): [string, unknown] => {
    const values = params.getAll(key);
    if (values.length > 1 && key !== "status") throw createQueryError(`${JSON.stringify(key)} appears more than once`);
    const text = values.join(",");
    return [key, PARSERS.get(key)?.(text) ?? text];
  });
  const { withoutTenant = false, ...query } = Object.fromEntries(entries);
  if (withoutTenant === false) return query;
  if (withoutTenant !== true || "tenantId" in query)
    throw createQueryError("Specify either tenantId or withoutTenant=true");
  return { ...query, tenantId: null };
}

function createQueryError(cause: string): HooklaneError {
  return new HooklaneError("INVALID_INPUT", `Invalid query. ${cause}.`);
}
