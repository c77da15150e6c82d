import type { RetryPolicy } from "../config/retry-options.ts";

export const MAX_RETRY_AFTER_MS = 3_600_000;
const JITTER = 0.1;

export type ResponseClass = "accepted" | "retryable" | "rejected" | "gone";

const DELIVERED: RetryStep = { kind: "delivered" };

export interface AttemptSummary {
  responseClass: ResponseClass;
  /** The attempts that counted before this one. */
  countedAttempts: number;
  /**
   * For an attempt that was made before it was due, the time remaining until it was due. Such an attempt is not
   * counted.
   */
  earlyByMs: number;
  retryAfterMs: number | null;
}

export type RetryStep =
  { kind: "delivered" } | { kind: "failed" } | { kind: "retry"; afterMs: number; countedAttempts: number };

export function computeRetryStep(
  policy: RetryPolicy,
  { responseClass, countedAttempts, earlyByMs, retryAfterMs }: AttemptSummary,
  random: number,
): RetryStep {
  if (responseClass === "accepted") return DELIVERED;
  if (responseClass !== "retryable") return { kind: "failed" };
  const requestedDelayMs = Math.min(retryAfterMs ?? 0, MAX_RETRY_AFTER_MS);
  if (earlyByMs > 0) return { kind: "retry", afterMs: Math.max(earlyByMs, requestedDelayMs), countedAttempts };
  if (countedAttempts + 1 >= policy.maxAttempts) return { kind: "failed" };
  const delay = policy.delays[Math.min(countedAttempts, policy.delays.length - 1)] ?? 0;
  const jittered = policy.jitter ? Math.round(delay * (1 + JITTER * (2 * random - 1))) : delay;
  return { kind: "retry", afterMs: Math.max(jittered, requestedDelayMs), countedAttempts: countedAttempts + 1 };
}
