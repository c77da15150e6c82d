import type { ContenderName } from "../contenders/contender.ts";
import type { Trial } from "../harness/trial.ts";

/** Each key includes the figure's unit. */
export type Figures = Record<string, number>;

export const RATE = "deliveries/s";
export const P50 = "p50 ms";
export const P99 = "p99 ms";
export const P99_SINCE_COMMIT = "p99 ms since commit";
export const BASELINE_P99 = "undisturbed p99 ms";
export const MAX_MS = "max ms";
export const QUERIES = "queries/s";
export const IMPORT = "import ms";
export const PEAK = "peak MB";

export interface Scenario {
  name: string;
  /** The workload at full scale, for the tables. */
  description: string;
  /** The contenders that run without `--contender`. Default: only Hooklane. */
  contenders?: readonly ContenderName[];
  /** Additional contenders that `--contender` may select. */
  optionalContenders?: readonly ContenderName[];
  run(trial: Trial): Promise<Figures>;
}

/** An event did not arrive in time. For a peer this is reported as its result, and for Hooklane it is a failure. */
export class ScenarioTimeoutError extends Error {}
