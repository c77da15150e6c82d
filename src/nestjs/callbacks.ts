import type { Hooklane } from "../api/hooklane.ts";
import type { BatchNotice, DeliveryNotice, EndpointNotice } from "../api/notices.ts";
import { getWorkerLimits } from "../config/worker-limits.ts";
import { getContext } from "../runtime/context.ts";
import type {
  DeliveryFailedContext,
  DeliveryRetryScheduledContext,
  EndpointDisabledContext,
  WebhookPollResult,
  WebhookWorkerObserver,
} from "./callback-types.ts";
import { ENDPOINT_DISABLED_REASON_CONSECUTIVE_FAILURES_EXCEEDED } from "./constants.ts";
import type { WebhookModuleOptions } from "./option-types.ts";

function toDeliveryContext(notice: DeliveryNotice): DeliveryFailedContext {
  const { deliveryId, endpointId, eventId, tenantId, attempts, maxAttempts, attempt } = notice;
  return {
    deliveryId,
    endpointId,
    eventId,
    tenantId,
    attempts,
    maxAttempts,
    lastError: attempt?.error ?? null,
    responseStatus: attempt?.responseStatus ?? null,
    ...(attempt?.failureKind && { failureKind: attempt.failureKind }),
    ...(attempt?.validationReason && { validationReason: attempt.validationReason, validationUrl: attempt.url }),
    ...(attempt?.resolvedIp && { resolvedIp: attempt.resolvedIp }),
  };
}

function toRetryContext(notice: DeliveryNotice & { nextAttemptAt: Date }): DeliveryRetryScheduledContext {
  return { ...toDeliveryContext(notice), nextAttemptAt: notice.nextAttemptAt };
}

function toEndpointContext<Reason extends string>(
  { endpointId, tenantId, url, failures }: EndpointNotice,
  reason: Reason,
): EndpointDisabledContext & { reason: Reason } {
  return { endpointId, tenantId, url, reason, consecutiveFailures: failures };
}

function toPollResult({ delivered, retried, failed, durationMs }: BatchNotice): WebhookPollResult {
  const claimed = delivered + retried + failed;
  return { claimed, enriched: claimed, sent: delivered, failed, retried, recoveredStale: 0, durationMs, loops: 1 };
}

function connectObserver(hooks: Hooklane, observer: WebhookWorkerObserver): void {
  const { config } = getContext(hooks);
  const [batchSize, maxConcurrency] = [config.worker.pageSize, getWorkerLimits(config).maxRequests];
  hooks.on("worker.batch", () => observer.onPollStart?.({ batchSize, maxConcurrency }));
  hooks.on("worker.batch", (batch) => observer.onPollComplete?.(toPollResult(batch)));
  hooks.on("worker.error", ({ error }) => observer.onPollError?.(error));
  // Without a listener, the engine skips building a notice for each delivery.
  if (!observer.onDeliveryComplete) return;
  const createCompletionListener =
    (status: "sent" | "failed" | "retried") => (notice: DeliveryNotice & { nextAttemptAt?: Date }) =>
      observer.onDeliveryComplete?.({
        ...toDeliveryContext(notice),
        ...(notice.nextAttemptAt && { nextAttemptAt: notice.nextAttemptAt }),
        status,
        latencyMs: notice.attempt?.latencyMs ?? null,
      });
  hooks.on("delivery.delivered", createCompletionListener("sent"));
  hooks.on("delivery.retry_scheduled", createCompletionListener("retried"));
  hooks.on("delivery.failed", createCompletionListener("failed"));
  hooks.on("delivery.expired", createCompletionListener("failed"));
}

/** Registers each callback as a separate listener, so that one that throws or rejects does not affect the others. */
export function connectCallbacks(hooks: Hooklane, options: WebhookModuleOptions): void {
  const { degradedAt: degradedThreshold = 0, failures: failureThreshold } = getContext(hooks).config.breaker;
  if (options.workerObserver) connectObserver(hooks, options.workerObserver);
  hooks.on("delivery.failed", (notice) => options.onDeliveryFailed?.(toDeliveryContext(notice)));
  hooks.on("delivery.expired", (notice) => options.onDeliveryFailed?.(toDeliveryContext(notice)));
  hooks.on("delivery.retry_scheduled", (notice) => options.onDeliveryRetryScheduled?.(toRetryContext(notice)));
  hooks.on("endpoint.degraded", (notice) =>
    options.onEndpointDegraded?.({
      ...toEndpointContext(notice, "consecutive_failures_degraded"),
      degradedThreshold,
      failureThreshold,
    }),
  );
  hooks.on("endpoint.opened", (notice) =>
    options.onEndpointDisabled?.(toEndpointContext(notice, ENDPOINT_DISABLED_REASON_CONSECUTIVE_FAILURES_EXCEEDED)),
  );
  // The cause `failing` is skipped: `onEndpointDisabled` was already called when the breaker opened.
  hooks.on(
    "endpoint.disabled",
    (notice) => notice.cause === "gone" && options.onEndpointDisabled?.(toEndpointContext(notice, "gone")),
  );
}
