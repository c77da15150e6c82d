import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { launchRemote } from "../support/remote.ts";
import type { DatabaseName } from "./databases.ts";
import type { FaultKind } from "./run-log.ts";
import type { ScenarioPlan } from "./scenario.ts";
import type { ScenarioProcessApi } from "./scenario-process.ts";

const OUTAGE_FAULTS: FaultKind[] = ["kill", "freeze", "restart", "crash", "disconnect"];
const STATE_FAULTS: FaultKind[] = ["failover", "clock-forward", "clock-back"];
const CITUS_FAULTS: FaultKind[] = ["node-crash", "node-freeze", "schema-move"];
const MAX_EXAMPLES = 5;

const { values, positionals: requestedNames } = parseArgs({
  allowPositionals: true,
  options: { short: { type: "boolean", default: false }, seed: { type: "string", default: "1" } },
});
const { short } = values;
const seed = Number(values.seed);
const timeoutMs = (short ? 4 : 15) * 60_000;

const repeatFaults = (count: number, faults: FaultKind[]): FaultKind[] =>
  Array.from({ length: count }, () => faults).flat();

const SCENARIOS: Record<string, [DatabaseName, ScenarioPlan | null]> = {
  postgres: [
    "PostgreSQL",
    short
      ? { seed, workers: 3, events: 12_000, perSecond: 350, faults: OUTAGE_FAULTS }
      : { seed, workers: 3, events: 100_000, perSecond: 700, faults: repeatFaults(3, OUTAGE_FAULTS) },
  ],
  "postgres-failover": [
    "PostgreSQL",
    short
      ? { seed, workers: 2, events: 6000, perSecond: 120, faults: [...STATE_FAULTS, "wrong-key"] }
      : { seed, workers: 3, events: 50_000, perSecond: 300, faults: [...repeatFaults(3, STATE_FAULTS), "wrong-key"] },
  ],
  shards: [
    "PostgreSQL with shards",
    short
      ? { seed, workers: 2, events: 6000, perSecond: 200, faults: [...OUTAGE_FAULTS, "failover"] }
      : {
          seed,
          workers: 3,
          events: 60_000,
          perSecond: 400,
          faults: repeatFaults(2, [...OUTAGE_FAULTS, ...STATE_FAULTS]),
        },
  ],
  sqlite: [
    "SQLite",
    short
      ? { seed, workers: 2, events: 4000, perSecond: 150, faults: [...repeatFaults(3, ["kill"]), "wrong-key"] }
      : { seed, workers: 2, events: 30_000, perSecond: 250, faults: [...repeatFaults(12, ["kill"]), "wrong-key"] },
  ],
  "postgres-takeover": ["PostgreSQL", null],
  "sqlite-takeover": ["SQLite", null],
  mysql: [
    "MySQL",
    short
      ? { seed, workers: 3, events: 8000, perSecond: 150, faults: OUTAGE_FAULTS }
      : { seed, workers: 3, events: 50_000, perSecond: 300, faults: repeatFaults(3, OUTAGE_FAULTS) },
  ],
  "mysql-takeover": ["MySQL", null],
  citus: [
    "Citus",
    short
      ? { seed, workers: 2, events: 9000, perSecond: 120, faults: [...repeatFaults(2, CITUS_FAULTS), "kill"] }
      : {
          seed,
          workers: 3,
          events: 50_000,
          perSecond: 150,
          faults: repeatFaults(4, [...CITUS_FAULTS, "kill", "freeze"]),
        },
  ],
};

/** Returns whether the scenario passed. Each scenario has its own process, database and receiver. */
async function runScenario(name: string, [database, plan]: [DatabaseName, ScenarioPlan | null]): Promise<boolean> {
  const started = performance.now();
  const scenario = await launchRemote<ScenarioProcessApi>(new URL("./scenario-process.ts", import.meta.url));
  const timeout = sleep(timeoutMs, null, { ref: false }).then(() =>
    Promise.reject(new Error(`The scenario exceeded ${timeoutMs} ms.`)),
  );
  const { summary, problems } = await Promise.race([scenario.call("run", database, plan), timeout]).catch((error) => ({
    summary: "did not finish",
    problems: { error: [String(error.stack)] },
  }));
  if (scenario.process.connected) scenario.process.disconnect();
  await scenario.exited;

  const violations = Object.entries(problems).filter(([, examples]) => examples.length > 0);
  const seconds = Math.round((performance.now() - started) / 1000);
  const lines = violations.map(
    ([invariant, all]) => `${invariant} (${all.length}): ${all.slice(0, MAX_EXAMPLES).join("; ")}`,
  );
  console.log(`${name}: ${violations.length === 0 ? "passed" : "FAILED"} in ${seconds} s`);
  console.log([summary, ...lines].join("\n").replace(/^/gm, "  "));
  return violations.length === 0;
}

if (!Number.isInteger(seed) || requestedNames.some((name) => !(name in SCENARIOS))) {
  console.error(`Usage: npm run chaos -- [--short] [--seed N] [${Object.keys(SCENARIOS).join(" | ")}] ...`);
  process.exit(2);
}
console.log(`Chaos run with seed ${seed}${short ? ", short form" : ""}. CHAOS_LOG=1 shows the workers' logs.`);
// The MySQL and Citus scenarios need other servers, and two cores cannot serve `shards` beside the rest.
const selected = Object.entries(SCENARIOS).filter(([name, [database]]) =>
  requestedNames.length === 0 ? database === "PostgreSQL" || database === "SQLite" : requestedNames.includes(name),
);
// A full-size scenario needs most of two cores, and one that is starved of CPU time loses its leases without any fault.
const results = selected.values().map(([name, scenario]) => runScenario(name, scenario));
const passed = short ? await Promise.all(results) : await Array.fromAsync(results);
if (passed.includes(false)) process.exitCode = 1;
