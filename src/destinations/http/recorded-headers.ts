import { REDACTED_VALUE } from "../../domain/redacted-value.ts";
import type { DestinationSettings } from "../destination.ts";
import type { Redactor } from "../redactor.ts";
import { joinHeaderValues, sanitizeText } from "./http-result.ts";
import type { ResponseHeaders } from "./transport.ts";

const MAX_HEADER_COUNT = 50;
const MAX_NAME_CHARS = 128;
const MAX_VALUE_CHARS = 1_024;
/** The limit on the total length of the recorded names and values, for the request and the response separately. */
const MAX_TOTAL_CHARS = 4_096;

const CREDENTIAL_NAME_PATTERN =
  /cookie|auth(?!enticate$)|token|secret|passw|credential|session|jwt|[cx]srf|(^|[-_]|api)key$/;
const URL_LOGIN_PATTERN = /(?<=:\/\/)[^\s/?#]*@/g;

type CustomHeaders = Pick<DestinationSettings, "customHeaders">;

/** Keeps the headers that fit within the limits, in order. `getValue` is called only while there is capacity. */
function collectHeaders(names: readonly string[], getValue: (name: string) => string): Record<string, string> {
  const entries: [string, string][] = [];
  let remainingChars = MAX_TOTAL_CHARS;
  for (const name of names.slice(0, MAX_HEADER_COUNT)) {
    if (name.length > Math.min(MAX_NAME_CHARS, remainingChars)) continue;
    const value = sanitizeText(getValue(name).replace(/[\r\n]/g, " "), MAX_VALUE_CHARS);
    if (name.length + value.length > remainingChars) continue;
    remainingChars -= name.length + value.length;
    entries.push([sanitizeText(name, MAX_NAME_CHARS), value]);
  }
  return Object.fromEntries(entries);
}

/** `headerList` alternates names and values. The values of `authorization` and of all custom headers are redacted. */
export function recordRequestHeaders(
  headerList: readonly string[],
  { customHeaders }: CustomHeaders,
): Record<string, string> {
  const headers = new Map<string, string>();
  for (let index = 0; index < headerList.length; index += 2) {
    headers.set(headerList[index] as string, headerList[index + 1] as string);
  }
  const isCredential = (name: string): boolean => name === "authorization" || Object.hasOwn(customHeaders, name);
  // Custom headers are sorted last, so that `MAX_TOTAL_CHARS` drops them before the signature headers.
  const names = [...headers.keys()].sort((a, b) => Number(isCredential(a)) - Number(isCredential(b)));
  return collectHeaders(names, (name) => (isCredential(name) ? REDACTED_VALUE : (headers.get(name) as string)));
}

/** Redacts cookies, headers whose names indicate a credential, and any echo of the endpoint's own credentials. */
export function recordResponseHeaders(
  headers: ResponseHeaders,
  { customHeaders }: CustomHeaders,
  redactor: Redactor,
): Record<string, string> {
  const names = Object.keys(headers).filter((name) => headers[name] !== undefined);
  return collectHeaders(names, (name) => {
    if (CREDENTIAL_NAME_PATTERN.test(name) || Object.hasOwn(customHeaders, name)) return REDACTED_VALUE;
    const value = redactor.redact(joinHeaderValues(headers[name]) ?? "");
    return value.replace(URL_LOGIN_PATTERN, `${REDACTED_VALUE}@`);
  });
}
