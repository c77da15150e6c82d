import { computeRate, getMonotonicTime } from "../harness/time.ts";
import type { Trial } from "../harness/trial.ts";
import type { Figures } from "./scenario.ts";
import { seedHistory } from "./seed-history.ts";
import { seedNestarc } from "./seed-nestarc.ts";
import { prepareHooklane } from "./throughput.ts";

const ROW_COUNT = 1_000_000;

/** Measures the rate of `work`, which must return a count equal to `expected`. */
export function measureRate(trial: Trial, expected: number, work: () => Promise<number>): Promise<number> {
  return trial.measure(async () => {
    const from = getMonotonicTime();
    const processedCount = await work();
    if (processedCount !== expected)
      throw new Error(`The operation processed ${processedCount} rows; expected ${expected}.`);
    return computeRate(processedCount, from, getMonotonicTime());
  });
}

export async function measureRecover(trial: Trial): Promise<Figures> {
  const deliveries = trial.scaleCount(ROW_COUNT);
  const { hooks, addEndpoints } = await prepareHooklane(trial, { tenants: 0 });
  const [id] = await addEndpoints(await trial.createTargets(1));
  await hooks.drain();
  await seedHistory(trial.db, { deliveries, failedOneIn: 1 });
  const run = (dryRun: boolean) => hooks.endpoints.recover(id as string, { since: 0, dryRun });
  return {
    "counted/s": await measureRate(trial, deliveries, async () => (await run(true)).missing),
    "queued/s": await measureRate(trial, deliveries, async () => (await run(false)).queued),
  };
}

export async function measurePurge(trial: Trial): Promise<Figures> {
  const deliveries = trial.scaleCount(ROW_COUNT);
  const { hooks } = await prepareHooklane(trial);
  await hooks.drain();
  await seedHistory(trial.db, { deliveries });
  return {
    "bodies/s": await measureRate(trial, deliveries, async () => (await hooks.purge({ bodies: "1s" })).eventsPurged),
    "events/s": await measureRate(trial, deliveries, async () => (await hooks.purge({ history: "1s" })).eventsDeleted),
  };
}

export async function measureImport(trial: Trial): Promise<Figures> {
  const events = trial.scaleCount(ROW_COUNT);
  const { importNestarc } = await import("hooklane");
  const { hooks } = await prepareHooklane(trial, { tenants: 0 });
  await seedNestarc(trial.db, await trial.createTargets(100), events);
  return { "events/s": await measureRate(trial, events, async () => (await importNestarc(hooks)).deliveries.added) };
}
