import { monitorEventLoopDelay } from "node:perf_hooks";
import { spreadUniformly } from "../harness/statistics.ts";
import type { Trial } from "../harness/trial.ts";
import { type Figures, MAX_MS, P99 } from "./scenario.ts";
import { measureDrainWith, prepareSender } from "./throughput.ts";

const BLOCK_MS = { min: 5, max: 20 };

/** Blocks every tick of the event loop until the process exits. */
function blockEachTick(tickIndex = 0): void {
  const deadline = performance.now() + BLOCK_MS.min + (BLOCK_MS.max - BLOCK_MS.min) * spreadUniformly(tickIndex);
  while (performance.now() < deadline);
  setImmediate(blockEachTick, tickIndex + 1);
}

export async function measureBusyApplication(trial: Trial): Promise<Figures> {
  // A request takes several ticks, so a peer needs many in flight.
  const sender = await prepareSender(trial, { inFlight: 2000 });
  const start = (): Promise<unknown> => {
    setImmediate(blockEachTick);
    return sender.start();
  };
  return measureDrainWith(trial, { ...sender, start });
}

export async function measureEventLoopDelay(trial: Trial): Promise<Figures> {
  const sender = await prepareSender(trial);
  const delays = monitorEventLoopDelay({ resolution: 1 });
  const start = (): Promise<unknown> => {
    delays.enable();
    return sender.start();
  };
  const figures = await measureDrainWith(trial, { ...sender, start });
  delays.disable();
  return { [P99]: delays.percentile(99) / 1e6, [MAX_MS]: delays.max / 1e6, ...figures };
}
