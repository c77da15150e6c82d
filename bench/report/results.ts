import type { ContenderName } from "../contenders/contender.ts";
import { computeMedian } from "../harness/statistics.ts";
import type { Outcome } from "../harness/trial-process.ts";

export type Run = Outcome & { scenario: string; contender: ContenderName; round: number };

/** What `--save` writes. */
export interface Results {
  date: string;
  machine: string;
  versions: Record<string, string>;
  scale: number;
  /** The value of `--in-flight`. */
  inFlight?: number;
  /** Whether a profile or statement tracking slowed the runs. */
  instrumented: boolean;
  runs: Run[];
}

export function filterRuns(results: Results, scenario: string, contender?: ContenderName): Run[] {
  return results.runs.filter((run) => run.scenario === scenario && (!contender || run.contender === contender));
}

/** Returns every round's value, or none if a round has no result, since the remaining values would be biased. */
export function getValues(results: Results, scenario: string, contender: ContenderName, figure: string): number[] {
  const values = filterRuns(results, scenario, contender).map((run) =>
    run.kind === "measured" ? run.figures[figure] : undefined,
  );
  return values.every((value) => value !== undefined) ? values : [];
}

/** Returns `NaN` if the figure was not measured. */
export function getMedian(results: Results, scenario: string, contender: ContenderName, figure: string): number {
  return computeMedian(getValues(results, scenario, contender, figure));
}

/** Lists the scenarios for each round count except the most common one. */
function describeRounds(runs: readonly Run[]): string {
  const roundCounts = new Map(
    runs.toSorted((a, b) => a.round - b.round).map(({ scenario, round }) => [scenario, round]),
  );
  const groups = [...Map.groupBy(roundCounts.keys(), (scenario) => roundCounts.get(scenario))];
  groups.sort(([, a], [, b]) => a.length - b.length);
  const parts = groups.map(([rounds, scenarios], index) => {
    const figures = rounds === 1 ? "single runs" : `medians of ${rounds} rounds`;
    return groups.length === 1
      ? figures
      : `${figures} for ${index < groups.length - 1 ? scenarios.join(", ") : "the rest"}`;
  });
  return `Figures are ${parts.join("; ")}.`;
}

/** Describes the hardware, software and settings that are needed to reproduce the results. */
export function describeConditions({ date, machine, versions, scale, inFlight, instrumented, runs }: Results): string {
  const software = Object.entries(versions).map(([name, version]) => `${name} ${version}`);
  return [
    `Measured on ${date} on ${machine},`,
    `with ${software.join(", ")}.`,
    describeRounds(runs),
    ...(scale === 1 ? [] : [`Run at ${scale} of the full size.`]),
    ...(inFlight === undefined ? [] : [`The peers had ${inFlight} requests in flight.`]),
    ...(instrumented ? ["Profiling or statement tracking slowed these runs."] : []),
  ].join(" ");
}
