import * as fc from "fast-check";
import { expect } from "vitest";
import { copyEndpoint } from "../../support/copy-endpoint.ts";
import { onEachDatabase } from "../../support/fixtures.ts";
import { assignToFirstShard } from "../../support/shards.ts";
import { createRoutingHarness } from "./harness.ts";

const MAX_WORK = 100;
const event = { type: "t", data: {} };
const createEvents = (count, tenantId) => Array(count).fill({ ...event, tenantId });

/** Gives the tenant `large` this many endpoints, and the tenant `small` one. */
async function prepareTenants({ hooks, database, receiver }, endpointCount, otherTenants = []) {
  await assignToFirstShard(database, ["large", "small", ...otherTenants]);
  await hooks.endpoints.create({ tenantId: "large", url: receiver.url });
  if (endpointCount > 1) await copyEndpoint(database, endpointCount, "'large'");
  const small = await hooks.endpoints.create({ tenantId: "small", url: receiver.url });
  const harness = await createRoutingHarness(database, MAX_WORK);
  await harness.runUntilIdle();
  const countDeliveries = (tenant) => harness.countRows(`deliveries where tenant = '${tenant}'`);
  return { harness, small, countDeliveries };
}

onEachDatabase((test) => {
  test.for([
    ["a burst of events", 1, 2_000],
    ["one event for many endpoints", 2_000, 1],
    ["a burst with fan-out", 40, 50],
  ])(
    "a tenant's event is routed in the next batch beside %s",
    async ([, endpointCount, eventCount], { hooks, database, receiver }) => {
      const { harness, countDeliveries } = await prepareTenants({ hooks, database, receiver }, endpointCount);
      await hooks.sendMany(createEvents(eventCount, "large"));
      for (let sentCount = 1; (await harness.countRows("outbox")) > 0; sentCount++) {
        const previousCount = await countDeliveries("large");
        await hooks.send({ ...event, tenantId: "small" });
        await harness.runBatch();
        expect(await countDeliveries("small")).toBe(sentCount);
        expect((await countDeliveries("large")) - previousCount).toBeLessThanOrEqual(MAX_WORK);
      }
      expect(await countDeliveries("large")).toBe(2_000);
    },
  );

  test("an event that follows a large broadcast waits only for its own tenant's part of it", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { harness, small, countDeliveries } = await prepareTenants({ hooks, database, receiver }, 2_000);
    const sent = [await hooks.broadcast(event), await hooks.send({ ...event, tenantId: "small" })];
    expect(await harness.runUntil(async () => (await countDeliveries("small")) === 2)).toBe(2);
    await harness.runUntilIdle();
    expect((await harness.readDeliveries()).get(small.id)).toEqual(sent.map(({ id }) => id));
    expect(await countDeliveries("large")).toBe(2_000);
  });

  test("broadcasts, and the events after them, do not wait for another tenant's backlog", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { harness, countDeliveries } = await prepareTenants({ hooks, database, receiver }, 1);
    await hooks.sendMany(createEvents(2_000, "large"));
    for (let index = 0; index < 60; index++) await hooks.broadcast(event);
    await hooks.send({ ...event, tenantId: "small" });
    await harness.runUntil(async () => (await countDeliveries("small")) === 61);
    expect(await countDeliveries("large")).toBeLessThan(500);
    await harness.runUntilIdle();
    expect(await countDeliveries("large")).toBe(2_060);
  });

  test.for([1, 2])(
    "backlogged tenants get equal shares, whatever their fan-out (seed %i)",
    async (seed, { hooks, database, receiver }) => {
      const fanOuts = await fc.sample(fc.constantFrom(1, 2, 5, 20), { seed, numRuns: 6 });
      await assignToFirstShard(
        database,
        fanOuts.map((_, index) => `t${index}`),
      );
      for (const [index, fanOut] of fanOuts.entries()) {
        for (let count = 0; count < fanOut; count++)
          await hooks.endpoints.create({ tenantId: `t${index}`, url: receiver.url });
        await hooks.sendMany(createEvents(600 / fanOut, `t${index}`));
      }
      const harness = await createRoutingHarness(database, 2 * MAX_WORK);
      await harness.runUntil(async () => (await harness.countRows("deliveries")) >= 1_200);
      const rows = await database.query("select count(*) as n from hooklane.deliveries group by tenant");
      const shares = rows.map(({ n }) => Number(n));
      expect(shares).toHaveLength(6);
      expect(Math.max(...shares)).toBeLessThanOrEqual(1.35 * Math.min(...shares));
    },
  );

  test("a steady arrival of new tenants does not starve a backlogged one", async ({ hooks, database, receiver }) => {
    const batches = Array.from({ length: 10 }, (_, batch) =>
      Array.from({ length: 60 }, (_, index) => `new-${batch}-${index}`),
    );
    const { harness, countDeliveries } = await prepareTenants({ hooks, database, receiver }, 1, batches.flat());
    await hooks.sendMany(createEvents(200, "large"));
    for (const tenants of batches) {
      const previousCount = await countDeliveries("large");
      await hooks.sendMany(tenants.map((tenantId) => ({ ...event, tenantId })));
      await harness.runBatch();
      expect(await countDeliveries("large")).toBeGreaterThan(previousCount);
    }
  });

  test("a new router resumes a fan-out where the previous one stopped", async ({ hooks, database, receiver }) => {
    const { harness, countDeliveries } = await prepareTenants({ hooks, database, receiver }, 400);
    await hooks.send({ ...event, tenantId: "large" });
    let plannedCount = 0;
    harness.intercept = (name, args, run) => {
      if (name === "route") plannedCount += args.planned.length;
      return run();
    };
    await harness.runUntil(async () => (await countDeliveries("large")) >= 200);
    expect((await hooks.health()).backlog.unrouted).toBe(1);
    harness.restart();
    await harness.runUntilIdle();
    expect([plannedCount, await countDeliveries("large")]).toEqual([400, 400]);
  });

  test("subscriptions stored beyond the limits are loaded in pages, delay no other tenant, and still match", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { harness, countDeliveries } = await prepareTenants({ hooks, database, receiver }, 12);
    const types = [...Array.from({ length: 999 }, (_, index) => `${"*".repeat(250)}x${index}`), "t"];
    await database.query(`update hooklane.revisions set subscription = '${JSON.stringify({ types, channels: [], match: null })}'
      where endpoint_key in (select key from hooklane.endpoints where tenant = 'large')`);
    const loadedLengths = [];
    harness.intercept = async (name, _args, run) => {
      const rows = await run();
      if (name === "read_subscribers") loadedLengths.push(JSON.stringify(rows).length);
      return rows;
    };
    await hooks.sendMany([...createEvents(3, "large"), { ...event, tenantId: "small" }]);
    expect(await harness.runUntil(async () => (await countDeliveries("small")) === 1)).toBeLessThanOrEqual(2);
    expect(await countDeliveries("large")).toBe(0);
    await harness.runUntilIdle();
    expect(await countDeliveries("large")).toBe(36);
    expect(Math.max(...loadedLengths)).toBeLessThan(1_000_000);
  });

  test("slow matching is interrupted at the end of the time slice, and continues in later batches", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { harness, countDeliveries } = await prepareTenants({ hooks, database, receiver }, 20);
    const types = [...Array.from({ length: 200 }, (_, index) => `*${index}`.padEnd(50, "x")), "t"];
    await database.query(`update hooklane.revisions set subscription = '${JSON.stringify({ types, channels: [], match: null })}'
      where endpoint_key in (select key from hooklane.endpoints where tenant = 'large')`);
    await hooks.sendMany([
      { ...event, tenantId: "large" },
      { ...event, tenantId: "small" },
    ]);
    harness.msPerClockRead = 2;
    expect(await harness.runUntil(async () => (await countDeliveries("small")) === 1)).toBeLessThanOrEqual(2);
    expect(await countDeliveries("large")).toBeLessThan(10);
    await harness.runUntilIdle();
    expect(await countDeliveries("large")).toBe(20);
  });

  test("of an endpoint's past revisions, only those that an event needs are loaded", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, types: ["t"] });
    const sent = [await hooks.send(event)];
    for (let index = 0; index < 60; index++) await hooks.endpoints.update(id, { types: [`other.${index}`] });
    await hooks.send(event);
    await hooks.endpoints.update(id, { types: ["t"] });
    sent.push(await hooks.send(event));
    const harness = await createRoutingHarness(database);
    let revisionCount = 0;
    harness.intercept = async (name, _args, run) => {
      const rows = await run();
      if (name === "read_subscriber_revisions") revisionCount += rows.length;
      return rows;
    };
    await harness.runUntilIdle();
    expect((await harness.readDeliveries()).get(id)).toEqual(sent.map((sentEvent) => sentEvent.id));
    expect(revisionCount).toBe(2);
  });

  test("an event that names thousands of endpoints reaches those that exist", async ({ hooks, database, receiver }) => {
    const { harness, small, countDeliveries } = await prepareTenants({ hooks, database, receiver }, 3);
    await hooks.broadcast({
      ...event,
      endpointIds: [...Array.from({ length: 2_000 }, () => crypto.randomUUID()), small.id],
    });
    await harness.runUntilIdle();
    expect([await countDeliveries("small"), await countDeliveries("large")]).toEqual([1, 0]);
  });
});
