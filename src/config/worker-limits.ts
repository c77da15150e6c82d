import type { Config } from "./config.ts";

const MAX_DEFAULT_CONCURRENCY = 10_000;
/** The share of the process's file descriptors that the worker may use. The rest are the application's. */
const DESCRIPTOR_SHARE = 0.5;
const MIN_BYTES_IN_FLIGHT = 128 * 1024 * 1024;
const MIN_BODIES_IN_FLIGHT = 8;

export interface WorkerLimits {
  maxRequests: number;
  /** The limit on the total size of the bodies in flight that are too large to be prefetched. */
  maxBytes: number;
  /** Idle connections are closed while more than this many are open. */
  maxOpenConnections: number;
}

/** Returns Infinity where there is no limit, as on Windows. */
function readDescriptorLimit(): number {
  const { report } = process;
  const { excludeNetwork } = report as { excludeNetwork?: boolean };
  // Otherwise the report does a blocking reverse DNS lookup for each open socket.
  Object.assign(report, { excludeNetwork: true });
  const { userLimits } = report.getReport() as { userLimits?: { open_files: { soft: number | "unlimited" } } };
  Object.assign(report, { excludeNetwork });
  const limit = userLimits?.open_files.soft;
  return typeof limit === "number" ? limit : Number.POSITIVE_INFINITY;
}

export function getWorkerLimits(
  { worker, limits }: Pick<Config, "worker" | "limits">,
  descriptorLimit: number = readDescriptorLimit(),
): WorkerLimits {
  const socketCount = Math.min(MAX_DEFAULT_CONCURRENCY, Math.floor(descriptorLimit * DESCRIPTOR_SHARE));
  const maxRequests = worker.concurrency ?? socketCount;
  return {
    maxRequests,
    maxOpenConnections: Math.max(maxRequests, socketCount),
    maxBytes: Math.max(MIN_BYTES_IN_FLIGHT, MIN_BODIES_IN_FLIGHT * limits.bodyBytes),
  };
}
