/** Control characters, lone surrogates, bidirectional controls and line separators. */
const TERMINAL_CONTROL_CHARACTERS = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Returns `text` as one line, with each character that a terminal would interpret written as a JSON escape. */
export function escapeControlCharacters(text: string): string {
  return text.replace(
    TERMINAL_CONTROL_CHARACTERS,
    (char) => SHORT_ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
