import { launchRemote } from "../../test/support/remote.ts";
import type { TrialPlan } from "./trial.ts";
import type { Outcome, TrialApi } from "./trial-process.ts";

const TRIAL_TIMEOUT_MS = 15 * 60_000;

/** Runs the trial in a new process group, and kills that group afterwards. */
export async function runTrial(plan: TrialPlan): Promise<Outcome> {
  const env = { ...process.env, NODE_ENV: "production" };
  const trial = await launchRemote<TrialApi>(new URL("./trial-process.ts", import.meta.url), { env, detached: true });
  const killProcessGroup = (): void => {
    try {
      process.kill(-(trial.process.pid as number), "SIGKILL");
    } catch {
      // Every process of the group has already exited.
    }
  };
  const timeout = setTimeout(killProcessGroup, TRIAL_TIMEOUT_MS);
  process.once("exit", killProcessGroup);
  try {
    return await trial.call("run", plan);
  } catch (error) {
    console.error(error);
    return { kind: "failed", reason: (error as Error).message };
  } finally {
    clearTimeout(timeout);
    process.off("exit", killProcessGroup);
    killProcessGroup();
    await trial.exited;
  }
}
