import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join } from "node:path";
import type { ContenderName } from "../contenders/contender.ts";
import { formatRunLine, renderProfileTable, renderStatementTable } from "../report/diagnostics.ts";
import { filterRuns, type Results, type Run } from "../report/results.ts";
import type { Arguments } from "./arguments.ts";
import { runTrial } from "./run-trial.ts";
import { type Services, startServices } from "./services.ts";

function createEmptyResults(
  { scale, inFlight, profiles, statements }: Arguments,
  { postgresVersion }: Services,
): Results {
  const packages = ["hooklane", "graphile-worker", "pg-boss", "bullmq"].map((name) => {
    const manifest = readFileSync(new URL(`../node_modules/${name}/package.json`, import.meta.url), "utf8");
    return [name, JSON.parse(manifest).version];
  });
  return {
    date: new Date().toISOString().slice(0, 10),
    machine: `${availableParallelism()} cores (${cpus()[0]?.model}) and ${Math.round(totalmem() / 2 ** 30)} GiB`,
    versions: {
      Node: process.versions.node,
      PostgreSQL: postgresVersion.replace(/ .*/, ""),
      ...Object.fromEntries(packages),
    },
    scale,
    inFlight,
    instrumented: profiles !== undefined || statements,
    runs: [],
  };
}

/** Each round starts with the next contender, so that none always runs first. */
function rotateContenders(contenders: readonly ContenderName[], round: number): ContenderName[] {
  const first = (round - 1) % contenders.length;
  return [...contenders.slice(first), ...contenders.slice(0, first)];
}

function printRun(run: Run, profiles: string | undefined, startedAt: number): void {
  console.error(formatRunLine(run));
  if (run.kind === "measured" && run.statements.length > 0)
    console.error(`\n${renderStatementTable(run.statements)}\n`);
  for (const file of profiles ? readdirSync(profiles).map((name) => join(profiles, name)) : []) {
    if (file.endsWith(".cpuprofile") && statSync(file).mtimeMs > startedAt)
      console.error(`\n${renderProfileTable(file)}\n`);
  }
}

export async function runRounds(args: Arguments): Promise<Results> {
  const { entries, rounds, scale, inFlight, profiles, statements, save } = args;
  if (profiles) mkdirSync(profiles, { recursive: true });
  const services = await startServices(statements);
  const results = createEmptyResults(args, services);
  try {
    for (let round = 1; round <= rounds; round++) {
      for (const { scenario, contenders } of entries) {
        for (const contender of rotateContenders(contenders, round)) {
          // After a round without figures there can be no median, so further rounds are skipped.
          if (filterRuns(results, scenario, contender).some(({ kind }) => kind !== "measured")) continue;
          const startedAt = Date.now();
          const outcome = await services.withStorage(contender, (storage) =>
            runTrial({ scenario, contender, scale, inFlight, storage, profiles, statements }),
          );
          const run = { scenario, contender, round, ...outcome };
          results.runs.push(run);
          printRun(run, profiles, startedAt);
          if (save) writeFileSync(save, `${JSON.stringify(results, null, 2)}\n`);
        }
      }
    }
  } finally {
    await services.stop();
  }
  return results;
}
