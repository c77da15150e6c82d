import type { EndpointChanges } from "hooklane";
import type { OrderEvent, Sender, Tuning } from "../contenders/contender.ts";
import type { HooklaneSender } from "../contenders/hooklane.ts";
import { APPLICATION_CONNECTIONS, CREATE_ORDERS } from "../contenders/orders.ts";
import { runConcurrently } from "../harness/parallel.ts";
import { computeRate, getMonotonicTime } from "../harness/time.ts";
import type { TargetOptions, Trial } from "../harness/trial.ts";
import { createEventSource, type EventOptions, publishBacklog, TENANTS } from "./events.ts";
import { type Figures, RATE } from "./scenario.ts";

export const EVENT_COUNT = 30_000;
export const PRODUCER_COUNT = 32;

/** A slow contender stops publishing after this long, and its rate covers the events published until then. */
const PUBLISH_TIME_LIMIT_MS = 10_000;

export interface Load extends TargetOptions, EventOptions {
  events?: number;
  tuning?: Tuning;
  inFlight?: number;
  settings?: EndpointChanges;
}

/** Opens the contender with its endpoints. */
export async function prepareSender(trial: Trial, load: Load = {}): Promise<Sender> {
  const { tenants = TENANTS, perTenant = 1, tuning = "throughput", inFlight, settings } = load;
  const targets = await trial.createTargets(tenants * perTenant, load);
  const sender = await trial.open({
    tuning,
    inFlight,
    ca: load.tls ? await trial.receiver.call("getCertificate") : undefined,
  });
  const ids = await sender.addEndpoints(targets, settings);
  if (settings?.signing === "v2a") {
    const byPath = targets.map(({ url }, index) => [new URL(url).pathname, ids[index] as string] as const);
    await trial.receiver.call("expectEd25519", new Map(byPath));
  }
  return sender;
}

/** For scenarios that use features that the peers lack. */
export async function prepareHooklane(trial: Trial, load?: Load): Promise<HooklaneSender> {
  const sender = await prepareSender(trial, load);
  if ("hooks" in sender) return sender as HooklaneSender;
  throw new Error(`This scenario cannot run on ${trial.plan.contender}.`);
}

/** Measures from the start of `work` until the number of deliveries that it returns have arrived. */
export function measureDeliveryRate(trial: Trial, work: () => Promise<number>): Promise<Figures> {
  return trial.measure(async () => {
    const start = getMonotonicTime();
    const deliveries = await work();
    return { [RATE]: computeRate(deliveries, start, await trial.receiver.call("waitForDeliveries", deliveries)) };
  });
}

export async function measureDrainWith(trial: Trial, sender: Sender, load: Load = {}): Promise<Figures> {
  const events = trial.scaleCount(load.events ?? EVENT_COUNT);
  await publishBacklog(sender, events, load);
  await sender.analyze?.();
  return measureDeliveryRate(trial, async () => {
    await sender.start();
    return events * (load.perTenant ?? 1);
  });
}

export async function measureDrain(trial: Trial, load: Load = {}): Promise<Figures> {
  return measureDrainWith(trial, await prepareSender(trial, load), load);
}

function measureProducers(
  trial: Trial,
  producers: number,
  events: number,
  publish: (event: OrderEvent) => Promise<unknown>,
  timeLimitMs: number,
): Promise<Figures> {
  const createEvent = createEventSource();
  return measureDeliveryRate(trial, () =>
    runConcurrently(
      producers,
      trial.scaleCount(events),
      (index) => publish(createEvent(index)),
      getMonotonicTime() + timeLimitMs,
    ),
  );
}

export async function measureFlow(trial: Trial): Promise<Figures> {
  const sender = await prepareSender(trial);
  await sender.start();
  return measureProducers(trial, PRODUCER_COUNT, EVENT_COUNT, sender.send, PUBLISH_TIME_LIMIT_MS);
}

export async function measureOutbox(trial: Trial): Promise<Figures> {
  await trial.db.query(CREATE_ORDERS);
  const { sendWithOrder, start } = await prepareSender(trial);
  if (!sendWithOrder) throw new Error(`${trial.plan.contender} cannot publish in a transaction.`);
  await start();
  return measureProducers(trial, APPLICATION_CONNECTIONS, EVENT_COUNT, sendWithOrder, PUBLISH_TIME_LIMIT_MS);
}

export async function measureLongFlow(trial: Trial, underSnapshot: boolean): Promise<Figures> {
  const sender = await prepareSender(trial);
  await sender.start();
  if (underSnapshot) {
    const client = await trial.db.connect();
    await client.query("begin isolation level repeatable read; select count(*) from pg_class");
  }
  // The slowdown grows with each row that vacuum cannot remove, so the time limit can only raise a peer's rate.
  const timeLimitMs = trial.plan.contender === "hooklane" ? Number.POSITIVE_INFINITY : PUBLISH_TIME_LIMIT_MS;
  return measureProducers(trial, PRODUCER_COUNT, 100_000, sender.send, timeLimitMs);
}
