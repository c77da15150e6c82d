import { setTimeout as sleep } from "node:timers/promises";
import type { Hooklane } from "../../src/index.ts";
import type { ChaosDatabase } from "./databases.ts";
import { type EngineOptions, openEngine, WRONG_ENCRYPTION_KEY } from "./engine.ts";
import { computeCoverageCounts, countDuplicates, findViolations, getMaxResponseTimeMs } from "./invariants.ts";
import { startPublishers, TENANTS, TYPES } from "./publishers.ts";
import { createSeededRandom, pickItem, type SeededRandom } from "./random.ts";
import { startReceiver } from "./receiver.ts";
import {
  type ChaosEndpoint,
  type FaultKind,
  getCurrentTime,
  isClockStep,
  isNodeFault,
  type RunLog,
} from "./run-log.ts";
import { createShardProbe } from "./shard-probe.ts";
import { waitUntil } from "./wait.ts";
import { type Worker, WorkerPool } from "./worker-pool.ts";

export interface ScenarioPlan {
  seed: number;
  workers: number;
  events: number;
  perSecond: number;
  /** Injected in a seeded order, at even intervals of the publishing progress. */
  faults: FaultKind[];
}

export interface Report {
  summary: string;
  /** The violations, by invariant. */
  problems: Record<string, string[]>;
}

const LEASE_MS = 4000;
const BACKLOG_TIMEOUT_MS = 90_000;

/** Short retry delays, and enough attempts that no delivery fails permanently. */
const ENGINE_OPTIONS: EngineOptions = { worker: { lease: LEASE_MS }, retry: { delays: ["100ms"], maxAttempts: 100 } };

const SCHEDULED_SHARE = 0.1;
const BATCH = { maxEvents: 5, maxWait: 200 };

const RESTRICTIONS: Omit<ChaosEndpoint, "tenantId">[] = [
  { ordered: true },
  { concurrency: 2 },
  { rateLimit: 20 },
  { ordered: "key" },
  { batch: BATCH },
  { ordered: true, batch: BATCH },
  { ordered: "key", batch: BATCH },
];

/** Each tenant has one plain endpoint, and a restricted one for half of its events. */
const ENDPOINTS: ChaosEndpoint[] = TENANTS.flatMap((tenantId, index) => [
  { tenantId },
  { tenantId, type: TYPES[0], ...RESTRICTIONS[index % RESTRICTIONS.length] },
]);

/** Selects the router if `routing` is true, since its loss stalls every endpoint, and otherwise a random worker. */
async function selectTargetWorker(
  hooks: Hooklane,
  workerPool: WorkerPool,
  routing: boolean,
  random: number,
): Promise<Worker> {
  const router = routing ? (await hooks.health()).workers.find((worker) => worker.routing) : undefined;
  const pid = Number(router?.name.match(/\d+$/)?.[0]);
  return workerPool.workers.find((worker) => worker.process.pid === pid) ?? pickItem(workerPool.workers, random);
}

async function createEndpoints(hooks: Hooklane, { requests }: RunLog, random: SeededRandom): Promise<void> {
  const getEndpointUrl = await startReceiver(requests, () => ({
    status: random("status", requests.length) < 0.02 ? 503 : 204,
    delayMs: 20 * random("delay", requests.length),
  }));
  for (const [index, { type, ...fields }] of ENDPOINTS.entries()) {
    await hooks.endpoints.create({ ...fields, url: getEndpointUrl(index), types: type ? [type] : null });
  }
}

/** A failover loses the commits that the replica had not received. Every other commit must survive it. */
function markFailoverLosses(runLog: RunLog, inDoubt: ReadonlySet<number>, storedIds: ReadonlySet<string>): void {
  const failovers = runLog.faults.filter(({ kind }) => kind === "failover");
  for (const [number, event] of runLog.events.entries()) {
    if (!event.committed && !inDoubt.has(number)) continue;
    event.mayBeLostInFailover = failovers.some(({ from, to }) => event.calledAt <= to && event.confirmedAt >= from);
    if (event.mayBeLostInFailover && event.id !== undefined) event.committed = storedIds.has(event.id);
  }
}

/** Publishes and delivers while faults are injected, waits for an empty backlog, and checks the invariants. */
export async function runChaosScenario(database: ChaosDatabase, plan: ScenarioPlan): Promise<Report> {
  const random = createSeededRandom(plan.seed);
  const runLog: RunLog = { endpoints: ENDPOINTS, events: [], requests: [], faults: [] };
  const engineOptions = { ...ENGINE_OPTIONS, shards: database.shards };
  const hooks = openEngine(database.location, engineOptions);
  const workerPool = new WorkerPool(database.location, engineOptions);
  await hooks.migrate();
  await createEndpoints(hooks, runLog, random);
  const probe = await createShardProbe(hooks, plan.faults.some(isNodeFault) ? (database.shards ?? 1) : 0);
  await Promise.all(Array.from({ length: plan.workers }, () => workerPool.add()));

  async function injectFault(kind: FaultKind, faultIndex: number): Promise<void> {
    const targetsRouter = runLog.faults.filter((fault) => fault.kind === kind).length % 2 === 0;
    const worker = await selectTargetWorker(hooks, workerPool, targetsRouter, random("target", faultIndex));
    if (kind === "freeze") worker.process.kill("SIGSTOP");
    let from = getCurrentTime();
    if (kind === "freeze") await sleep(LEASE_MS * 1.5);
    else if (kind === "kill") await workerPool.kill(worker);
    else if (kind === "wrong-key") await workerPool.add({ encryptionKeys: [WRONG_ENCRYPTION_KEY] });
    else {
      const beganAt = await database.faults[kind]?.(LEASE_MS * 1.25 * random("down", faultIndex), probe.run);
      if (typeof beganAt === "number") from = beganAt;
    }
    runLog.faults.push({ kind, from, to: getCurrentTime() });
    if (kind === "freeze") worker.process.kill("SIGCONT");
    if (kind === "kill") await workerPool.add();
  }

  const { events: count, perSecond } = plan;
  // `deliverAt` is a time on the database's clock, so after a clock step the receiver could not check it.
  const scheduledShare = plan.faults.some(isClockStep) ? 0 : SCHEDULED_SHARE;
  const publishers = startPublishers({
    hooks,
    database,
    random,
    events: runLog.events,
    count,
    perSecond,
    scheduledShare,
  });
  const faults = plan.faults
    .map((kind, index) => ({ kind, rank: random("rank", index) }))
    .sort((a, b) => a.rank - b.rank);
  for (const [faultIndex, { kind }] of faults.entries()) {
    await waitUntil(Infinity, () => publishers.getProgress() >= (faultIndex + 1) / (faults.length + 1));
    await injectFault(kind, faultIndex);
  }
  await publishers.done;

  const isBacklogEmpty = await waitUntil(BACKLOG_TIMEOUT_MS, async () => {
    const { backlog } = await hooks.health();
    return backlog?.unrouted === 0 && backlog.pending === 0 && backlog.scheduled === 0;
  });
  const { backlog } = await hooks.health();
  const unfinished = await hooks.deliveries.list({ status: ["failed", "expired", "skipped", "cancelled"] });
  await workerPool.killAll();

  markFailoverLosses(runLog, publishers.inDoubt, new Set(await database.readStoredEventIds()));

  const counts: Record<string, number> = {
    ...computeCoverageCounts(runLog),
    ...(plan.faults.some(isNodeFault) && { "probes delivered while another node was down": probe.getDeliveredCount() }),
  };
  const figures = Object.entries({
    ...counts,
    duplicates: countDuplicates(runLog),
    "maximum response time in ms": getMaxResponseTimeMs(runLog),
  });
  return {
    summary: `${figures.map(([name, value]) => `${name}: ${value}`).join(", ")}\nfaults: ${faults.map(({ kind }) => kind).join(" ")}`,
    problems: {
      ...findViolations(runLog),
      "not served while another node was down": probe.failures,
      crashed: workerPool.crashes,
      "backlog not empty": isBacklogEmpty ? [] : [JSON.stringify(backlog)],
      "not recorded as delivered": unfinished.items.map(({ id, status }) => `delivery ${id} is ${status}`),
      "not covered by the run": Object.keys(counts).filter((name) => counts[name] === 0),
    },
  };
}
