import type { LookupFunction } from "node:net";
import type { Tracer } from "@opentelemetry/api";
import type { Store } from "../store/store.ts";
import type { Duration } from "./common.ts";
import type { Destination } from "./destinations.ts";
import type { ClientCertificate, Filter, RetryOptions, Transform } from "./endpoints.ts";
import type { EventContent, EventSchemas } from "./events.ts";

export interface BreakerOptions {
  /** Consecutive retryable failures that open the breaker. Default 5. */
  failures?: number;
  /** Consecutive failures at which `endpoint.degraded` is emitted. Lower than `failures`. Default: never. */
  degradedAt?: number;
  /** The maximum delay between probes. Default 5m. */
  cooldown?: Duration;
  /** Disables an endpoint whose requests have all failed for this long. Default 5d; `false` never disables. */
  disableAfter?: Duration | false;
}

export interface WorkerOptions {
  /** The maximum number of requests in flight. Default: half of the open-file limit, and at most 10,000. */
  concurrency?: number;
  /** The lease duration: how long an unresponsive worker keeps its lanes. Default 20s. */
  lease?: Duration;
  /** The polling interval of an idle worker. Default 500ms. */
  poll?: Duration;
  /** Maximum deliveries per endpoint in one read. Default 256. */
  pageSize?: number;
}

export interface NetworkOptions {
  /** `true` allows every address and plain HTTP; a list allows those CIDRs. */
  allowPrivate?: boolean | readonly string[];
  allowHttp?: boolean;
  /** PEM certificates to trust in addition to Node's default CAs. */
  ca?: string | readonly string[];
  /** The URL of an HTTP proxy that supports CONNECT. */
  proxy?: string;
  /** A resolver with the signature of `dns.lookup`. The addresses that it returns are still validated. */
  lookup?: LookupFunction;
  /** Presented to endpoints that have none of their own. */
  clientCertificate?: ClientCertificate;
}

export interface HttpClientResult {
  success: boolean;
  statusCode?: number;
  body?: string;
  /** The response's headers, with lower-case names. `Retry-After` and endpoint verification need them. */
  headers?: Readonly<Record<string, string | string[] | undefined>>;
  latencyMs: number;
  error?: string;
}

/** Replaces the built-in client. It must not follow redirects. */
export interface HttpClient {
  post(url: string, headers: Record<string, string>, body: string, timeoutMs: number): Promise<HttpClientResult>;
}

/** Encrypts secrets, URL passwords, header values and client keys, as an alternative to `encryptionKeys`. */
export interface Vault {
  /** Omit to migrate away from the vault, which then only decrypts existing values. */
  encrypt?(plaintext: string): Promise<string>;
  decrypt(ciphertext: string): Promise<string>;
}

/** How long each kind of data is kept. The data of a pending delivery is not purged. */
export interface RetentionOptions {
  /** Event bodies. */
  bodies?: Duration;
  /** The response that a finished delivery shows as its result. */
  deliveryResponses?: Duration;
  /** The responses in the list of attempts. */
  attemptResponses?: Duration;
  /** Whole events, with their deliveries, attempts and idempotency keys. */
  history?: Duration;
  /** Audit entries. */
  audit?: Duration;
  /** If false, only `purge()` applies retention. Default true: workers apply it. */
  automatic?: boolean;
}

export interface RedactOptions {
  /** Changes `data` before it is stored, so it also changes what is sent. */
  data?: (data: unknown, event: Omit<EventContent, "data">) => unknown;
  /** If false, `data` receives the caller's own value instead of a JSON copy of it. Default true. */
  copyData?: boolean;
  /** Changes a response before it is stored. `null` stores none. */
  response?: (
    text: string,
    context: {
      deliveryId: string;
      eventId: string;
      endpointId: string;
      tenantId: string | null;
      status: number | null;
    },
  ) => string | null;
}

export interface Limits {
  /** Default 4 MiB. */
  bodyBytes?: number;
  /** Levels of nesting in a body. Default 64. */
  bodyDepth?: number;
  /** Maximum characters stored of a response body. Default 4,096. */
  responseChars?: number;
}

/** Compatible with `console` and pino. */
export interface Logger {
  warn(fields: Record<string, unknown>, message: string): void;
  error(fields: Record<string, unknown>, message: string): void;
}

/** Moves Hooklane's time ahead of the database's. See `hooklane/testing`. */
export interface Clock {
  offset(): number;
  /** Returns a function that ends the subscription. */
  onAdvance(listener: () => void): () => void;
}

export interface HooklaneOptions<Schemas extends EventSchemas = EventSchemas, Strict extends boolean = boolean> {
  store: Store;
  events?: Schemas;
  /** If true, publishing a type that is neither in `events` nor stored throws. The compiler accepts only those in `events`. Default false. */
  strictEvents?: Strict;
  filters?: Readonly<Record<string, Filter>>;
  transforms?: Readonly<Record<string, Transform>>;
  /** The types that an endpoint's `destination` may have, such as `{ rabbitmq: rabbitmq() }`. */
  destinations?: Readonly<Record<string, Destination>>;
  retry?: RetryOptions;
  /** The total timeout of a request, from DNS to the last byte. Default 10s. */
  timeout?: Duration;
  breaker?: BreakerOptions;
  worker?: WorkerOptions;
  network?: NetworkOptions;
  httpClient?: HttpClient;
  /** Keys of 32 bytes in base64. The first encrypts; all of them decrypt. */
  encryptionKeys?: readonly string[] | "plaintext";
  vault?: Vault;
  /** Ed25519 keys (`whsk_…`) for endpoints with `signing: "v2a"`. All of them sign. */
  signingKeys?: readonly string[];
  /** Uses the URL and secrets that the endpoint had when the event was published. */
  snapshot?: boolean;
  /** Whether bodies built from `data` carry a `timestamp`. Default true. */
  bodyTimestamp?: boolean;
  /** If false, the request body is the event's `data` alone, not `{"type","timestamp","data"}`. Default true. */
  envelope?: boolean;
  /** Each prefix adds `<prefix>-id`, `<prefix>-timestamp` and `<prefix>-signature` to requests. Default `["webhook"]`. */
  headerPrefixes?: readonly string[];
  retention?: RetentionOptions;
  redact?: RedactOptions;
  limits?: Limits;
  /** Also publishes endpoint and failure notices, as `hooklane.*` events of this tenant. */
  notices?: { tenantId: string };
  logger?: Logger;
  /** An OpenTelemetry tracer, for spans that link each publish to its attempts. */
  tracer?: Tracer;
  clock?: Clock;
}
