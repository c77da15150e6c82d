import { HooklaneError, type ValidationIssue } from "../../api/errors.ts";
import { ApiResponse } from "../api-response.ts";
import { createProblemResponse } from "../problem.ts";
import type { Problem } from "../wire-types.ts";

/** The prefix of the `path` of an issue that concerns a query parameter. */
export const QUERY_PATH_PREFIX = "?";

/** The `code` of an error body, as Svix spells it. */
const CODE_BY_STATUS: Readonly<Record<number, string>> = {
  401: "authentication_failed",
  403: "insufficient access",
  404: "not_found",
  409: "conflict",
  413: "payload_too_large",
  429: "rate_limited",
};

/** Svix's names for the library's fields. */
const FIELD_NAMES = new Map([
  ["types", "eventTypes"],
  ["type", "eventType"],
  ["rateLimit", "throttleRate"],
  ["externalId", "uid"],
  ["idempotencyKey", "eventId"],
  ["data", "payload"],
  ["body", "payload"],
  ["schema", "schemas"],
]);

export function createSvixError(status: number, code: string, detail: string): ApiResponse {
  return ApiResponse.json(status, { code, detail });
}

export function createValidationError(path: string, message: string): HooklaneError {
  return new HooklaneError("INVALID_INPUT", `${path}: ${message}`, {
    issues: [{ path, message, reason: "invalid_value" }],
  });
}

function toValidationItem({ path, message, reason }: ValidationIssue): object {
  const isQuery = path.startsWith(QUERY_PATH_PREFIX);
  const [field, ...members] = path.slice(isQuery ? QUERY_PATH_PREFIX.length : 0).split(".");
  const location = field ? [FIELD_NAMES.get(field) ?? field, ...members] : [];
  return { loc: [isQuery ? "query" : "body", ...location], msg: message, type: `value_error.${reason ?? "schema"}` };
}

/** Invalid input is a 422 with a list of fields. Any other error has a `code` and a `detail`. */
export function createErrorResponse(problem: Problem, error: unknown): ApiResponse {
  const { status, code, detail, issues = [{ path: "", message: detail, reason: "invalid_value" }] } = problem;
  if (status === 400) return ApiResponse.json(422, { detail: issues.map(toValidationItem) });
  if (code === "BODY_PURGED") return createSvixError(400, "missing_payload", detail);
  const response = createSvixError(status, CODE_BY_STATUS[status] ?? "server_error", detail);
  Object.assign(response.headers, createProblemResponse(problem, error).headers, {
    "content-type": "application/json",
  });
  return response;
}
