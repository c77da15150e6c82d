import { purgeExpiredTokens } from "../../access/tokens.ts";
import { applyRetention, expireHeldDeliveries } from "../../history/index.ts";
import type { Context } from "../../runtime/context.ts";
import { resumeTenantDeletions } from "../../tenants/deletion.ts";
import { PollingLoop } from "../../util/polling-loop.ts";
import { createConsistencyTasks } from "./consistency.ts";

export interface MaintenanceTask {
  /** Completes "Error while …". */
  activity: string;
  intervalMs: number;
  /** If true, `drain` runs the task before it looks for work. Otherwise it runs the task last. */
  runsBeforeDrain?: boolean;
  run(signal: AbortSignal): Promise<unknown>;
}

export function createMaintenanceTasks(context: Context): MaintenanceTask[] {
  return [
    ...createConsistencyTasks(context),
    {
      activity: "expiring held deliveries",
      intervalMs: 60_000,
      runsBeforeDrain: true,
      run: (signal) => expireHeldDeliveries(context, signal),
    },
    { activity: "deleting tenants", intervalMs: 60_000, run: (signal) => resumeTenantDeletions(context, signal) },
    { activity: "applying retention", intervalMs: 60_000, run: (signal) => applyRetention(context, signal) },
    { activity: "deleting expired tokens", intervalMs: 600_000, run: (signal) => purgeExpiredTokens(context, signal) },
  ];
}

/** Runs each task at once and then at its interval. One worker at a time has this role. */
export class Maintenance {
  readonly #stopController = new AbortController();
  readonly #loops: PollingLoop[];

  constructor(tasks: readonly MaintenanceTask[], notices: Context["notices"]) {
    this.#loops = tasks.map(
      ({ activity, intervalMs, run }) =>
        new PollingLoop(activity, notices, () => run(this.#stopController.signal).then(() => intervalMs)),
    );
  }

  runNow(): void {
    for (const loop of this.#loops) loop.wake();
  }

  async stop(): Promise<void> {
    this.#stopController.abort();
    await Promise.all(this.#loops.map((loop) => loop.stop()));
  }
}
