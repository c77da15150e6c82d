import { Logger as NestLogger } from "@nestjs/common";
import type { HooklaneOptions, Logger, RedactOptions } from "../api/options.ts";
import { ALL_BRIDGES } from "../store/bridges/built-in.ts";
import { findBridge } from "../store/bridges/resolve.ts";
import { mysql } from "../store/dialects/mysql/index.ts";
import { postgres } from "../store/dialects/postgres/index.ts";
import type { Store } from "../store/store.ts";
import { FetchHttpClient } from "./fetch-http-client.ts";
import type { WebhookModuleOptions, WebhookRedactionOptions } from "./option-types.ts";
import { PlaintextSecretVault } from "./plaintext-secret-vault.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

function toMilliseconds(amount: number | undefined, unitMs: number): number | undefined {
  return amount === undefined ? undefined : Math.max(1, amount * unitMs);
}

function createNestLogger(): Logger {
  const logger = new NestLogger("Hooklane");
  return { warn: (_fields, message) => logger.warn(message), error: (_fields, message) => logger.error(message) };
}

function toRedactOptions(redaction: WebhookRedactionOptions = {}): RedactOptions {
  const sanitizePayload = redaction.sanitizePayload?.bind(redaction);
  const sanitizeResponseBody = redaction.sanitizeResponseBody?.bind(redaction);
  return {
    data:
      sanitizePayload &&
      ((data, { type, tenantId }) =>
        sanitizePayload(data as Record<string, unknown>, { eventType: type, tenantId }) ?? data),
    response:
      sanitizeResponseBody &&
      ((text, { status, ...ids }) => sanitizeResponseBody(text, { ...ids, statusCode: status })),
  };
}

function createStore(client: object | undefined): Store {
  return findBridge(client, ALL_BRIDGES)?.dialect === "mysql" ? mysql(client) : postgres(client);
}

export function toEngineOptions(options: WebhookModuleOptions): HooklaneOptions {
  const { delivery = {}, circuitBreaker = {}, polling = {}, retention = {}, engine = {} } = options;
  const { secretVault, httpClient } = options;
  return {
    bodyTimestamp: false,
    timeout: delivery.timeout,
    logger: createNestLogger(),
    httpClient: FetchHttpClient.isDefault(httpClient) ? undefined : httpClient,
    ...(secretVault?.constructor === PlaintextSecretVault ? { encryptionKeys: "plaintext" } : { vault: secretVault }),
    ...engine,
    store: options.store ?? createStore(options.prisma),
    retry: { maxAttempts: delivery.maxRetries, jitter: delivery.jitter, ...engine.retry },
    breaker: {
      failures: circuitBreaker.failureThreshold,
      degradedAt: circuitBreaker.degradedThreshold,
      cooldown: toMilliseconds(circuitBreaker.cooldownMinutes, MINUTE_MS),
      ...engine.breaker,
    },
    worker: {
      poll: polling.interval,
      pageSize: polling.batchSize,
      lease: toMilliseconds(polling.staleSendingMinutes, MINUTE_MS),
      concurrency: polling.maxConcurrency,
      ...engine.worker,
    },
    network: { allowPrivate: options.allowPrivateUrls, ...engine.network },
    retention: {
      automatic: false,
      bodies: toMilliseconds(retention.eventPayloadRetentionDays, DAY_MS),
      deliveryResponses: toMilliseconds(retention.deliveryResponseBodyRetentionDays, DAY_MS),
      attemptResponses: toMilliseconds(retention.attemptResponseBodyRetentionDays, DAY_MS),
      ...engine.retention,
    },
    // `sanitizePayload` receives the payload itself, as in @nestarc/webhook.
    redact: { copyData: Boolean(engine.redact?.data), ...toRedactOptions(options.redaction), ...engine.redact },
  };
}
