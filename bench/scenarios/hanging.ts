import { setTimeout as sleep } from "node:timers/promises";
import { computePercentile } from "../harness/statistics.ts";
import type { Trial } from "../harness/trial.ts";
import { readPeakMegabytes } from "../harness/usage.ts";
import { publishBacklog } from "./events.ts";
import {
  createSendProbe,
  LONG_SCHEDULE,
  measureLatencies,
  measureProbeLatencies,
  waitForHangingRequests,
  warmUp,
} from "./latency.ts";
import { BASELINE_P99, type Figures, P50, P99, P99_SINCE_COMMIT, PEAK } from "./scenario.ts";
import { prepareSender } from "./throughput.ts";

const HANGING = { tenants: 100, group: "hanging" };
const ENDPOINTS_PER_TENANT = 50;
const EVENTS_PER_TENANT = 4;
const STABLE_MS = 500;

/** Waits until the contender has stopped starting requests to the hanging endpoints. */
async function waitForStableHangingCount(trial: Trial): Promise<void> {
  await waitForHangingRequests(trial, 1);
  for (let previous = -1, current = 0; current !== previous;) {
    await sleep(STABLE_MS);
    [previous, current] = [current, await trial.receiver.call("getHangingCount")];
  }
}

export async function measureBesideHanging(trial: Trial): Promise<Figures> {
  // A peer runs one job at a time for each tenant, so the hanging tenants occupy half of its workers.
  const sender = await prepareSender(trial, { tuning: "isolation", inFlight: 2 * HANGING.tenants });
  const perTenant = trial.scaleCount(ENDPOINTS_PER_TENANT);
  await sender.addEndpoints(
    await trial.createTargets(HANGING.tenants * perTenant, { ...HANGING, perTenant, behaviour: "hang" }),
  );
  await sender.start();
  await warmUp(trial, sender);
  const probe = createSendProbe(sender);
  const baseline = await measureLatencies(trial, probe, { events: 200, intervalMs: 10 });

  await publishBacklog(sender, HANGING.tenants * EVENTS_PER_TENANT, HANGING);
  await sender.analyze?.();
  await waitForStableHangingCount(trial);
  const probeLatencies = await measureProbeLatencies(trial, probe, LONG_SCHEDULE);
  const [totals, sinceCommit] = [
    probeLatencies.map(({ totalMs }) => totalMs),
    probeLatencies.map(({ sinceCommitMs }) => sinceCommitMs),
  ];
  return {
    [P50]: computePercentile(totals, 50),
    [P99]: computePercentile(totals, 99),
    [P99_SINCE_COMMIT]: computePercentile(sinceCommit, 99),
    [BASELINE_P99]: baseline[P99] as number,
    // Of the trial's process, so it includes the publisher and the TypeScript loader.
    [PEAK]: readPeakMegabytes(process.pid),
  };
}
