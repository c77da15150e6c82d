import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CLOSED_BREAKER } from "../../../src/domain/breaker.ts";
import { QueueKind } from "../../../src/domain/queue-kind.ts";
import { Lane } from "../../../src/worker/lanes/lane.ts";
import { Scheduler } from "../../../src/worker/scheduling/scheduler.ts";
import { ManualClock } from "../../support/manual-clock.ts";
import { QueueModel } from "./queue-model.ts";

const RETRY = { delays: [50], maxAttempts: 1e6, jitter: false, statuses: [] };
const RETRY_AFTER_MS = 500;

/** A lane whose database, receiver and recorder respond only when the test runs one of `actions`. */
function createModel({ ordered, maxEvents, maxConcurrency, rateLimit, pageSize }) {
  const isOrdered = ordered === true;
  const clock = new ManualClock();
  const queue = new QueueModel();
  const versions = { endpointKey: 1, fence: 1, version: 0, queueGeneration: 0, revision: 1 };
  const [requests, outcomes, pendingResponses, starts, deliveredIds] = [[], [], [], [], []];
  const endpoint = { state: "active", pausedAt: 0, retryAfterUntil: 0 };
  const needs = { fetch: false, confirmation: false };
  const published = [];
  const respondLater = (result) => new Promise((resolve) => pendingResponses.push(() => resolve(result)));
  const dispatch = (job) => {
    const now = clock.now();
    if (endpoint.state === "paused") expect(now - endpoint.pausedAt).toBeLessThan(1_000);
    expect(now).toBeGreaterThanOrEqual(endpoint.retryAfterUntil);
    expect(job.deliveries.length).toBeLessThanOrEqual(maxEvents ?? 1);
    const inFlight = requests.flatMap(({ deliveries }) => deliveries);
    for (const delivery of job.deliveries) {
      expect(queue.rows.has(delivery.id)).toBe(true);
      expect(now).toBeGreaterThanOrEqual(delivery.deliverAt ?? 0);
      expect(inFlight.map(({ id }) => id)).not.toContain(delivery.id);
      if (ordered === "key" && delivery.orderingKey) {
        expect(inFlight.map(({ orderingKey }) => orderingKey)).not.toContain(delivery.orderingKey);
      }
      inFlight.push(delivery);
    }
    expect(requests.push(job)).toBeLessThanOrEqual(isOrdered ? 1 : maxConcurrency);
    starts.push(now);
    job.onSend();
  };
  const dependencies = {
    clock,
    timers: clock,
    lease: { isValid: true },
    scheduler: new Scheduler({ maxRequests: 100, maxBytes: 1e9 }, clock),
    pageReader: { getPageSize: () => pageSize, requestFetch: () => (needs.fetch = true) },
    activator: {
      activate: (request) => respondLater(queue.activate(request)),
      listKeys: () => respondLater(queue.listKeys()),
    },
    dispatcher: { dispatch },
    recorder: { hasCapacity: true, hasSpareCapacity: true, add: (outcome) => outcomes.push(outcome) },
    breakerPolicy: { failures: 3, cooldown: 1_000, disableAfter: false },
    breakerWriter: { advanceRetries: async () => {} },
    loadState: async () => {
      const settings = { ordered, batch: maxEvents && { maxEvents, maxWait: 0 }, rateLimit, restarts: 0 };
      const config = { state: endpoint.state, settings, retry: RETRY, maxConcurrency: isOrdered ? 1 : maxConcurrency };
      return { kind: "active", config, client: {} };
    },
  };
  const owner = { requestConfirmation: () => (needs.confirmation = true), onLaneChanged() {} };
  const stored = { restarts: 0, failingSince: null, retryAfterUntil: 0, nextRequestAt: 0, blockedReason: null };
  const claimed = { ...versions, ...CLOSED_BREAKER, ...stored, tenant: "a", lowWatermarkId: 0 };
  const lane = new Lane(dependencies, owner, claimed, { claimedAt: clock.now(), isPriority: false });

  function respond(responseClass, retryAfterMs = null) {
    const job = requests.pop();
    if (!job) return;
    if (responseClass === "accepted") deliveredIds.push(...job.deliveries.map(({ id }) => id));
    if (retryAfterMs) endpoint.retryAfterUntil = clock.now() + retryAfterMs;
    const reply = { responseClass, responseStatus: 0, latencyMs: 60, retryAfterMs, endpointRetryAfterMs: retryAfterMs };
    finish(job, { kind: "sent", addressed: job.config, attempt: { startedAt: clock.now(), reply } });
  }
  const finish = (job, result) => job?.onDone(job.deliveries.map(() => result));
  function publish(fields) {
    const id = queue.insert(QueueKind.fifo, { ...fields, enqueuedAt: clock.now() });
    published.push({ ...fields, id, availableAt: fields.deliverAt ?? clock.now() });
    versions.version++;
  }
  function setState(state) {
    if (state === endpoint.state) return;
    Object.assign(endpoint, { state, pausedAt: clock.now() });
    versions.revision++;
  }
  const actions = {
    publish: () => publish({}),
    publishKeyA: () => publish({ orderingKey: "a" }),
    publishKeyB: () => publish({ orderingKey: "b" }),
    publishScheduled: () => publish({ orderingKey: "a", deliverAt: clock.now() + 700 }),
    publishScheduledSoon: () => publish({ orderingKey: "a", deliverAt: clock.now() + 30 }),
    rejectBatch: () => requests.at(-1)?.deliveries.length > 1 && respond("rejected"),
    confirm() {
      needs.confirmation = false;
      lane.confirm({ ...versions }, clock.now());
    },
    confirmIfRequested: () => needs.confirmation && actions.confirm(),
    read() {
      const fetch = needs.fetch && lane.beginFetch();
      needs.fetch = false;
      if (!fetch) return;
      const rows = queue.read(fetch, pageSize);
      pendingResponses.push(() => lane.finishFetch(rows));
    },
    record() {
      for (const outcome of outcomes.splice(0)) {
        const { delivery, transition } = outcome;
        if (transition.kind === "rescheduled") queue.reschedule(delivery.id, transition.dueAt, transition.queueKind);
        else queue.rows.delete(delivery.id);
        pendingResponses.push(() => outcome.lane.onRecorded(outcome));
      }
    },
    returnOldest: () => pendingResponses.shift()?.(),
    returnNewest: () => pendingResponses.pop()?.(),
    accept: () => respond("accepted"),
    fail: () => respond("retryable"),
    throttle: () => respond("retryable", RETRY_AFTER_MS),
    abort: () => finish(requests.pop(), { kind: "unsent", isLocalError: false }),
    pause: () => setState("paused"),
    resume: () => setState("active"),
    resetQueue: () => versions.queueGeneration++,
    tick: () => clock.tick(20),
    wait: () => clock.tick(600),
  };
  async function run(name) {
    actions[name]();
    for (let depth = 0; depth < 6; depth++) await null;
  }
  return { lane, queue, run, starts, deliveredIds, published };
}

const PROGRESS_ACTIONS = ["confirmIfRequested", "read", "returnOldest", "accept", "record", "returnOldest", "tick"];
const FAULT_ACTIONS = ["fail", "fail", "throttle", "abort", "pause", "resume", "resume", "resetQueue", "wait"];
const ACTIONS = [
  ...PROGRESS_ACTIONS,
  ...PROGRESS_ACTIONS,
  ...FAULT_ACTIONS,
  "returnNewest",
  "rejectBatch",
  "publish",
  "publishKeyA",
  "publishKeyA",
  "publishKeyB",
  "publishScheduled",
  "publishScheduledSoon",
  "confirm",
  "confirm",
];

test("under any interleaving a lane respects its concurrency limit, rate, order, schedule, pause and Retry-After, and sends every delivery", async () => {
  const settings = fc.record({
    ordered: fc.constantFrom(false, true, "key", "key"),
    maxEvents: fc.constantFrom(null, null, 3),
    maxConcurrency: fc.integer({ min: 1, max: 5 }),
    rateLimit: fc.constantFrom(null, null, 5),
    pageSize: fc.integer({ min: 1, max: 5 }),
  });
  const actionNames = fc.array(fc.constantFrom(...ACTIONS), { maxLength: 400, size: "max" });
  let deliveredCount = 0;
  const property = fc.asyncProperty(settings, actionNames, async (options, names) => {
    const { lane, queue, run, starts, deliveredIds, published } = createModel(options);
    for (const name of [...names, "resume", "confirm"]) await run(name);
    // From here on the lane gets only the confirmations that it requests: no periodic confirmation can hide a lost wake-up.
    for (let round = 0; round < 2_000 && !(queue.rows.size === 0 && lane.getStatus().isIdle); round++) {
      for (const name of PROGRESS_ACTIONS) await run(name);
    }
    expect(deliveredIds.toSorted((a, b) => a - b)).toEqual(published.map(({ id }) => id));
    const delivered = deliveredIds.map((id) => published[id - 1]);
    const byKey = ["a", "b"].map((key) => delivered.filter(({ orderingKey }) => orderingKey === key));
    for (const group of { false: [], true: [delivered], key: byKey }[options.ordered]) {
      // An event may be sent before an earlier one only if that is scheduled for a later time.
      const passed = group.filter((event, index) =>
        group.slice(0, index).some(({ id, availableAt }) => id > event.id && availableAt >= event.availableAt),
      );
      expect(passed).toEqual([]);
    }
    expect(lane.getStatus()).toMatchObject({ isIdle: true, inFlightCount: 0 });
    const { rateLimit } = options;
    const spansMs = rateLimit ? starts.slice(rateLimit).map((time, index) => time - starts[index]) : [];
    expect(Math.min(...spansMs)).toBeGreaterThanOrEqual(1_000);
    deliveredCount += deliveredIds.length;
  });
  await fc.assert(property, { seed: 20270108, numRuns: 600 });
  expect(deliveredCount).toBeGreaterThan(1_000);
});

test("a draining lane starts nothing, and a released one discards late responses", async () => {
  const { lane, run, starts, queue } = createModel({
    ordered: false,
    maxConcurrency: 2,
    rateLimit: null,
    pageSize: 5,
  });
  for (const name of ["publish", "publish", "publish", "confirm", "read", "returnOldest"]) await run(name);
  expect(starts).toHaveLength(2);
  lane.drain();
  for (const name of PROGRESS_ACTIONS) await run(name);
  expect([starts.length, queue.rows.size]).toEqual([2, 2]);
  lane.release();
  for (const name of PROGRESS_ACTIONS) await run(name);
  expect([starts.length, queue.rows.size]).toEqual([2, 2]);
});
