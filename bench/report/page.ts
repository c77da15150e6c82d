import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { SUITES } from "../scenarios/index.ts";
import { renderChart } from "./chart.ts";
import { describeConditions, type Results } from "./results.ts";
import { createRows, parseSuiteTable, renderSuiteTable } from "./tables.ts";

const MARKED_SECTION = /<!-- bench:([\w-]+) -->(.*?)<!-- \/bench -->/gs;
/** A line of the `conditions` section: the conditions of one run, and the scenarios whose figures come from it. */
const CONDITIONS_LINE = /^- (.+) Scenarios: (.+)\.$/gm;

function updateConditions(section: string, results: Results, measured: ReadonlySet<string>): string {
  const earlier = Array.from(section.matchAll(CONDITIONS_LINE), ([, conditions, names = ""]) => ({
    conditions,
    scenarios: names.split(", ").filter((name) => !measured.has(name)),
  }));
  return [{ conditions: describeConditions(results), scenarios: [...measured] }, ...earlier]
    .filter(({ scenarios }) => scenarios.length > 0)
    .map(({ conditions, scenarios }) => `- ${conditions} Scenarios: ${scenarios.join(", ")}.`)
    .join("\n");
}

/**
 * Replaces the rows of the measured scenarios in each `<!-- bench:SUITE -->` section, keeps the other rows, and redraws
 * the chart beside the page. A scenario's rows are replaced as a whole, so that every ratio comes from one run.
 */
export function updatePage(page: string, results: Results): void {
  const text = readFileSync(page, "utf8");
  const measured = new Set(results.runs.map(({ scenario }) => scenario));
  const keptRows = Array.from(text.matchAll(MARKED_SECTION))
    .flatMap(([, , section = ""]) => parseSuiteTable(section))
    .filter(({ scenario }) => !measured.has(scenario));
  const rows = [...keptRows, ...createRows(results)];
  const updatedText = text.replace(MARKED_SECTION, (_match, name: string, section: string) => {
    const suite = SUITES[name];
    if (!suite && name !== "conditions") throw new Error(`${page} has a section bench:${name}, which is not a suite.`);
    const content = suite ? renderSuiteTable(suite, rows, true) : updateConditions(section, results, measured);
    return `<!-- bench:${name} -->\n\n${content}\n\n<!-- /bench -->`;
  });
  writeFileSync(page, execFileSync("npx", ["biome", "format", "--stdin-file-path=page.md"], { input: updatedText }));
  const svg = renderChart(rows);
  if (svg) writeFileSync(page.replace(/(\.md)?$/, ".svg"), svg);
}
