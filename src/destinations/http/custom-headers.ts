import * as z from "zod/mini";
import type { IssueReason } from "../../api/errors.ts";

const MAX_HEADER_COUNT = 32;
/** Servers commonly reject a request whose headers exceed 8 to 16 KiB. */
const MAX_HEADER_BYTES = 8_192;
const NAME_PATTERN = /^[!#$%&'*+.^_`|~0-9a-z-]{1,128}$/;
const VALUE_PATTERN = /^[\t\x20-\x7e]*$/;

/** Headers that Hooklane sets, or that control the connection or message framing. */
const RESERVED_NAMES = new Set([
  "connection",
  "content-encoding",
  "content-length",
  "content-type",
  "expect",
  "host",
  "http2-settings",
  "keep-alive",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
]);

function findHeaderProblem(
  name: string,
  value: string,
  seen: ReadonlyMap<string, string>,
): [IssueReason, string] | undefined {
  if (RESERVED_NAMES.has(name) || /^(webhook|proxy)-/.test(name)) return ["reserved", "is reserved. Use another name"];
  if (seen.has(name)) return ["duplicate", "is listed twice. Header names are case-insensitive"];
  // Other characters would be sent as Latin-1, and would not match at a receiver that expects UTF-8.
  if (!VALUE_PATTERN.test(value)) return ["invalid_value", "must be printable ASCII on one line. Encode anything else"];
  return undefined;
}

function normalizeHeaders(headers: Record<string, string>, { issues }: z.core.ParsePayload): Record<string, string> {
  const addIssue = (reason: IssueReason, message: string, ...path: string[]): unknown =>
    issues.push({ code: "custom", input: "", message, path, params: { reason } });
  const entries = Object.entries(headers);
  const bytes = entries.reduce((sum, [name, value]) => sum + name.length + value.length, 0);
  if (entries.length > MAX_HEADER_COUNT || bytes > MAX_HEADER_BYTES) {
    addIssue("too_large", `must be at most ${MAX_HEADER_COUNT} headers and ${MAX_HEADER_BYTES} bytes`);
    return {};
  }
  const normalized = new Map<string, string>();
  for (const [index, [rawName, rawValue]] of entries.entries()) {
    const [name, value] = [rawName.trim().toLowerCase(), rawValue.trim()];
    const problem = findHeaderProblem(name, value, normalized);
    // An invalid name is not quoted: it is often an entire pasted header line, including a token.
    if (!NAME_PATTERN.test(name))
      addIssue(
        "invalid_format",
        `name ${index + 1} is not a header name. Use letters, digits and hyphens, with no colon`,
      );
    else if (problem) addIssue(...problem, name);
    normalized.set(name, value);
  }
  return Object.fromEntries(normalized);
}

/** Outputs lower-case names and trimmed values. Its error messages never contain a header value. */
export const customHeaders: z.ZodMiniType<Record<string, string>> = z.pipe(
  z.record(z.string(), z.string()),
  z.transform(normalizeHeaders),
);
