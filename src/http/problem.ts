import { STATUS_CODES } from "node:http";
import { getErrorMessage, type HooklaneError, type UrlValidationError } from "../api/errors.ts";
import type { Logger } from "../api/options.ts";
import { ApiResponse } from "./api-response.ts";
import { RateLimitError } from "./rate-limits.ts";
import { removeOperatorHints } from "./tenant-view.ts";
import type { Problem } from "./wire-types.ts";

export const PROBLEM_JSON = "application/problem+json";

export const STATUS_BY_CODE: Readonly<Record<Problem["code"], number>> = {
  INVALID_OPTION: 400,
  INVALID_INPUT: 400,
  INVALID_URL: 400,
  INVALID_SECRET: 400,
  EVENT_VALIDATION: 400,
  NOT_REGISTERED: 400,
  RAW_BODY_REQUIRED: 400,
  SIGNATURE_INVALID: 400,
  TIMESTAMP_OUT_OF_RANGE: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  METHOD_NOT_ALLOWED: 405,
  CONFLICT: 409,
  BODY_PURGED: 410,
  LIMIT_EXCEEDED: 413,
  RATE_LIMITED: 429,
  INTERNAL: 500,
  INVALID_TRANSACTION: 500,
  ENCRYPTION_KEY_MISSING: 500,
  SEAL_FAILED: 500,
  UNSEAL_FAILED: 500,
  SCHEMA_OUTDATED: 503,
  SCHEMA_TOO_NEW: 503,
  SHARD_COUNT_MISMATCH: 503,
  DATABASE_UNAVAILABLE: 503,
  JWKS_UNAVAILABLE: 503,
  SOURCE_UNAVAILABLE: 503,
  CLOSED: 503,
};

/** Keeps an error response small when every item of a large body is invalid. */
const MAX_ISSUES = 100;

const SERVER_ERROR_DETAIL = "The request failed on the server. The server log has the cause.";

export function createProblem(code: Problem["code"], detail: string): Problem {
  const status = STATUS_BY_CODE[code];
  return { title: STATUS_CODES[status] as string, status, code, detail };
}

/** The message of a 5xx error is shown only to the operator. */
export function toProblem(error: unknown, isOperator: boolean): Problem {
  if (!isHooklaneError(error)) return createProblem("INTERNAL", SERVER_ERROR_DETAIL);
  const formatMessage = isOperator ? String : removeOperatorHints;
  const problem = createProblem(error.code, formatMessage(error.message));
  if (problem.status >= 500 && !isOperator) return { ...problem, detail: SERVER_ERROR_DETAIL };
  const issues = error.issues
    ?.slice(0, MAX_ISSUES)
    .map((issue) => ({ ...issue, message: formatMessage(issue.message) }));
  return { ...problem, issues, reason: (error as UrlValidationError).reason };
}

/** Compares names, not classes: the instance may come from the CommonJS build and the handler from the ESM build. */
function isHooklaneError(error: unknown): error is HooklaneError {
  return error instanceof Error && /^(Hooklane|EventValidation|UrlValidation)Error$/.test(error.name);
}

export function createProblemResponse(problem: Problem, error?: unknown): ApiResponse {
  const response = ApiResponse.json(problem.status, problem, PROBLEM_JSON);
  if (problem.status === 401) response.headers["www-authenticate"] = "Bearer";
  if (problem.code === "DATABASE_UNAVAILABLE") response.headers["retry-after"] = "1";
  if (error instanceof RateLimitError) response.headers["retry-after"] = String(error.retryAfterSeconds);
  return response;
}

/** Logs the operation, never the URL. Credentials are redacted, because an error of `authorize` may quote them. */
export function logServerError(
  logger: Logger,
  request: Request,
  fields: Record<string, unknown>,
  error: unknown,
): void {
  const credentials = `${request.headers.get("authorization")} ${request.headers.get("cookie")}`.match(/[^\s;=]{12,}/g);
  const redact = (text: string): string =>
    (credentials ?? []).reduce((rest, credential) => rest.replaceAll(credential, "[redacted]"), text);
  const stack = error instanceof Error && error.stack ? redact(error.stack) : undefined;
  logger.error({ ...fields, stack }, `The API call ${fields.operation} failed: ${redact(getErrorMessage(error))}`);
}
