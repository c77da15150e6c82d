import type { ReasonOption } from "../api/common.ts";
import type { EndpointChanges } from "../api/endpoints.ts";

export interface EndpointRecord {
  id: string;
  url: string;
  events: string[];
  /** False while the endpoint is paused or disabled, or its breaker is open. */
  active: boolean;
  description: string | null;
  metadata: Record<string, unknown> | null;
  tenantId: string | null;
  consecutiveFailures: number;
  disabledAt: Date | null;
  disabledReason: string | null;
  previousSecretExpiresAt: Date | null;
  createdAt: Date;
  updatedAt: Date;
}

export interface EndpointRecordWithSecret extends EndpointRecord {
  /** Base64, without a prefix. */
  secret: string;
}

/** The engine's settings that `@nestarc/webhook` lacks. */
export type DeliverySettings = Pick<EndpointChanges, "ordered" | "batch" | "headerPrefixes" | "destination" | "oauth2">;

export interface CreateEndpointDto extends DeliverySettings {
  /** Required without `destination`. */
  url?: string;
  /** Event types; `*` matches any sequence of characters. */
  events: readonly string[];
  /** Generated if omitted, empty or `"auto"`. */
  secret?: string;
  description?: string | null;
  metadata?: Record<string, unknown> | null;
  tenantId?: string | null;
}

export interface UpdateEndpointDto extends Partial<Omit<CreateEndpointDto, "secret" | "tenantId">> {
  active?: boolean;
}

export interface RotateEndpointSecretDto {
  /** Generated if omitted, empty or `"auto"`. */
  secret?: string;
  /** The time until which the previous secret also signs. Default: 24 hours from now. */
  previousSecretExpiresAt?: Date;
}

/** `SENDING` is never returned: a delivery stays `PENDING` until its result is stored. */
export type DeliveryStatus = "PENDING" | "SENDING" | "SENT" | "FAILED";

export type DeliveryAttemptStatus = Exclude<DeliveryStatus, "SENDING">;

export interface EventRecord {
  id: string;
  eventType: string;
  payload: Record<string, unknown>;
  tenantId: string | null;
  createdAt: Date;
}

export interface DeliveryRecord {
  id: string;
  eventId: string;
  endpointId: string;
  /** The URL of the last attempt or, before the first attempt, the endpoint's current URL. */
  destinationUrl: string | null;
  tenantId: string | null;
  status: DeliveryStatus;
  attempts: number;
  maxAttempts: number;
  nextAttemptAt: Date | null;
  lastAttemptAt: Date | null;
  completedAt: Date | null;
  responseStatus: number | null;
  responseBody: string | null;
  latencyMs: number | null;
  lastError: string | null;
}

export interface DeliveryAttemptRecord {
  id: string;
  deliveryId: string;
  attemptNumber: number;
  /** `PENDING` if a later attempt was made or is scheduled. */
  status: DeliveryAttemptStatus;
  responseStatus: number | null;
  responseBody: string | null;
  responseBodyTruncated: boolean;
  latencyMs: number | null;
  lastError: string | null;
  createdAt: Date;
}

export interface DeliveryLogFilters {
  status?: DeliveryStatus;
  eventType?: string;
  /** Both bounds are inclusive, and apply to when the delivery was created. */
  since?: Date;
  until?: Date;
  /** Default 50. */
  limit?: number;
  offset?: number;
}

export interface RetryFailedDeliveriesFilters extends Omit<DeliveryLogFilters, "offset"> {
  endpointId?: string;
  /** Default 100. */
  limit?: number;
}

export interface RetryDeliveryOptions extends ReasonOption {}

export interface RetryFailedDeliveriesResult {
  matched: number;
  retried: number;
  skipped: number;
}

export interface ReplayEventOptions extends ReasonOption {
  endpointIds?: readonly string[];
  tenantId?: string;
}

export interface ReplayEventResult {
  eventId: string;
  deliveriesCreated: number;
  endpointIds: string[];
}

export interface WebhookRetentionPurgeResult {
  eventsPurged: number;
  deliveriesPurged: number;
  attemptsPurged: number;
}

export interface DeliveryBacklogSummary {
  /** Unfinished deliveries, and one for each event that is not routed yet. */
  pendingCount: number;
  /** Always 0: requests in flight count as pending. */
  sendingCount: number;
  runnablePendingCount: number;
  oldestPendingAgeMs: number | null;
  oldestRunnableAgeMs: number | null;
}
