import type { FailureKind } from "../api/deliveries.ts";
import type { UrlRefusal } from "../api/errors.ts";

export type DeliveryFailureKind = FailureKind;

export type WebhookUrlValidationReason = UrlRefusal;

export interface DeliveryFailedContext {
  deliveryId: string;
  endpointId: string;
  eventId: string;
  tenantId: string | null;
  attempts: number;
  maxAttempts: number;
  lastError: string | null;
  responseStatus: number | null;
  /** Absent when no request failed, as on expiry. */
  failureKind?: DeliveryFailureKind;
  validationReason?: WebhookUrlValidationReason;
  validationUrl?: string;
  resolvedIp?: string;
}

export interface DeliveryRetryScheduledContext extends DeliveryFailedContext {
  nextAttemptAt: Date;
}

export interface EndpointDisabledContext {
  endpointId: string;
  tenantId: string | null;
  url: string;
  /** `consecutive_failures_exceeded`, or `gone` after a 410. */
  reason: string;
  consecutiveFailures: number;
}

export interface EndpointDegradedContext extends EndpointDisabledContext {
  reason: "consecutive_failures_degraded";
  degradedThreshold: number;
  failureThreshold: number;
}

export type WebhookDeliveryProcessingStatus = "sent" | "failed" | "retried";

export interface WebhookDeliveryProcessingResult extends DeliveryFailedContext {
  status: WebhookDeliveryProcessingStatus;
  latencyMs: number | null;
  nextAttemptAt?: Date;
}

export interface WebhookPollContext {
  batchSize: number;
  maxConcurrency: number;
}

/** One recorded batch of results. */
export interface WebhookPollResult {
  claimed: number;
  enriched: number;
  sent: number;
  failed: number;
  retried: number;
  /** Always 0: a crashed worker's deliveries stay pending, so none needs recovery. */
  recoveredStale: number;
  /** The duration of the database write. */
  durationMs: number;
  loops: number;
}

export interface WebhookWorkerObserver {
  /** Called just before each `onPollComplete`. */
  onPollStart?(context: WebhookPollContext): unknown;
  onPollComplete?(result: WebhookPollResult): unknown;
  onDeliveryComplete?(result: WebhookDeliveryProcessingResult): unknown;
  onPollError?(error: unknown): unknown;
}
