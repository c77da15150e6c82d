import type { Sender } from "../contenders/contender.ts";
import type { HooklaneSender } from "../contenders/hooklane.ts";
import { runInTransaction } from "../contenders/orders.ts";
import { computePercentile } from "../harness/statistics.ts";
import type { Trial } from "../harness/trial.ts";
import { createEventSource, publishBacklog } from "./events.ts";
import { createSendProbe, measureProbeLatencies, type ProbeSchedule, warmUp } from "./latency.ts";
import { type Figures, MAX_MS, P50, P99_SINCE_COMMIT } from "./scenario.ts";
import { seedEndpointCopies } from "./seed-endpoints.ts";
import { prepareHooklane, prepareSender } from "./throughput.ts";

const BURST_SIZE = 100_000;
const BURSTING_TENANT = { tenants: 1, group: "bursting" };
/** Covers the discovery of the burst, the loading of its subscriptions, and most of its routing. */
const SCHEDULE: ProbeSchedule = { events: 200, intervalMs: 20 };

function isHooklane(sender: Sender): sender is HooklaneSender {
  return "hooks" in sender;
}

/** Starts the worker, commits the burst, and measures the latencies of the other tenants from then on. */
async function measureAfterBurst(trial: Trial, sender: Sender, commitBurst: () => Promise<unknown>): Promise<Figures> {
  await sender.start();
  await warmUp(trial, sender);
  await commitBurst();
  await sender.analyze?.();
  const probeLatencies = await measureProbeLatencies(trial, createSendProbe(sender), SCHEDULE);
  const [totals, sinceCommit] = [
    probeLatencies.map(({ totalMs }) => totalMs),
    probeLatencies.map(({ sinceCommitMs }) => sinceCommitMs),
  ];
  return {
    "first ms": totals[0] as number,
    [P50]: computePercentile(totals, 50),
    [MAX_MS]: Math.max(...totals),
    [P99_SINCE_COMMIT]: computePercentile(sinceCommit, 99),
  };
}

export async function measureEventBurst(trial: Trial): Promise<Figures> {
  const sender = await prepareSender(trial, { tuning: "isolation" });
  await sender.addEndpoints(await trial.createTargets(1, BURSTING_TENANT));
  const count = trial.scaleCount(BURST_SIZE);
  return measureAfterBurst(trial, sender, () => {
    // A peer's `sendMany` is one statement, and has no limit on its size.
    const createEvent = createEventSource(BURSTING_TENANT);
    if (!isHooklane(sender)) return sender.sendMany(Array.from({ length: count }, (_, index) => createEvent(index)));
    return runInTransaction(trial.db, (tx) =>
      publishBacklog({ sendMany: (events) => sender.hooks.sendMany(events, { tx }) }, count, BURSTING_TENANT, 1),
    );
  });
}

export async function measureFanOutBurst(trial: Trial): Promise<Figures> {
  const sender = await prepareSender(trial, { tuning: "isolation" });
  const count = trial.scaleCount(BURST_SIZE);
  const targets = await trial.createTargets(isHooklane(sender) ? 1 : count, { ...BURSTING_TENANT, perTenant: count });
  const [id] = await sender.addEndpoints(targets);
  if (isHooklane(sender)) await seedEndpointCopies(trial.db, id as string, count, "e.tenant");
  return measureAfterBurst(trial, sender, () => sender.send(createEventSource(BURSTING_TENANT)(0)));
}

export async function measureBroadcastBurst(trial: Trial): Promise<Figures> {
  const sender = await prepareHooklane(trial);
  const [id] = await sender.addEndpoints(await trial.createTargets(1, BURSTING_TENANT));
  await seedEndpointCopies(trial.db, id as string, trial.scaleCount(BURST_SIZE), "'bursting-' || n");
  const { type, data } = createEventSource()(0);
  return measureAfterBurst(trial, sender, () => sender.hooks.broadcast({ type, data }));
}
