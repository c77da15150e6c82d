import type { Context } from "../../runtime/context.ts";
import { advanceClockWatermark, applyClockStep, MAX_IGNORED_STEP_MS } from "../../store/queries/clock-steps.ts";
import { repairSequences } from "../../store/queries/sequences.ts";
import { resetStalledLanes, selectPendingLanes } from "../../store/queries/stalled-lanes.ts";
import type { MaintenanceTask } from "./maintenance.ts";

const LANE_PAGE_SIZE = 500;

/** A step forward needs no correction: it is indistinguishable from elapsed time, and only makes work due earlier. */
async function correctClockStep({ db, config, wakeups }: Context): Promise<void> {
  const [watermark] = await db.run(advanceClockWatermark);
  const stepMs = watermark?.aheadMs ?? 0;
  if (stepMs <= MAX_IGNORED_STEP_MS || (await db.run(applyClockStep(stepMs))).length === 0) return;
  config.logger.warn(
    { stepMs },
    `The database clock was set back by ${stepMs} ms. Scheduled times were moved with it.`,
  );
  wakeups.notifyLanesChanged();
}

async function repairLaggingSequences({ db, config }: Context): Promise<void> {
  const [{ repairedCount } = { repairedCount: 0 }] = await db.run(repairSequences);
  if (repairedCount === 0) return;
  config.logger.warn({ repairedCount }, `Advanced ${repairedCount} sequence(s) that were behind their tables.`);
}

async function resumeStalledLanes({ db, config, wakeups }: Context, signal: AbortSignal): Promise<void> {
  for (let afterKey: number | undefined = 0; afterKey !== undefined && !signal.aborted;) {
    const lanes: { laneKey: number; isStalled: number }[] = await db.run(selectPendingLanes(afterKey, LANE_PAGE_SIZE));
    afterKey = lanes[LANE_PAGE_SIZE - 1]?.laneKey;
    const laneKeys = lanes.filter(({ isStalled }) => isStalled).map(({ laneKey }) => laneKey);
    if (laneKeys.length === 0) continue;
    await db.run(resetStalledLanes(laneKeys));
    const laneCount = laneKeys.length;
    config.logger.warn({ laneCount }, `Resumed ${laneCount} endpoint(s) whose due deliveries no worker was reading.`);
    wakeups.notifyLanesChanged();
  }
}

/** Tasks that repair the stored cursors, sequences and times after a failover, a restore, a copy or a clock step. */
export function createConsistencyTasks(context: Context): MaintenanceTask[] {
  return [
    { activity: "checking the database clock", intervalMs: 5_000, run: () => correctClockStep(context) },
    { activity: "checking the sequences", intervalMs: 5_000, run: () => repairLaggingSequences(context) },
    {
      activity: "searching for stalled lanes",
      intervalMs: 30_000,
      run: (signal: AbortSignal) => resumeStalledLanes(context, signal),
    },
  ].map((task) => ({ ...task, runsBeforeDrain: true }));
}
