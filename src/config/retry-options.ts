import * as z from "zod/mini";
import { duration, positiveInteger } from "../validation/fields.ts";

export interface RetryPolicy {
  delays: readonly number[];
  maxAttempts: number;
  jitter: boolean;
  statuses: readonly number[];
}

export const DEFAULT_RETRY: RetryPolicy = {
  delays: [30_000, 300_000, 1_800_000, 7_200_000, 86_400_000],
  maxAttempts: 8,
  jitter: true,
  statuses: [401, 403, 404, 408, 409, 425, 429],
};

export const retryOptions = z.strictObject({
  delays: z.optional(z.array(duration()).check(z.minLength(1), z.maxLength(100))),
  maxAttempts: z.optional(positiveInteger.check(z.lte(10_000))),
  jitter: z.optional(z.boolean()),
  statuses: z.optional(z.array(z.int().check(z.gte(400), z.lte(499))).check(z.maxLength(100))),
});

export function overrideRetry(base: RetryPolicy, overrides: Partial<RetryPolicy> | null | undefined): RetryPolicy {
  if (!overrides) return base;
  return {
    delays: overrides.delays ?? base.delays,
    maxAttempts: overrides.maxAttempts ?? base.maxAttempts,
    jitter: overrides.jitter ?? base.jitter,
    statuses: overrides.statuses ?? base.statuses,
  };
}

export const requestTimeout = duration(1, 300_000);
