import type { Hooklane, Page } from "hooklane";
import { computeMedian } from "../harness/statistics.ts";
import { measureDuration } from "../harness/time.ts";
import type { Trial } from "../harness/trial.ts";
import type { Figures } from "./scenario.ts";
import { HISTORY_MS, RARE_TYPE, seedHistory } from "./seed-history.ts";
import { prepareHooklane } from "./throughput.ts";

/** Ids and positions from the middle of the history. */
interface Sample {
  hooks: Hooklane;
  tenantId: string;
  endpointId: string;
  eventId: string;
  until: number;
  cursor: string | null;
}

type Read = (sample: Sample) => Promise<Page<unknown> | { attempts: number }>;

const REPEATS = 41;
/** With fewer, some endpoints would have no failure to list. */
const MIN_DELIVERIES = 10_000;

const READS: Record<string, Read> = {
  events: ({ hooks }) => hooks.events.list(),
  "events by tenant": ({ hooks, tenantId }) => hooks.events.list({ tenantId }),
  "events by endpoint": ({ hooks, endpointId }) => hooks.events.list({ endpointId }),
  "events by rare type": ({ hooks }) => hooks.events.list({ type: RARE_TYPE }),
  "events by time": ({ hooks, until }) => hooks.events.list({ until }),
  "events by correlation id": ({ hooks }) => hooks.events.list({ correlationId: "request-11" }),
  "events by key": ({ hooks }) => hooks.events.list({ idempotencyKey: "key-11" }),
  deliveries: ({ hooks }) => hooks.deliveries.list(),
  "deliveries, a page far in": ({ hooks, cursor }) => hooks.deliveries.list({ cursor }),
  "deliveries by tenant": ({ hooks, tenantId }) => hooks.deliveries.list({ tenantId }),
  "deliveries by endpoint": ({ hooks, endpointId }) => hooks.deliveries.list({ endpointId }),
  "deliveries by event": ({ hooks, eventId }) => hooks.deliveries.list({ eventId }),
  "deliveries by rare type": ({ hooks }) => hooks.deliveries.list({ type: RARE_TYPE }),
  "deliveries by correlation id": ({ hooks }) => hooks.deliveries.list({ correlationId: "request-11" }),
  "delivered deliveries": ({ hooks }) => hooks.deliveries.list({ status: "delivered" }),
  "failed deliveries": ({ hooks }) => hooks.deliveries.list({ status: "failed" }),
  // The smaller history has only 10 of these, and the pages must have the same length at both sizes.
  "an endpoint's failed deliveries": ({ hooks, endpointId }) =>
    hooks.deliveries.list({ endpointId, status: "failed", limit: 10 }),
  explain: ({ hooks, eventId }) => hooks.events.explain(eventId),
  "an endpoint's stats": ({ hooks, endpointId }) => hooks.endpoints.stats(endpointId),
  "all stats": ({ hooks }) => hooks.stats(),
};

/** These return no rows, and must do so without a full scan. */
const EMPTY_READS: Record<string, Read> = {
  "pending deliveries (none)": ({ hooks }) => hooks.deliveries.list({ status: "pending" }),
  "a tenant's expired deliveries (none)": ({ hooks, tenantId }) =>
    hooks.deliveries.list({ tenantId, status: "expired" }),
  "a tenant's events of an unused type": ({ hooks, tenantId }) => hooks.events.list({ tenantId, type: "unused" }),
};

const ALL_READS = Object.entries({ ...READS, ...EMPTY_READS });

const getFigureName = (read: string): string => `ms: ${read}`;

export const READ_FIGURES: readonly string[] = ALL_READS.map(([name]) => getFigureName(name));

async function selectSample(hooks: Hooklane): Promise<Sample> {
  const until = Date.now() - HISTORY_MS / 2;
  const { items, nextCursor: cursor } = await hooks.deliveries.list({ until, limit: 1 });
  if (!items[0]?.tenantId) throw new Error("The seeded history is not listed.");
  const { tenantId, endpointId, eventId } = items[0];
  return { hooks, tenantId, endpointId, eventId, until, cursor };
}

export async function measureReads(trial: Trial, deliveries: number): Promise<Figures> {
  const { hooks } = await prepareHooklane(trial);
  await seedHistory(trial.db, { deliveries: Math.max(MIN_DELIVERIES, trial.scaleCount(deliveries)) });
  const sample = await selectSample(hooks);
  return trial.measure(async () => {
    const figures: Figures = {};
    for (const [name, read] of ALL_READS) {
      const result = await read(sample);
      const resultCount = "items" in result ? result.items.length : result.attempts;
      if (resultCount > 0 !== name in READS)
        throw new Error(`The read "${name}" returned an unexpected ${resultCount} results.`);
      const times: number[] = [];
      while (times.length < REPEATS) times.push(await measureDuration(() => read(sample)));
      figures[getFigureName(name)] = computeMedian(times);
    }
    return figures;
  });
}
