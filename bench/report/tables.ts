import { type ContenderName, INTERFACES, PEERS } from "../contenders/contender.ts";
import type { Scenario } from "../scenarios/scenario.ts";
import { formatNumber, formatTable, TITLES } from "./format.ts";
import { filterRuns, getMedian, type Results } from "./results.ts";

const CONTENDERS = [...INTERFACES, ...PEERS];

/** One figure of a scenario. `cells` has an entry for each contender that ran. */
export interface TableRow {
  scenario: string;
  figure: string;
  cells: Partial<Record<ContenderName, string>>;
}

function formatCell(results: Results, scenario: string, contender: ContenderName, figure: string): string {
  const unmeasuredRun = filterRuns(results, scenario, contender).find((run) => run.kind !== "measured");
  if (unmeasuredRun) return unmeasuredRun.kind === "timed out" ? unmeasuredRun.reason : "failed";
  const value = getMedian(results, scenario, contender, figure);
  return Number.isNaN(value) ? "" : formatNumber(value);
}

export function createRows(results: Results): TableRow[] {
  return [...Map.groupBy(results.runs, ({ scenario }) => scenario)].flatMap(([scenario, runs]) => {
    const figures = new Set(runs.flatMap((run) => (run.kind === "measured" ? Object.keys(run.figures) : [])));
    return (figures.size > 0 ? [...figures] : [""]).map((figure) => ({
      scenario,
      figure,
      cells: Object.fromEntries(
        runs.map(({ contender }) => [contender, formatCell(results, scenario, contender, figure)]),
      ),
    }));
  });
}

/** Renders those of `rows` that belong to `suite`, or returns an empty string if there are none. */
export function renderSuiteTable(
  suite: readonly Scenario[],
  rows: readonly TableRow[],
  withDescriptions: boolean,
): string {
  const labelledRows = suite.flatMap(({ name, description }) => {
    const label = withDescriptions ? `**${name}**: ${description}` : name;
    return rows
      .filter(({ scenario }) => scenario === name)
      .map((row, index) => ({ ...row, label: index === 0 ? label : "" }));
  });
  if (labelledRows.length === 0) return "";
  const contenders = CONTENDERS.filter((contender) => labelledRows.some(({ cells }) => cells[contender]));
  return formatTable(
    ["Scenario", "Figure", ...contenders.map((contender) => TITLES[contender])],
    labelledRows.map(({ label, figure, cells }) => [
      label,
      figure,
      ...contenders.map((contender) => cells[contender] ?? ""),
    ]),
    2,
  );
}

/** The inverse of `renderSuiteTable` with descriptions. */
export function parseSuiteTable(markdown: string): TableRow[] {
  const [header = [], _separator, ...body] = markdown
    .split("\n")
    .filter((line) => line.startsWith("|"))
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  let scenario = "";
  return body.map((cells) => {
    scenario = /^\*\*(.+?)\*\*/.exec(cells[0] ?? "")?.[1] ?? scenario;
    const entries = CONTENDERS.map((contender) => [contender, cells[header.indexOf(TITLES[contender])]]);
    return { scenario, figure: cells[1] ?? "", cells: Object.fromEntries(entries) };
  });
}
