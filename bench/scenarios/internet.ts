import { computeRate, getMonotonicTime, waitUntil } from "../harness/time.ts";
import type { Trial } from "../harness/trial.ts";
import { HOST_DOMAIN, type Target } from "../receiver/targets.ts";
import { createEventSource } from "./events.ts";
import { type Figures, RATE } from "./scenario.ts";

const HOST_COUNT = 2000;
const TENANT_COUNT = 200;
const HANGING_ONE_IN = 100;
/** Tenants publish these numbers of events in rotation. */
const EVENT_COUNTS = [10, 2, 20, 5, 40];
/** First attempts deliver 95%, so the rate does not depend on a contender's retry schedule. */
const MEASURED_FRACTION = 0.9;

/** Gives each endpoint its own host name, and the tenants Zipf-distributed numbers of endpoints. */
async function createInternetTargets(trial: Trial): Promise<{ target: Target; tenantIndex: number; hangs: boolean }[]> {
  const hostCount = trial.scaleCount(HOST_COUNT);
  const hangingCount = Math.ceil(hostCount / HANGING_ONE_IN);
  const responsive = await trial.createTargets(hostCount - hangingCount, { behaviour: "internet", tls: true });
  const hanging = await trial.createTargets(hangingCount, { behaviour: "hang", tls: true });
  return Array.from({ length: hostCount }, (_, index) => {
    const hangs = index % HANGING_ONE_IN === 0;
    const { url, secret } = (hangs ? hanging : responsive).pop() as Target;
    const tenantIndex = Math.floor((TENANT_COUNT + 1) ** (index / hostCount)) - 1;
    const namedUrl = url.replace("127.0.0.1", `host-${index}.${HOST_DOMAIN}`);
    return { target: { tenantId: `tenant-${tenantIndex}`, url: namedUrl, secret }, tenantIndex, hangs };
  });
}

function getEventCount(tenantIndex: number): number {
  return EVENT_COUNTS[tenantIndex % EVENT_COUNTS.length] as number;
}

export async function measureInternet(trial: Trial): Promise<Figures> {
  const endpoints = await createInternetTargets(trial);
  const ca = await trial.receiver.call("getCertificate");
  const sender = await trial.open({ tuning: "unreliable receivers", inFlight: 5000, ca });
  await sender.addEndpoints(endpoints.map(({ target }) => target));

  const createEvent = createEventSource({ tenants: TENANT_COUNT });
  const tenantIndexes = [...new Set(endpoints.map(({ tenantIndex }) => tenantIndex))];
  for (let round = 0; round < Math.max(...EVENT_COUNTS); round++) {
    const publishing = tenantIndexes.filter((tenantIndex) => round < getEventCount(tenantIndex));
    await sender.sendMany(publishing.map((tenantIndex) => createEvent(round * TENANT_COUNT + tenantIndex)));
  }
  await sender.analyze?.();

  const expectedCount = endpoints.reduce(
    (sum, { tenantIndex, hangs }) => sum + (hangs ? 0 : getEventCount(tenantIndex)),
    0,
  );
  const measuredCount = Math.floor(expectedCount * MEASURED_FRACTION);
  const rate = await trial.measure(async () => {
    const start = getMonotonicTime();
    await sender.start();
    return computeRate(measuredCount, start, await trial.receiver.call("waitForDeliveries", measuredCount));
  });
  await waitUntil(
    `all ${expectedCount} deliveries to responsive endpoints have been attempted`,
    async () => (await trial.receiver.call("getAttemptedCount")) === expectedCount,
  );
  return { [RATE]: rate };
}
