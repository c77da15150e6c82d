import { HooklaneError } from "../../api/errors.ts";

const RAW_JSON_TEXT: unique symbol = Symbol.for("hooklane.rawJson");

export interface RawJson {
  readonly [RAW_JSON_TEXT]: string;
}

/** Wraps JSON text to pass as an event's `data`. Its numbers keep every digit. */
export function rawJson(text: string): RawJson {
  if (typeof text !== "string") throw new HooklaneError("INVALID_INPUT", "rawJson() takes JSON text, as a string.");
  return { [RAW_JSON_TEXT]: text };
}

/** Returns undefined unless `value` came from `rawJson`. */
export function getRawJsonText(value: unknown): string | undefined {
  return (value as Partial<RawJson> | null | undefined)?.[RAW_JSON_TEXT];
}
