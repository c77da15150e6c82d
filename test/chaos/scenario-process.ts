import { exposeMethods } from "../support/remote.ts";
import { DATABASES, type DatabaseName } from "./databases.ts";
import { type Report, runChaosScenario, type ScenarioPlan } from "./scenario.ts";
import { runTakeoverScenario } from "./takeover.ts";

const api = {
  /** If `plan` is null, runs the takeover scenario. */
  async run(name: DatabaseName, plan: ScenarioPlan | null): Promise<Report> {
    const database = await DATABASES[name]();
    try {
      return await (plan ? runChaosScenario(database, plan) : runTakeoverScenario(database));
    } finally {
      await database.remove();
    }
  },
};

export type ScenarioProcessApi = typeof api;

// SIGINT from the terminal also reaches this process, and its child processes are stopped only by `exit` handlers.
process.once("SIGINT", () => process.exit(130));
exposeMethods(api);
