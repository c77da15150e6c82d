import { REDACTED_VALUE } from "../domain/redacted-value.ts";

/** Shorter values are not redacted in other text: a string such as `v2` or `true` would match unrelated words. */
const MIN_SECRET_CHARS = 6;
/** Bounds the time that a tenant's header values can add to each response. */
const MAX_WORDS_PER_VALUE = 8;
const SIGNING_SECRET_PREFIX = "whsec_";
const SIGNING_SECRET_PATTERN = /whsec_(?:[\w+/=-]|\\\/){16,}/g;
const HTML_ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Returns `value` without a `Bearer` scheme, and its longest words, such as the cookies in a `cookie` header. */
function splitValue(value: string): string[] {
  const credential = value.replace(/^Bearer /, "");
  const words = credential.split(/[ ;,]/);
  return [credential, ...words.sort((a, b) => b.length - a.length).slice(0, MAX_WORDS_PER_VALUE)];
}

/** Returns `secret` as plain text, JSON, a URL and HTML quote it. PHP's JSON encoder also escapes slashes. */
function listEncodings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const html = secret.replace(/[&<>"]/g, (character) => HTML_ENTITIES[character] as string);
  return [secret, json, json.replaceAll("/", "\\/"), encodeURIComponent(secret.toWellFormed()), html];
}

/** Returns the number of characters at the end of `text` that may be the first part of `secret`. */
function getTrailingPrefixLength(text: string, secret: string): number {
  const index = text.indexOf(secret.slice(0, MIN_SECRET_CHARS), text.length - secret.length + 1);
  return index === -1 ? 0 : text.length - index;
}

/** Removes an endpoint's credentials, and anything in the form of a signing secret, from a receiver's text. */
export class Redactor {
  /** Longest first, so that no secret is replaced only in part. */
  readonly #secrets: readonly string[];

  constructor(values: readonly string[]) {
    const secrets = values.flatMap(splitValue).filter((secret) => secret.length >= MIN_SECRET_CHARS);
    this.#secrets = [...new Set(secrets.flatMap(listEncodings))].sort((a, b) => b.length - a.length);
  }

  /** If `isTruncated` is true, `text` may end in the first part of a secret, which is redacted too. */
  redact(text: string, isTruncated = false): string {
    let redacted = text;
    for (const secret of this.#secrets) redacted = redacted.replaceAll(secret, REDACTED_VALUE);
    if (redacted.includes(SIGNING_SECRET_PREFIX)) redacted = redacted.replace(SIGNING_SECRET_PATTERN, REDACTED_VALUE);
    if (!isTruncated) return redacted;
    const prefixLength = Math.max(0, ...this.#secrets.map((secret) => getTrailingPrefixLength(redacted, secret)));
    return prefixLength === 0 ? redacted : redacted.slice(0, -prefixLength) + REDACTED_VALUE;
  }
}
