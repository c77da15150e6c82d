import type { Config } from "../config/config.ts";
import type { ResponseClass } from "./retry.ts";

const FIRST_PROBE_DELAY_MS = 5_000;

export interface Breaker {
  /** Consecutive retryable failures. */
  readonly failures: number;
  /** The distinct deliveries among `failures`. */
  readonly failedDeliveries: number;
  readonly openedAt: number | null;
  /** Set while the breaker is open. */
  readonly probeAt: number | null;
  readonly probes: number;
}

export const CLOSED_BREAKER: Breaker = { failures: 0, failedDeliveries: 0, openedAt: null, probeAt: null, probes: 0 };

export type BreakerChange = "degraded" | "opened" | "recovered" | "exhausted";

export interface Observation {
  responseClass: ResponseClass;
  /** The request started while the breaker was open. */
  wasProbe: boolean;
  isFirstAttempt: boolean;
  isOrdered: boolean;
  now: number;
}

/** Returns the same `breaker` object if nothing changes. */
export function updateBreaker(
  policy: Config["breaker"],
  breaker: Breaker,
  { responseClass, wasProbe, isFirstAttempt, isOrdered, now }: Observation,
): { breaker: Breaker; change?: BreakerChange } {
  const isOpen = breaker.openedAt !== null;
  // A permanent rejection also shows that the receiver is up.
  if (responseClass !== "retryable") {
    if (breaker.failures === 0) return { breaker };
    const wasReported = isOpen || breaker.failures >= (policy.degradedAt ?? Infinity);
    return { breaker: CLOSED_BREAKER, change: wasReported && responseClass !== "gone" ? "recovered" : undefined };
  }
  // Requests that were already in flight when the breaker opened are not counted.
  if (isOpen && !wasProbe) return { breaker };

  const failures = breaker.failures + 1;
  const failedDeliveries = breaker.failedDeliveries + Number(isFirstAttempt);
  if (!isOpen && failures < policy.failures) {
    return {
      breaker: { ...breaker, failures, failedDeliveries },
      change: failures === policy.degradedAt ? "degraded" : undefined,
    };
  }
  const probes = isOpen ? breaker.probes + 1 : 0;
  const probeAt = now + Math.min(policy.cooldown, FIRST_PROBE_DELAY_MS * 2 ** probes);
  const opened = { failures, failedDeliveries, openedAt: breaker.openedAt ?? now, probeAt, probes };
  if (!isOpen) return { breaker: opened, change: "opened" };
  const isOverdue = policy.disableAfter !== false && now - opened.openedAt >= policy.disableAfter;
  // An ordered endpoint is probed only with its oldest delivery, so days of failures can be due to one or two events.
  const isEndpointFailing = !isOrdered || failedDeliveries >= policy.failures;
  return { breaker: opened, change: isOverdue && isEndpointFailing ? "exhausted" : undefined };
}
