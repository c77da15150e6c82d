import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../runtime/context.ts";
import { selectRoutingProgress } from "../../store/queries/routing.ts";
import type { MaintenanceTask } from "../maintenance/maintenance.ts";
import type { Router } from "../routing/router.ts";
import type { DeliveryPipeline } from "./delivery-pipeline.ts";

const POLL_INTERVAL_MS = { min: 5, max: 50 };

export interface DrainDependencies {
  context: Context;
  pipeline: DeliveryPipeline;
  tasks: readonly MaintenanceTask[];
  /** Returns null unless this worker is the router. */
  getRouter(): Router | null;
}

/** Routes and delivers what is due now, and runs each maintenance task once. Returns false if `signal` aborted it. */
export async function drainDueWork(dependencies: DrainDependencies, signal: AbortSignal): Promise<boolean> {
  const { lanes, dispatcher, recorder } = dependencies.pipeline;
  const runTasks = async (runsBeforeDrain: boolean): Promise<void> => {
    for (const task of dependencies.tasks) {
      if (!signal.aborted && (task.runsBeforeDrain ?? false) === runsBeforeDrain) await task.run(signal);
    }
  };
  await runTasks(true);
  const lastDeliveryId = await waitUntilRouted(dependencies, signal);
  for (let pollCount = 1; !signal.aborted && !(await lanes.isDrained(lastDeliveryId)); pollCount++) {
    if (dispatcher.inFlightCount === 0) recorder.flush();
    await sleep(Math.min(pollCount, POLL_INTERVAL_MS.max));
  }
  await runTasks(false);
  return !signal.aborted;
}

/** Returns the highest delivery id once the events that are in the outbox now have been routed. */
async function waitUntilRouted({ context, getRouter }: DrainDependencies, signal: AbortSignal): Promise<number> {
  const { db, wakeups } = context;
  let [progress] = await db.run(selectRoutingProgress(Number.MAX_SAFE_INTEGER));
  const lastSeq = progress?.lastSeq ?? 0;
  while (progress?.unrouted && !signal.aborted) {
    wakeups.notifyOutboxChanged(undefined);
    await sleep(getRouter() ? POLL_INTERVAL_MS.min : POLL_INTERVAL_MS.max);
    [progress] = await db.run(selectRoutingProgress(lastSeq));
  }
  // The router may have committed its last batch without having notified the lanes yet.
  await getRouter()?.waitForCurrentBatch();
  return progress?.lastDeliveryId ?? 0;
}
