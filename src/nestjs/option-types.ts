import type { FactoryProvider, ModuleMetadata, Type } from "@nestjs/common";
import type { Duration } from "../api/common.ts";
import type { HooklaneOptions, HttpClient, HttpClientResult, Vault } from "../api/options.ts";
import type {
  DeliveryFailedContext,
  DeliveryRetryScheduledContext,
  EndpointDegradedContext,
  EndpointDisabledContext,
  WebhookWorkerObserver,
} from "./callback-types.ts";

export interface WebhookHttpClient extends HttpClient {}

export interface DeliveryResult extends HttpClientResult {}

export interface WebhookSecretVault extends Required<Vault> {}

export interface DeliveryOptions {
  /** Milliseconds. Default 10,000. */
  timeout?: number;
  /** Includes the first attempt. Default 8. */
  maxRetries?: number;
  jitter?: boolean;
  /** Has no effect. `engine.retry.delays` sets the schedule. */
  backoff?: string;
}

export interface CircuitBreakerOptions {
  /** Consecutive retryable failures that open the breaker. Default 5. */
  failureThreshold?: number;
  /** Consecutive failures at which `onEndpointDegraded` is called. Lower than `failureThreshold`. */
  degradedThreshold?: number;
  /** The maximum delay between probes. Default 5. */
  cooldownMinutes?: number;
}

export interface PollingOptions {
  /** If false, this process runs no worker. */
  enabled?: boolean;
  /** Milliseconds between an idle worker's polls. Default 500. */
  interval?: number;
  /** Maximum deliveries per endpoint in one read. Default 256. */
  batchSize?: number;
  /** The lease duration: how long an unresponsive worker keeps its endpoints. Default: 20 seconds. */
  staleSendingMinutes?: number;
  /** Maximum requests in flight. Default: half of the open-file limit, and at most 10,000. */
  maxConcurrency?: number;
  /** Has no effect: a worker always continues until no work is due. */
  drainWhileBacklogged?: boolean;
  /** Has no effect. */
  maxDrainLoopsPerPoll?: number;
  /** Has no effect. */
  drainLoopDelayMs?: number;
}

export interface WebhookRetentionOptions {
  eventPayloadRetentionDays?: number;
  deliveryResponseBodyRetentionDays?: number;
  attemptResponseBodyRetentionDays?: number;
}

export interface WebhookRedactionOptions {
  /** Runs before the event is stored, so it changes what is sent. If it returns nothing, `payload` is used. */
  sanitizePayload?(
    payload: Record<string, unknown>,
    context: { eventType: string; tenantId: string | null },
    // biome-ignore lint/suspicious/noConfusingVoidType: a function without a return statement must be assignable.
  ): Record<string, unknown> | void;
  /** `null` stores no response. */
  sanitizeResponseBody?(
    body: string,
    context: {
      deliveryId: string;
      eventId: string;
      endpointId: string;
      tenantId: string | null;
      statusCode: number | null;
    },
  ): string | null;
}

export interface WebhookModuleOptions {
  /** The app's Prisma client, or its PostgreSQL or MySQL client of any other supported library. It is never disconnected. */
  prisma?: object;
  /** An alternative to `prisma`: the result of `postgres()`, `mysql()` or `sqlite()`. */
  store?: HooklaneOptions["store"];
  /** Creates or updates the tables before any other provider can use them. */
  migrate?: boolean;
  delivery?: DeliveryOptions;
  circuitBreaker?: CircuitBreakerOptions;
  polling?: PollingOptions;
  workerObserver?: WebhookWorkerObserver;
  /** Applied by `purgeExpiredData()`. */
  retention?: WebhookRetentionOptions;
  redaction?: WebhookRedactionOptions;
  /** Allows private addresses and plain HTTP. For development and tests. */
  allowPrivateUrls?: boolean;
  secretVault?: WebhookSecretVault;
  httpClient?: WebhookHttpClient;
  onDeliveryFailed?(context: DeliveryFailedContext): unknown;
  onDeliveryRetryScheduled?(context: DeliveryRetryScheduledContext): unknown;
  onEndpointDegraded?(context: EndpointDegradedContext): unknown;
  onEndpointDisabled?(context: EndpointDisabledContext): unknown;
  /** How long closing the app waits for requests in flight. Default 30s. */
  stopTimeout?: Duration;
  /** Any option of `createHooklane`. It takes precedence over the equivalent module option. */
  engine?: Omit<HooklaneOptions, "store">;
}

export interface WebhookOptionsFactory {
  createWebhookOptions(): WebhookModuleOptions | Promise<WebhookModuleOptions>;
}

/** Pass exactly one of `useFactory`, `useClass` and `useExisting`. */
export interface WebhookModuleAsyncOptions
  extends Pick<ModuleMetadata, "imports">,
    Partial<Pick<FactoryProvider<WebhookModuleOptions>, "useFactory" | "inject">> {
  useClass?: Type<WebhookOptionsFactory>;
  useExisting?: Type<WebhookOptionsFactory>;
}
