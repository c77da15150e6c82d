import type { Health, Hooklane } from "../api/hooklane.ts";

const CACHE_TTL_MS = 2_000;

/** `health()` counts the backlog, so probes and scrapes share one result while it is pending and for `CACHE_TTL_MS` after. */
export function createCachedHealth(hooks: Pick<Hooklane, "health">): () => Promise<Health> {
  let cached: Promise<Health> | undefined;
  let staleAt = 0;
  return () => {
    if (!cached || performance.now() >= staleAt) {
      staleAt = Infinity;
      cached = hooks.health().finally(() => {
        staleAt = performance.now() + CACHE_TTL_MS;
      });
    }
    return cached;
  };
}
