import { getErrorMessage } from "../../api/errors.ts";
import { ExactNumber, losesDigits } from "./exact-number.ts";

/** A double keeps any number that has at most 15 digits and an exponent of at most two digits. */
const POSSIBLY_INEXACT_NUMBER = /(?:^|[:,[\s])-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3})/;

/** Parses `text`, replacing each number for which `keepsSource` returns true with an `ExactNumber`. */
export function parseWithNumberSources(text: string, keepsSource: (value: number, source: string) => boolean): unknown {
  return JSON.parse(text, (_key, value: unknown, { source = "" }) =>
    typeof value === "number" && keepsSource(value, source) ? new ExactNumber(source) : value,
  );
}

/** Parses a body that may be serialized again. A number that a double would round becomes an `ExactNumber`. */
export function parseExact(text: string): unknown {
  // A reviver makes JSON.parse several times slower, so it runs only where the text may need it.
  return POSSIBLY_INEXACT_NUMBER.test(text) ? parseWithNumberSources(text, losesDigits) : JSON.parse(text);
}

/** The message of a `JSON.parse` error, without the excerpt of the input that V8 quotes, which could be a secret. */
export function describeSyntaxError(error: unknown): string {
  return getErrorMessage(error).replace(/(?:^|,? )(?:\.\.\.)?".*$/s, "") || "Unexpected text";
}

/** Returns the `data` member of a received body, or the whole body if it has none. */
export function getEventData(body: unknown): unknown {
  return typeof body === "object" && body !== null && "data" in body ? body.data : body;
}
