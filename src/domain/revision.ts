import type { Endpoint, EndpointOAuth2, EndpointState, SigningScheme } from "../api/endpoints.ts";
import type { MatchCondition } from "../api/match.ts";
import type { RowOf } from "../store/sql/shape.ts";

export type StoredState = EndpointState | "deleted";

/** Which events an endpoint receives. Stored separately from `Settings`, which the router does not read. */
export interface Subscription {
  types: string[];
  channels: string[];
  match: Record<string, MatchCondition> | null;
}

/** Each value is encrypted separately, so that one can be replaced without decrypting the others. */
export interface Credentials {
  /**
   * The current secret first. `sealed` is its ciphertext, and `until` the time at which a rotated secret stops signing.
   */
  secrets: { sealed: string; until: number | null }[];
  /** `user:password` from the URL. */
  login: string | null;
  headers: Record<string, string>;
  /** A `ClientCertificate` as JSON. */
  clientCertificate: string | null;
  /** Present with `Settings.oauth2`. */
  clientSecret?: string | undefined;
  /** The secret fields of `Settings.destination`. */
  destination?: Record<string, string> | undefined;
}

export type StoredOAuth2 = Omit<EndpointOAuth2, "clientSecret">;

export interface StoredDestination {
  type: string;
  /** The origin to which its credentials may be sent. */
  server: string;
  /** The fields that are not secret. */
  values: Record<string, string>;
}

export interface Settings {
  /** Without user and password. With `destination`, it is only displayed. */
  url: string;
  /** With the password redacted. */
  shownUrl: string;
  credentials: Credentials;
  oauth2?: StoredOAuth2 | null;
  destination?: StoredDestination | null;
  /** The number of rotations with `revoke`. The secrets of a revision with a lower number are no longer valid. */
  revocations: number;
  /** Counts the changes that reset the breaker. */
  restarts: number;
  /** Incremented by each `update`. Absent before the first, which means 1. */
  version?: number;
  signing: SigningScheme;
  /** Null or absent: the instance's `headerPrefixes`. */
  headerPrefixes?: string[] | null;
  filter: string | null;
  transform: string | null;
  retry: { delays?: number[]; maxAttempts?: number; jitter?: boolean; statuses?: number[] } | null;
  /** Absent in revisions stored by 0.1.0. */
  successStatuses?: number[];
  timeout: number | null;
  concurrency: number | null;
  rateLimit: number | null;
  ordered: boolean | "key";
  /** Absent in revisions stored by 0.1.0. */
  batch?: { maxEvents: number; maxWait: number } | null;
  requireVerification: boolean;
  /** Whether the current URL has answered the challenge. */
  verified: boolean;
  /** Absent in revisions stored by 0.1.0. */
  externalId?: string | null;
  description: string | null;
  metadata: Record<string, unknown> | null;
  stateCause: Endpoint["stateCause"];
  stateReason: string | null;
  stateChangedAt: number | null;
  /** The start of the latest disabled period. It is kept after `enable`. */
  lastDisabledAt?: number | null;
}

/**
 * One version of an endpoint. It applies to the events whose `seq` lies between its own and that of the next revision.
 */
export interface Revision {
  state: StoredState;
  subscription: Subscription;
  settings: Settings;
}

export const REVISION_COLUMNS = { state: "text", subscription: "text", settings: "text" } as const;

/** The columns of a revision that a worker reads. */
export const ENDPOINT_CONFIG_COLUMNS = {
  revision: "int",
  endpointId: "uuid",
  state: "text",
  settings: "text",
} as const;

export type EndpointConfigRow = RowOf<typeof ENDPOINT_CONFIG_COLUMNS>;

export function parseRevision(row: { state: string; subscription: string; settings: string }): Revision {
  return {
    state: row.state as StoredState,
    subscription: JSON.parse(row.subscription),
    settings: JSON.parse(row.settings),
  };
}
