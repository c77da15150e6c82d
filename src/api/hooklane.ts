import type { ApiKeysApi, AuditApi } from "./access.ts";
import type { Duration, TenantFilter, TransactionOption } from "./common.ts";
import type { DeliveriesApi } from "./deliveries.ts";
import type { EndpointsApi, Stats, StatsQuery } from "./endpoints.ts";
import type { EventTypesApi } from "./event-types.ts";
import type { EventInput, EventSchemas, EventsApi, EventType, SendResult } from "./events.ts";
import type { NoticeListener, NoticeName } from "./notices.ts";
import type { RetentionOptions } from "./options.ts";
import type { TenantsApi } from "./tenants.ts";

export interface EraseOptions {
  /** `null` means events without a tenant, broadcasts included. */
  tenantId: string | null;
  /** If omitted, all of the tenant's data is erased. */
  subject?: string;
}

export interface EraseResult {
  eventsErased: number;
  responsesErased: number;
  deliveriesCancelled: number;
}

export interface PurgeResult {
  /** Event bodies removed. */
  eventsPurged: number;
  /** Delivery responses removed. */
  deliveriesPurged: number;
  /** Attempt responses removed. */
  attemptsPurged: number;
  /** Whole events deleted. */
  eventsDeleted: number;
}

export interface ResealResult {
  /** Endpoint revisions that were re-encrypted. */
  resealed: number;
  /** Values that no configured key or vault can decrypt. They are unchanged. */
  unreadable: number;
}

export interface DrainOptions {
  /** The maximum duration of the call, or the time by which it must return. */
  deadline?: Duration | Date;
}

export interface DrainResult {
  /** False if the deadline passed before all due work finished. */
  complete: boolean;
  delivered: number;
  retried: number;
  failed: number;
}

export interface WorkerStatus {
  id: string;
  /** Host name and process id. */
  name: string;
  routing: boolean;
  busyLanes: number;
  inFlight: number;
  startedAt: Date;
  seenAt: Date;
  /** The worker's errors of the last few seconds, one per line. */
  problem: string | null;
}

export interface Backlog {
  /** Events that no worker has routed yet. */
  unrouted: number;
  oldestUnroutedAgeMs: number | null;
  /** Deliveries that wait for their `deliverAt`. No other figure includes them. */
  scheduled: number;
  /** Deliveries that have not finished. */
  pending: number;
  oldestPendingAgeMs: number | null;
  /** Pending deliveries that could be sent now. */
  due: number;
  /** Also covers `blocked` deliveries, since those wait for the operator too. */
  oldestDueAgeMs: number | null;
  /** Pending deliveries of endpoints that are paused, disabled or otherwise held. */
  held: number;
  /**
   * The `held` deliveries that are held for a reason on the operator's side, such as a missing encryption key or
   * filter.
   */
  blocked: number;
}

export interface EndpointHealth {
  /** Endpoints whose latest request failed, whatever the status. Deleted ones are not counted. */
  failing: number;
  /** Endpoints that have `blocked` deliveries. */
  blocked: number;
}

export interface Health {
  /** True when `problems` is empty. */
  ok: boolean;
  /** Human-readable sentences. */
  problems: string[];
  database: { reachable: boolean; error: string | null };
  /** Whether this instance's worker is started. */
  running: boolean;
  /** `null` when the database cannot be read. */
  backlog: Backlog | null;
  /** `null` when the database cannot be read. */
  endpoints: EndpointHealth | null;
  workers: WorkerStatus[];
}

export interface Jwks {
  keys: { kty: "OKP"; crv: "Ed25519"; x: string; kid: string; use: "sig"; alg: "EdDSA" }[];
}

/** The default type argument, which makes an instance with any events assignable to a plain `Hooklane`. */
// biome-ignore lint/suspicious/noExplicitAny: the type parameters are invariant, so only `any` accepts every argument.
type Unconstrained = any;

/** The part of the API that can be bound to one tenant. */
export interface TenantApi<Schemas extends EventSchemas = Unconstrained, Strict extends boolean = Unconstrained> {
  send<Type extends EventType<Schemas, Strict>>(
    event: EventInput<Schemas, Type>,
    options?: TransactionOption,
  ): Promise<SendResult>;
  /** Stores all of the events or none. */
  sendMany<Type extends EventType<Schemas, Strict>>(
    events: readonly EventInput<Schemas, Type>[],
    options?: TransactionOption,
  ): Promise<SendResult[]>;
  /** Like `send`, but synchronous, for SQLite transactions that must not await. */
  sendSync<Type extends EventType<Schemas, Strict>>(
    event: EventInput<Schemas, Type>,
    options: { tx: object },
  ): SendResult;
  readonly endpoints: EndpointsApi;
  readonly events: EventsApi;
  readonly deliveries: DeliveriesApi;
  readonly audit: AuditApi;
  /** Statistics aggregated over endpoints. */
  stats(query?: StatsQuery & TenantFilter): Promise<Stats>;
  erase(options?: Partial<EraseOptions>): Promise<EraseResult>;
}

export interface Hooklane<Schemas extends EventSchemas = Unconstrained, Strict extends boolean = Unconstrained>
  extends TenantApi<Schemas, Strict> {
  /** Publishes to the endpoints of every tenant, and to those without one. */
  broadcast<Type extends EventType<Schemas, Strict>>(
    event: EventInput<Schemas, Type> & { tenantId?: null },
    options?: TransactionOption,
  ): Promise<SendResult>;
  /** The same API for one tenant. Other tenants' ids are not found. */
  tenant(id: string): TenantApi<Schemas, Strict>;
  readonly tenants: TenantsApi;
  readonly eventTypes: EventTypesApi;
  /** The same instance, with `actor` as the actor of the audit entries that its calls write. */
  withActor(actor: string): Hooklane<Schemas, Strict>;
  readonly apiKeys: ApiKeysApi;
  erase(options: EraseOptions): Promise<EraseResult>;
  /** Applies `retention`, or the periods that are passed instead. */
  purge(periods?: Omit<RetentionOptions, "automatic">): Promise<PurgeResult>;
  /** Re-encrypts every stored secret with the first encryption key, or with the vault. */
  reseal(): Promise<ResealResult>;
  /** The public keys of `signingKeys`. */
  jwks(): Jwks;

  migrate(): Promise<void>;
  /** The SQL that `migrate` would run now. Empty when the schema is current. */
  migrationSql(): Promise<string>;
  start(): Promise<void>;
  /** Waits up to `timeout` (default 30s) for requests in flight, then releases all lanes. `start` may be called again. */
  stop(options?: { timeout?: Duration }): Promise<void>;
  /** Stops the worker, then closes the connections that Hooklane opened. */
  close(): Promise<void>;
  /** Sends the deliveries that are due now, then returns. */
  drain(options?: DrainOptions): Promise<DrainResult>;
  health(): Promise<Health>;
  on<Name extends NoticeName>(name: Name, listener: NoticeListener<Name>): void;
  off<Name extends NoticeName>(name: Name, listener: NoticeListener<Name>): void;
}
