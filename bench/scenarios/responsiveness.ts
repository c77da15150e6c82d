import { setTimeout as sleep } from "node:timers/promises";
import { createApplicationPool, runInTransaction } from "../contenders/orders.ts";
import { launchEngine } from "../harness/engines.ts";
import { getMonotonicTime, waitUntil } from "../harness/time.ts";
import type { Trial } from "../harness/trial.ts";
import { publishBacklog } from "./events.ts";
import {
  createSendProbe,
  LONG_SCHEDULE,
  measureLatencies,
  type ProbeSchedule,
  waitForHangingRequests,
  warmUp,
} from "./latency.ts";
import type { Figures, Scenario } from "./scenario.ts";
import { type Load, prepareHooklane } from "./throughput.ts";

const HANGING_ENDPOINTS = 200;

/** The interval is long enough for the worker to become idle before each event. */
const SPARSE_SCHEDULE: ProbeSchedule = { events: 20, intervalMs: 1500 };

async function measureBesideDegrading(trial: Trial): Promise<Figures> {
  const sender = await prepareHooklane(trial);
  await sender.addEndpoints(await trial.createTargets(HANGING_ENDPOINTS, { behaviour: "degrading", group: "hanging" }));
  await sender.start();
  await warmUp(trial, sender);
  await sender.hooks.stop();
  // Half of the backlog is delivered first, so that every lane reaches its maximum concurrency.
  const backlog = HANGING_ENDPOINTS * 300;
  await publishBacklog(sender, backlog, { tenants: HANGING_ENDPOINTS, group: "hanging" });
  await sender.start();
  await trial.receiver.call("waitForDeliveries", backlog / 2);
  await trial.receiver.call("startHanging");
  await waitUntil("the backlog is routed", async () => (await sender.hooks.health()).backlog?.unrouted === 0);
  await waitForHangingRequests(trial, HANGING_ENDPOINTS);
  return measureLatencies(trial, createSendProbe(sender), LONG_SCHEDULE);
}

async function measureBesideLoad(trial: Trial, load: Load & { tenants: number; events: number }): Promise<Figures> {
  const [tenants, perTenant] = [trial.scaleCount(load.tenants), trial.scaleCount(load.perTenant ?? 1)];
  const sender = await prepareHooklane(trial);
  await sender.addEndpoints(
    await trial.createTargets(tenants * perTenant, { group: "other", perTenant }),
    load.settings,
  );
  await sender.start();
  await warmUp(trial, sender);
  await publishBacklog(sender, trial.scaleCount(load.events), { tenants, group: "other" });
  await waitUntil("the backlog is routed", async () => (await sender.hooks.health()).backlog?.unrouted === 0);
  return measureLatencies(trial, createSendProbe(sender));
}

async function measureFromCommit(
  trial: Trial,
  useSeparateWorker: boolean,
  commitDelayMs: number,
  schedule?: ProbeSchedule,
): Promise<Figures> {
  const sender = await prepareHooklane(trial);
  await (useSeparateWorker ? (await launchEngine(trial.createSetup())).call("start") : sender.start());
  await warmUp(trial, sender);
  const pool = createApplicationPool(trial.plan.storage.databaseUrl);
  return measureLatencies(
    trial,
    (event) =>
      runInTransaction(pool, async (tx) => {
        const { id } = await sender.hooks.send(event, { tx });
        await sleep(commitDelayMs);
        return { id, from: getMonotonicTime() };
      }),
    schedule,
  );
}

const optionalContenders = ["prisma", "drizzle", "sqlite"] as const;

export const RESPONSIVENESS: readonly Scenario[] = [
  {
    name: "hanging-after-busy",
    description: "latency after 200 busy endpoints, each with a backlog, stop responding",
    optionalContenders,
    run: measureBesideDegrading,
  },
  {
    name: "rate-limited",
    description: "latency while 5,000 endpoints drain a backlog at one request a second",
    optionalContenders,
    run: (trial) => measureBesideLoad(trial, { tenants: 5000, events: 150_000, settings: { rateLimit: 1 } }),
  },
  {
    name: "large-tenant",
    description: "latency while another tenant's four events go to its 50,000 endpoints",
    optionalContenders,
    run: (trial) => measureBesideLoad(trial, { tenants: 1, perTenant: 50_000, events: 4 }),
  },
  {
    name: "tx",
    description: "50 events a second with `{ tx }`, from a commit 5 ms after `send()` to arrival",
    run: (trial) => measureFromCommit(trial, false, 5),
  },
  {
    name: "tx-elsewhere",
    description: "the same, with the worker in another process",
    run: (trial) => measureFromCommit(trial, true, 5),
  },
  {
    name: "tx-sparse",
    description: "20 events, 1.5 s apart, from a commit 100 ms after `send()` to arrival",
    run: (trial) => measureFromCommit(trial, false, 100, SPARSE_SCHEDULE),
  },
  {
    name: "tx-sparse-elsewhere",
    description: "the same, with the worker in another process",
    run: (trial) => measureFromCommit(trial, true, 100, SPARSE_SCHEDULE),
  },
];
