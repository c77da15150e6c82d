import type { ApiKeyScope } from "../api/access.ts";
import type { DestinationField } from "../api/destinations.ts";
import type { EndpointInput, RecoverProgress, RecoverResult } from "../api/endpoints.ts";
import type { ErrorCode, UrlRefusal, ValidationIssue } from "../api/errors.ts";

/** The JSON form of a library type: dates are ISO 8601 strings. */
export type Wire<Value> = Value extends Date
  ? string
  : Value extends object
    ? { [Key in keyof Value]: Wire<Value[Key]> }
    : Value;

/** The body of every error, as `application/problem+json`. */
export interface Problem {
  title: string;
  status: number;
  code: ErrorCode | "METHOD_NOT_ALLOWED" | "INTERNAL";
  detail: string;
  issues?: readonly ValidationIssue[];
  reason?: UrlRefusal;
}

export interface Branding {
  name?: string;
  color?: string;
}

export type EndpointField = Exclude<keyof EndpointInput, "tenantId" | "idempotencyKey" | "state" | "stateReason">;

export interface Session {
  role: "operator" | "tenant";
  /** `null` for the operator. */
  tenantId: string | null;
  readOnly: boolean;
  /** The scopes of an API key, with those that they imply. `null` for other callers, which no scope limits. */
  scopes: ApiKeyScope[] | null;
  /** When the token or API key expires, or `null` if the caller's access does not. */
  expiresAt: string | null;
  branding: Branding;
  /** The endpoint fields that this caller may set. */
  endpointFields: EndpointField[];
  /** The registered filters and transforms that this caller may name. */
  filters: string[];
  transforms: string[];
  /** The registered destination types, if this caller may set `destination`. */
  destinations: { type: string; label: string; fields: DestinationField[] }[];
}

export interface EventType {
  type: string;
  description: string | null;
  /** JSON Schema of `data`. */
  schema: Record<string, unknown> | null;
  /** An example of `data`, or `null`. A test event of this type sends it. */
  example: unknown;
}

export interface AccessToken {
  /** The id that `revokeTokens` accepts. */
  id: string;
  token: string;
  /** Opens the portal. The token is in its fragment, which browsers do not send. */
  url: string;
  expiresAt: Date;
}

/** One line of a streamed recovery. The last line is a result or a problem. */
export type RecoverLine = { progress: RecoverProgress } | { result: RecoverResult } | { problem: Problem };
