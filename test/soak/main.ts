// Runs a steady mixed load with retention on. Fails if a delivery is lost, or if a resource or the latency grows.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { duration } from "../../src/validation/fields.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { launchRemote } from "../support/remote.ts";
import { openEngine } from "./engine.ts";
import { findGrowth, type Measurement } from "./growth.ts";
import { Ledger } from "./ledger.ts";
import { HANGING_TENANT, MixedLoad } from "./load.ts";
import { reportLatency, reportTables, reportUsage } from "./measurements.ts";
import { measureProcessUsage } from "./process-usage.ts";
import { startReceiver } from "./receiver.ts";
import type { WorkerApi } from "./worker.ts";

const SAMPLE_INTERVAL_MS = 60_000;
/** In a shorter run, the middle third would begin before the tables have reached their steady size. */
const MIN_SAMPLES_FOR_GROWTH = 18;
/** Covers the scheduled events, and the expiry of held deliveries, which runs once a minute. */
const DRAIN_TIMEOUT_MS = 150_000;
const MAX_EXAMPLES = 5;

const { data: durationMs } = duration(SAMPLE_INTERVAL_MS).safeParse(process.argv[2] ?? "1h");
if (durationMs === undefined || process.argv.length > 3) {
  console.error("Usage: npm run soak -- [duration], such as 30m. The default is 1h, and the minimum 1m.");
  process.exit(2);
}

await using resources = new AsyncDisposableStack();
const server = resources.adopt(await startPostgres(), ({ stop }) => stop());
const pool = resources.adopt(new pg.Pool({ connectionString: server.url }), (pool) => pool.end());
const hooks = resources.adopt(openEngine(server.url), (hooks) => hooks.close());
const ledger = new Ledger();
const receiver = resources.adopt(await startReceiver(ledger), ({ close }) => close());
const worker = resources.adopt(await launchRemote<WorkerApi>(new URL("./worker.ts", import.meta.url)), ({ kill }) =>
  kill(),
);
const load = new MixedLoad(hooks, pool, ledger, receiver.origin);

async function takeSample(minute: number): Promise<Measurement[]> {
  const reports = [
    reportLatency(ledger.takeLatency()),
    reportUsage("worker", await worker.call("measureUsage")),
    reportUsage("publisher and receiver", measureProcessUsage()),
    await reportTables(pool),
  ];
  console.log(`minute ${minute}: ${load.publishedCount} events, ${ledger.deliveredCount} deliveries`);
  for (const { text } of reports) console.log(`  ${text}`);
  return reports.flatMap(({ measurements }) => measurements);
}

async function takeSamples(sampleCount: number): Promise<Measurement[][]> {
  const samples: Measurement[][] = [];
  const startedAt = performance.now();
  for (let minute = 1; minute <= sampleCount; minute++) {
    await sleep(Math.max(0, startedAt + minute * SAMPLE_INTERVAL_MS - performance.now()));
    samples.push(await takeSample(minute));
  }
  return samples;
}

/** Waits until every delivery has been accepted or has visibly failed, and describes those that have not. */
async function findLostDeliveries(): Promise<string[]> {
  for (const deadline = performance.now() + DRAIN_TIMEOUT_MS; ; await sleep(1_000)) {
    const unreportedCount = load.hangingEventCount - (await worker.call("countUndelivered", HANGING_TENANT));
    const lost = ledger.listMissing().map((delivery) => `event ${delivery} did not arrive`);
    if (unreportedCount > 0) lost.unshift(`${unreportedCount} to the hanging receiver neither failed nor expired`);
    if (lost.length === 0 || performance.now() > deadline) return lost;
  }
}

await hooks.migrate();
await load.createEndpoints();
await worker.call("start", server.url);
const loadController = new AbortController();
resources.defer(() => loadController.abort());
const [samples] = await Promise.all([
  takeSamples(Math.round(durationMs / SAMPLE_INTERVAL_MS)).finally(() => loadController.abort()),
  load.run(loadController.signal),
]);

const isLongEnough = samples.length >= MIN_SAMPLES_FOR_GROWTH;
if (!isLongEnough) console.log(`Growth is not checked in a run of less than ${MIN_SAMPLES_FOR_GROWTH} minutes.`);
const problems = Object.entries({
  "lost deliveries": await findLostDeliveries(),
  "worker errors": await worker.call("listErrors"),
  growth: isLongEnough ? findGrowth(samples) : [],
}).filter(([, examples]) => examples.length > 0);
for (const [name, examples] of problems) {
  console.log(`${name} (${examples.length}): ${examples.slice(0, MAX_EXAMPLES).join("; ")}`);
}
const result = problems.length === 0 ? "passed" : "FAILED";
console.log(`Soak run ${result}: ${load.publishedCount} events, ${ledger.deliveredCount} deliveries.`);
if (problems.length > 0) process.exitCode = 1;
