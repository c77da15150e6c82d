import { LRUCache } from "lru-cache";
import { HooklaneError } from "../api/errors.ts";
import type { RateLimits } from "./options.ts";

const WINDOW_MS = 60_000;
const MAX_TRACKED_TENANTS = 10_000;

export type RateLimitName = keyof RateLimits;

/** Counts one call, or throws `RateLimitError` if the tenant has reached `limit` in the current window. */
export type ConsumeRateLimit = (tenantId: string, limit: RateLimitName) => void;

export class RateLimitError extends HooklaneError {
  readonly retryAfterSeconds: number;

  constructor(message: string, retryAfterSeconds: number) {
    super("RATE_LIMITED", `${message} Try again in ${retryAfterSeconds} s.`);
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export function createRateLimiter(limits: Record<RateLimitName, number>): ConsumeRateLimit {
  // A window is evicted early only if `MAX_TRACKED_TENANTS` other tenants have called since its last use.
  const windows = new LRUCache<string, { endsAt: number; used: RateLimits }>({ max: MAX_TRACKED_TENANTS });
  return (tenantId, limit) => {
    const now = performance.now();
    let window = windows.get(tenantId);
    if (!window || window.endsAt <= now) {
      window = { endsAt: now + WINDOW_MS, used: {} };
      windows.set(tenantId, window);
    }
    const used = window.used[limit] ?? 0;
    if (used >= limits[limit]) {
      const retryAfterSeconds = Math.ceil((window.endsAt - now) / 1_000);
      throw new RateLimitError(`The limit on ${limit} is ${limits[limit]} per minute.`, retryAfterSeconds);
    }
    window.used[limit] = used + 1;
  };
}
