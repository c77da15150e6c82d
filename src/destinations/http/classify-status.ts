import type { ResponseClass } from "../../domain/retry.ts";
import type { DestinationSettings } from "../destination.ts";

type StatusRules = Pick<DestinationSettings, "successStatuses" | "retryStatuses">;

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

/** `status` is null if no response arrived. `successStatuses` takes precedence over `retryStatuses` and over 410. */
export function classifyStatus(status: number | null, { successStatuses, retryStatuses }: StatusRules): ResponseClass {
  if (status === null) return "retryable";
  if (isSuccess(status) || successStatuses.includes(status)) return "accepted";
  if (status < 400 || status >= 500 || retryStatuses.includes(status)) return "retryable";
  return status === 410 ? "gone" : "rejected";
}

/** The statuses for which the Standard Webhooks specification asks the sender to throttle. */
export function isOverloadStatus(status: number | null): boolean {
  return status === 429 || status === 502 || status === 504;
}

/** With these statuses, `Retry-After` applies to every request to the endpoint, not only to the rejected one. */
export function isEndpointWideStatus(status: number | null): boolean {
  return status === 429 || status === 503;
}
