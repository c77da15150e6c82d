import { readFileSync, writeFileSync } from "node:fs";
import { isPeer } from "./contenders/contender.ts";
import { readArguments } from "./harness/arguments.ts";
import { runRounds } from "./harness/rounds.ts";
import { updatePage } from "./report/page.ts";
import { describeConditions, filterRuns, type Results } from "./report/results.ts";
import { createRows, renderSuiteTable } from "./report/tables.ts";
import { evaluateThresholds, renderThresholdTable } from "./report/thresholds.ts";
import { SUITES } from "./scenarios/index.ts";

function mergeResults(earlier: Results, later: Results): Results {
  if (earlier.scale !== later.scale) throw new Error("Results of different scales cannot be merged.");
  const keptRuns = earlier.runs.filter(({ scenario }) => filterRuns(later, scenario).length === 0);
  return { ...later, instrumented: earlier.instrumented || later.instrumented, runs: [...keptRuns, ...later.runs] };
}

function hasFailedRun({ runs }: Results): boolean {
  return runs.some(({ kind, contender }) => kind === "failed" || (kind === "timed out" && !isPeer(contender)));
}

// The default signal action would skip the exit handlers that stop the servers and the trial in progress.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));

const args = readArguments();
const saved = args.from.map((file): Results => JSON.parse(readFileSync(file, "utf8")));
const results = saved.length > 0 ? saved.reduce(mergeResults) : await runRounds(args);

const [rows, thresholds] = [createRows(results), evaluateThresholds(results)];
const tables = Object.values(SUITES).map((suite) => renderSuiteTable(suite, rows, false));
const sections = [...tables, renderThresholdTable(thresholds), describeConditions(results)];
console.log(`\n${sections.filter(Boolean).join("\n\n")}`);
if (args.save) writeFileSync(args.save, `${JSON.stringify(results, null, 2)}\n`);
if (args.page) updatePage(args.page, results);
if (hasFailedRun(results) || thresholds.some(({ isMet }) => !isMet)) process.exitCode = 1;
