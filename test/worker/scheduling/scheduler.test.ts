import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getWorkerLimits } from "../../../src/config/worker-limits.ts";
import { Scheduler } from "../../../src/worker/scheduling/scheduler.ts";
import { ManualClock } from "../../support/manual-clock.ts";

const MIB = 1024 * 1024;
const assertProperty = (property, numRuns = 200) => fc.assert(property, { seed: 20270108, numRuns });
const sumValues = (values) => values.reduce((total, value) => total + value, 0);

function createModel(maxRequests, maxBytes = 128 * MIB) {
  const clock = new ManualClock();
  const scheduler = new Scheduler({ maxRequests, maxBytes }, clock);
  const lanes = [];
  const startOrder = [];
  function addLane(tenant, pendingCount, isPriority = false) {
    const lane = {
      tenant,
      pendingCount,
      inFlightCount: 0,
      start() {
        if (lane.pendingCount === 0) return false;
        lane.pendingCount--;
        lane.inFlightCount++;
        startOrder.push(lane);
        if (lane.pendingCount > 0) scheduler.requestStart(lane.registration, false);
        return true;
      },
      finish() {
        lane.inFlightCount--;
        scheduler.finishRequest(lane.registration);
        scheduler.dispatch();
      },
    };
    lane.registration = scheduler.register(tenant, lane);
    lanes.push(lane);
    scheduler.requestStart(lane.registration, isPriority);
    return lane;
  }
  const runUntilIdle = () => {
    while (clock.tick(0.01));
  };
  const countInFlight = (tenant?) =>
    sumValues(lanes.filter((lane) => tenant === undefined || lane.tenant === tenant).map((lane) => lane.inFlightCount));
  return { clock, scheduler, lanes, startOrder, addLane, runUntilIdle, countInFlight };
}

test("under any interleaving maxRequests is not exceeded, and every request of a registered lane starts", async () => {
  const operation = fc.oneof(
    fc.record({ tenant: fc.constantFrom("a", "b", "c", 1, 2), count: fc.nat(20), isPriority: fc.boolean() }),
    fc.record({ finish: fc.nat() }),
    fc.record({ cancel: fc.nat() }),
    fc.record({ unregister: fc.nat() }),
    fc.record({ tickMs: fc.nat(30) }),
  );
  const operations = fc.array(operation, { maxLength: 120, size: "max" });
  await assertProperty(
    fc.property(fc.integer({ min: 1, max: 40 }), operations, (maxRequests, steps) => {
      const { clock, scheduler, lanes, addLane, runUntilIdle, countInFlight } = createModel(maxRequests);
      const getActive = () => lanes.filter((lane) => lane.inFlightCount > 0);
      const pickItem = (list, index) => list[index % list.length];
      for (const step of steps) {
        const registered = lanes.filter((lane) => !lane.isUnregistered);
        if ("tenant" in step) addLane(step.tenant, step.count, step.isPriority);
        else if ("finish" in step) pickItem(getActive(), step.finish)?.finish();
        else if ("tickMs" in step) clock.tick(step.tickMs);
        else if (registered.length > 0) {
          const lane = pickItem(registered, step.cancel ?? step.unregister);
          lane.pendingCount = 0;
          lane.isUnregistered = "unregister" in step;
          if (lane.isUnregistered) scheduler.unregister(lane.registration);
        }
        expect(countInFlight()).toBeLessThanOrEqual(maxRequests);
      }
      for (runUntilIdle(); getActive().length > 0; runUntilIdle()) {
        expect(countInFlight()).toBeLessThanOrEqual(maxRequests);
        getActive()[0].finish();
      }
      expect(lanes.filter((lane) => lane.pendingCount > 0)).toEqual([]);
    }),
  );
});

test("starts are shared equally by tenant, and within a tenant by endpoint", async () => {
  const laneCounts = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 2, maxLength: 6 });
  await assertProperty(
    fc.property(laneCounts, (counts) => {
      const { clock, lanes, startOrder, addLane } = createModel(50_000);
      for (const [tenant, count] of counts.entries()) for (let index = 0; index < count; index++) addLane(tenant, 1e6);
      startOrder.length = 0;
      while (startOrder.length < 1_000) clock.tick(2.5);
      const countStarts = (isCounted) => startOrder.filter(isCounted).length;
      const getSpread = (values) => Math.max(...values) - Math.min(...values);
      expect(getSpread(counts.map((_, tenant) => countStarts((lane) => lane.tenant === tenant)))).toBeLessThanOrEqual(
        1,
      );
      for (const group of Map.groupBy(lanes, ({ tenant }) => tenant).values()) {
        expect(getSpread(group.map((member) => countStarts((lane) => lane === member)))).toBeLessThanOrEqual(1);
      }
    }),
    30,
  );
});

test("at maxRequests, tenants converge on equal shares whatever their lane counts and response times", async () => {
  const tenant = fc.record({ laneCount: fc.integer({ min: 1, max: 10 }), finishPeriod: fc.constantFrom(1, 5) });
  await assertProperty(
    fc.property(fc.array(tenant, { minLength: 2, maxLength: 4 }), (tenants) => {
      const { lanes, addLane, runUntilIdle, countInFlight } = createModel(120);
      for (const [index, { laneCount }] of tenants.entries()) {
        for (let count = 0; count < laneCount; count++) addLane(index, 1e6);
        runUntilIdle();
      }
      for (let round = 0; round < 500; round++) {
        for (const lane of lanes) {
          if (lane.inFlightCount > 0 && round % tenants[lane.tenant].finishPeriod === 0) lane.finish();
        }
        runUntilIdle();
      }
      const shares = tenants.map((_, index) => countInFlight(index));
      expect(Math.max(...shares) / Math.min(...shares)).toBeLessThan(1.35);
      expect(countInFlight()).toBeGreaterThanOrEqual(90);
    }),
    25,
  );
});

test.for([
  [1, 20_000],
  [100, 200],
  [500, 40],
])("%i tenants with %i hanging endpoints each leave capacity for a healthy tenant", ([tenantCount, endpointCount]) => {
  const { addLane, runUntilIdle, countInFlight } = createModel(10_000);
  for (let tenant = 0; tenant < tenantCount; tenant++) {
    for (let index = 0; index < endpointCount; index++) addLane(tenant, 2);
    runUntilIdle();
  }
  expect(countInFlight()).toBeGreaterThan(7_500);
  const healthy = addLane("healthy", 1);
  runUntilIdle();
  expect(healthy.inFlightCount).toBe(1);
});

test("endpoints that were busy and then hang leave capacity for another endpoint of their tenant", () => {
  const { addLane, runUntilIdle } = createModel(10_000);
  const hanging = Array.from({ length: 1_000 }, () => addLane("a", 16));
  runUntilIdle();
  expect(sumValues(hanging.map((lane) => lane.pendingCount))).toBeGreaterThan(0);
  const healthy = addLane("a", 1);
  runUntilIdle();
  expect(healthy.inFlightCount).toBe(1);
});

test("lanes that were idle start before the waiting ones, but leave them every second start", () => {
  const { clock, startOrder, addLane } = createModel(10_000);
  for (let index = 0; index < 100; index++) addLane(`busy-${index}`, 1);
  for (let index = 0; index < 100; index++) addLane(`idle-${index}`, 1, true);
  startOrder.length = 0;
  clock.tick();
  expect(startOrder.slice(0, 6).map(({ tenant }) => tenant.split("-")[0])).toEqual(
    Array(3).fill(["idle", "busy"]).flat(),
  );
});

test.for([
  { appTickMs: 0, startCostMs: 0.1, maxTickMs: 3, minWorkerShare: 0.99 },
  { appTickMs: 0, startCostMs: 1.5, maxTickMs: 7, minWorkerShare: 0.99 },
  { appTickMs: 10, startCostMs: 0.1, maxTickMs: 80, minWorkerShare: 0.8 },
  { appTickMs: 20, startCostMs: 0.1, maxTickMs: 150, minWorkerShare: 0.8 },
])(
  "with app ticks of $appTickMs ms and starts of $startCostMs ms, ticks stay under $maxTickMs ms at full throughput",
  ({ appTickMs, startCostMs, maxTickMs, minWorkerShare }) => {
    const { clock, startOrder, addLane } = createModel(1e9);
    addLane("a", 1e9);
    const workerTimesMs = Array.from({ length: 200 }, () => {
      const workerMs = startOrder.splice(0).length * startCostMs;
      clock.tick(appTickMs + workerMs);
      return workerMs;
    }).slice(100);
    expect(appTickMs + Math.max(...workerTimesMs)).toBeLessThan(maxTickMs);
    expect(sumValues(workerTimesMs) / (sumValues(workerTimesMs) + 100 * appTickMs)).toBeGreaterThan(minWorkerShare);
  },
);

test("a busy application gets full throughput within 10 ticks of the first start", () => {
  const { clock, startOrder, addLane } = createModel(1e9);
  addLane("a", 1e9);
  const startCounts = Array.from({ length: 10 }, () => {
    const startCount = startOrder.splice(0).length;
    clock.tick(10 + startCount * 0.1);
    return startCount;
  });
  expect(startCounts.at(-1)).toBeGreaterThan(300);
});

test("bytes in flight are bounded, and a tenant that uses few gets them at once", async () => {
  const { scheduler, addLane } = createModel(10_000, 128 * MIB);
  const releases = [];
  for (let index = 0; index < 100; index++) {
    void scheduler.acquireBytes(addLane("large", 0).registration, 4 * MIB).then((release) => releases.push(release));
  }
  const releaseOther = await scheduler.acquireBytes(addLane("other", 0).registration, 4 * MIB);
  expect(releases.length).toBeGreaterThanOrEqual(24);
  expect(releases.length).toBeLessThan(32);
  releaseOther();
  for (let index = 0; index < 100; index++) {
    releases[index]();
    releases[index]();
    await null;
    expect(releases.length - index - 1).toBeLessThan(32);
  }
  expect(releases).toHaveLength(100);
});

test.for([
  [undefined, 1_024, 512],
  [undefined, 1_048_576, 10_000],
  [undefined, Number.POSITIVE_INFINITY, 10_000],
  [50, 1_048_576, 50],
  [30_000, 1_024, 30_000],
])("worker.concurrency %s with %d file descriptors allows %i requests", ([concurrency, descriptorLimit, expected]) => {
  const config = { worker: { concurrency }, limits: { bodyBytes: 4 * MIB } };
  expect(getWorkerLimits(config, descriptorLimit).maxRequests).toBe(expected);
});
