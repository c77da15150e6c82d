import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import type { Backlog, WorkerStatus } from "../api/hooklane.ts";
import { readStoredHealthState, type StoredHealthState } from "../health/check-health.ts";
import { withTimeout } from "../util/timeout.ts";
import { getWorkerId } from "./lease-ids.ts";
import { sumCounts } from "./results.ts";
import type { ShardSet } from "./shard-set.ts";

/** Shorter than the timeout of `checkHealth`, so that the other shards are still reported. */
const SHARD_TIMEOUT_MS = 8_000;

const AGE_FIELDS = ["oldestUnroutedAgeMs", "oldestPendingAgeMs", "oldestDueAgeMs"] as const;

function mergeBacklogs(backlogs: readonly Backlog[]): Backlog {
  const merged = sumCounts(backlogs);
  for (const field of AGE_FIELDS) {
    const ages = backlogs.flatMap((backlog) => backlog[field] ?? []);
    merged[field] = ages.length > 0 ? Math.max(...ages) : null;
  }
  return merged;
}

/** A worker has a lease in each shard. */
function mergeLeases(leases: readonly WorkerStatus[]): WorkerStatus[] {
  const byStartTime = leases.toSorted((left, right) => left.startedAt.getTime() - right.startedAt.getTime());
  return Array.from(
    Map.groupBy(byStartTime, ({ id }) => getWorkerId(Number(id))),
    ([workerId, workerLeases]) => ({
      ...sumCounts(workerLeases),
      id: String(workerId),
      routing: workerLeases.some(({ routing }) => routing),
      seenAt: new Date(Math.max(...workerLeases.map(({ seenAt }) => seenAt.getTime()))),
      problem: [...new Set(workerLeases.flatMap(({ problem }) => problem?.split("\n") ?? []))].join("\n") || null,
    }),
  );
}

/** Sums the shards that can be read, and reports each of the others. Rejects if none can be read. */
export async function readShardedHealthState({ contexts }: ShardSet): Promise<StoredHealthState> {
  const reads = await Promise.allSettled(
    contexts.map((context) =>
      withTimeout(readStoredHealthState(context), SHARD_TIMEOUT_MS, () => {
        throw new Error(`It did not respond within ${SHARD_TIMEOUT_MS} ms.`);
      }),
    ),
  );
  const states = reads.flatMap((read) => (read.status === "fulfilled" ? read.value : []));
  const errors = reads.flatMap((read) => (read.status === "rejected" ? read.reason : []));
  const mismatch = errors.find((error) => error instanceof HooklaneError && error.code === "SHARD_COUNT_MISMATCH");
  if (mismatch || states.length === 0) throw mismatch ?? errors[0];
  const workers = mergeLeases(states.flatMap((state) => state.workers));
  const shardProblems = reads.flatMap((read, index) => {
    if (read.status === "rejected") return `Shard ${index} cannot be read: ${getErrorMessage(read.reason)}`;
    const { backlog, workers: shardWorkers } = read.value;
    if (workers.length === 0 || shardWorkers.length > 0 || backlog.unrouted + backlog.due === 0) return [];
    return `Events are waiting in shard ${index}, where no worker has a lease. Start a worker with shards: ${contexts.length}.`;
  });
  return {
    ...sumCounts(states),
    backlog: mergeBacklogs(states.map(({ backlog }) => backlog)),
    endpoints: sumCounts(states.map(({ endpoints }) => endpoints)),
    workers,
    blockedReason: states.find(({ blockedReason }) => blockedReason !== null)?.blockedReason ?? null,
    shardProblems,
  };
}
