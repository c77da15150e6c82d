import type {
  Duration,
  Instant,
  Page,
  PageQuery,
  ReasonOption,
  TenantFilter,
  TimeRange,
  TransactionOption,
} from "./common.ts";
import type { EventContent } from "./events.ts";
import type { MatchCondition } from "./match.ts";

export type Filter = (event: EventContent) => boolean | Promise<boolean>;

/** Returns the whole body to send: a JSON string is sent unchanged, and any other value is serialized. */
export type Transform = (event: EventContent) => unknown;

export type SigningScheme = "v1" | "v2a";

export type EndpointState = "active" | "paused" | "disabled";

export type MatchValue = string | number | boolean | null;

export interface RetryOptions {
  /** The delays after the first, second, … failure. The last one repeats. */
  delays?: readonly Duration[];
  /** Includes the first attempt. */
  maxAttempts?: number;
  jitter?: boolean;
  /** The 4xx statuses that are retried. */
  statuses?: readonly number[];
}

export interface BatchOptions {
  /** From 1 to 1,000. Default 100. */
  maxEvents?: number;
  /** How long an event waits for its batch to fill, up to 5m. Default 0: a batch has the events that are queued. */
  maxWait?: Duration;
}

/** PEM text. */
export interface ClientCertificate {
  cert: string;
  key: string;
  passphrase?: string;
}

/** The OAuth 2.0 client credentials grant. */
export interface OAuth2Options {
  tokenUrl: string;
  clientId: string;
  /** The redacted placeholder keeps the stored secret, unless the token server or `clientId` changes. */
  clientSecret: string;
  scopes?: readonly string[];
  /** The `audience` parameter, which some servers require. */
  audience?: string | null;
  /** Where the id and secret are sent: in the Authorization header (the default), or in the body. */
  authMethod?: "client_secret_basic" | "client_secret_post";
}

/** `clientSecret` is redacted. */
export interface EndpointOAuth2 extends Required<OAuth2Options> {
  scopes: string[];
}

/** `type` is a name under the option `destinations`, which defines the other fields. */
export interface EndpointDestination {
  type: string;
  [field: string]: string | null | undefined;
}

/** In an update, `null` resets a field to its default. */
export interface EndpointChanges {
  /** The receiver's URL. A new endpoint needs either `url` or `destination`. */
  url?: string;
  /** A queue to deliver to, instead of `url`. The redacted placeholder in a secret field keeps the stored value. */
  destination?: EndpointDestination | null;
  /** Sends an access token with each request. */
  oauth2?: OAuth2Options | null;
  /** Event types; `*` matches any sequence of characters. Default: all. */
  types?: readonly string[] | null;
  /** If not empty, an event must have at least one of these channels. */
  channels?: readonly string[] | null;
  /** Dotted paths in `data`, each with the value that it must equal, or operators such as `$in` and `$gte`. */
  match?: Readonly<Record<string, MatchCondition<bigint>>> | null;
  /** A function registered under `filters`, or its name. */
  filter?: string | Filter | null;
  /** A function registered under `transforms`, or its name. */
  transform?: string | Transform | null;
  /** Replaces all custom headers. Passing the redacted placeholder as a value keeps the stored value. */
  headers?: Readonly<Record<string, string>> | null;
  clientCertificate?: ClientCertificate | null;
  signing?: SigningScheme | null;
  /** Prefixes of the id, timestamp and signature headers, such as `["svix"]`. Default: the `headerPrefixes` option. */
  headerPrefixes?: readonly string[] | null;
  retry?: RetryOptions | null;
  timeout?: Duration | null;
  /** Maximum requests in flight, across all workers. */
  concurrency?: number | null;
  /** Maximum requests per second, across all workers. */
  rateLimit?: number | null;
  /** Response statuses that count as delivered in addition to 2xx, such as 302. A redirect is never followed. */
  successStatuses?: readonly number[] | null;
  /** `true`: one request at a time, in routing order. `"key"`: in order within each `orderingKey`, and parallel across keys. */
  ordered?: boolean | "key" | null;
  /** Sends several events in one request, as `{"events":[{"id","type","timestamp","data"}, …]}`. */
  batch?: BatchOptions | null;
  /** Starts paused, and pauses on each change of URL, until `verify` succeeds. */
  requireVerification?: boolean | null;
  /** The endpoint's id in your own system, unique in its tenant. A `create` that repeats it returns that endpoint. */
  externalId?: string | null;
  description?: string | null;
  metadata?: Readonly<Record<string, unknown>> | null;
}

export interface EndpointInput extends EndpointChanges {
  tenantId?: string | null;
  /** Generated if omitted. */
  secret?: string;
  /** Makes `create` repeatable like `externalId`, but is never shown. It is ignored if `externalId` is set. */
  idempotencyKey?: string | null;
  /** The initial state. Default `active`. */
  state?: EndpointState;
  /** Why the initial `state` is `paused` or `disabled`. */
  stateReason?: string | null;
}

export interface UpdateOptions extends TransactionOption {
  /** Throws `CONFLICT` unless the endpoint's `version` has this value. */
  expectedVersion?: number;
}

export interface BreakerStatus {
  state: "closed" | "degraded" | "open";
  /** Consecutive retryable failures. */
  failures: number;
  openedAt: Date | null;
  /** The time of the next request while the breaker is open. `null` if no delivery is pending. */
  nextProbeAt: Date | null;
}

export interface Endpoint {
  id: string;
  tenantId: string | null;
  /** Any password is redacted. With `destination`, the address of the queue. */
  url: string;
  /** Secret fields are redacted. */
  destination: EndpointDestination | null;
  oauth2: EndpointOAuth2 | null;
  types: string[];
  channels: string[];
  match: Record<string, MatchCondition> | null;
  filter: string | null;
  transform: string | null;
  /** Every value is redacted. */
  headers: Record<string, string>;
  hasClientCertificate: boolean;
  signing: SigningScheme;
  /** `null` if the `headerPrefixes` option applies. */
  headerPrefixes: string[] | null;
  retry: RetryOptions | null;
  /** Milliseconds. */
  timeout: number | null;
  successStatuses: number[];
  concurrency: number | null;
  rateLimit: number | null;
  ordered: boolean | "key";
  /** `maxWait` is in milliseconds. */
  batch: { maxEvents: number; maxWait: number } | null;
  requireVerification: boolean;
  externalId: string | null;
  description: string | null;
  metadata: Record<string, unknown> | null;
  state: EndpointState;
  /** Why it is not active: paused or disabled manually, awaiting `verify`, responded 410, or failed for `breaker.disableAfter`. */
  stateCause: "manual" | "unverified" | "gone" | "failing" | null;
  /** The `reason` passed to `pause` or `disable`. */
  stateReason: string | null;
  /** `null` while active. */
  stateChangedAt: Date | null;
  /** The start of the latest disabled period, kept after `enable`. Events since then may need `recover`. */
  lastDisabledAt: Date | null;
  /** When the current sequence of failed requests began, whatever their status. `null` if the latest request succeeded. */
  failingSince: Date | null;
  breaker: BreakerStatus;
  /** The rotated secrets that still sign, newest first. */
  previousSecrets: { expiresAt: Date }[];
  /** The `expiresAt` of the first of `previousSecrets`. */
  previousSecretExpiresAt: Date | null;
  /** Starts at 1 and is incremented by each `update`. See `expectedVersion`. */
  version: number;
  createdAt: Date;
  updatedAt: Date;
}

export interface EndpointWithSecret extends Endpoint {
  secret: string;
}

export interface EndpointQuery extends PageQuery, TenantFilter {
  state?: EndpointState;
  /** `true` selects endpoints whose latest request failed, whatever the status. `false` selects the others. */
  failing?: boolean;
  /** An endpoint's id, or a case-insensitive substring of its description or URL; across tenants, also of its tenant id. */
  search?: string;
  externalId?: string;
  idempotencyKey?: string;
  /** By creation. Default `asc`. */
  order?: "asc" | "desc";
}

export interface RotateOptions extends TransactionOption {
  /** Generated if omitted. */
  secret?: string;
  /** How long the previous secret also signs. Default 24h. */
  overlap?: Duration;
  /** The end of the overlap, as an alternative to `overlap`. */
  until?: Instant;
  /** Stops every earlier secret from signing immediately, even under `snapshot`. */
  revoke?: boolean;
}

export interface TestOptions {
  /** Default `webhook.test`. */
  type?: string;
  data?: unknown;
  /** Overrides the `envelope` option. */
  envelope?: boolean;
}

export interface VerifyResult {
  verified: boolean;
  /** Why the response failed verification. */
  error: string | null;
}

export interface RecoverProgress {
  /** Events in the range that have been scanned. */
  scanned: number;
  /** Events that match the endpoint and are neither delivered nor pending. */
  missing: number;
  /** Missing events that were queued. 0 in a dry run. */
  queued: number;
  /** Missing events that cannot be sent because their body was purged. */
  purged: number;
}

export interface RecoverResult extends RecoverProgress {
  /** In a dry run, the end of the range. Pass it as `until` to recover the range that was previewed. */
  until?: Date;
}

export interface RecoverOptions extends TimeRange, ReasonOption {
  dryRun?: boolean;
  onProgress?: (progress: RecoverProgress) => void;
  /** Stops after the current batch, and returns the counts so far. */
  signal?: AbortSignal;
}

/** `until` defaults to now, and `since` to 24 hours (for `interval: "day"`, 30 days) before `until`. */
export interface StatsQuery extends TimeRange {
  /** The length of a bucket. Default `hour`. */
  interval?: "hour" | "day";
  /** The zone in which hours and days start: an IANA name, or an offset such as `+05:30`. Default `UTC`. */
  timeZone?: string;
}

/** Describes the deliveries created from `since` to `until`, which are those that `deliveries.list` returns for that range. */
export interface Totals {
  since: Date;
  until: Date;
  /** Attempts of these deliveries. */
  attempts: number;
  /** Deliveries whose status is now `delivered`. */
  delivered: number;
  /** Deliveries whose status is now `failed`. */
  failed: number;
  /** The fraction of attempts that succeeded, from 0 to 1. `null` without attempts. */
  successRate: number | null;
  averageLatencyMs: number | null;
  maxLatencyMs: number | null;
}

export interface Stats extends Totals {
  /** Oldest first, with no gaps. `start` is the start of the hour or day; the first and last bucket may cover only part of it. */
  buckets: (Totals & { start: Date })[];
}

type StateOptions = ReasonOption & TransactionOption;

export interface EnableOptions extends TransactionOption {
  /** Throws `FORBIDDEN` for an endpoint that was disabled with `disable`. Use it for a customer's requests. */
  unlessManual?: boolean;
}

/** `get`, `delete` and `sendTest` return `null` or `false` for an unknown id. The others throw `NOT_FOUND`. */
export interface EndpointsApi {
  create(input: EndpointInput, options?: TransactionOption): Promise<EndpointWithSecret>;
  get(id: string, options?: TransactionOption): Promise<Endpoint | null>;
  /** Oldest first. */
  list(query?: EndpointQuery): Promise<Page<Endpoint>>;
  update(id: string, changes: EndpointChanges, options?: UpdateOptions): Promise<Endpoint>;
  /** Cancels the endpoint's pending deliveries, and keeps its history. */
  delete(id: string, options?: TransactionOption): Promise<boolean>;
  pause(id: string, options?: StateOptions): Promise<Endpoint>;
  resume(id: string, options?: TransactionOption): Promise<Endpoint>;
  disable(id: string, options?: StateOptions): Promise<Endpoint>;
  enable(id: string, options?: EnableOptions): Promise<Endpoint>;
  rotateSecret(id: string, options?: RotateOptions): Promise<EndpointWithSecret>;
  revealSecret(id: string): Promise<string>;
  /** Queues one attempt of a test event, whatever the endpoint's state and subscription. Returns the event's id. */
  sendTest(id: string, options?: TestOptions): Promise<string | null>;
  /** Sends the verification challenge, and resumes an endpoint that was waiting for it. */
  verify(id: string): Promise<VerifyResult>;
  /** Queues the events in the range that match the endpoint and are neither delivered nor pending. */
  recover(id: string, options?: RecoverOptions): Promise<RecoverResult>;
  stats(id: string, query?: StatsQuery): Promise<Stats>;
}
