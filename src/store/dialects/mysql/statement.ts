import type { Statement } from "../../bridges/bridge.ts";

export function createStatement(text: string, params: readonly (string | null)[] = [], returnsRows = true): Statement {
  return { text, fragments: text.split("?"), params, returnsRows };
}

export function toBase64(text: string): string {
  return Buffer.from(text).toString("base64");
}

/** A driver returns a binary column as a `Buffer` or a `Uint8Array`. */
export function toText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (value instanceof Buffer) return value.toString();
  return value instanceof Uint8Array
    ? Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString()
    : String(value);
}
