import { getProcessGlobal } from "../util/process-global.ts";
import type { Context } from "./context.ts";

interface StartableWorker {
  readonly isStarted: boolean;
}

/** The database id of each worker that has been started in this process. */
const databaseIdsByWorker = getProcessGlobal("startedWorkers", () => new Map<WeakRef<StartableWorker>, string>());

/**
 * Call after `worker` has started. Hot module reloading evaluates the app's module again without stopping the worker
 * that it started before, which then keeps delivering with the old options, filters, transforms and listeners.
 */
export async function warnOfDuplicateWorkers(context: Context, worker: StartableWorker): Promise<void> {
  // Tests intentionally run several workers on one database, and only tests set `clock`.
  if (context.config.clock) return;
  // The id cipher's key is random for each database, so any id identifies it, whichever client or URL leads to it.
  const databaseId = (await context.loadIdCipher().catch(() => undefined))?.toUuid(1);
  // A sharded worker also starts while the first shard is unavailable.
  if (databaseId === undefined) return;
  let otherWorkerCount = 0;
  let isRegistered = false;
  for (const [reference, id] of databaseIdsByWorker) {
    const other = reference.deref();
    if (!other?.isStarted) databaseIdsByWorker.delete(reference);
    else if (other === worker) isRegistered = true;
    else if (id === databaseId) otherWorkerCount++;
  }
  if (isRegistered) return;
  databaseIdsByWorker.set(new WeakRef(worker), databaseId);
  if (otherWorkerCount === 0) return;
  context.config.logger.warn(
    { otherWorkerCount },
    `This process already runs ${otherWorkerCount} other Hooklane worker(s) on this database. After a hot reload, they keep delivering with the old code and options. Store the instance on globalThis, and close() the previous one before start().`,
  );
}
