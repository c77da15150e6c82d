import { launchEngine } from "../harness/engines.ts";
import type { Trial } from "../harness/trial.ts";
import { readPeakMegabytes } from "../harness/usage.ts";
import { type Figures, PEAK } from "./scenario.ts";
import { type History, seedHistory } from "./seed-history.ts";
import { type Load, measureDrainWith, prepareSender } from "./throughput.ts";

export interface SeparateLoad extends Load {
  workers?: number;
  history?: History;
}

/** Drains in processes that run only the worker, so that their peak memory is the worker's. */
export async function measureSeparateDrain(trial: Trial, load: SeparateLoad): Promise<Figures> {
  const { workers = 1, history } = load;
  const sender = await prepareSender(trial, load);
  if (history) await seedHistory(trial.db, { ...history, deliveries: trial.scaleCount(history.deliveries) });
  const engines = await Promise.all(Array.from({ length: workers }, () => launchEngine(trial.createSetup())));
  const start = (): Promise<unknown> => Promise.all(engines.map((engine) => engine.call("start")));
  const figures = await measureDrainWith(trial, { ...sender, start }, load);
  return { ...figures, [PEAK]: Math.max(...engines.map(({ process }) => readPeakMegabytes(process.pid as number))) };
}
