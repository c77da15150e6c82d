/** Formats a value for a `JsonField`. */
export function formatJsonField(value: unknown): string {
  return (value ?? null) === null ? "" : JSON.stringify(value, null, 2);
}

/** Returns `null`, which clears a stored field, for empty text, and `undefined` for a field that was not edited. */
export function parseJsonField(noun: string, text: string | undefined): unknown {
  if (text === undefined) return undefined;
  try {
    return JSON.parse(text.trim() || "null");
  } catch (error) {
    throw new Error(`The ${noun} is not valid JSON. ${(error as Error).message}`);
  }
}

/** Like `parseJsonField`, for plain text. */
export function parseTextField(text: string | undefined): string | null | undefined {
  return text === undefined ? undefined : text.trim() || null;
}
