import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { createApplicationPool, WORKER_CONNECTIONS } from "../contenders/orders.ts";
import { launchEngine } from "../harness/engines.ts";
import { runConcurrently } from "../harness/parallel.ts";
import { computeMedian } from "../harness/statistics.ts";
import { computeRate, getMonotonicTime, measureDuration, waitUntil } from "../harness/time.ts";
import type { Trial } from "../harness/trial.ts";
import { createEventSource, publishBacklog } from "./events.ts";
import { type Figures, IMPORT, QUERIES, type Scenario } from "./scenario.ts";
import { PRODUCER_COUNT, prepareHooklane, prepareSender } from "./throughput.ts";

const IDLE_MS = 10_000;
const SETTLE_MS = 5000;

async function measureIdleQueries(trial: Trial, tenants: number): Promise<Figures> {
  const [{ postgres }, { openWithStore: openOn }] = await Promise.all([
    import("hooklane/postgres"),
    import("../contenders/hooklane.ts"),
  ]);
  let queries = 0;
  const pool = createApplicationPool(trial.plan.storage.databaseUrl, WORKER_CONNECTIONS).on("connect", (client) => {
    client.query = new Proxy(client.query, {
      apply(query, self, args) {
        queries++;
        return Reflect.apply(query, self, args);
      },
    });
  });
  const sender = await openOn(postgres(pool), trial.createSetup());
  await sender.addEndpoints(await trial.createTargets(tenants));
  await publishBacklog(sender, tenants, { tenants, bytes: 200 });
  await sender.start();
  await trial.receiver.call("waitForDeliveries", tenants);
  await sleep(SETTLE_MS);
  return trial.measure(async () => {
    const [before, from] = [queries, getMonotonicTime()];
    await sleep(IDLE_MS);
    return { [QUERIES]: computeRate(queries - before, from, getMonotonicTime()) };
  });
}

function measureLoadTime(inputType: "module" | "commonjs", load: string): number {
  const script = `const from = performance.now(); ${load}("hooklane"); ${load}("hooklane/postgres");
    console.log(performance.now() - from)`;
  const args = [`--input-type=${inputType}`, "--eval", script];
  const measureOnce = (): number =>
    Number(execFileSync(process.execPath, args, { cwd: import.meta.dirname, env: {}, encoding: "utf8" }));
  return computeMedian(Array.from({ length: 9 }, measureOnce));
}

async function measureStartUp(trial: Trial): Promise<Figures> {
  const sender = await prepareSender(trial, { tenants: trial.scaleCount(10_000) });
  await sender.send(createEventSource()(0));
  const engine = await launchEngine(trial.createSetup());
  return trial.measure(async () => {
    const from = getMonotonicTime();
    const startMs = await measureDuration(() => engine.call("start"));
    return { "start() ms": startMs, "first delivery ms": (await trial.receiver.call("waitForDeliveries", 1)) - from };
  });
}

const SELECT_SIZES = `select
  pg_total_relation_size('hooklane.events')::float8 as events,
  (pg_total_relation_size('hooklane.deliveries') + pg_total_relation_size('hooklane.attempts'))::float8 as deliveries,
  (pg_current_wal_insert_lsn() - '0/0')::float8 as wal`;

async function measureCost(trial: Trial, perTenant: number): Promise<Figures> {
  const sender = await prepareHooklane(trial, { perTenant });
  const readSizes = async (): Promise<Record<"events" | "deliveries" | "wal", number>> =>
    (await trial.db.query(SELECT_SIZES)).rows[0];
  const before = await readSizes();
  const events = trial.scaleCount(100_000 / perTenant);
  const deliveries = events * perTenant;
  const createEvent = createEventSource();
  await sender.start();
  await trial.measure(async () => {
    await runConcurrently(PRODUCER_COUNT, events, (index) => sender.send(createEvent(index)));
    await trial.receiver.call("waitForDeliveries", deliveries);
    await waitUntil("every attempt is recorded", async () => (await sender.hooks.health()).backlog?.pending === 0);
  });
  const after = await readSizes();
  return {
    "bytes stored for an event": (after.events - before.events) / events,
    "bytes stored for a delivery": (after.deliveries - before.deliveries) / deliveries,
    "WAL bytes a delivery": (after.wal - before.wal) / deliveries,
    "database CPU µs a delivery": (trial.usage.database * 1e6) / deliveries,
    "Node CPU µs a delivery": (trial.usage.worker * 1e6) / deliveries,
  };
}

export const FOOTPRINT: readonly Scenario[] = [
  { name: "cost", description: "flow of 100,000 events, publishing included", run: (trial) => measureCost(trial, 1) },
  {
    name: "cost-fan-out",
    description: "the same with 10,000 events, each to 10 endpoints",
    run: (trial) => measureCost(trial, 10),
  },
  {
    name: "idle",
    description: "an idle worker with 100 endpoints",
    run: (trial) => measureIdleQueries(trial, 100),
  },
  {
    name: "idle-100k",
    description: "the same with 100,000 endpoints",
    run: (trial) => measureIdleQueries(trial, trial.scaleCount(100_000)),
  },
  {
    name: "import",
    description: "loading `hooklane` and `hooklane/postgres` in a new process",
    run: async () => ({
      [IMPORT]: measureLoadTime("module", "await import"),
      "require ms": measureLoadTime("commonjs", "require"),
    }),
  },
  {
    name: "start-up",
    description: "a new worker with 10,000 new endpoints and one event published after them",
    run: measureStartUp,
  },
];
