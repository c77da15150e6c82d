import { INTERFACES } from "../contenders/contender.ts";
import type { Trial } from "../harness/trial.ts";
import { ALL_CONTENDERS } from "./comparison.ts";
import { createEventSource, KIB, MIB } from "./events.ts";
import { measureImport, measurePurge, measureRecover } from "./maintenance.ts";
import type { Figures, Scenario } from "./scenario.ts";
import { SELECTIVE_ROUTING } from "./selective-routing.ts";
import { measureSeparateDrain } from "./separate-workers.ts";
import { type Load, measureDeliveryRate, measureDrain, prepareHooklane } from "./throughput.ts";

/** Peers can run the scenario only if it needs no endpoint settings. */
function createDrainScenario(name: string, description: string, load: Load): Scenario {
  return {
    name,
    description,
    optionalContenders: load.settings ? INTERFACES : ALL_CONTENDERS,
    run: (trial) => measureDrain(trial, load),
  };
}

async function measureBroadcast(trial: Trial): Promise<Figures> {
  const tenants = trial.scaleCount(10_000);
  const { hooks } = await prepareHooklane(trial, { tenants });
  const { type, data } = createEventSource()(0);
  await hooks.drain();
  await hooks.start();
  return measureDeliveryRate(trial, async () => {
    await hooks.broadcast({ type, data });
    return tenants;
  });
}

export const EXTENDED: readonly Scenario[] = [
  createDrainScenario("body-200b", "drain with bodies of 200 B", { bytes: 200 }),
  createDrainScenario("body-20kib", "drain of 10,000 bodies of 20 KiB", { bytes: 20 * KIB, events: 10_000 }),
  createDrainScenario("body-1mib", "drain of 300 bodies of 1 MiB", { bytes: MIB, events: 300 }),
  createDrainScenario("one-endpoint", "drain to a single endpoint", { tenants: 1 }),
  createDrainScenario("many-slow", "drain of one event each to 30,000 endpoints that respond after 100 ms", {
    tenants: 30_000,
    behaviour: "slow",
    inFlight: 5000,
  }),
  ...SELECTIVE_ROUTING,
  createDrainScenario("https", "drain to HTTPS receivers", { tls: true }),
  createDrainScenario("ed25519", "drain with Ed25519 signatures", { settings: { signing: "v2a" } }),
  createDrainScenario("ordered", "drain to ordered endpoints", { settings: { ordered: true } }),
  createDrainScenario("one-ordered", "drain of 2,000 events to a single ordered endpoint", {
    tenants: 1,
    events: 2000,
    settings: { ordered: true },
  }),
  createDrainScenario("flaky", "drain in which every fifth attempt fails, and is retried after 100 ms", {
    behaviour: "flaky",
    settings: { retry: { delays: ["100ms"], maxAttempts: 30 } },
  }),
  {
    ...createDrainScenario("isolated-drain", "drain of 10,000 events, with the peers on their settings for neighbour", {
      events: 10_000,
      tuning: "isolation",
    }),
    contenders: ["hooklane", "graphile", "pg-boss"],
  },
  {
    name: "broadcast",
    description: "one event to 10,000 tenants' endpoints",
    optionalContenders: ["prisma", "drizzle", "nestjs", "sqlite"],
    run: measureBroadcast,
  },
  {
    name: "retries-waiting",
    description: "drain while the same endpoints have 1,000,000 retries waiting",
    run: (trial) => measureSeparateDrain(trial, { history: { deliveries: 1_000_000, failedOneIn: 1, waiting: true } }),
  },
  ...[1, 2, 4].map(
    (workers): Scenario => ({
      name: `workers-${workers}`,
      description: `drain of 60,000 events by ${workers} worker ${workers === 1 ? "process" : "processes"}`,
      run: (trial) => measureSeparateDrain(trial, { workers, events: 60_000 }),
    }),
  ),
  { name: "recover", description: "queueing 1,000,000 failed deliveries again", run: measureRecover },
  { name: "purge", description: "removing the bodies of 1,000,000 events, and then the events", run: measurePurge },
  { name: "import-nestarc", description: "importing 1,000,000 events with their deliveries", run: measureImport },
];
