import { readFile, writeFile } from "node:fs/promises";
import { gunzipSync } from "node:zlib";
import * as fc from "fast-check";
import type { Hooklane, Stats, Totals } from "hooklane";
import { expect } from "vitest";
import { OPTIONS } from "../formats/fixture-data.ts";
import { onEachDatabase, onSqlite } from "../support/fixtures.ts";
import { countRows, createNumberedEvents, getLatestDelivery, listAllPages, ping, sendAndDrain } from "./support.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** Returns the deliveries that match `filter`, each with its attempts as `attemptList`. */
async function listWithAttempts(hooks: Hooklane, filter: object) {
  const deliveries = await listAllPages((page) => hooks.deliveries.list({ ...filter, ...page }), 1_000);
  return Promise.all(
    deliveries.map(async (delivery) => ({ ...delivery, attemptList: await hooks.deliveries.attempts(delivery.id) })),
  );
}

function computeTotals(deliveries, { since, until }: Totals): Totals {
  const inRange = deliveries.filter(({ createdAt }) => createdAt >= since && createdAt < until);
  const attempts = inRange.flatMap(({ attemptList }) => attemptList);
  const latencies = attempts.map(({ latencyMs }) => latencyMs);
  const hasAttempts = attempts.length > 0;
  return {
    since,
    until,
    attempts: attempts.length,
    delivered: inRange.filter(({ status }) => status === "delivered").length,
    failed: inRange.filter(({ status }) => status === "failed").length,
    successRate: hasAttempts ? attempts.filter(({ failureKind }) => !failureKind).length / attempts.length : null,
    averageLatencyMs: hasAttempts ? Math.round(latencies.reduce((sum, ms) => sum + ms) / attempts.length) : null,
    maxLatencyMs: hasAttempts ? Math.max(...latencies) : null,
  };
}

function expectStatsToMatch(stats: Stats, deliveries, label: string) {
  const buckets = stats.buckets.map((bucket) => ({ start: bucket.start, ...computeTotals(deliveries, bucket) }));
  expect(stats, label).toEqual({ ...computeTotals(deliveries, stats), buckets });
  const boundaries = [stats.since, ...buckets.map(({ until }) => until)];
  expect([...buckets.map(({ since }) => since), stats.until], label).toEqual(boundaries);
}

const OPERATION_WEIGHTS = {
  send: 9,
  broadcast: 2,
  drain: 6,
  advance: 6,
  retry: 3,
  retryFailed: 1,
  recover: 1,
  replay: 2,
  cancel: 2,
  cancelInFlight: 1,
  sendTest: 1,
  replaceEndpoint: 1,
  erase: 1,
  purge: 1,
};

const operation = fc.record({
  name: fc.constantFrom(...Object.entries(OPERATION_WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name))),
  index: fc.nat(999),
});

onEachDatabase((test, dialect) => {
  test.override({ isDatabaseEmpty: true });

  test.for([1, 2, 3])(
    "in random history %i, every total equals the count of its delivery list",
    { timeout: 120_000 },
    async (seed, { open, receiver, clock }) => {
      const hooks = await open({ retry: { delays: ["10m"], maxAttempts: 2 }, breaker: { failures: 1_000 } });
      const statuses = await fc.sample(fc.constantFrom(204, 204, 400, 503), { seed, numRuns: 97 });
      let cancelsNextRequest = false;
      receiver.replyWith(async ({ id }) => {
        const status = statuses[receiver.requests.length % statuses.length];
        if (cancelsNextRequest) {
          cancelsNextRequest = false;
          await hooks.deliveries.cancelPending({ eventId: id });
        }
        return status;
      });
      const createEndpoint = (tenantId: string | null) => hooks.endpoints.create({ tenantId, url: receiver.url });
      const endpoints = await Promise.all(["a", "a", "b", null].map(createEndpoint));
      const pickItem = (items, index: number) => items[index % items.length];
      const pickDelivery = async (index: number, status?) =>
        pickItem((await hooks.deliveries.list({ status })).items, index)?.id ?? "";

      const operations = {
        send: (index) =>
          hooks.send({ ...ping, tenantId: pickItem(endpoints, index).tenantId, subject: `s${index % 7}` }),
        broadcast: () => hooks.broadcast({ ...ping, ttl: "5m" }),
        drain: () => hooks.drain(),
        advance: (index) => clock.advance(pickItem([1, 4, 11, 47, 310], index) * MINUTE_MS),
        retry: async (index) => hooks.deliveries.retry(await pickDelivery(index, ["failed", "expired", "cancelled"])),
        retryFailed: (index) => hooks.deliveries.retryFailed({ limit: 1 + (index % 3) }),
        recover: (index) => hooks.endpoints.recover(pickItem(endpoints, index).id),
        async replay(index) {
          const event = pickItem((await hooks.events.list()).items, index);
          if (event && !event.purgedAt) await hooks.events.replay(event.id);
        },
        cancel: async (index) => hooks.deliveries.cancel(await pickDelivery(index, "pending")),
        cancelInFlight() {
          cancelsNextRequest = true;
        },
        sendTest: (index) => hooks.endpoints.sendTest(pickItem(endpoints, index).id),
        async replaceEndpoint(index) {
          const { id, tenantId } = pickItem(endpoints, index);
          await hooks.endpoints.delete(id);
          endpoints[index % endpoints.length] = await createEndpoint(tenantId);
        },
        erase: (index) => hooks.erase({ tenantId: "a", subject: `s${index % 7}` }),
        purge: () => hooks.purge({ history: "14h" }),
      };
      for (const { name, index } of await fc.sample(operation, { seed, numRuns: 120, unbiased: true })) {
        await operations[name](index);
      }

      const allDeliveries = await listWithAttempts(hooks, {});
      expect(allDeliveries.map(({ status }) => status)).toEqual(expect.arrayContaining(["delivered", "failed"]));
      const times = allDeliveries.map(({ createdAt }) => createdAt.getTime());
      const instant = fc.tuple(fc.constantFrom(...times), fc.constantFrom(-7 * MINUTE_MS, 0, 1));
      const ranges = (await fc.sample(fc.tuple(instant, instant), { seed, numRuns: 4 }))
        .map((pair) => pair.map(([time, offset]) => time + offset).sort())
        .map(([since, until]) => ({ since, until }));
      const queries = [{}, {}, ...ranges].map((range, index) => ({
        ...range,
        interval: index % 2 ? "day" : "hour",
        timeZone: pickItem(["Asia/Kathmandu", "America/St_Johns", "UTC", "Pacific/Chatham", "+05:30"], seed + index),
      }));
      const scopes = [{}, { tenantId: "a" }, { tenantId: null }, { endpointId: endpoints[0].id }];
      for (const scope of scopes) {
        const deliveries = await listWithAttempts(hooks, scope);
        for (const query of queries) {
          const { endpointId } = scope;
          const stats = await (endpointId
            ? hooks.endpoints.stats(endpointId, query)
            : hooks.stats({ ...scope, ...query }));
          const label = JSON.stringify({ ...scope, ...query });
          expectStatsToMatch(stats, deliveries, label);
          const failed = await hooks.deliveries.count({
            ...scope,
            since: stats.since,
            until: stats.until,
            status: "failed",
          });
          expect(failed.count, label).toBe(stats.failed);
        }
      }
    },
  );

  test("a delivery counts as failed once, and only while it is failed", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(400);
    await hooks.sendMany(createNumberedEvents(4));
    await hooks.drain();
    const failedCounts = [(await hooks.stats()).failed];
    const [{ id }] = (await hooks.deliveries.list()).items;
    for (let count = 0; count < 2; count++) {
      await hooks.deliveries.retry(id);
      await hooks.drain();
    }
    failedCounts.push((await hooks.stats()).failed);
    receiver.replyWith(204);
    await hooks.deliveries.retryFailed();
    await hooks.drain();
    expect(failedCounts).toEqual([4, 4]);
    expect(await hooks.stats()).toMatchObject({ failed: 0, delivered: 4, attempts: 10, successRate: 0.4 });
  });

  test("the default ranges are exactly 24 hours and 30 days", async ({ hooks, receiver, clock }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await sendAndDrain(hooks);
    const countDelivered = async () => [
      (await hooks.stats()).delivered,
      (await hooks.stats({ interval: "day" })).delivered,
    ];
    const counts = [];
    for (const stepMs of [DAY_MS - 2 * MINUTE_MS, 2 * MINUTE_MS, 29 * DAY_MS - 2 * MINUTE_MS, 2 * MINUTE_MS]) {
      await clock.advance(stepMs);
      counts.push((await countDelivered()).join());
    }
    expect(counts).toEqual(["1,1", "0,1", "0,1", "0,0"]);
  });

  test("deleting history removes it from the totals and the maximum, and then its rows", async ({
    hooks,
    receiver,
    database,
  }) => {
    await hooks.endpoints.create({ url: receiver.url, retry: { delays: ["9d"] } });
    receiver.replyWith(204, 503);
    await sendAndDrain(hooks);
    const pending = await getLatestDelivery(hooks, await sendAndDrain(hooks));
    await database.query("update hooklane.delivery_stats set latency_max = 99999");
    await hooks.purge({ history: 0 });
    expect(await hooks.stats()).toMatchObject({
      attempts: 1,
      delivered: 0,
      maxLatencyMs: pending.lastAttempt?.latencyMs,
    });
    await hooks.deliveries.cancel(pending.id);
    await hooks.purge({ history: 0 });
    expect(await countRows(database, "delivery_stats")).toBe(0);
  });

  // MySQL starts at format 2.
  if (dialect !== "mysql")
    test("the migration from format 1 recomputes the totals from the history", async ({ open, database }) => {
      const readSnapshot = (extension: string) => readFile(new URL(`../formats/v1.${extension}`, import.meta.url));
      if (database.dialect === "postgres") await database.query(String(await readSnapshot("sql")));
      else await writeFile(database.location, gunzipSync(await readSnapshot("sqlite.gz")));
      // Format 1 counted each failed manual retry as another failed delivery. This simulates two.
      await database.query("update hooklane.totals set failed = failed + 2", "");
      const hooks = await open(OPTIONS);
      for (const scope of [{}, { tenantId: "active" }]) {
        const deliveries = await listWithAttempts(hooks, scope);
        const stats = await hooks.stats({ ...scope, until: deliveries[0].createdAt.getTime() + HOUR_MS });
        expect(stats).toMatchObject({ delivered: 1, failed: 1, attempts: 3 });
        expectStatsToMatch(stats, deliveries, JSON.stringify(scope));
      }
    });
});

onSqlite((test) => {
  test.for([
    ["America/New_York", "2027-03-13T05:00Z", [24, 23, 24]],
    ["Australia/Lord_Howe", "2027-04-02T13:00Z", [24, 24.5, 24]],
  ])("days in %s follow its daylight saving time", async ([timeZone, since, expectedHours], { hooks }) => {
    const until = Date.parse(since) + expectedHours.reduce((sum, hours) => sum + hours) * HOUR_MS;
    const { buckets } = await hooks.stats({ since, until, interval: "day", timeZone });
    expect(buckets.map((bucket) => (bucket.until - bucket.start) / HOUR_MS)).toEqual(expectedHours);
  });

  test("a delivery on the day of a DST change is in that day's bucket", async ({ hooks, receiver, clock }) => {
    const timeZone = "Europe/Paris";
    const transition = Temporal.Now.zonedDateTimeISO(timeZone).getTimeZoneTransition("next");
    const nextDay = transition.add({ days: 1 }).startOfDay().epochMilliseconds;
    await hooks.endpoints.create({ url: receiver.url });
    for (const stepMs of [nextDay - 5 * MINUTE_MS - Date.now(), 10 * MINUTE_MS]) {
      await clock.advance(stepMs);
      await sendAndDrain(hooks);
    }
    const { buckets } = await hooks.stats({ interval: "day", timeZone });
    expect(buckets.slice(-2)).toMatchObject([{ delivered: 1 }, { start: new Date(nextDay), delivered: 1 }]);
  });

  test("an unsupported time zone is rejected by name, and an empty range has no buckets", async ({ hooks }) => {
    for (const timeZone of ["Mars/Olympus", "", "+00:07"]) {
      await expect(hooks.stats({ timeZone })).rejects.toMatchObject({
        code: "INVALID_INPUT",
        message: expect.stringContaining("timeZone"),
      });
    }
    expect(await hooks.stats({ since: "2027-02-01", until: "2027-01-01" })).toMatchObject({ attempts: 0, buckets: [] });
  });
});
