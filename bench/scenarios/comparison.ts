import { type ContenderName, INTERFACES, PEERS } from "../contenders/contender.ts";
import { measureLatency, measureNeighbourLatency } from "./latency.ts";
import type { Scenario } from "./scenario.ts";
import { measureDrain, measureFlow, measureLongFlow, measureOutbox } from "./throughput.ts";

export const ALL_CONTENDERS: readonly ContenderName[] = [...INTERFACES, ...PEERS];

export const WITH_PEERS = {
  contenders: ["hooklane", "graphile", "pg-boss", "bullmq"],
  optionalContenders: ALL_CONTENDERS,
} as const;

export const COMPARISON: readonly Scenario[] = [
  {
    name: "drain",
    description: "a backlog published beforehand, timed from `start()`",
    ...WITH_PEERS,
    run: measureDrain,
  },
  {
    name: "flow",
    description: "single `send()` calls from 32 producers while the worker runs",
    ...WITH_PEERS,
    run: measureFlow,
  },
  {
    name: "outbox",
    description: "each event commits with one business row, on 16 connections",
    contenders: ["hooklane", "graphile", "pg-boss"],
    optionalContenders: ["prisma", "drizzle", "nestjs", "sqlite", "mysql"],
    run: measureOutbox,
  },
  {
    name: "fan-out",
    description: "drain of 5,000 events, each to 10 endpoints",
    ...WITH_PEERS,
    run: (trial) => measureDrain(trial, { events: 5000, perTenant: 10 }),
  },
  {
    name: "many-endpoints",
    description: "drain to 10,000 endpoints",
    ...WITH_PEERS,
    run: (trial) => measureDrain(trial, { tenants: trial.scaleCount(10_000) }),
  },
  {
    name: "latency",
    description: "50 events a second, from `send()` to arrival",
    ...WITH_PEERS,
    run: measureLatency,
  },
  {
    name: "neighbour",
    description: "latency while an endpoint with 3,000 queued never responds",
    ...WITH_PEERS,
    run: measureNeighbourLatency,
  },
  {
    // A longer run spends less of its time warming up, so old-snapshot needs a baseline of its own length.
    name: "long-flow",
    description: "flow of 100,000 events",
    run: (trial) => measureLongFlow(trial, false),
  },
  {
    name: "old-snapshot",
    description: "the same while another session keeps a snapshot open",
    contenders: ["hooklane", "pg-boss"],
    optionalContenders: ["graphile", "bullmq-pg"],
    run: (trial) => measureLongFlow(trial, true),
  },
];
