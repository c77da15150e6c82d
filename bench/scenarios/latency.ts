import { setTimeout as sleep } from "node:timers/promises";
import type { OrderEvent, Sender } from "../contenders/contender.ts";
import { runConcurrently } from "../harness/parallel.ts";
import { computePercentile, spreadUniformly } from "../harness/statistics.ts";
import { getMonotonicTime, waitUntil } from "../harness/time.ts";
import type { Trial } from "../harness/trial.ts";
import { createEventSource, publishBacklog, TENANTS } from "./events.ts";
import { type Figures, P50, P99, ScenarioTimeoutError } from "./scenario.ts";
import { prepareSender } from "./throughput.ts";

/** Publishes one event. Its latency is measured from the time `from`. */
export type Probe = (event: OrderEvent) => Promise<{ id: string; from: number }>;

export interface ProbeSchedule {
  events: number;
  intervalMs: number;
}

export interface DeliveryLatency {
  totalMs: number;
  /** Excludes the event's own commit, which a disk stall can delay. */
  sinceCommitMs: number;
}

const DEFAULT_SCHEDULE: ProbeSchedule = { events: 300, intervalMs: 20 };
/** Includes the moment when the first hanging requests reach the default timeout of 10 s together. */
export const LONG_SCHEDULE: ProbeSchedule = { events: 600, intervalMs: 20 };
const WARM_UP_EVENTS = 5 * TENANTS;
const FIRST_PROBE_TIMEOUT_MS = 2000;
const ARRIVAL_TIMEOUT_MS = 15_000;

export function createSendProbe(sender: Sender): Probe {
  return async (event) => {
    const from = getMonotonicTime();
    return { id: await sender.send(event), from };
  };
}

/** Opens the connections and lets the JIT compile, as in a service that has been running for a while. */
export async function warmUp(trial: Trial, sender: Sender): Promise<void> {
  const createEvent = createEventSource();
  const events = trial.scaleCount(WARM_UP_EVENTS);
  await runConcurrently(4, events, (index) => sender.send(createEvent(index)));
  await trial.receiver.call("waitForDeliveries", events);
  await trial.receiver.call("recordArrivals");
}

/** Publishes on schedule, however long earlier events take, and returns the milliseconds until each arrived. */
export function measureProbeLatencies(
  trial: Trial,
  probe: Probe,
  { events, intervalMs }: ProbeSchedule,
): Promise<DeliveryLatency[]> {
  const createEvent = createEventSource();
  return trial.measure(async () => {
    const start = getMonotonicTime();
    const probes: Promise<{ id: string; from: number; committedAt: number }>[] = [];
    for (let index = 0; index < trial.scaleCount(events); index++) {
      // Uneven intervals cannot synchronise with a contender's timer.
      await sleep(Math.max(0, start + intervalMs * (index + spreadUniformly(index)) - getMonotonicTime()));
      probes.push(probe(createEvent(index)).then((sent) => ({ ...sent, committedAt: getMonotonicTime() })));
    }
    const sent = await Promise.all(probes);
    const ids = sent.map(({ id }) => id);
    const arrivals = await trial.receiver.call("waitForArrivals", ids, ARRIVAL_TIMEOUT_MS);
    if (arrivals.includes(undefined)) throw new ScenarioTimeoutError(`over ${ARRIVAL_TIMEOUT_MS / 1000} s`);
    return sent.map(({ from, committedAt }, index) => {
      const arrivedAt = arrivals[index] as number;
      return { totalMs: arrivedAt - from, sinceCommitMs: arrivedAt - committedAt };
    });
  });
}

export async function measureLatencies(trial: Trial, probe: Probe, schedule = DEFAULT_SCHEDULE): Promise<Figures> {
  const probeLatencies = (await measureProbeLatencies(trial, probe, schedule)).map(({ totalMs }) => totalMs);
  return { [P50]: computePercentile(probeLatencies, 50), [P99]: computePercentile(probeLatencies, 99) };
}

export async function measureLatency(trial: Trial): Promise<Figures> {
  const sender = await prepareSender(trial, { tuning: "latency" });
  await sender.start();
  await warmUp(trial, sender);
  return measureLatencies(trial, createSendProbe(sender));
}

export function waitForHangingRequests(trial: Trial, requestCount: number): Promise<void> {
  return waitUntil(
    `${requestCount} requests hang`,
    async () => (await trial.receiver.call("getHangingCount")) >= requestCount,
  );
}

export async function measureNeighbourLatency(trial: Trial): Promise<Figures> {
  const sender = await prepareSender(trial, { tuning: "isolation" });
  await sender.addEndpoints(await trial.createTargets(1, { behaviour: "hang", group: "hanging" }));
  await sender.start();
  await warmUp(trial, sender);
  await publishBacklog(sender, 3000, { tenants: 1, group: "hanging" });
  await sender.analyze?.();
  await waitForHangingRequests(trial, 1);
  await sleep(500);
  const [arrival] = await trial.receiver.call(
    "waitForArrivals",
    [await sender.send(createEventSource()(0))],
    FIRST_PROBE_TIMEOUT_MS,
  );
  if (arrival === undefined) throw new ScenarioTimeoutError(`nothing in ${FIRST_PROBE_TIMEOUT_MS / 1000} s`);
  return measureLatencies(trial, createSendProbe(sender));
}
