import { en } from "zod/locales";
import * as z from "zod/mini";
import { describeIssues, type ErrorCode, HooklaneError, type ValidationIssue } from "../api/errors.ts";
import { isNullField, unsetFields } from "./null-fields.ts";

const { localeError } = en();

/** A custom check states its `reason` and `limit` in `params`. */
function classifyIssue(issue: z.core.$ZodIssue): Pick<ValidationIssue, "reason" | "limit"> {
  switch (issue.code) {
    case "invalid_type":
      return { reason: issue.input === undefined ? "required" : "invalid_type" };
    case "invalid_format":
      return { reason: "invalid_format" };
    case "too_small":
      return { reason: "too_small", limit: Number(issue.minimum) };
    case "too_big":
      return { reason: "too_large", limit: Number(issue.maximum) };
    case "unrecognized_keys":
      return { reason: "unknown_field" };
    case "custom":
      return { reason: "invalid_value", ...issue.params };
    default:
      return { reason: "invalid_value" };
  }
}

/** For a union, zod reports only that no alternative matched. One that failed on a nested member names the cause. */
function flattenIssues(
  issues: readonly z.core.$ZodIssue[],
  parentPath: readonly PropertyKey[] = [],
): z.core.$ZodIssue[] {
  return issues.flatMap((issue) => {
    const path = [...parentPath, ...issue.path];
    const nestedIssues =
      issue.code === "invalid_union" &&
      issue.errors.find((alternativeIssues) => alternativeIssues.some(({ path }) => path.length));
    return nestedIssues ? flattenIssues(nestedIssues, path) : { ...issue, path };
  });
}

/** Parses again to get English messages: passing the locale on every call is slower, and a global one affects the app. */
function collectIssues(schema: z.ZodMiniType, input: unknown): ValidationIssue[] {
  const { error } = z.safeParse(schema, input, { error: localeError, reportInput: true });
  return flattenIssues(error?.issues ?? []).map((issue) => ({
    path: issue.path.map(String).join("."),
    message: issue.message,
    ...classifyIssue(issue),
  }));
}

/**
 * Returns the schema's output, or the issues. A null that the schema rejects is treated as undefined, so it counts as
 * absent in an optional field. It stays an error in a `z.exactOptional` field, whose absence widens an operation.
 */
export function safeParse<Output>(
  schema: z.ZodMiniType<Output>,
  input: unknown,
): { value: Output; issues?: undefined } | { issues: ValidationIssue[] } {
  const result = schema.safeParse(input);
  if (result.success) return { value: result.data };
  const nullPaths = flattenIssues(result.error.issues)
    .map(({ path }) => path)
    .filter((path) => isNullField(input, path));
  if (nullPaths.length === 0) return { issues: collectIssues(schema, input) };

  const inputWithoutNulls = unsetFields(input, nullPaths);
  const secondResult = schema.safeParse(inputWithoutNulls);
  if (secondResult.success) return { value: secondResult.data };
  // Where a null is still invalid, the message must describe the null that the caller passed.
  const originalIssues = new Map(collectIssues(schema, input).map((issue) => [issue.path, issue]));
  return { issues: collectIssues(schema, inputWithoutNulls).map((issue) => originalIssues.get(issue.path) ?? issue) };
}

/** Throws an error that names each invalid field. `inputName` is a noun such as "options". */
export function parseOrThrow<Output>(
  schema: z.ZodMiniType<Output>,
  value: unknown,
  code: ErrorCode,
  inputName: string,
): Output {
  const result = safeParse(schema, value);
  if (!result.issues) return result.value;
  throw new HooklaneError(code, `Invalid ${inputName}. ${describeIssues(result.issues)}`, { issues: result.issues });
}
