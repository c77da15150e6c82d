import { exposeMethods } from "../support/remote.ts";
import { openEngine } from "./engine.ts";
import { measureProcessUsage } from "./process-usage.ts";

const MAX_ERRORS = 100;

const errors: string[] = [];
/** By tenant id: the number of deliveries that have failed or expired. */
const undeliveredCounts = new Map<string | null, number>();

const api = {
  start(databaseUrl: string): Promise<void> {
    const hooks = openEngine(databaseUrl);
    for (const name of ["delivery.failed", "delivery.expired"] as const) {
      hooks.on(name, ({ tenantId }) => undeliveredCounts.set(tenantId, (undeliveredCounts.get(tenantId) ?? 0) + 1));
    }
    hooks.on("worker.error", ({ activity, error }) => {
      if (errors.length < MAX_ERRORS) errors.push(`${activity}: ${error}`);
    });
    return hooks.start();
  },
  measureUsage: measureProcessUsage,
  countUndelivered: (tenantId: string): number => undeliveredCounts.get(tenantId) ?? 0,
  listErrors: (): string[] => errors,
};

export type WorkerApi = typeof api;

exposeMethods(api);
