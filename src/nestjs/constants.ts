/** Injects the options that were passed to `WebhookModule`. */
export const WEBHOOK_MODULE_OPTIONS = "WEBHOOK_MODULE_OPTIONS";

export const ENDPOINT_DISABLED_REASON_CONSECUTIVE_FAILURES_EXCEEDED = "consecutive_failures_exceeded";

export type EndpointDisabledReason = typeof ENDPOINT_DISABLED_REASON_CONSECUTIVE_FAILURES_EXCEEDED;

/** The retry delays, in seconds. */
export const DEFAULT_BACKOFF_SCHEDULE: readonly number[] = Object.freeze([30, 300, 1_800, 7_200, 86_400]);

/** Milliseconds. */
export const DEFAULT_DELIVERY_TIMEOUT = 10_000;

export const DEFAULT_CIRCUIT_BREAKER_THRESHOLD = 5;

/** The default of `@nestarc/webhook`. It applies only if passed as `delivery.maxRetries`. */
export const DEFAULT_MAX_RETRIES = 5;

/** The default of `@nestarc/webhook`. It applies only if passed as `circuitBreaker.cooldownMinutes`. */
export const DEFAULT_CIRCUIT_BREAKER_COOLDOWN_MINUTES = 60;

/** The default of `@nestarc/webhook`, in milliseconds. It applies only if passed as `polling.interval`. */
export const DEFAULT_POLLING_INTERVAL = 5_000;

/** The default of `@nestarc/webhook`. It applies only if passed as `polling.batchSize`. */
export const DEFAULT_POLLING_BATCH_SIZE = 50;

/** The default of `@nestarc/webhook`. It applies only if passed as `polling.staleSendingMinutes`. */
export const DEFAULT_STALE_SENDING_MINUTES = 5;
