import { isDeepStrictEqual } from "node:util";
import type { EventContent } from "../api/events.ts";
import type { Config } from "../config/config.ts";
import { parseExact } from "../util/json/parse.ts";
import { restoreDigits } from "../util/json/restore-digits.ts";
import { type JsonLimits, serializeJson } from "../util/json/serialize.ts";

/** JSON text from the caller. `field` is `data` for a `rawJson`, and `body` for a complete request body. */
interface TextContent {
  kind: "text";
  field: "data" | "body";
  text: string;
  /** If true, the event's data is the `data` member of `text`. Otherwise it is all of `text`. */
  isEnvelope: boolean;
}

export type Content = { kind: "value"; data: unknown } | TextContent;

/** Returns the event's data within `parsed`, which is the parsed `content.text`. */
export function selectData({ isEnvelope }: TextContent, parsed: unknown): unknown {
  return isEnvelope ? (parsed as { data: unknown }).data : parsed;
}

function serializeWithData(content: TextContent, parsed: unknown, data: unknown, limits: JsonLimits): string {
  // Checked separately because an envelope would otherwise omit undefined data without an error.
  const value = content.isEnvelope && data !== undefined ? { ...(parsed as object), data } : data;
  return serializeJson(value, content.field, limits);
}

/** Replaces the data with the output of its schema. Text that the schema left unchanged keeps its exact bytes. */
export function applySchemaOutput(content: Content, output: unknown, limits: JsonLimits): Content {
  if (content.kind === "value") return { kind: "value", data: output };
  // Parsed again, because the schema may have modified its argument.
  const parsed: unknown = JSON.parse(content.text);
  if (isDeepStrictEqual(output, selectData(content, parsed))) return content;
  const outputText = serializeWithData(content, parsed, output, limits);
  return { ...content, text: restoreDigits(outputText, content.text, content.field) };
}

function applyRedaction(content: Content, event: Omit<EventContent, "data">, { redact, limits }: Config): Content {
  if (!redact.data) return content;
  if (content.kind === "value") {
    const data = redact.copyData === false ? content.data : parseExact(serializeJson(content.data, "data", limits));
    return { kind: "value", data: redact.data(data, event) };
  }
  const parsed = parseExact(content.text);
  const data = redact.data(selectData(content, parsed), event);
  return { ...content, text: serializeWithData(content, parsed, data, limits) };
}

/** Returns the request body that is stored, signed and sent. */
export function buildBody(
  input: Content,
  event: Omit<EventContent, "data">,
  config: Config,
  useEnvelope: boolean,
): string {
  const content = applyRedaction(input, event, config);
  if (content.kind === "text" && content.field === "body") return content.text;
  const data = content.kind === "value" ? serializeJson(content.data, "data", config.limits) : content.text;
  if (!useEnvelope) return data;
  const timestamp = config.bodyTimestamp ? `"timestamp":"${new Date().toISOString()}",` : "";
  return `{"type":${JSON.stringify(event.type)},${timestamp}"data":${data}}`;
}
