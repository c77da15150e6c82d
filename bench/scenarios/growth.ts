import { MIB } from "./events.ts";
import { measureReads } from "./reads.ts";
import type { Scenario } from "./scenario.ts";
import { measureSeparateDrain } from "./separate-workers.ts";

const SIZES = { "100k": 100_000, "1m": 1_000_000 };
const ENDPOINT_COUNTS = { 100: 100, "1k": 1000, "10k": 10_000, "100k": 100_000 };

/** One scenario for each size, named `${namePrefix}-${size}`. */
function createSeries(
  namePrefix: string,
  sizes: Record<string, number>,
  description: string,
  run: (size: number) => Scenario["run"],
): Scenario[] {
  return Object.entries(sizes).map(([suffix, size]) => ({
    name: `${namePrefix}-${suffix}`,
    description: description.replace("#", size.toLocaleString("en")),
    run: run(size),
  }));
}

export const GROWTH: readonly Scenario[] = [
  ...createSeries(
    "backlog",
    SIZES,
    "drain of # events of 200 B",
    (events) => (trial) => measureSeparateDrain(trial, { events, bytes: 200 }),
  ),
  {
    name: "backlog-1mib",
    description: "drain of 2,000 events of 1 MiB",
    run: (trial) => measureSeparateDrain(trial, { events: 2000, bytes: MIB }),
  },
  ...createSeries(
    "history",
    SIZES,
    "drain with # deliveries stored",
    (deliveries) => (trial) => measureSeparateDrain(trial, { history: { deliveries } }),
  ),
  ...createSeries(
    "endpoints",
    ENDPOINT_COUNTS,
    "drain of 100,000 events to # endpoints",
    (tenants) => (trial) => measureSeparateDrain(trial, { events: 100_000, tenants: trial.scaleCount(tenants) }),
  ),
];

export const READ_SCENARIOS: readonly Scenario[] = createSeries(
  "reads",
  SIZES,
  "one call with # deliveries stored",
  (deliveries) => (trial) => measureReads(trial, deliveries),
).map((scenario) => ({ ...scenario, optionalContenders: ["prisma", "drizzle"] }));
