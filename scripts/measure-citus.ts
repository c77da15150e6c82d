// Prints the CPU time that each server of the local cluster at CITUS_URL spends on an event, as in docs/scaling.md.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { readCpuClocks } from "../bench/harness/usage.ts";
import { createHooklane, type EventInput, type Hooklane } from "../src/index.ts";
import { postgres } from "../src/store/dialects/postgres/index.ts";
import { hashTenantToShard } from "../src/store/dialects/postgres/shard-layout.ts";
import { openLocalNode } from "../test/chaos/citus-node.ts";
import {
  CITUS_URL,
  changeUrl,
  createCitusDatabase,
  dropCitusDatabase,
  listCitusServers,
} from "../test/support/citus.ts";

const DATABASE_NAME = "hooklane_measurement";
const ROUND_COUNT = 3;
const TENANT_COUNT = 100;
const EVENT_COUNT = 20_000;
const TRANSACTION_COUNT = 2_000;
const PRODUCER_COUNT = 32;
const CONNECTION_COUNT = 16;
const DATA = { text: "x".repeat(1_000) };

if (!CITUS_URL) throw new Error("Set CITUS_URL to the URL of a Citus coordinator.");
const servers = await listCitusServers();
const shardCount = servers.length - 1;
const pids = await Promise.all(
  servers.map(async (server) => (await openLocalNode(changeUrl(String(CITUS_URL), server))).getPid()),
);

/** The same number of tenants in each shard. */
const tenants: string[] = [];
for (let number = 0; tenants.length < TENANT_COUNT; number++) {
  if (hashTenantToShard(`tenant-${number}`, shardCount) === tenants.length % shardCount)
    tenants.push(`tenant-${number}`);
}

let requestCount = 0;
const receiver = createServer((request, response) => {
  requestCount++;
  request.resume().on("end", () => response.writeHead(204).end());
});
await once(receiver.listen(0, "127.0.0.1"), "listening");

function createEvent(index: number): EventInput {
  return { tenantId: tenants[index % TENANT_COUNT], type: "order.created", data: DATA };
}

async function runConcurrently(count: number, concurrency: number, run: (index: number) => Promise<unknown>) {
  let nextIndex = 0;
  async function runProducer(): Promise<void> {
    while (nextIndex < count) await run(nextIndex++);
  }
  await Promise.all(Array.from({ length: concurrency }, runProducer));
}

/** For each scenario and round, the microseconds that each server used for one event. */
const samples = new Map<string, number[][]>();

async function measureCpu(label: string, count: number, operation: () => Promise<unknown>): Promise<void> {
  const readBefore = readCpuClocks();
  await operation();
  const readAfter = readCpuClocks();
  samples.getOrInsert(label, []).push(pids.map((pid) => ((readAfter(pid) - readBefore(pid)) * 1e6) / count));
}

async function deliverEvents(hooks: Hooklane, count: number, publish?: () => Promise<unknown>): Promise<void> {
  requestCount = 0;
  await hooks.start();
  await publish?.();
  while (requestCount < count) await sleep(10);
  await hooks.stop();
}

async function runRound(setup: string, hooks: Hooklane, pool: pg.Pool): Promise<void> {
  const sendEvents = () => runConcurrently(EVENT_COUNT, PRODUCER_COUNT, (index) => hooks.send(createEvent(index)));
  const runTransactions = (publishes: boolean) =>
    runConcurrently(TRANSACTION_COUNT, CONNECTION_COUNT, async (index) => {
      const tx = await pool.connect();
      await tx.query("begin");
      await tx.query("insert into orders values ($1)", [index]);
      if (publishes) await hooks.send(createEvent(index), { tx });
      await tx.query("commit").finally(() => tx.release());
    });
  await measureCpu(`${setup}: send`, EVENT_COUNT, sendEvents);
  await measureCpu(`${setup}: transaction without send`, TRANSACTION_COUNT, () => runTransactions(false));
  await measureCpu(`${setup}: transaction with send`, TRANSACTION_COUNT, () => runTransactions(true));
  const backlog = EVENT_COUNT + TRANSACTION_COUNT;
  await measureCpu(`${setup}: delivery of a backlog`, backlog, () => deliverEvents(hooks, backlog));
  await measureCpu(`${setup}: send and delivery`, EVENT_COUNT, () => deliverEvents(hooks, EVENT_COUNT, sendEvents));
}

await dropCitusDatabase(DATABASE_NAME);
const url = await createCitusDatabase(DATABASE_NAME);
const pool = new pg.Pool({ connectionString: url, max: CONNECTION_COUNT, idleTimeoutMillis: 0 });
await pool.query("create table orders (number integer)");
const stores = {
  "on the coordinator": postgres(url, { schema: "undistributed" }),
  distributed: postgres(url, { shards: shardCount }),
};
const instances = Object.entries(stores).map(([setup, store]) => ({
  setup,
  hooks: createHooklane({ store, network: { allowPrivate: ["127.0.0.1/32"], allowHttp: true } }),
}));
for (const { hooks } of instances) {
  await hooks.migrate();
  const receiverUrl = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  for (const tenantId of tenants) await hooks.endpoints.create({ tenantId, url: receiverUrl });
}
for (let round = 0; round < ROUND_COUNT; round++) {
  for (const { setup, hooks } of instances) await runRound(setup, hooks, pool);
}
await Promise.all([...instances.map(({ hooks }) => hooks.close()), pool.end()]);
receiver.close();
await dropCitusDatabase(DATABASE_NAME);

console.log("Microseconds of CPU for an event, as median (minimum to maximum): the coordinator, then each node.");
for (const [label, rounds] of samples) {
  const figures = pids.map((_, server) => {
    const values = rounds.map((round) => round[server] as number).sort((a, b) => a - b);
    const [minimum, median, maximum] = [0, values.length >> 1, -1].map((index) => values.at(index)?.toFixed(1));
    return `${median} (${minimum} to ${maximum})`;
  });
  console.log(`${label.padEnd(48)}${figures.join(" | ")}`);
}
