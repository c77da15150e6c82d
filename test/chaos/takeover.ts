import type { ChaosDatabase } from "./databases.ts";
import { openEngine } from "./engine.ts";
import { startReceiver } from "./receiver.ts";
import { getCurrentTime, type ReceivedRequest } from "./run-log.ts";
import type { Report } from "./scenario.ts";
import { waitUntil } from "./wait.ts";
import { WorkerPool } from "./worker-pool.ts";

const ENDPOINT_COUNT = 10;
const MAX_TAKEOVER_MS = 30_000;

/** On default settings, kills the worker that routes and owns every lane, and measures the takeover time. */
export async function runTakeoverScenario(database: ChaosDatabase): Promise<Report> {
  const requests: ReceivedRequest[] = [];
  let killed = false;
  const getEndpointUrl = await startReceiver(requests, () => (killed ? { status: 204, delayMs: 0 } : null));
  const hooks = openEngine(database.location);
  const workerPool = new WorkerPool(database.location, {});
  await hooks.migrate();
  for (let index = 0; index < ENDPOINT_COUNT; index++) await hooks.endpoints.create({ url: getEndpointUrl(index) });

  // The successor is launched now: launching can take longer than the request timeout, and a retry is not a takeover.
  const [first, successor] = await Promise.all([workerPool.add(), workerPool.load()]);
  await hooks.send({ type: "before", data: { number: 0 } });
  if (!(await waitUntil(MAX_TAKEOVER_MS, () => requests.length === ENDPOINT_COUNT)))
    throw new Error("The first worker sent nothing.");
  await workerPool.start(successor);
  await workerPool.kill(first);
  killed = true;
  const killedAt = getCurrentTime();
  await hooks.send({ type: "after", data: { number: 1 } });

  const countDelivered = (): number =>
    new Set(requests.filter(({ accepted }) => accepted).map(({ endpoint, event }) => `${event}>${endpoint}`)).size;
  await waitUntil(MAX_TAKEOVER_MS, () => countDelivered() === 2 * ENDPOINT_COUNT);
  const elapsedMs = getCurrentTime() - killedAt;
  await workerPool.killAll();
  const summary = `${countDelivered()} of ${2 * ENDPOINT_COUNT} deliveries had arrived ${(elapsedMs / 1000).toFixed(1)} s after the kill`;
  return {
    summary,
    problems: { "too slow": elapsedMs > MAX_TAKEOVER_MS ? [summary] : [], crashed: workerPool.crashes },
  };
}
