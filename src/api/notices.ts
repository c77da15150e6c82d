import type { AttemptResult } from "./deliveries.ts";

export interface DeliveryNotice {
  deliveryId: string;
  eventId: string;
  endpointId: string;
  tenantId: string | null;
  /** Requests made so far. */
  attempts: number;
  maxAttempts: number;
  /** `null` when no request was made, as on expiry. */
  attempt: (AttemptResult & { startedAt: Date }) | null;
}

export interface EndpointNotice {
  endpointId: string;
  tenantId: string | null;
  url: string;
  /** Consecutive retryable failures. */
  failures: number;
}

export interface BatchNotice {
  delivered: number;
  retried: number;
  failed: number;
  /** The duration of the database write. */
  durationMs: number;
}

/** Each notice is emitted in the worker's process, once its change is stored. */
export interface Notices {
  "delivery.delivered": DeliveryNotice;
  "delivery.retry_scheduled": DeliveryNotice & { nextAttemptAt: Date };
  "delivery.failed": DeliveryNotice;
  "delivery.expired": DeliveryNotice;
  "endpoint.degraded": EndpointNotice;
  "endpoint.opened": EndpointNotice;
  "endpoint.recovered": EndpointNotice;
  "endpoint.disabled": EndpointNotice & { cause: "gone" | "failing" };
  /** A batch of results was recorded. */
  "worker.batch": BatchNotice;
  "worker.error": { error: unknown; activity: string };
}

export type NoticeName = keyof Notices;

export type NoticeListener<Name extends NoticeName> = (notice: Notices[Name]) => unknown;
