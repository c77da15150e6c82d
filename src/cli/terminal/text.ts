import type { WriteStream } from "node:tty";
import { styleText } from "node:util";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";

const URL_PASSWORD = /(:\/\/[^\s/:@"]{0,256}:)[^\s"]{0,2048}@/g;

export type Color = "red" | "green" | "yellow" | "dim" | "bold";

/** Indents each line, so that none can be mistaken for the command's own output. */
export function indent(text: string): string {
  return text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `  ${escapeControlCharacters(line)}`)
    .join("\n");
}

/** `JSON.stringify` leaves DEL, C1 controls and bidirectional marks as they are. */
export function toJson(value: unknown): string {
  return escapeControlCharacters(JSON.stringify(value));
}

/** Redacts passwords, secrets and tokens: an error message may quote a mistyped argument. */
export function redactSecrets(message: string): string {
  return message.replace(URL_PASSWORD, "$1***@").replace(/\b(whsec_|whsk_|hlt_|hlk_)[\w+/=.-]{8,}/g, "$1***");
}

export function colorize(color: Color, text: string, stream: WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(color, text, { stream }) : text;
}

/** Formats with second precision, in a form that --since accepts. */
export function formatTimestamp(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, "Z");
}

/** Formats the local time of day, for live output. */
export function formatTimeOfDay(time: Date): string {
  return colorize("dim", time.toTimeString().slice(0, 8));
}

export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? singular : plural}`;
}

export function formatAge(ms: number): string {
  const seconds = Math.round(ms / 1_000);
  if (seconds < 120) return `${seconds}s`;
  return seconds < 7_200 ? `${Math.round(seconds / 60)}m` : `${Math.round(seconds / 3_600)}h`;
}
