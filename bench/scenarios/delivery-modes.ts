import { type DeferredBacklog, renderDeferredBacklog } from "../../test/support/seed-deferred.ts";
import type { Trial } from "../harness/trial.ts";
import type { Figures, Scenario } from "./scenario.ts";
import { vacuumAndCheckpoint } from "./seed-history.ts";
import { type Load, measureDrain, measureDrainWith, prepareHooklane } from "./throughput.ts";

const DEFERRED_COUNT = 1_000_000;
const MANY_ENDPOINTS: Load = { events: 100_000 };
const ONE_ENDPOINT: Load = { events: 50_000, tenants: 1 };
const KEYED: Load = { ...ONE_ENDPOINT, keys: 10_000, settings: { ordered: "key" } };

/** The deferred deliveries belong to the endpoints that are drained. */
async function measureBesideDeferred(trial: Trial, kind: DeferredBacklog["kind"], load: Load): Promise<Figures> {
  const sender = await prepareHooklane(trial, load);
  await trial.db.query(renderDeferredBacklog({ kind, count: trial.scaleCount(DEFERRED_COUNT) }).join(";"));
  await vacuumAndCheckpoint(trial.db);
  return measureDrainWith(trial, sender, load);
}

export const DELIVERY_MODES: readonly Scenario[] = [
  {
    name: "unbatched",
    description: "drain of 100,000 events to 100 endpoints",
    run: (trial) => measureDrain(trial, MANY_ENDPOINTS),
  },
  {
    name: "batch-100",
    description: "the same in batches of 100; each event counts as a delivery",
    run: (trial) => measureDrain(trial, { ...MANY_ENDPOINTS, settings: { batch: { maxEvents: 100 } } }),
  },
  {
    name: "scheduled-1m",
    description: "unbatched, with 1,000,000 deliveries scheduled on those endpoints",
    run: (trial) => measureBesideDeferred(trial, "scheduled", MANY_ENDPOINTS),
  },
  {
    name: "unordered",
    description: "drain of 50,000 events to one endpoint",
    run: (trial) => measureDrain(trial, ONE_ENDPOINT),
  },
  {
    name: "keys-10k",
    description: "the same in order within each of 10,000 keys",
    run: (trial) => measureDrain(trial, KEYED),
  },
  {
    name: "blocked-key-1m",
    description: "keys-10k, with 1,000,000 deliveries behind one blocked key of that endpoint",
    run: (trial) => measureBesideDeferred(trial, "parked", KEYED),
  },
];
