import { measureBusyApplication, measureEventLoopDelay } from "./application.ts";
import { measureBroadcastBurst, measureEventBurst, measureFanOutBurst } from "./burst.ts";
import { WITH_PEERS } from "./comparison.ts";
import { measureBesideHanging } from "./hanging.ts";
import { measureInternet } from "./internet.ts";
import type { Scenario } from "./scenario.ts";
import { measureDrain } from "./throughput.ts";

/** BullMQ's free edition has no groups, so it cannot be tuned for isolation. */
const WITH_ISOLATING_PEERS = {
  contenders: ["hooklane", "graphile", "pg-boss"],
  optionalContenders: ["prisma", "drizzle", "bullmq", "bullmq-pg"],
} as const;

export const REAL_CONDITIONS: readonly Scenario[] = [
  {
    name: "busy-app",
    description: "drain while the application blocks each tick for 5 to 20 ms",
    ...WITH_PEERS,
    run: measureBusyApplication,
  },
  {
    name: "app-latency",
    description: "event-loop delay of an idle application during a drain",
    ...WITH_PEERS,
    run: measureEventLoopDelay,
  },
  {
    name: "slow-receivers",
    description: "drain to 500 endpoints that respond after 100 ms to 1 s",
    ...WITH_PEERS,
    run: (trial) => measureDrain(trial, { tenants: trial.scaleCount(500), behaviour: "varied", inFlight: 5000 }),
  },
  {
    name: "internet",
    description: "drain over HTTPS to 2,000 hosts of skewed tenants: 20 ms to 2 s, 5% errors, 1% hanging",
    ...WITH_PEERS,
    run: measureInternet,
  },
  {
    name: "hanging",
    description: "latency while 5,000 endpoints of 100 tenants never respond",
    ...WITH_ISOLATING_PEERS,
    run: measureBesideHanging,
  },
  {
    name: "burst",
    description: "other tenants' latency after one commits 100,000 events",
    ...WITH_ISOLATING_PEERS,
    run: measureEventBurst,
  },
  {
    name: "burst-fan-out",
    description: "other tenants' latency after one commits an event for 100,000 endpoints",
    ...WITH_ISOLATING_PEERS,
    run: measureFanOutBurst,
  },
  {
    name: "burst-broadcast",
    description: "latency after a broadcast to 100,000 tenants",
    optionalContenders: ["prisma", "drizzle"],
    run: measureBroadcastBurst,
  },
];
