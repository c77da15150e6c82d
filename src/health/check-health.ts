import { getErrorMessage } from "../api/errors.ts";
import type { Backlog, EndpointHealth, Health, WorkerStatus } from "../api/hooklane.ts";
import type { Context } from "../runtime/context.ts";
import { selectBacklog, selectLiveWorkers } from "../store/queries/health.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import { withTimeout } from "../util/timeout.ts";

const DATABASE_TIMEOUT_MS = 10_000;
const MAX_UNROUTED_AGE_MS = 60_000;

export interface StoredHealthState {
  backlog: Backlog;
  endpoints: EndpointHealth;
  workers: WorkerStatus[];
  blockedReason: string | null;
  stalledCount: number;
  /** The problems of single shards. */
  shardProblems?: string[];
}

export async function readStoredHealthState({ db }: Context): Promise<StoredHealthState> {
  const [[backlogRow], workers] = await Promise.all([
    db.run(selectBacklog),
    db.run(selectLiveWorkers),
    verifyShardCount(db, db.store),
  ]);
  const row = backlogRow as NonNullable<typeof backlogRow>;
  const getAgeMs = (since: number | null): number | null => (since === null ? null : Math.max(0, row.now - since));
  return {
    backlog: {
      unrouted: row.unrouted,
      oldestUnroutedAgeMs: getAgeMs(row.unroutedSince),
      scheduled: row.scheduled,
      pending: row.pending,
      oldestPendingAgeMs: getAgeMs(row.pendingSince),
      due: row.due,
      oldestDueAgeMs: getAgeMs(row.dueSince),
      held: row.held,
      blocked: row.blocked,
    },
    endpoints: { failing: row.failingEndpoints, blocked: row.blockedEndpoints },
    workers: workers.map((worker) => ({
      ...worker,
      id: String(worker.id),
      routing: worker.routing > 0,
      busyLanes: Math.max(0, worker.busyLanes),
      startedAt: new Date(worker.startedAt),
      seenAt: new Date(worker.seenAt),
    })),
    blockedReason: row.blockedReason,
    stalledCount: row.stalled,
  };
}

/** Returns the problems that are visible in the database, and are therefore the same in every process. */
function listBacklogProblems({
  backlog,
  endpoints,
  workers,
  blockedReason,
  stalledCount,
}: StoredHealthState): string[] {
  const { unrouted, due, blocked, oldestUnroutedAgeMs } = backlog;
  const hasWorker = workers.length > 0;
  return [
    !hasWorker &&
      unrouted + due > 0 &&
      `Events are waiting, but no worker is alive (unrouted events: ${unrouted}, due deliveries: ${due}). ` +
        'Run "hooklane worker", or "hooklane serve" without --no-worker. An app that embeds the library calls start() or drain().',
    hasWorker &&
      (oldestUnroutedAgeMs ?? 0) > MAX_UNROUTED_AGE_MS &&
      `An event has waited over a minute to be routed (unrouted events: ${unrouted}).`,
    blocked > 0 &&
      `No worker can send to some endpoints (endpoints: ${endpoints.blocked}, blocked deliveries: ${blocked}): ${blockedReason}`,
    hasWorker &&
      stalledCount > 0 &&
      `Due deliveries are not being sent although a worker is alive (stalled deliveries: ${stalledCount}). ` +
        "Check the workers' logs, and add a worker if they are at their concurrency limit.",
  ].filter((problem) => problem !== false);
}

/** Returns each distinct error that a worker has stored with its lease, except those in `localErrors`. */
function listWorkerProblems(workers: readonly WorkerStatus[], localErrors: readonly string[]): string[] {
  const workerNameByError = new Map(
    workers.flatMap(({ name, problem }) => (problem ? problem.split("\n").map((error) => [error, name] as const) : [])),
  );
  for (const error of localErrors) workerNameByError.delete(error);
  return [...workerNameByError].map(([error, name]) => `Worker ${name}: ${error}`);
}

/** Never rejects: an unreadable database is reported in the result. */
export async function checkHealth(
  context: Context,
  running: boolean,
  readState: () => Promise<StoredHealthState> = () => readStoredHealthState(context),
): Promise<Health> {
  const localErrors = context.notices.getRecentErrors();
  try {
    const state = await withTimeout(readState(), DATABASE_TIMEOUT_MS, () => {
      throw new Error(`It did not respond within ${DATABASE_TIMEOUT_MS} ms.`);
    });
    const { backlog, endpoints, workers, shardProblems = [] } = state;
    const problems = [
      ...shardProblems,
      ...localErrors,
      ...listWorkerProblems(workers, localErrors),
      ...listBacklogProblems(state),
    ];
    const database = { reachable: true, error: null };
    return { ok: problems.length === 0, problems, database, running, backlog, endpoints, workers };
  } catch (cause) {
    const error = getErrorMessage(cause);
    const problems = [`The database cannot be read: ${error}`, ...localErrors];
    const database = { reachable: false, error };
    return { ok: false, problems, database, running, backlog: null, endpoints: null, workers: [] };
  }
}
