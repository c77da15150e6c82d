import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { copyEndpoint } from "../../support/copy-endpoint.ts";
import { collectNotices, onEachDatabase } from "../../support/fixtures.ts";
import { interceptStore } from "../../support/intercept-store.ts";
import { assignToFirstShard } from "../../support/shards.ts";

const event = { type: "t", data: {} };
const createEvents = (tenantId: string, count: number) => Array(count).fill({ ...event, tenantId });
const countRequests = (receiver, path: string) => receiver.requests.filter((request) => request.path === path).length;
/** Simulates a receiver's latency. No assertion depends on its length. */
const respondAfter = (latencyMs: number) => () => sleep(latencyMs, 204);

async function listStartTimes(hooks, query = {}) {
  const { items } = await hooks.deliveries.list(query);
  return items.map(({ lastAttempt }) => +lastAttempt.startedAt).sort();
}

onEachDatabase((test) => {
  test("a lane's concurrency grows to its limit and no further, across workers", async ({ hooks, open, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, concurrency: 5 });
    receiver.replyWith(respondAfter(100));
    await hooks.sendMany(Array(40).fill(event));
    await Promise.all([hooks.start(), (await open()).start()]);
    await receiver.waitFor(40);
    expect(receiver.mostInFlight).toBe(5);
  });

  test("a worker respects its own concurrency limit, and serves more lanes than it can own", async ({
    open,
    receiver,
  }) => {
    const hooks = await open({ worker: { concurrency: 4 } });
    for (let index = 0; index < 60; index++) await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(respondAfter(5));
    await hooks.sendMany([event, event, event]);
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 180 });
    expect(receiver.mostInFlight).toBe(4);
  });

  test("lanes with long backlogs are preempted for those that a full worker has not claimed", async ({
    open,
    receiver,
  }) => {
    const hooks = await open({ worker: { concurrency: 2 } });
    for (let index = 0; index < 40; index++) await hooks.endpoints.create({ url: `${receiver.url}/${index}` });
    receiver.replyWith(respondAfter(20));
    await hooks.sendMany(Array(200).fill(event));
    await hooks.start();
    await expect.poll(() => new Set(receiver.requests.map(({ path }) => path)).size).toBe(40);
    expect(receiver.requests.length).toBeLessThan(2_000);
  });

  test("lanes that a full worker preempts keep their rate limit, and are drained", async ({ open, receiver }) => {
    const hooks = await open({ worker: { concurrency: 8 } });
    const endpoints = [];
    for (let index = 0; index < 40; index++)
      endpoints.push(await hooks.endpoints.create({ url: receiver.url, rateLimit: 2 }));
    await hooks.sendMany(Array(5).fill(event));
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 200 });
    const starts = await Promise.all(endpoints.map(({ id }) => listStartTimes(hooks, { endpointId: id })));
    expect(Math.min(...starts.map((times) => times[4] - times[0]))).toBeGreaterThanOrEqual(1_980);
  });

  test("a rate limit is kept across a change of owner", async ({ hooks, open, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, rateLimit: 10 });
    await hooks.sendMany(Array(25).fill(event));
    await hooks.start();
    await receiver.waitFor(12);
    await hooks.stop();
    await (await open()).drain();
    const starts = await listStartTimes(hooks, { status: "delivered" });
    expect(starts).toHaveLength(25);
    expect(Math.min(...starts.slice(10).map((time, index) => time - starts[index]))).toBeGreaterThanOrEqual(990);
  });

  test("a rate limit is kept after a slow filter", async ({ open, receiver, clock }) => {
    let firstCall: Promise<boolean> | undefined;
    const hooks = await open({ filters: { slow: () => (firstCall ??= clock.advance(700).then(() => true)) } });
    await hooks.endpoints.create({ url: receiver.url, rateLimit: 4, filter: "slow" });
    await hooks.sendMany(Array(3).fill(event));
    await hooks.drain();
    const starts = await listStartTimes(hooks);
    expect(Math.min(starts[1] - starts[0], starts[2] - starts[1])).toBeGreaterThanOrEqual(230);
  });

  test("removing a rate limit ends its wait", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, rateLimit: 0.001 });
    await hooks.sendMany([event, event]);
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 1 });
    await hooks.endpoints.update(id, { rateLimit: null });
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
  });

  test("cancelling the backlogs of deleted endpoints leaves recorder capacity for a healthy one", async ({
    open,
    receiver,
    database,
  }) => {
    const admin = await open();
    const { id } = await admin.endpoints.create({ tenantId: "deleted", url: receiver.url });
    await admin.endpoints.create({ tenantId: "healthy", url: receiver.url });
    await admin.endpoints.pause(id);
    await admin.sendMany(createEvents("deleted", 7_000));
    await admin.drain();
    await admin.endpoints.delete(id);
    const recording = Promise.withResolvers();
    let fetchedCount = 0;
    const store = interceptStore(database.store(), async (name, run) => {
      if (name === "record_results") await recording.promise;
      const rows = await run();
      if (name === "read_pages") fetchedCount += rows.length;
      return rows;
    });
    const hooks = await open({ store });
    await hooks.start();
    await expect.poll(() => fetchedCount).toBeGreaterThan(3_000);
    const sent = await hooks.send({ ...event, tenantId: "healthy" });
    expect((await receiver.waitFor(1))[0].id).toBe(sent.id);
    expect(fetchedCount).toBeLessThan(6_000);
    recording.resolve();
  });

  test.for([429, 502, 504])("a lane slows down on %i", async (status, { hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, concurrency: 1 });
    receiver.replyWith(status);
    await hooks.sendMany(Array(5).fill(event));
    await hooks.drain();
    const starts = await listStartTimes(hooks);
    expect(starts[4] - starts[3]).toBeGreaterThanOrEqual(195);
  });

  test.for([
    ["one tenant", "'hanging'"],
    ["several tenants", "'hanging-' || (n % 4)"],
  ])(
    "more hanging endpoints of %s than a worker can own do not delay another tenant",
    async (testCase, { open, receiver, database }) => {
      const hooks = await open({ worker: { concurrency: 100 }, timeout: "5m" });
      await assignToFirstShard(database, ["hanging", "healthy"]);
      await hooks.endpoints.create({ tenantId: "hanging", url: receiver.url });
      await copyEndpoint(database, 600, testCase[1]);
      receiver.replyWith(({ path }) => (path === "/healthy" ? 204 : "hang"));
      await hooks.broadcast(event);
      await hooks.broadcast(event);
      await hooks.start();
      await receiver.waitFor(75);
      // More endpoints than get priority, so that they must be claimed by tenant.
      for (let index = 0; index < 20; index++)
        await hooks.endpoints.create({ tenantId: "healthy", url: `${receiver.url}/healthy` });
      await hooks.sendMany(createEvents("healthy", 3));
      await expect.poll(() => countRequests(receiver, "/healthy")).toBe(60);
      expect(receiver.mostInFlight).toBeLessThanOrEqual(100);
    },
  );

  test("a worker that does not route claims by tenant, not only by age", async ({ open, receiver, database }) => {
    const routeOnly = interceptStore(database.store(), async (name, run) => (name === "claim_lanes" ? [] : run()));
    const router = await open({ store: routeOnly });
    await assignToFirstShard(database, ["large", "small"]);
    await router.endpoints.create({ tenantId: "large", url: receiver.url });
    await copyEndpoint(database, 2_000, "tenant");
    await router.endpoints.create({ tenantId: "small", url: `${receiver.url}/small` });
    for (const tenantId of ["large", "small"]) await router.send({ ...event, tenantId }).then(() => router.drain());
    const paths: string[] = [];
    async function post(url: string) {
      paths.push(new URL(url).pathname);
      return { success: true, statusCode: 204, latencyMs: 0 };
    }
    await (await open({ httpClient: { post } })).start();
    await expect.poll(() => paths).toContain("/small");
    expect(paths.indexOf("/small")).toBeLessThan(1_000);
  });

  test("a tenant's event does not wait behind the lanes that a broadcast has woken", async ({ open, database }) => {
    const paths: string[] = [];
    async function post(url: string) {
      paths.push(new URL(url).pathname);
      return { success: true, statusCode: 204, latencyMs: 0 };
    }
    // No lane is claimed until routing is complete, so that all of them are due at once.
    const routed = Promise.withResolvers();
    const store = interceptStore(database.store(), async (name, run) => {
      if (name === "claim_lanes") await routed.promise;
      return run();
    });
    const hooks = await open({ store, httpClient: { post }, worker: { lease: "5m" } });
    await hooks.endpoints.create({ tenantId: "bulk", url: "http://127.0.0.1/bulk" });
    await copyEndpoint(database, 3_000, "'bulk-' || n");
    await hooks.endpoints.create({ tenantId: "small", url: "http://127.0.0.1/small", types: ["own"] });
    await hooks.broadcast(event);
    await hooks.start();
    const countRows = async (table: string) =>
      Number((await database.query(`select count(*) as row_count from hooklane.${table}`))[0].row_count);
    await expect.poll(() => countRows("queue")).toBeGreaterThan(1_500);
    await hooks.send({ type: "own", data: {}, tenantId: "small" });
    await expect.poll(() => countRows("outbox")).toBe(0);
    routed.resolve();
    await expect.poll(() => paths).toContain("/small");
    expect(paths.indexOf("/small")).toBeLessThan(1_400);
  });

  test("large bodies in flight are bounded in bytes, and delay no other tenant's", async ({ open, receiver }) => {
    // This client keeps each body until its response, as a receiver that does not read makes the built-in one do.
    const paths: string[] = [];
    function post(url: string) {
      paths.push(new URL(url).pathname);
      return url.endsWith("/large")
        ? new Promise(() => {})
        : Promise.resolve({ success: true, statusCode: 204, latencyMs: 0 });
    }
    const hooks = await open({ timeout: "5m", httpClient: { post } });
    for (let index = 0; index < 40; index++)
      await hooks.endpoints.create({ tenantId: "large", url: `${receiver.url}/large` });
    await hooks.endpoints.create({ tenantId: "other", url: `${receiver.url}/other` });
    const delivered = collectNotices(hooks, "delivery.delivered");
    await hooks.send({ ...event, tenantId: "large", data: "x".repeat(3.9 * 2 ** 20) });
    await hooks.start();
    await expect.poll(() => paths.length).toBeGreaterThanOrEqual(24);
    await hooks.sendMany([...createEvents("other", 10), { ...event, tenantId: "other", data: "x".repeat(2 ** 20) }]);
    await delivered.next(11);
    expect(paths.filter((path) => path === "/large").length).toBeLessThanOrEqual(32);
  });

  test("the oldest delivery of an ordered lane blocks it until it is delivered or has failed", async ({
    open,
    receiver,
    clock,
  }) => {
    const hooks = await open({ retry: { maxAttempts: 2 }, worker: { pageSize: 2 } });
    await hooks.endpoints.create({ url: receiver.url, ordered: true });
    const [a, b, c, d, e] = (await hooks.sendMany(Array(5).fill(event))).map(({ id }) => id);
    receiver.replyWith(204, 500, 500, 500, 204);
    await hooks.drain();
    const f = (await hooks.send(event)).id;
    await hooks.drain();
    expect(receiver.ids()).toEqual([a, b]);
    for (let round = 0; round < 2; round++) await clock.advance("1m").then(() => hooks.drain());
    expect(receiver.ids()).toEqual([a, b, b, c, c, d, e, f]);
    expect(receiver.mostInFlight).toBe(1);
  });

  test("an endpoint that becomes ordered sends its retries and new deliveries by age", async ({
    open,
    receiver,
    clock,
  }) => {
    const hooks = await open({ breaker: { failures: 100 }, worker: { pageSize: 4 } });
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(500);
    const retried = await hooks.sendMany(Array(10).fill(event));
    await hooks.drain();
    await hooks.endpoints.update(id, { ordered: true });
    const queued = await hooks.sendMany(Array(10).fill(event));
    receiver.replyWith(204);
    await clock.advance("1m");
    await hooks.drain();
    expect(receiver.ids().slice(10)).toEqual([...retried, ...queued].map((result) => result.id));
  });

  test("a new worker gets its share of a running backlog, with no duplicates", async ({ hooks, open, receiver }) => {
    for (let index = 0; index < 8; index++)
      await hooks.endpoints.create({ url: `${receiver.url}/${index}`, concurrency: 1 });
    receiver.replyWith(respondAfter(50));
    await hooks.sendMany(Array(1_000).fill(event));
    await hooks.start();
    await receiver.waitFor(40);
    const newWorker = await open();
    const delivered = collectNotices(newWorker, "delivery.delivered");
    await newWorker.start();
    await expect
      .poll(() => new Set(delivered.emitted.map(({ endpointId }) => endpointId)).size)
      .toBeGreaterThanOrEqual(4);
    expect(new Set(receiver.requests.map(({ id, path }) => id + path)).size).toBe(receiver.requests.length);
  });

  test.for([
    ["update", (hooks, id, url) => hooks.endpoints.update(id, { url: `${url}/new` })],
    ["pause", (hooks, id) => hooks.endpoints.pause(id)],
    ["delete", (hooks, id) => hooks.endpoints.delete(id)],
    ["erase", (hooks) => hooks.erase({ tenantId: null })],
  ])(
    "a second after %s, no prefetched delivery is sent with the old values",
    async ([, change], { open, receiver }) => {
      const [worker, admin] = [await open({ worker: { poll: "1h" } }), await open()];
      const { id } = await admin.endpoints.create({ url: `${receiver.url}/old`, concurrency: 1 });
      await admin.sendMany(Array(10).fill(event));
      // The guarantee is in real time. The first response frees the lane just as the second ends.
      receiver.replyWith(() => change(admin, id, receiver.url).then(respondAfter(1_000)), 204);
      const batches = collectNotices(worker, "worker.batch");
      await worker.start();
      await receiver.waitFor(1);
      await batches.next();
      await worker.drain();
      expect(countRequests(receiver, "/old")).toBe(1);
    },
  );
});
