import { HooklaneError } from "../../api/errors.ts";
import type { EventFields } from "../../api/events.ts";
import type { Config } from "../../config/config.ts";
import { parseEvent } from "../../http/event-json.ts";
import { isObject } from "../../http/null-fields.ts";
import { prepareEvent } from "../../publish/prepare.ts";
import type { Context } from "../../runtime/context.ts";
import type { NewEvent } from "../../store/queries/publish.ts";
import type { Scope } from "../../validation/tenant-scope.ts";
import { createInvalidInputError, summarizeError } from "../errors.ts";
import { decodeUtf8, NOT_UTF8 } from "../values.ts";
import { type Line, readLines } from "./lines.ts";

/**
 * The bytes of a line that are allowed for fields other than `data` or `body`. Quoting a pre-serialized `body` at most
 * doubles its size.
 */
const ENVELOPE_BYTES = 1024 * 1024;

/** Hints for common invalid JSON from exporters, which the parser's own message does not explain. */
const SYNTAX_HINTS: readonly [RegExp, string][] = [
  [/}\r\s*{/, "The lines end in CR alone. Save the file with LF or CRLF."],
  [/[:,[] ?-?(NaN|Infinity) ?[,\]}]/, "JSON has no NaN or Infinity. Write null, or a string."],
  [/}, ?$/, "Remove the comma at the end of the line."],
];

/** The flags' values, used for the fields that a line omits. */
export type Defaults = EventFields & { type: string | undefined };

export interface ReadOptions {
  defaults: Defaults;
  scope: Scope;
  fromLine: number;
}

export interface Batch {
  events: NewEvent[];
  lineErrors: { line: number; cause: unknown }[];
  lastLine: number;
  /** The number of input bytes up to the end of `lastLine`. */
  bytesRead: number;
}

/** Reads JSON Lines as validated events. An invalid line does not affect the others. */
export async function* readValidatedBatches(
  chunks: AsyncIterable<Buffer>,
  { defaults, scope, fromLine }: ReadOptions,
  { config, eventTypes }: Context,
): AsyncGenerator<Batch> {
  let isJsonLines = false;
  let bytesRead = 0;
  for await (const lines of readLines(chunks, getMaxLineBytes(config))) {
    if (!isJsonLines) isJsonLines = checkFormat(lines);
    const storedTypes = await eventTypes.refresh();
    const events: Batch["events"] = [];
    const lineErrors: Batch["lineErrors"] = [];
    let lastLine = fromLine - 1;
    for (const line of lines) {
      bytesRead += (line.bytes?.length ?? 0) + 1;
      if (line.number < fromLine) continue;
      lastLine = line.number;
      try {
        const event = readEvent(line, defaults, config);
        if (!event) continue;
        const prepared = await prepareEvent(event, { scope, broadcast: false }, config);
        storedTypes.assertValidEvent(prepared);
        events.push(prepared);
      } catch (cause) {
        lineErrors.push({ line: line.number, cause });
      }
    }
    yield { events, lineErrors, lastLine, bytesRead };
  }
}

function getMaxLineBytes({ limits }: Config): number {
  return 2 * limits.bodyBytes + ENVELOPE_BYTES;
}

/** Undefined for a blank line. */
function readEvent({ bytes }: Line, defaults: Defaults, config: Config): object | undefined {
  if (!bytes) throw new HooklaneError("LIMIT_EXCEEDED", `The line is longer than ${getMaxLineBytes(config)} bytes.`);
  const text = decodeUtf8(bytes, "The line").trim();
  if (text === "") return undefined;
  const event = parseLine(text);
  if (!isObject(event))
    throw createInvalidInputError('Each line must be an object, such as {"type":"order.created","data":{}}.');
  return { ...defaults, ...event };
}

function parseLine(text: string): unknown {
  try {
    return parseEvent(text);
  } catch (error) {
    const hint = SYNTAX_HINTS.find(([pattern]) => pattern.test(text))?.[1];
    throw hint ? createInvalidInputError(`${summarizeError(error).message} ${hint}`) : error;
  }
}

/**
 * Rejects a file in another format by its first line. Continuing would report an error for most lines, and publish
 * those that happen to be complete objects. Returns false if all `lines` are blank.
 */
function checkFormat(lines: readonly Line[]): boolean {
  for (const { bytes } of lines) {
    const text = bytes?.toString().trim();
    if (text === "") continue;
    if (text?.includes("\0")) throw createInvalidInputError(`The file ${NOT_UTF8}.`);
    if (text?.startsWith("[") || text === "{") {
      const filter = text === "{" ? "." : "'.[]'";
      throw createInvalidInputError(
        `The file is not JSON Lines, with one complete event per line. "jq -c ${filter}" converts it.`,
      );
    }
    return true;
  }
  return false;
}
