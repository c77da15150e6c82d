import { createFieldError, describeIssues, EventValidationError, HooklaneError } from "../api/errors.ts";
import { type JsonLimits, serializeJson } from "../util/json/serialize.ts";

const METADATA_LIMITS: JsonLimits = { bodyBytes: 16_384, bodyDepth: 16 };

/** Serializes the JSON value of a record's `field`. `recordName` is a noun such as "endpoint". */
export function serializeField(value: unknown, field: string, limits: JsonLimits, recordName: string): string {
  try {
    return serializeJson(value, field, limits);
  } catch (error) {
    if (!(error instanceof EventValidationError)) throw error;
    const { issues } = error;
    throw new HooklaneError("INVALID_INPUT", `Invalid ${recordName}. ${describeIssues(issues)}`, { issues });
  }
}

/** Returns a JSON copy of `metadata`, without the characters that PostgreSQL's JSON functions reject. */
export function copyMetadata(metadata: object, recordName: string): Record<string, unknown> {
  return JSON.parse(serializeField(metadata, "metadata", METADATA_LIMITS, recordName), (key, value) => {
    if (!/[\0\p{Cs}]/u.test(typeof value === "string" ? `${key} ${value}` : key)) return value;
    const message = "metadata must not contain a NUL character or a lone surrogate.";
    throw createFieldError("INVALID_INPUT", { path: "metadata", reason: "invalid_value", message });
  });
}
