export type ErrorCode =
  | "INVALID_OPTION"
  | "INVALID_INPUT"
  | "INVALID_URL"
  | "INVALID_SECRET"
  | "INVALID_TRANSACTION"
  | "EVENT_VALIDATION"
  | "LIMIT_EXCEEDED"
  | "NOT_FOUND"
  | "NOT_REGISTERED"
  | "BODY_PURGED"
  | "CONFLICT"
  | "ENCRYPTION_KEY_MISSING"
  | "SEAL_FAILED"
  | "UNSEAL_FAILED"
  | "SIGNATURE_INVALID"
  | "TIMESTAMP_OUT_OF_RANGE"
  | "RAW_BODY_REQUIRED"
  | "JWKS_UNAVAILABLE"
  | "SOURCE_UNAVAILABLE"
  | "SCHEMA_OUTDATED"
  | "SCHEMA_TOO_NEW"
  | "SHARD_COUNT_MISMATCH"
  | "DATABASE_UNAVAILABLE"
  | "UNAUTHENTICATED"
  | "FORBIDDEN"
  | "RATE_LIMITED"
  | "CLOSED";

export class HooklaneError extends Error {
  override name = "HooklaneError";
  readonly code: ErrorCode;
  /** The invalid fields. Undefined when the error concerns no particular field. */
  readonly issues: readonly ValidationIssue[] | undefined;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & { issues?: readonly ValidationIssue[] }) {
    super(message, options);
    this.code = code;
    this.issues = options?.issues;
  }
}

export type IssueReason =
  | "required"
  | "invalid_type"
  | "invalid_format"
  | "invalid_value"
  | "too_small"
  | "too_large"
  | "unknown_field"
  | "duplicate"
  | "reserved"
  | "redacted_value"
  | "not_registered"
  | "not_allowed"
  | "limit_reached"
  | UrlRefusal;

export interface ValidationIssue {
  /** Dotted path inside the input, such as `data.items.0.sku` or `headers.x-token`. Empty for the input as a whole. */
  path: string;
  message: string;
  /** Machine-readable cause. Absent when the issue comes from a registered event schema. */
  reason?: IssueReason;
  /** The minimum or maximum that applies to `too_small`, `too_large` and `limit_reached`, where it is one number. */
  limit?: number;
}

/** Creates an error that concerns one field. `issue.message` is also the error's message. */
export function createFieldError(code: ErrorCode, issue: ValidationIssue): HooklaneError {
  return new HooklaneError(code, issue.message, { issues: [issue] });
}

/** Thrown by senders and receivers alike when an event is malformed or does not match its schema. */
export class EventValidationError extends HooklaneError {
  override name = "EventValidationError";
  declare readonly issues: readonly ValidationIssue[];

  constructor(issues: readonly ValidationIssue[]) {
    super("EVENT_VALIDATION", `The event is invalid. ${describeIssues(issues)}`, { issues });
  }
}

/** The reason why a URL was rejected. */
export type UrlRefusal =
  "parse" | "scheme" | "blocked_hostname" | "loopback" | "private" | "link_local" | "invalid_target";

export class UrlValidationError extends HooklaneError {
  override name = "UrlValidationError";
  readonly reason: UrlRefusal;
  /** Never contains the URL's password. */
  readonly url: string;
  readonly resolvedIp: string | undefined;

  /** `details.path` is the field that has the URL. Default `url`. */
  constructor(message: string, details: { reason: UrlRefusal; url: string; resolvedIp?: string; path?: string }) {
    super("INVALID_URL", message, { issues: [{ path: details.path ?? "url", message, reason: details.reason }] });
    this.reason = details.reason;
    this.url = details.url;
    this.resolvedIp = details.resolvedIp;
  }
}

const MAX_DESCRIBED_ISSUES = 5;

export function describeIssues(issues: readonly ValidationIssue[]): string {
  const descriptions = issues
    .slice(0, MAX_DESCRIBED_ISSUES)
    .map(({ path, message }) => (path ? `${path}: ${message}` : message));
  if (issues.length > MAX_DESCRIBED_ISSUES) descriptions.push(`and ${issues.length - MAX_DESCRIBED_ISSUES} more`);
  return descriptions.join("; ");
}

export function createNotFoundError(resourceName: string, id: string): HooklaneError {
  return new HooklaneError("NOT_FOUND", `There is no ${resourceName} with the id ${JSON.stringify(id)}.`);
}

export function getErrorMessage(error: unknown): string {
  // Node reports a refused connection to a name with several addresses as an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) return getErrorMessage(error.errors[0]);
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}
