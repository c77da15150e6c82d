import { formatNumber, splitCamelCase } from "../lib/format.ts";
import type { Problem } from "./types.ts";

type Issue = NonNullable<Problem["issues"]>[number];

const FIELD_LABELS: Readonly<Record<string, string>> = {
  url: "The URL",
  description: "The description",
  tenantId: "The tenant ID",
  types: "The list of event types",
  channels: "The list of channels",
  match: "The list of conditions",
  headers: "The list of headers",
  secret: "The signing secret",
  filter: "The filter",
  transform: "The transform",
  timeout: "The timeout",
  concurrency: "The number of requests at once",
  rateLimit: "The number of requests a second",
  successStatuses: "The list of success statuses",
  headerPrefixes: "The list of header prefixes",
  externalId: "The external ID",
  ordered: "The order",
  batch: "The batch size",
  "batch.maxEvents": "The maximum number of events",
  "batch.maxWait": "The maximum wait",
  oauth2: "OAuth 2.0",
  "oauth2.tokenUrl": "The token URL",
  "oauth2.clientId": "The client ID",
  "oauth2.clientSecret": "The client secret",
  "oauth2.scopes": "The list of scopes",
  "oauth2.audience": "The audience",
  destination: "The destination",
  clientCertificate: "The client certificate",
  "retry.statuses": "The list of retried statuses",
  id: "The ID",
  name: "The name",
  metadata: "The metadata",
  schema: "The schema",
  example: "The example",
  actor: "The actor",
  action: "The action",
  targetId: "The target ID",
  since: "The start of the range",
  until: "The end of the range",
  search: "The search text",
};

const ITEM_LABELS: Readonly<Record<string, string>> = { types: "An event type", channels: "A channel" };

/** What a customer should enter, for the fields whose server message uses the API's units or names. */
const FORMAT_HINTS: Readonly<Record<string, string>> = {
  secret: "Enter whsec_ followed by 24 to 64 bytes in base64, or leave it empty to have one generated.",
  timeout: "Enter a number of seconds that is greater than 0 and not too large, or leave it empty.",
  concurrency: "Enter a whole number from 1 to 1,000, or leave it empty.",
  rateLimit: "Enter a number from 0.001 to 1,000,000, or leave it empty.",
  successStatuses: "Enter HTTP status codes, such as 302.",
  "batch.maxEvents": "Enter a whole number from 1 to 1,000, or leave it empty.",
  "batch.maxWait": "Enter a number of seconds from 0 to 300, or leave it empty.",
};

const NON_PUBLIC_URL_REASONS = new Set(["blocked_hostname", "loopback", "private", "link_local", "invalid_target"]);

function getFieldLabel(path: string): string {
  const [field = "", ...rest] = path.split(".");
  const key = rest.join(".");
  if (key && field === "headers") return `The header “${key}”`;
  if (key && field === "match") return `The condition “${key}”`;
  if (key && field === "example") return `The example's field “${key}”`;
  if (key && field === "destination") return `The destination's ${splitCamelCase(key)}`;
  return FIELD_LABELS[path] || (key && ITEM_LABELS[field]) || FIELD_LABELS[field] || "The input";
}

/** Rewords `issue` for a customer. The server's message may name options that only the operator can set. */
function describeIssue({ path, reason, limit, message: fullMessage }: Issue): string {
  // Some messages are a sentence that starts with the path.
  const startsWithPath = path !== "" && fullMessage.startsWith(`${path} `);
  const message = startsWithPath ? fullMessage.slice(path.length + 1).replace(/\.$/, "") : fullMessage;
  const label = getFieldLabel(path);
  const formatHint = FORMAT_HINTS[path] ?? FORMAT_HINTS[path.split(".")[0] ?? ""];
  if (reason && NON_PUBLIC_URL_REASONS.has(reason)) {
    return `${label} must be reachable from the internet. Local and private addresses are not allowed.`;
  }
  switch (reason) {
    case "scheme":
      if (path.startsWith("destination")) return `${label} must use TLS.`;
      return `${label} does not start with https://. Enter a full URL, such as https://example.com/webhooks.`;
    case "parse":
      return startsWithPath ? `${label} ${message}.` : message;
    case "redacted_value":
      if (/^(oauth2|destination)\./.test(path))
        return `${label} was saved for another server or client. Enter it again.`;
      return path === "url"
        ? "The saved password is not sent to a different host. Add the user and password to the URL, or stop using them."
        : `${label} has no saved value. Enter its value.`;
    case "reserved":
      return `${label} is set automatically. Remove it or use another name.`;
    case "duplicate":
      if (path === "externalId") return `${label} is already in use. Enter another one.`;
      return `${label} is listed twice. Keep one of them.`;
    case "required":
      return `${label} is required.`;
    case "not_allowed":
    case "not_registered":
      return startsWithPath ? `${label} ${message}.` : `${label} cannot be set to this value here.`;
    case "limit_reached":
      return path === "" || path === "url"
        ? `You have reached the limit of ${formatNumber(limit ?? 0)} endpoints. Delete one first.`
        : `${label} has reached its limit.`;
  }
  if (formatHint) return `${label} is not valid. ${formatHint}`;
  if (reason === "too_large" && limit !== undefined)
    return `${label} is too long. The limit is ${formatNumber(limit)}.`;
  return startsWithPath || /^(must|is|has) /.test(message)
    ? `${label} ${message}.`
    : `${label} is not valid. ${message}`;
}

function describeProblem({ code, detail, issues }: ProblemSummary): string {
  if (code === "NOT_FOUND") return "This no longer exists. It may have been deleted.";
  return issues?.length ? [...new Set(issues.map(describeIssue))].join(" ") : detail;
}

type ProblemSummary = Pick<Problem, "code" | "detail" | "issues">;

/** An error response of the API. `message` is worded for the customer. */
export class ApiError extends Error {
  readonly code: Problem["code"];
  /** The server's own message, if it names a network option that the operator can change. */
  readonly operatorHint: string | undefined;

  constructor(problem: ProblemSummary) {
    super(describeProblem(problem));
    this.code = problem.code;
    this.operatorHint = problem.detail.includes("network.") ? problem.detail : undefined;
  }
}

export function hasErrorCode(error: unknown, code: Problem["code"]): boolean {
  return error instanceof ApiError && error.code === code;
}

export const isNotFound = (error: unknown): boolean => hasErrorCode(error, "NOT_FOUND");
