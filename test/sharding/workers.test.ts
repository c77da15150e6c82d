import { HooklaneError } from "hooklane";
import { postgres } from "hooklane/postgres";
import { expect, test as testWithoutDatabase } from "vitest";
import { ConnectionPool } from "../../src/destinations/http/connection-pool.ts";
import { ConnectionUsage } from "../../src/destinations/http/connection-usage.ts";
import { RouterBalancer } from "../../src/sharding/router-balancer.ts";
import { createEvent, onShards, SCHEMAS, TENANTS } from "./support.ts";

const SHORT_HEARTBEATS = { worker: { lease: "3s" } };

/** Returns a store whose shard `shardIndex` fails every statement while `outage.isActive`. */
function createStoreWithOutage(location: string, shardIndex: number, outage: { isActive: boolean }) {
  const store = postgres(location, { shards: SCHEMAS.length });
  const shard = store.shards[shardIndex];
  const failDuringOutage =
    (run) =>
    (...args) =>
      outage.isActive ? Promise.reject(new HooklaneError("DATABASE_UNAVAILABLE", "The node is down.")) : run(...args);
  const failing = { ...shard, execute: failDuringOutage(shard.execute), inspect: failDuringOutage(shard.inspect) };
  return { ...store, shards: store.shards.with(shardIndex, failing) };
}

testWithoutDatabase("a worker takes its share of the routers, and more only if they stay vacant or it drains", () => {
  const balancer = new RouterBalancer(3);
  const vacant = { isRouter: false, isVacant: true, isDraining: false, peerCount: 1 };
  expect([0, 1, 2].map((index) => balancer.selectAction(index, vacant, 0))).toEqual(["campaign", "campaign", "skip"]);
  expect([4_999, 5_000].map((now) => balancer.selectAction(2, vacant, now))).toEqual(["skip", "campaign"]);
  const routing = { ...vacant, isRouter: true, peerCount: 2 };
  expect([0, 1, 2].map((index) => balancer.selectAction(index, routing, 6_000))).toEqual([
    "release",
    "release",
    "campaign",
  ]);
  expect(balancer.selectAction(0, { ...vacant, peerCount: 2, isDraining: true }, 6_000)).toBe("campaign");
});

testWithoutDatabase("connection pools that share their usage share one limit", () => {
  const usage = new ConnectionUsage();
  const pools = [new ConnectionPool(undefined, 2, usage), new ConnectionPool(undefined, 2, usage)];
  // The connections never dial, because they get no request.
  const peer = { key: "peer", url: new URL("http://127.0.0.1") };
  const open = (pool) => Object.assign(pool.open(peer, undefined), { dialedAt: performance.now() });
  const idle = [open(pools[0]), open(pools[0])];
  for (const connection of idle) pools[0].release(connection);
  pools[1].release(open(pools[1]));
  expect(idle.map(({ client }) => client.destroyed)).toEqual([true, false]);
  pools[1].close();
  expect(usage.idle.toArray()).toEqual([idle[1]]);
  pools[0].close();
});

onShards((test) => {
  test("workers spread the routers, and take over those of a worker that stops", async ({
    openSharded,
    receiver,
    countRows,
  }) => {
    const instances = [];
    for (const tenantId of TENANTS) {
      instances.push(await openSharded(SHORT_HEARTBEATS));
      await instances[0].endpoints.create({ tenantId, url: receiver.url });
      await instances.at(-1).start();
    }
    const [hooks, ...others] = instances;
    const listRouting = async () => (await hooks.health()).workers.map(({ routing }) => routing);
    await expect.poll(listRouting).toEqual([true, true, true]);
    await Promise.all(others.map((instance) => instance.stop()));
    await hooks.broadcast(createEvent());
    await expect.poll(() => countRows("attempts")).toEqual([1, 1, 1]);
    expect(await listRouting()).toEqual([true]);
  });

  test("worker.concurrency limits the requests of all shards together", async ({ openSharded }) => {
    let [inFlightCount, maxInFlightCount] = [0, 0];
    const responses = Promise.withResolvers<void>();
    const post = async () => {
      maxInFlightCount = Math.max(maxInFlightCount, ++inFlightCount);
      await responses.promise;
      inFlightCount--;
      return { success: true, statusCode: 204, body: "", latencyMs: 1 };
    };
    const hooks = await openSharded({ httpClient: { post }, worker: { concurrency: 1 } });
    for (const tenantId of TENANTS) await hooks.endpoints.create({ tenantId, url: "http://127.0.0.1/" });
    await hooks.broadcast(createEvent());
    await hooks.start();
    await expect.poll(async () => (await hooks.health()).workers).toMatchObject([{ busyLanes: 3, inFlight: 1 }]);
    responses.resolve();
    await expect.poll(async () => (await hooks.stats()).delivered).toBe(3);
    expect(maxInFlightCount).toBe(1);
  });

  test("a notice about another shard's tenant is delivered once", async ({ openSharded, receiver, countRows }) => {
    const options = { notices: { tenantId: TENANTS[1] }, retry: { maxAttempts: 1 } };
    const [hooks, other] = [await openSharded(options), await openSharded(options)];
    receiver.replyWith(500, 204);
    await hooks.endpoints.create({ tenantId: TENANTS[1], url: `${receiver.url}/notices` });
    await hooks.endpoints.create({ tenantId: TENANTS[2], url: receiver.url });
    await Promise.all([hooks.start(), other.start()]);
    await hooks.send(createEvent(TENANTS[2]));
    await expect.poll(() => countRows("attempts")).toEqual([0, 1, 1]);
    await expect.poll(() => countRows("events")).toEqual([0, 1, 1]);
    expect(JSON.parse(receiver.requests[1].body)).toMatchObject({
      type: "hooklane.delivery.failed",
      data: { tenantId: TENANTS[2] },
    });
  });

  test("the other shards start and are served while one is unavailable, and health names it", async ({
    open,
    database,
    receiver,
    countRows,
  }) => {
    const outage = { isActive: false };
    const hooks = await open({ store: createStoreWithOutage(database.location, 1, outage) });
    const endpoints = [];
    for (const tenantId of TENANTS) endpoints.push(await hooks.endpoints.create({ tenantId, url: receiver.url }));
    await hooks.send(createEvent(TENANTS[1]));
    outage.isActive = true;
    await hooks.start();
    const sends = await Promise.allSettled(TENANTS.map((tenant) => hooks.send(createEvent(tenant))));
    expect(sends.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    await expect.poll(() => countRows("attempts")).toEqual([1, 0, 1]);
    expect(await hooks.endpoints.get(endpoints[2].id)).toMatchObject({ tenantId: TENANTS[2] });
    await expect(hooks.endpoints.get(endpoints[1].id)).rejects.toMatchObject({ code: "DATABASE_UNAVAILABLE" });
    const health = await hooks.health();
    expect(health).toMatchObject({ ok: false, database: { reachable: true } });
    expect(health.problems).toContain("Shard 1 cannot be read: The node is down.");
    outage.isActive = false;
    await expect.poll(() => countRows("attempts")).toEqual([1, 1, 1]);
  });
});
