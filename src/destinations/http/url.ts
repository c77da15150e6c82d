import { unescape as percentDecode } from "node:querystring";
import { type UrlRefusal, UrlValidationError } from "../../api/errors.ts";

const MAX_URL_BYTES = 4_096;
const URL_HINT = "Use an absolute URL, such as https://example.com/hooks";

export interface EndpointUrl {
  /** Normalized, and without user, password or fragment. */
  url: string;
  username: string;
  password: string;
}

/** In text that is not a valid URL, a password can be anywhere before the last `@`. */
function redactCredentials(text: string): string {
  const scheme = /^[a-z]{1,16}:\/\//i.exec(text)?.[0] ?? "";
  const end = text.lastIndexOf("@");
  return (end === -1 ? text : `${scheme}***${text.slice(end)}`).slice(0, MAX_URL_BYTES);
}

export function parseEndpointUrl(text: string): EndpointUrl {
  const trimmed = text.trim();
  const createUrlError = (reason: UrlRefusal, problem: string): UrlValidationError =>
    new UrlValidationError(`The URL ${problem}.`, { reason, url: redactCredentials(trimmed) });
  const lengthProblem = `is longer than ${MAX_URL_BYTES} bytes. Shorten it`;

  if (Buffer.byteLength(trimmed) > MAX_URL_BYTES) throw createUrlError("parse", lengthProblem);
  // `URL` silently removes line breaks, which would join two pasted URLs into one.
  if (/[\p{Cc}\p{Cs}\u200b]/u.test(trimmed)) {
    throw createUrlError("parse", "contains a line break or an invisible character. Remove it");
  }
  if (!URL.canParse(trimmed)) {
    const hint = trimmed.includes("@") ? ", and percent-encode any / ? or # in its password" : "";
    throw createUrlError("parse", `cannot be parsed. ${URL_HINT}${hint}`);
  }
  const url = new URL(trimmed);
  if (url.protocol !== "https:" && url.protocol !== "http:") {
    throw createUrlError("scheme", `does not start with https:// or http://. ${URL_HINT}`);
  }
  if (url.port === "0") throw createUrlError("parse", "has port 0. Use a port from 1 to 65535");

  const username = percentDecode(url.username);
  const password = percentDecode(url.password);
  if (username.includes(":") || /\p{Cc}/u.test(username + password)) {
    throw createUrlError("parse", "has a colon in its user, or a control character in its user or password. Remove it");
  }
  url.username = "";
  url.password = "";
  url.hash = "";
  if (url.href.length > MAX_URL_BYTES)
    throw createUrlError("parse", `${lengthProblem}: each encoded byte counts as three`);
  return { url: url.href, username, password };
}

/** Returns the host in the form that sockets and resolvers expect: an IPv6 address has no brackets. */
export function getHost(url: URL): string {
  return url.hostname.startsWith("[") ? url.hostname.slice(1, -1) : url.hostname;
}

export function getPort(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}
