import { expect, test } from "vitest";
import { countDuplicates, findViolations } from "./invariants.ts";
import type { ChaosEndpoint, Fault, PublishedEvent, ReceivedRequest, RunLog } from "./run-log.ts";

function createEvent(calledAt: number, changes: Partial<PublishedEvent> = {}): PublishedEvent {
  return { tenantId: "a", type: "t", id: "id", committed: true, calledAt, confirmedAt: calledAt + 1, ...changes };
}

function createRequest(number: number, arrivedAt: number, changes: Partial<ReceivedRequest> = {}): ReceivedRequest {
  const signedAtSecond = Math.floor(arrivedAt / 1000);
  return {
    endpoint: 0,
    event: number,
    id: "id",
    signedAtSecond,
    arrivedAt,
    endedAt: arrivedAt + 5,
    accepted: true,
    ...changes,
  };
}

function createRunLog(
  requests: ReceivedRequest[],
  endpoint: Partial<ChaosEndpoint> = {},
  rest: Partial<RunLog> = {},
): RunLog {
  const endpoints = [{ tenantId: "a", ...endpoint }, { tenantId: "b" }];
  return { endpoints, events: [createEvent(0), createEvent(10)], requests, faults: [], ...rest };
}

const bothRequests = [createRequest(0, 100), createRequest(1, 200)];
const ordered = { ordered: true };
const reversedRequests = [createRequest(1, 100), createRequest(0, 200)];
const withEvents = (first: Partial<PublishedEvent>, second: Partial<PublishedEvent> = {}): Partial<RunLog> => ({
  events: [createEvent(0, first), createEvent(10, second)],
});
const createBatch = (numbers: number[], arrivedAt: number, accepted = true): ReceivedRequest[] =>
  numbers.map((number, batchIndex) => createRequest(number, arrivedAt, { batchIndex, accepted }));
const kill: Fault = { kind: "kill", from: 300, to: 300 };
const freeze: Fault = { kind: "freeze", from: 300, to: 9000 };

test.each<[string, RunLog]>([
  ["lost", createRunLog([createRequest(0, 100)])],
  ["lost", createRunLog([createRequest(0, 100), createRequest(1, 200, { accepted: false })])],
  [
    "sent though rolled back",
    createRunLog(bothRequests, {}, { events: [createEvent(0), createEvent(10, { committed: false })] }),
  ],
  ["sent to the wrong endpoint", createRunLog([...bothRequests, createRequest(1, 300, { endpoint: 1 })])],
  ["sent to the wrong endpoint", createRunLog(bothRequests, { type: "other" })],
  ["sent under another id", createRunLog([createRequest(0, 100), createRequest(1, 200, { id: "other" })])],
  ["out of order", createRunLog([createRequest(1, 100), createRequest(0, 200)], ordered)],
  [
    "out of order",
    createRunLog([createRequest(0, 100, { accepted: false }), createRequest(1, 200), createRequest(0, 300)], ordered),
  ],
  ["sent before deliverAt", createRunLog(bothRequests, {}, withEvents({ deliverAt: 150 }))],
  [
    "out of order",
    createRunLog(reversedRequests, { ordered: "key" }, withEvents({ orderingKey: "k" }, { orderingKey: "k" })),
  ],
  ["out of order", createRunLog(reversedRequests, ordered, withEvents({ deliverAt: 50 }, { deliverAt: 50 }))],
  ["out of order", createRunLog(createBatch([1, 0], 100), ordered)],
  ["too many in flight", createRunLog([createRequest(0, 100), createRequest(1, 102)], { concurrency: 1 })],
  ["too many in flight", createRunLog([createRequest(0, 9000), createRequest(1, 9002)], ordered, { faults: [freeze] })],
  ["due and not moving", createRunLog([createRequest(0, 100), createRequest(1, 20_000)])],
  ["due and not moving", createRunLog([createRequest(0, 100), createRequest(1, 25_000)], {}, { faults: [freeze] })],
  [
    "lost",
    createRunLog(
      [createRequest(0, 100)],
      {},
      { events: [createEvent(0), createEvent(10, { mayBeLostInFailover: true })] },
    ),
  ],
  ["too many in a second", createRunLog(bothRequests, { rateLimit: 1 })],
  ["repeated outside a fault window", createRunLog([...bothRequests, createRequest(1, 300)])],
  [
    "repeated outside a fault window",
    createRunLog([createRequest(0, 100), createRequest(1, 8000), createRequest(1, 8100)], {}, { faults: [kill] }),
  ],
])("reports the violation: %s", (name, run) => {
  expect(Object.keys(findViolations(run))).toEqual([name]);
});

test.each<[string, RunLog, number]>([
  ["a clean run", createRunLog(bothRequests, { ordered: true, rateLimit: 2 }), 0],
  [
    "either order for two keys",
    createRunLog(reversedRequests, { ordered: "key" }, withEvents({ orderingKey: "a" }, { orderingKey: "b" })),
    0,
  ],
  ["passing a scheduled event", createRunLog(reversedRequests, ordered, withEvents({ deliverAt: 150 })), 0],
  ["a retried batch", createRunLog([...createBatch([0, 1], 100, false), ...createBatch([0, 1], 200)], ordered), 0],
  [
    "a stall during a fault",
    createRunLog([createRequest(0, 100), createRequest(1, 20_000)], {}, { faults: [freeze] }),
    0,
  ],
  [
    "an idle endpoint",
    createRunLog(
      [createRequest(0, 100), createRequest(1, 20_000)],
      {},
      { events: [createEvent(0), createEvent(19_000)] },
    ),
    0,
  ],
  [
    "a commit that a failover lost, delivered or not",
    createRunLog(
      [createRequest(0, 100)],
      {},
      { events: [0, 10].map((calledAt) => createEvent(calledAt, { committed: false, mayBeLostInFailover: true })) },
    ),
    0,
  ],
  ["a repeat after a kill", createRunLog([...bothRequests, createRequest(0, 5000)], ordered, { faults: [kill] }), 1],
  [
    "either order for overlapping transactions",
    createRunLog([createRequest(1, 100), createRequest(0, 200)], ordered, {
      events: [createEvent(0, { confirmedAt: 50 }), createEvent(10)],
    }),
    0,
  ],
  [
    "a frozen worker's open request",
    createRunLog(
      [createRequest(0, 6000), createRequest(1, 9000), createRequest(0, 9002, { signedAtSecond: 0 })],
      ordered,
      { faults: [freeze] },
    ),
    1,
  ],
])("allows %s", (_, run, duplicates) => {
  expect(findViolations(run)).toEqual({});
  expect(countDuplicates(run)).toBe(duplicates);
});
