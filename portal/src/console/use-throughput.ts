import { useRef, useState } from "preact/hooks";
import { getJson } from "../api/request.ts";
import type { Stats } from "../api/types.ts";
import { DAY, HOUR } from "../lib/format.ts";
import { LIVE_INTERVAL_MS, useResource } from "../lib/use-resource.ts";

const MAX_SAMPLES = 6;
const MAX_RANGE_MS = 30 * DAY;

interface Sample {
  sampledAt: number;
  delivered: number;
}

/**
 * Returns the deliveries per second across all workers, from the increase of `delivered` over the last `MAX_SAMPLES`.
 * Stats count a delivery at its creation time, so the range starts before the oldest pending one.
 */
export function useThroughput(oldestPendingAgeMs: number): number | null {
  const samples = useRef<Sample[]>([]);
  const [since] = useState(Math.floor((Date.now() - Math.min(oldestPendingAgeMs + HOUR, MAX_RANGE_MS)) / HOUR) * HOUR);
  async function measureThroughput(): Promise<number | null> {
    const { delivered } = await getJson<Stats>(["stats"], { since, interval: "day" });
    const sampledAt = performance.now();
    const [oldest] = samples.current;
    samples.current = [...samples.current, { sampledAt, delivered }].slice(-MAX_SAMPLES);
    return oldest ? Math.max(0, delivered - oldest.delivered) / ((sampledAt - oldest.sampledAt) / 1_000) : null;
  }
  const { value, error } = useResource(null, measureThroughput, LIVE_INTERVAL_MS);
  return error ? null : (value ?? null);
}
