import type { Page, PageQuery, ReasonOption, TenantFilter, TimeRange } from "./common.ts";
import type { EndpointState } from "./endpoints.ts";
import type { UrlRefusal } from "./errors.ts";

export type DeliveryStatus = "pending" | "delivered" | "failed" | "expired" | "skipped" | "cancelled";

export type FailureKind = "http_error" | "dispatch_error" | "url_validation";

/** The result of one request. */
export interface AttemptResult {
  /** Any password is redacted. */
  url: string;
  responseStatus: number | null;
  /** `null` when empty, redacted or purged. */
  responseBody: string | null;
  responseTruncated: boolean;
  latencyMs: number;
  /** `null` when the receiver accepted it. */
  failureKind: FailureKind | null;
  error: string | null;
  /** Set when `failureKind` is `url_validation`. */
  validationReason: UrlRefusal | null;
  resolvedIp: string | null;
}

export interface Attempt extends AttemptResult {
  deliveryId: string;
  /** Starts at 1. */
  number: number;
  startedAt: Date;
  /** Stored for failed attempts and tests, with credentials redacted. Otherwise, and once purged, `null`. */
  requestHeaders: Record<string, string> | null;
  /** Stored like `requestHeaders`, if a response arrived. Cookies are redacted. */
  responseHeaders: Record<string, string> | null;
}

export interface Delivery {
  id: string;
  eventId: string;
  eventType: string;
  endpointId: string;
  /** The endpoint's current URL, or its last one if it is deleted, with any password redacted. */
  endpointUrl: string;
  endpointDescription: string | null;
  endpointState: EndpointState | "deleted";
  /** The endpoint's tenant. */
  tenantId: string | null;
  status: DeliveryStatus;
  /** Whether `retry` would queue it: it is failed, expired or cancelled, and its body and endpoint still exist. */
  canRetry: boolean;
  attempts: number;
  maxAttempts: number;
  lastAttempt: Attempt | null;
  nextAttemptAt: Date | null;
  /** Why it was retried, replayed, recovered, skipped or cancelled. */
  reason: string | null;
  createdAt: Date;
  completedAt: Date | null;
}

export interface DeliveryWithBody extends Delivery {
  /** The body that is sent to this endpoint, after any transform. `null` once purged. */
  body: string | null;
}

/** An exact status, a class of statuses, or `none` for an attempt that got no response. */
export type ResponseStatusFilter = number | "1xx" | "2xx" | "3xx" | "4xx" | "5xx" | "none";

export interface DeliveryFilter extends TimeRange, TenantFilter {
  endpointId?: string;
  eventId?: string;
  type?: string;
  correlationId?: string;
  idempotencyKey?: string;
  /** An event id, delivery id, idempotency key, correlation id or event type. */
  search?: string;
  /** Applies to the last attempt. */
  responseStatus?: ResponseStatusFilter;
}

export interface DeliveryQuery extends DeliveryFilter, PageQuery {
  status?: DeliveryStatus | readonly DeliveryStatus[];
}

export interface DeliveryCountQuery extends DeliveryFilter {
  status?: DeliveryStatus | readonly DeliveryStatus[];
  /** The maximum to count. 1 to 10,000. Default 1,000. */
  limit?: number;
}

export interface DeliveryCount {
  count: number;
  /** True if more than `limit` deliveries match. */
  hasMore: boolean;
}

export interface BulkChangeOptions extends DeliveryFilter, ReasonOption {
  /** Only counts the matches. */
  dryRun?: boolean;
}

export interface BulkChangeResult {
  /** Deliveries that match the filters. */
  matched: number;
  /** In a dry run, the end of the range. Pass it as `until` to change the range that was previewed. */
  until?: Date;
}

export interface RetryFailedOptions extends BulkChangeOptions {
  /** Default: all that match. */
  limit?: number;
}

export interface RetryFailedResult extends BulkChangeResult {
  /** 0 in a dry run, where `matched - skipped` would be retried. */
  retried: number;
  /** Deliveries without a body or endpoint, and those whose event has since been delivered or queued again. */
  skipped: number;
}

export interface CancelPendingResult extends BulkChangeResult {
  /** 0 in a dry run. */
  cancelled: number;
}

export interface DeliveriesApi {
  get(id: string): Promise<DeliveryWithBody | null>;
  /** Newest first. */
  list(query?: DeliveryQuery): Promise<Page<Delivery>>;
  /** Counts the deliveries that `list` would return. */
  count(query?: DeliveryCountQuery): Promise<DeliveryCount>;
  /** Every attempt, oldest first. Empty for an unknown id. */
  attempts(id: string): Promise<Attempt[]>;
  /** Like `attempts`, but paginated. `limit` defaults to 1,000. */
  listAttempts(id: string, query?: PageQuery): Promise<Page<Attempt>>;
  /** Queues a failed, expired or cancelled delivery again, with at least one more attempt. Returns false if it is not retryable. */
  retry(id: string, options?: ReasonOption): Promise<boolean>;
  /** Makes a pending delivery's scheduled retry due now. False if it has none. */
  retryNow(id: string): Promise<boolean>;
  /** Retries the matching failed deliveries, at most one for each event and endpoint. */
  retryFailed(options?: RetryFailedOptions): Promise<RetryFailedResult>;
  /** Cancels a delivery. Returns false unless it was pending. */
  cancel(id: string, options?: ReasonOption): Promise<boolean>;
  /** Cancels the matching pending deliveries. At least one filter is required. */
  cancelPending(options: BulkChangeOptions): Promise<CancelPendingResult>;
}
