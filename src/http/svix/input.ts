import * as z from "zod/mini";
import { describeIssues, HooklaneError, type ValidationIssue } from "../../api/errors.ts";
import { instant } from "../../validation/fields.ts";
import { safeParse } from "../../validation/parse.ts";
import { isObject } from "../null-fields.ts";
import { QUERY_PATH_PREFIX } from "./errors.ts";

const MAX_PAGE_SIZE = 250;
const MAX_REPORTED_FIELDS = 100;

/** A uid, event id, event type or channel. */
export const IDENTIFIER_PATTERN = /^[a-zA-Z0-9\-_.]+$/;

export const identifier = z
  .string()
  .check(z.maxLength(255), z.regex(IDENTIFIER_PATTERN, 'must consist of letters, digits, "-", "_" and "."'));

export const stringMap = z.record(z.string(), z.string());

export const jsonObject = z.custom<Record<string, unknown>>(isObject, "must be a JSON object");

export function createChannelList(maxLength: number): z.ZodMiniType<string[]> {
  return z.array(identifier.check(z.maxLength(128))).check(z.minLength(1), z.maxLength(maxLength));
}

/** Parses the text "true" or "false" of a query parameter. */
export const booleanParameter = z.stringbool({ error: 'must be "true" or "false"' });

export function createEnumParameter<const Value extends number>(values: readonly Value[]): z.ZodMiniType<Value> {
  return z.pipe(z.transform(Number), z.literal(values));
}

/** Parses a time in a query string, where an unescaped "+" before the UTC offset arrives as a space. */
export const instantParameter: z.ZodMiniType<number> = z.pipe(
  z.transform((text: unknown): unknown => String(text).replace(" ", "+")),
  instant,
);

export const pageParameters = {
  limit: z._default(z.pipe(z.transform(Number), z.int().check(z.gte(1), z.lte(MAX_PAGE_SIZE))), 50),
  iterator: z.optional(z.string()),
};

export const orderParameter = z.optional(z.enum(["ascending", "descending"]));

export const emptySchema = z.object({});

/** Client libraries send these values for options that the caller did not set. */
function isUnset(value: unknown): boolean {
  return value === null || (Array.isArray(value) && value.length === 0);
}

/** Returns an issue for each member of `input`, and of its nested objects, that `schema` does not have. */
function findUnsupportedFields(schema: z.core.$ZodType, input: unknown, parentPath = ""): ValidationIssue[] {
  if (schema instanceof z.ZodMiniOptional || schema instanceof z.ZodMiniNullable) {
    return findUnsupportedFields(schema.def.innerType, input, parentPath);
  }
  if (!(schema instanceof z.ZodMiniObject) || !isObject(input)) return [];
  const issues: ValidationIssue[] = [];
  for (const name in input) {
    const path = parentPath + name;
    if (Object.hasOwn(schema.shape, name)) {
      if (isObject(input[name]))
        issues.push(...findUnsupportedFields(schema.shape[name] as z.core.$ZodType, input[name], `${path}.`));
    } else if (!isUnset(input[name])) {
      issues.push({ path, reason: "unknown_field", message: `Hooklane does not support ${path}. Remove it.` });
    }
    if (issues.length >= MAX_REPORTED_FIELDS) break;
  }
  return issues;
}

function parseFields<Output>(schema: z.ZodMiniType<Output>, input: unknown, pathPrefix: string): Output {
  const result = safeParse(schema, input);
  const unsupported = findUnsupportedFields(schema, input);
  if (!result.issues && unsupported.length === 0) return result.value;
  const issues = [...unsupported, ...(result.issues ?? [])];
  throw new HooklaneError("INVALID_INPUT", `Invalid request. ${describeIssues(issues)}`, {
    issues: issues.map((issue) => ({ ...issue, path: pathPrefix + issue.path })),
  });
}

export function parseBody<Output>(schema: z.ZodMiniType<Output>, body: unknown): Output {
  return parseFields(schema, body, "");
}

/** A repeated parameter is the same as a comma-separated list. An empty one counts as absent. */
export function parseQueryString<Output>(schema: z.ZodMiniType<Output>, url: string): Output {
  const start = url.indexOf("?");
  const parameters = new Map<string, string>();
  for (const [key, value] of start === -1 ? [] : new URLSearchParams(url.slice(start))) {
    const name = key.replace(/\[\d*\]$/, "");
    if (value !== "") parameters.set(name, parameters.has(name) ? `${parameters.get(name)},${value}` : value);
  }
  return parseFields(schema, Object.fromEntries(parameters), QUERY_PATH_PREFIX);
}
