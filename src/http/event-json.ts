import { HooklaneError } from "../api/errors.ts";
import { eventInput } from "../publish/input.ts";
import { describeSyntaxError } from "../util/json/parse.ts";
import { rawJson } from "../util/json/raw-json.ts";
import { isObject } from "./null-fields.ts";

const EVENT_FIELDS = Object.keys(eventInput.shape);

/** Parses one event. `data` keeps its source text, so that no number in it is rounded. */
export function parseEvent(text: string): unknown {
  return normalizeEvent(parseJson(text), text);
}

/** Parses `{"events":[…]}`, each event as `parseEvent` does. */
export function parseBatch(text: string): unknown {
  const batch = parseJson(text);
  if (isObject(batch) && Array.isArray(batch.events)) {
    const sources = splitJsonContainer(getMemberSource(text, "events"));
    batch.events = batch.events.map((event, index) => normalizeEvent(event, sources[index] as string));
  }
  return batch;
}

/** Parses the options of a test event, where `data: null` counts as absent and so selects the catalogue's example. */
export function parseTestEvent(text: string): unknown {
  const options = parseJson(text);
  if (isObject(options) && options.data === null) delete options.data;
  return normalizeEvent(options, text);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new HooklaneError("INVALID_INPUT", `This is not valid JSON (${describeSyntaxError(error)}).`);
  }
}

/** A `null` field counts as absent. `data: null` is a value, unless the event has a `body` instead. */
function normalizeEvent(event: unknown, source: string): unknown {
  if (!isObject(event)) return event;
  for (const name of EVENT_FIELDS) {
    if (event[name] === null && (name !== "data" || typeof event.body === "string")) delete event[name];
  }
  if ("data" in event) event.data = rawJson(getMemberSource(source, "data"));
  return event;
}

/** Returns the source text of an existing member. For a duplicate name it is the last one, as in `JSON.parse`. */
export function getMemberSource(object: string, name: string): string {
  const parts = splitJsonContainer(object);
  const key = parts.findLastIndex((part, index) => index % 2 === 0 && JSON.parse(part) === name);
  return parts[key + 1] as string;
}

/**
 * Splits a valid JSON array into its items, or an object into alternating keys and values.
 * `JSON.parse` exposes source text only for primitives.
 */
function splitJsonContainer(json: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  for (let index = 0; index < json.length; index++) {
    const char = json[index];
    if (char === '"') {
      for (index++; json[index] !== '"'; index++) if (json[index] === "\\") index++;
    } else if (char === "{" || char === "[") {
      if (++depth === 1) start = index + 1;
    } else if (char === "}" || char === "]" ? depth-- === 1 : depth === 1 && (char === "," || char === ":")) {
      parts.push(json.slice(start, index).trim());
      start = index + 1;
    }
  }
  return parts;
}
