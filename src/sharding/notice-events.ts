import { runWithHistoryLock } from "../history/batches.ts";
import type { Context } from "../runtime/context.ts";
import { selectKeys } from "../store/queries/history/removal.ts";
import { publishOnce, selectNoticeEventsOf } from "../store/queries/shards.ts";
import { deleteEvents } from "../store/queries/tenant-deletion.ts";
import { awaitAll } from "./results.ts";
import type { ShardSet } from "./shard-set.ts";

const BATCH_SIZE = 500;

async function moveBatch(source: Context, target: Context, tenant: string): Promise<number> {
  const rows = await source.db.run(selectNoticeEventsOf(tenant, BATCH_SIZE));
  if (rows.length === 0) return 0;
  await target.db.run(publishOnce(rows.flatMap(({ body, ...event }) => (body === null ? [] : { ...event, body }))));
  target.wakeups.notifyOutboxChanged(undefined);
  await runWithHistoryLock(source.db, deleteEvents(selectKeys(rows)));
  return rows.length;
}

/**
 * A worker stores a notice event with the result that causes it, and so in that result's shard. This moves up to one
 * batch from each shard to the shard of `tenant`. An event keeps its id, so a repeated or concurrent move stores it once.
 * Returns whether more may remain.
 */
export async function moveNoticeEvents({ contexts, placement }: ShardSet, tenant: string): Promise<boolean> {
  const target = contexts[await placement.locate(tenant)] as Context;
  const sources = contexts.filter((context) => context !== target);
  return (await awaitAll(sources.map((source) => moveBatch(source, target, tenant)))).includes(BATCH_SIZE);
}
