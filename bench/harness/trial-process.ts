import { exposeMethods } from "../../test/support/remote.ts";
import { SCENARIOS } from "../scenarios/index.ts";
import { type Figures, ScenarioTimeoutError } from "../scenarios/scenario.ts";
import type { StatementCost } from "./profiling.ts";
import { Trial, type TrialPlan, type Usage } from "./trial.ts";

export type Outcome =
  | { kind: "measured"; figures: Figures; usage: Usage; statements: StatementCost[] }
  | { kind: "timed out" | "failed"; reason: string };

const api = {
  async run(plan: TrialPlan): Promise<Outcome> {
    const scenario = SCENARIOS.find(({ name }) => name === plan.scenario);
    if (!scenario) throw new Error(`Unknown scenario ${plan.scenario}.`);
    const trial = await Trial.create(plan);
    try {
      const figures = await scenario.run(trial);
      return { kind: "measured", figures, usage: trial.usage, statements: trial.statements };
    } catch (error) {
      if (error instanceof ScenarioTimeoutError) return { kind: "timed out", reason: error.message };
      throw error;
    }
  },
};

export type TrialApi = typeof api;

exposeMethods(api);
