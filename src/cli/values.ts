import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import type { TimeRange } from "../api/common.ts";
import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import { duration, instant } from "../validation/fields.ts";
import { createInvalidInputError } from "./errors.ts";

/** The maximum of `limits.bodyBytes`. */
const MAX_INPUT_BYTES = 64 * 1024 * 1024;

/** Strips a byte-order mark, and throws on invalid UTF-8 instead of inserting replacement characters. */
const utf8 = new TextDecoder("utf-8", { fatal: true });

export const NOT_UTF8 = "is not UTF-8 text. Save it as UTF-8, uncompressed";

export function decodeUtf8(bytes: Uint8Array, subject: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw createInvalidInputError(`${subject} ${NOT_UTF8}.`);
  }
}

/** Yields the bytes of a file, or of standard input for `-`. Ends without an error when `signal` aborts. */
export async function* readChunks(path: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const stream: Readable = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 128 * 1024 });
  signal?.addEventListener("abort", () => stream.destroy());
  try {
    if (!signal?.aborted) yield* stream;
  } catch (error) {
    if (!signal?.aborted)
      throw createInvalidInputError(`Cannot read ${JSON.stringify(path)} (${getErrorMessage(error)}).`);
  }
}

/** Reads a stream into one buffer of at most `MAX_INPUT_BYTES`. */
export async function readAllBytes(source: AsyncIterable<Buffer>, subject: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > MAX_INPUT_BYTES) throw new HooklaneError("LIMIT_EXCEEDED", `${subject} exceeds 64 MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string): Promise<string> {
  const subject = JSON.stringify(path);
  return decodeUtf8(await readAllBytes(readChunks(path), subject), subject);
}

/** Returns a flag's literal value, or the contents of a file for `@path`, or standard input for `@-`. */
export async function readValue<CommandFlags extends string | undefined>(
  value: CommandFlags,
): Promise<string | CommandFlags> {
  return value?.startsWith("@") ? (await readText(value.slice(1))).trim() : value;
}

/** Prefixes the message of an error that `read` throws. */
export function withErrorPrefix<Value>(prefix: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw createInvalidInputError(`${prefix}: ${getErrorMessage(error)}`);
  }
}

export interface RangeFlags {
  since?: string;
  until?: string;
}

export function parseTimeRange({ since, until }: RangeFlags): TimeRange {
  return { since: parseTimeFlag("--since", since), until: parseTimeFlag("--until", until) };
}

/** A duration counts from now, in `direction`. */
export function parseTimeFlag(
  flag: string,
  input: string | undefined,
  direction: "past" | "future" = "past",
): number | undefined {
  if (input === undefined) return undefined;
  const offset = duration().safeParse(input);
  if (offset.success && /[a-z]/.test(input)) return Date.now() + (direction === "past" ? -offset.data : offset.data);
  // Accepts a space instead of the T, as databases and logs print it.
  const time = instant.safeParse(input.trim().replace(" ", "T"));
  if (time.success) return time.data;
  const durationName = direction === "past" ? "an age" : "a delay";
  throw createInvalidInputError(
    `${flag} must be a time with its zone (2027-01-31T09:00:00Z), a date (2027-01-31), or ${durationName} (2h).`,
  );
}
