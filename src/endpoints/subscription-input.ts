import * as z from "zod/mini";
import { nameSchema, trimmedNameSchema } from "../validation/fields.ts";
import { matchCondition } from "./match-input.ts";

// These limits bound the router's memory and matching time for each endpoint. They apply to input only, so a
// subscription that was stored before a limit existed is still routed.
const MAX_TYPES = 1_000;
const MAX_TYPES_BYTES = 65_536;
const MAX_WILDCARD_TYPES = 200;
const MAX_WILDCARDS_PER_TYPE = 8;
const MAX_MATCH_PATHS = 32;
const MAX_MATCH_BYTES = 16_384;

/** Rejects a value whose `measure` exceeds `limit`. `unit` completes "has 9 …". */
function limitTo<Value>(limit: number, unit: string, measure: (value: Value) => number): z.core.$ZodCheck<Value> {
  return z.refine<Value>((value) => measure(value) <= limit, {
    error: ({ input }) => `has ${measure(input as Value)} ${unit}; the maximum is ${limit}`,
    params: { reason: "too_large", limit },
  });
}

function getJsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

const typePattern = trimmedNameSchema.check(
  limitTo<string>(MAX_WILDCARDS_PER_TYPE, "wildcards", (pattern) => pattern.split("*").length - 1),
);

export const subscribedTypes = z.array(typePattern).check(
  z.maxLength(MAX_TYPES),
  limitTo<string[]>(MAX_TYPES_BYTES, "bytes as JSON", getJsonBytes),
  limitTo<string[]>(
    MAX_WILDCARD_TYPES,
    "entries with a wildcard",
    (types) => types.filter((type) => type.includes("*")).length,
  ),
);

export const subscribedMatch = z.record(nameSchema, matchCondition).check(
  limitTo<object>(MAX_MATCH_PATHS, "paths", (match) => Object.keys(match).length),
  limitTo<object>(MAX_MATCH_BYTES, "bytes as JSON", getJsonBytes),
);
