import { type ContenderName, PEERS } from "../contenders/contender.ts";
import { PORTAL_FIGURES } from "../scenarios/portal.ts";
import { READ_FIGURES } from "../scenarios/reads.ts";
import { IMPORT, MAX_MS, P50, P99, P99_SINCE_COMMIT, PEAK, QUERIES, RATE } from "../scenarios/scenario.ts";
import { formatNumber, formatTable } from "./format.ts";
import { getMedian, type Results } from "./results.ts";

/** Returns a median, or `NaN` if it was not measured. */
type MedianLookup = (scenario: string, figure?: string, contender?: ContenderName) => number;

/** A limit that a full-size run must meet. */
interface Threshold {
  name: string;
  comparison: "≥" | "≤";
  limit: number;
  computeValue(get: MedianLookup): number;
}

export interface ThresholdResult extends Threshold {
  value: number;
  isMet: boolean;
}

function requireSpeedup(scenario: string, limit: number, peers: readonly ContenderName[] = PEERS): Threshold {
  return {
    name: `${scenario}: rate relative to ${peers.length === 1 ? peers[0] : "the best peer"}`,
    comparison: "≥",
    limit,
    computeValue(get) {
      const peerRates = peers.map((peer) => get(scenario, RATE, peer)).filter(Number.isFinite);
      return peerRates.length > 0 ? get(scenario) / Math.max(...peerRates) : Number.NaN;
    },
  };
}

function requireRelativeRate(scenario: string, baseline: string, limit: number): Threshold {
  const name = `${scenario}: rate relative to ${baseline}`;
  return { name, comparison: "≥", limit, computeValue: (get) => get(scenario) / get(baseline) };
}

function limitFigure(scenario: string, figure: string, limit: number): Threshold {
  return { name: `${scenario}: ${figure}`, comparison: "≤", limit, computeValue: (get) => get(scenario, figure) };
}

function limitRatio(name: string, limit: number, computeValue: Threshold["computeValue"]): Threshold {
  return { name, comparison: "≤", limit, computeValue };
}

const TENFOLD_PAIRS = [
  ["backlog-100k", "backlog-1m"],
  ["history-100k", "history-1m"],
  ["endpoints-100", "endpoints-1k"],
  ["endpoints-1k", "endpoints-10k"],
  ["endpoints-10k", "endpoints-100k"],
] as const;

const SLOWDOWN_PAIRS = [
  ["unbatched", "scheduled-1m"],
  ["keys-10k", "blocked-key-1m"],
] as const;

const THRESHOLDS: readonly Threshold[] = [
  requireSpeedup("drain", 1.25, ["graphile"]),
  requireSpeedup("flow", 1.6, ["bullmq"]),
  requireSpeedup("outbox", 1.35, ["pg-boss"]),
  {
    name: "outbox-through: rate on Prisma relative to pg-boss on Prisma",
    comparison: "≥",
    limit: 1.35,
    computeValue: (get) => get("outbox-through", RATE, "prisma") / get("outbox-through", RATE, "pg-boss-prisma"),
  },
  ...["many-endpoints", "busy-app", "slow-receivers"].map((scenario) => requireSpeedup(scenario, 1, ["pg-boss"])),
  requireSpeedup("internet", 1),
  limitRatio("latency: p50 relative to graphile", 1.15, (get) => get("latency", P50) / get("latency", P50, "graphile")),
  limitFigure("app-latency", P99, 25),
  limitFigure("hanging", P99_SINCE_COMMIT, 50),
  limitFigure("hanging", PEAK, 500),
  ...["burst", "burst-fan-out", "burst-broadcast"].map((scenario) => limitFigure(scenario, MAX_MS, 250)),
  limitRatio("old-snapshot: time relative to long-flow", 1 / 0.6, (get) => get("long-flow") / get("old-snapshot")),
  {
    name: "publish-http: rate with an API key relative to the operator key",
    comparison: "≥",
    limit: 0.9,
    computeValue: (get) => get("publish-http", "events/s", "http-api-key") / get("publish-http", "events/s", "http"),
  },
  ...(["http", "svix-api", "sqlite"] as const).map((contender) =>
    limitRatio(
      `flow-through: time on ${contender} relative to hooklane`,
      2,
      (get) => get("flow-through") / get("flow-through", RATE, contender),
    ),
  ),
  ...["drain", "flow"].map((scenario) =>
    limitRatio(
      `${scenario}: time on mysql relative to hooklane`,
      2,
      (get) => get(scenario) / get(scenario, RATE, "mysql"),
    ),
  ),
  ...["backlog-1m", "backlog-1mib"].map((scenario) => limitFigure(scenario, PEAK, 300)),
  ...["idle", "idle-100k"].map((scenario) => limitFigure(scenario, QUERIES, 5)),
  limitFigure("import", IMPORT, 250),
  ...TENFOLD_PAIRS.map(([small, large]) =>
    limitRatio(`${large}: time relative to ${small}`, 1.3, (get) => get(small) / get(large)),
  ),
  requireRelativeRate("batch-100", "unbatched", 3),
  requireRelativeRate("keys-10k", "unordered", 0.7),
  ...SLOWDOWN_PAIRS.map(([baseline, loaded]) =>
    limitRatio(`${loaded}: time relative to ${baseline}`, 1.3, (get) => get(baseline) / get(loaded)),
  ),
  limitRatio("reads-1m: largest time relative to reads-100k", 2, (get) =>
    Math.max(...READ_FIGURES.map((figure) => get("reads-1m", figure) / get("reads-100k", figure))),
  ),
  limitRatio("portal-100k: largest time relative to portal-10k", 2, (get) =>
    Math.max(...PORTAL_FIGURES.map((figure) => get("portal-100k", figure) / get("portal-10k", figure))),
  ),
];

/** Evaluates the thresholds whose figures were measured. They apply only to uninstrumented runs at full scale. */
export function evaluateThresholds(results: Results): ThresholdResult[] {
  if (results.scale !== 1 || results.instrumented) return [];
  const get: MedianLookup = (scenario, figure = RATE, contender = "hooklane") =>
    getMedian(results, scenario, contender, figure);
  return THRESHOLDS.flatMap((threshold) => {
    const value = threshold.computeValue(get);
    const isMet = threshold.comparison === "≥" ? value >= threshold.limit : value <= threshold.limit;
    return Number.isNaN(value) ? [] : { ...threshold, value, isMet };
  });
}

export function renderThresholdTable(thresholds: readonly ThresholdResult[]): string {
  const rows = thresholds.map(({ name, isMet, value, comparison, limit }) => [
    name,
    isMet ? "met" : "missed",
    formatNumber(value),
    `${comparison} ${formatNumber(limit)}`,
  ]);
  return rows.length === 0 ? "" : formatTable(["Threshold", "Result", "Measured", "Limit"], rows, 2);
}
