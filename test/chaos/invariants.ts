import {
  type Fault,
  isClockStep,
  isSubscribed,
  type PublishedEvent,
  type ReceivedRequest,
  type RunLog,
} from "./run-log.ts";

/** Returns one message for each violation. */
type InvariantCheck = (runLog: RunLog) => string[];

const DEFAULT_CONCURRENCY = 16;

/** How long an outcome may wait to be recorded, and how long the effects of a database fault may last. */
const FAULT_WINDOW_MS = 2000;

/** Several times the lease, which is the longest that a fault may stall a lane. */
const MAX_STALL_MS = 15_000;

/** A worker estimates the database's clock, which `deliverAt` refers to. */
const CLOCK_TOLERANCE_MS = 10;

const describeRequest = ({ event, endpoint }: ReceivedRequest): string => `event ${event} at endpoint ${endpoint}`;
const getDeliveryKey = ({ event, endpoint }: Pick<ReceivedRequest, "event" | "endpoint">): string =>
  `${event}>${endpoint}`;

function groupByEndpoint({ endpoints }: RunLog, requests: readonly ReceivedRequest[]): ReceivedRequest[][] {
  const lists = endpoints.map((): ReceivedRequest[] => []);
  for (const request of requests) lists[request.endpoint]?.push(request);
  return lists;
}

/** Started before SIGSTOP and written to the socket after SIGCONT. No worker can cancel such a request. */
function wasFrozen({ signedAtSecond, arrivedAt }: ReceivedRequest, faults: readonly Fault[]): boolean {
  return faults.some(({ kind, from, to }) => kind === "freeze" && signedAtSecond * 1000 <= from && arrivedAt >= to);
}

function isInFaultWindow({ endedAt }: ReceivedRequest, faults: readonly Fault[]): boolean {
  // A frozen worker loses only the requests that were in flight when it stopped. A wrong key loses none.
  return faults.some(
    ({ kind, from, to }) =>
      kind !== "wrong-key" &&
      endedAt >= from - FAULT_WINDOW_MS &&
      endedAt <= (kind === "freeze" ? from : to) + FAULT_WINDOW_MS,
  );
}

/** Each accepted request that repeats an earlier accepted one. */
function findDuplicates({ requests }: RunLog): { earlier: ReceivedRequest; repeat: ReceivedRequest }[] {
  const latest = new Map<string, ReceivedRequest>();
  return requests
    .filter(({ accepted }) => accepted)
    .flatMap((repeat) => {
      const earlier = latest.get(getDeliveryKey(repeat));
      latest.set(getDeliveryKey(repeat), repeat);
      return earlier ? [{ earlier, repeat }] : [];
    });
}

const findLostEvents: InvariantCheck = ({ events, endpoints, requests }) => {
  const accepted = new Set(requests.filter((request) => request.accepted).map(getDeliveryKey));
  return events.flatMap((published, event) =>
    endpoints.flatMap((subscriber, endpoint) =>
      published.committed && isSubscribed(subscriber, published) && !accepted.has(getDeliveryKey({ event, endpoint }))
        ? [`event ${event} never reached endpoint ${endpoint}`]
        : [],
    ),
  );
};

const findRolledBackRequests: InvariantCheck = ({ events, requests }) =>
  requests.filter(({ event }) => !events[event]?.committed && !events[event]?.mayBeLostInFailover).map(describeRequest);

const findMisroutedRequests: InvariantCheck = ({ events, endpoints, requests }) =>
  requests
    .filter((request) => {
      const [event, endpoint] = [events[request.event], endpoints[request.endpoint]];
      return !event || !endpoint || !isSubscribed(endpoint, event);
    })
    .map(describeRequest);

/** A `send` that is retried after a failover lost its first commit stores the event under a new id. */
const findChangedIds: InvariantCheck = ({ events, requests }) =>
  requests
    .filter(({ event, id }) => (events[event]?.id ?? id) !== id && !events[event]?.mayBeLostInFailover)
    .map(describeRequest);

const findEarlyRequests: InvariantCheck = ({ events, requests }) =>
  requests
    .filter(({ event, arrivedAt }) => arrivedAt < (events[event]?.deliverAt ?? 0) - CLOCK_TOLERANCE_MS)
    .map(describeRequest);

/** The lists of requests that must each be in order: an ordered endpoint's, or those of one of its keys. */
function groupByOrder(runLog: RunLog): ReceivedRequest[][] {
  // The later events of a batch that failed are not out of order relative to its first event.
  const counted = runLog.requests.filter(({ accepted, batchIndex }) => accepted || !batchIndex);
  return groupByEndpoint(runLog, counted).flatMap((requests, endpoint) => {
    const { ordered } = runLog.endpoints[endpoint] ?? {};
    if (ordered !== "key") return ordered ? [requests] : [];
    const byKey = Map.groupBy(requests, ({ event }) => runLog.events[event]?.orderingKey);
    byKey.delete(undefined);
    return [...byKey.values()];
  });
}

/** If A had committed before B was sent, no request for B may come before A has been accepted, unless A is due later. */
const findOrderViolations: InvariantCheck = (runLog) =>
  groupByOrder(runLog).flatMap((requests) => {
    const acceptedEvents = new Set<number>();
    const requested: PublishedEvent[] = [];
    let latestCall = 0;
    return requests.flatMap((request) => {
      const event = runLog.events[request.event] as PublishedEvent;
      const mustFollow = ({ calledAt, deliverAt = 0 }: PublishedEvent): boolean =>
        event.confirmedAt < calledAt && (event.deliverAt ?? 0) <= Math.max(calledAt, deliverAt);
      const isOutOfOrder =
        !acceptedEvents.has(request.event) && event.confirmedAt < latestCall && requested.some(mustFollow);
      if (request.accepted) acceptedEvents.add(request.event);
      requested.push(event);
      latestCall = Math.max(latestCall, event.calledAt);
      return isOutOfOrder ? [`${describeRequest(request)} arrived after a later event`] : [];
    });
  });

/** For each endpoint, the peak number of requests in flight and in one second, with its limits. */
function computePeakLoads(runLog: RunLog): Record<"inFlight" | "rate", { peak: number; limit: number }>[] {
  const counted = runLog.requests.filter((request) => !request.batchIndex && !wasFrozen(request, runLog.faults));
  return groupByEndpoint(runLog, counted).map((requests, endpoint) => {
    const { ordered, concurrency = DEFAULT_CONCURRENCY, rateLimit = Infinity } = runLog.endpoints[endpoint] ?? {};
    const inFlight = { peak: 0, limit: ordered === true ? 1 : concurrency };
    const rate = { peak: 0, limit: rateLimit };
    const perSecond = new Map<number, number>();
    let inFlightRequests: ReceivedRequest[] = [];
    for (const request of requests) {
      inFlightRequests = [...inFlightRequests.filter(({ endedAt }) => endedAt > request.arrivedAt), request];
      inFlight.peak = Math.max(inFlight.peak, inFlightRequests.length);
      const started = (perSecond.get(request.signedAtSecond) ?? 0) + 1;
      perSecond.set(request.signedAtSecond, started);
      rate.peak = Math.max(rate.peak, started);
    }
    return { inFlight, rate };
  });
}

function createLimitCheck(kind: "inFlight" | "rate"): InvariantCheck {
  return (runLog) =>
    computePeakLoads(runLog).flatMap(({ [kind]: { peak, limit } }, endpoint) =>
      peak > limit ? [`endpoint ${endpoint} received ${peak}; its limit is ${limit}`] : [],
    );
}

const findUnexplainedDuplicates: InvariantCheck = (runLog) =>
  findDuplicates(runLog)
    .filter(({ earlier }) => !isInFaultWindow(earlier, runLog.faults))
    .filter(({ earlier, repeat }) => !wasFrozen(earlier, runLog.faults) && !wasFrozen(repeat, runLog.faults))
    .map(({ earlier, repeat }) => {
      const formatSeconds = (ms: number): string => ((ms - (runLog.events[0]?.calledAt ?? 0)) / 1000).toFixed(1);
      const first = `signed at ${formatSeconds(earlier.signedAtSecond * 1000)} s and answered at ${formatSeconds(earlier.endedAt)} s`;
      return `${describeRequest(repeat)} was ${first}, and was repeated at ${formatSeconds(repeat.arrivedAt)} s`;
    });

/** Periods without a fault in which an endpoint received no request, although a delivery to it was due. */
const findStalls: InvariantCheck = (runLog) =>
  groupByEndpoint(runLog, runLog.requests).flatMap((requests, endpoint) => {
    const stalls: string[] = [];
    let dueSince = Infinity;
    for (const [index, { event, arrivedAt }] of [...requests.entries()].reverse()) {
      const { confirmedAt = Infinity, deliverAt = 0 } = runLog.events[event] ?? {};
      dueSince = Math.min(dueSince, Math.max(confirmedAt, deliverAt));
      const faultEnds = runLog.faults.filter(({ from }) => from < arrivedAt).map(({ to }) => to);
      const stallMs = arrivedAt - Math.max(dueSince, requests[index - 1]?.arrivedAt ?? 0, ...faultEnds);
      if (stallMs > MAX_STALL_MS) stalls.push(`endpoint ${endpoint} received no request for ${Math.round(stallMs)} ms`);
    }
    return stalls;
  });

const CHECKS: Record<string, InvariantCheck> = {
  lost: findLostEvents,
  "sent though rolled back": findRolledBackRequests,
  "sent to the wrong endpoint": findMisroutedRequests,
  "sent under another id": findChangedIds,
  "sent before deliverAt": findEarlyRequests,
  "out of order": findOrderViolations,
  "too many in flight": createLimitCheck("inFlight"),
  "too many in a second": createLimitCheck("rate"),
  "due and not moving": findStalls,
  "repeated outside a fault window": findUnexplainedDuplicates,
};

/** The violations, by invariant. Invariants without any are omitted. */
export function findViolations(runLog: RunLog): Record<string, string[]> {
  const all = Object.entries(CHECKS).map(([name, check]) => [name, check(runLog)] as const);
  return Object.fromEntries(all.filter(([, violations]) => violations.length > 0));
}

/** A count of 0 means that the run did not exercise one of the checks. */
export function computeCoverageCounts(runLog: RunLog): Record<string, number> {
  const { events, requests, faults } = runLog;
  const accepted = requests.filter((request) => request.accepted);
  const committed = events.filter((event) => event.committed).length;
  return {
    committed,
    "rolled back": events.filter((event) => !event.committed && !event.mayBeLostInFailover).length,
    ...(faults.some(({ kind }) => kind === "failover") && {
      "acknowledged commits that the replica lacked": events.filter((event) => event.id && !event.committed).length,
    }),
    accepted: accepted.length,
    ...(!faults.some(({ kind }) => isClockStep(kind)) && {
      scheduled: accepted.filter(({ event }) => events[event]?.deliverAt).length,
    }),
    "batches of several events": accepted.filter(({ batchIndex }) => batchIndex === 1).length,
    "failed requests that blocked a key": requests.filter(
      ({ accepted, endpoint, event }) =>
        !accepted && runLog.endpoints[endpoint]?.ordered === "key" && events[event]?.orderingKey,
    ).length,
    "accepted outside a fault window": accepted.filter((request) => !isInFaultWindow(request, faults)).length,
    "endpoints that reached a limit above 1": computePeakLoads(runLog).filter(
      ({ inFlight, rate }) => (inFlight.limit > 1 && inFlight.peak >= inFlight.limit) || rate.peak >= rate.limit,
    ).length,
  };
}

export function countDuplicates(runLog: RunLog): number {
  return findDuplicates(runLog).length;
}

/** The longest time from signing to the response. A value near the 10 s timeout means that the receiver was overloaded. */
export function getMaxResponseTimeMs({ requests, faults }: RunLog): number {
  return requests
    .filter((request) => !wasFrozen(request, faults))
    .reduce(
      (slowest, { signedAtSecond, endedAt }) => Math.max(slowest, Math.round(endedAt - signedAtSecond * 1000)),
      0,
    );
}
