import { readFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { basename } from "node:path";
import type { StatementCost } from "../harness/profiling.ts";
import { formatNumber, formatTable } from "./format.ts";
import type { Run } from "./results.ts";

const MAX_FUNCTION_ROWS = 30;
const MAX_QUERY_LENGTH = 150;

export function formatRunLine(run: Run): string {
  const label = `${run.round}  ${run.scenario.padEnd(22)} ${run.contender.padEnd(9)}`;
  if (run.kind !== "measured") return `${label} ${run.kind}: ${run.reason}`;
  const figures = Object.entries(run.figures).map(([name, value]) => `${formatNumber(value)} ${name}`);
  const { wall, ...cpu } = run.usage;
  const cpuTimes = Object.entries(cpu).map(([name, seconds]) => `${name} ${seconds.toFixed(2)}`);
  return `${label} ${figures.join(", ")}  (${wall.toFixed(2)} s; CPU s: ${cpuTimes.join(", ")})`;
}

export function renderStatementTable(statements: readonly StatementCost[]): string {
  const rows = statements.map(({ nested, query, runMs, planMs, calls, rows, buffers, walKib }) => [
    `${nested ? "↳ " : ""}${query.replace(/\s+/g, " ").trim().slice(0, MAX_QUERY_LENGTH)}`,
    ...[runMs, planMs, calls, rows, buffers, walKib].map((value) => formatNumber(Math.round(value))),
  ]);
  const header = ["Statement (↳ inside a function, and counted in its caller too)", "Run ms", "Plan ms", "Calls"];
  return formatTable([...header, "Rows", "Buffers", "WAL KiB"], rows, 1);
}

/** Lists the functions with the most self time. */
export function renderProfileTable(file: string): string {
  const { nodes, samples = [], timeDeltas = [] }: Profiler.Profile = JSON.parse(readFileSync(file, "utf8"));
  const names = new Map(
    nodes.map(({ id, callFrame: { functionName, url, lineNumber } }) => [
      id,
      `${functionName || "(anonymous)"} ${url && `${basename(url)}:${lineNumber + 1}`}`,
    ]),
  );
  const selfTimeByName = new Map<string, number>();
  samples.forEach((id, index) => {
    const name = names.get(id) as string;
    selfTimeByName.set(name, (selfTimeByName.get(name) ?? 0) + (timeDeltas[index] as number) / 1000);
  });
  const total = [...selfTimeByName.values()].reduce((sum, ms) => sum + ms, 0);
  const rows = [...selfTimeByName]
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_FUNCTION_ROWS)
    .map(([name, ms]) => [name, ms.toFixed(0), ((100 * ms) / total).toFixed(1)]);
  return formatTable([file, "Self ms", "%"], rows, 1);
}
