import { setImmediate as nextTick } from "node:timers/promises";
import { purgeAuditEntries, recordAudit } from "../access/audit.ts";
import type { PurgeResult } from "../api/hooklane.ts";
import type { Context } from "../runtime/context.ts";
import type { Database } from "../store/database.ts";
import { deleteInBatches } from "../store/delete-in-batches.ts";
import { markExpired, selectOldPending } from "../store/queries/history/held-deliveries.ts";
import { deleteSuperseded, selectRevisionCandidates } from "../store/queries/history/old-revisions.ts";
import { MAX_BATCH_WEIGHT } from "../store/queries/history/removal.ts";
import { RETENTION_RULES } from "../store/queries/history/retention.ts";
import { RETENTION_PERIODS, type RetentionPeriod } from "../store/queries/history/retention-checkpoints.ts";
import { deleteEmptyStats } from "../store/queries/history/stats-counters.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { groupByWeight, iteratePages, PAGE_SIZE, runWithHistoryLock } from "./batches.ts";
import { purgePeriods } from "./input.ts";
import { readNow } from "./lookups.ts";
import { beginScan, LATE_COMMIT_MS } from "./retention-checkpoint.ts";

/** However short the retention period, a held delivery is kept this long, so that a receiver has time to be repaired. */
const MIN_HELD_MS = 7 * 86_400_000;

type Periods = Partial<Record<RetentionPeriod, number>>;

/** Set in a worker's run, which can be aborted and may postpone deferred rows. Undefined in `purge`. */
type WorkerSignal = AbortSignal | undefined;

/** Applies one period, starting from its checkpoint. Returns the number of items removed. */
async function applyPeriod(
  { db, shardIndex }: Context,
  period: RetentionPeriod,
  ageMs: number,
  signal: WorkerSignal,
): Promise<number> {
  const rule = RETENTION_RULES[period];
  const scan = await beginScan(db, period, !signal);
  const cutoff = scan.now - ageMs + 1;
  if (scan.start >= cutoff) return 0;
  const progress = { reached: cutoff, firstDeferred: scan.now - LATE_COMMIT_MS, rereadRowCount: 0 };
  const markDeferred = (row: { createdAt: number } | undefined): void => {
    if (row) progress.firstDeferred = Math.min(progress.firstDeferred, row.createdAt);
  };
  let removedCount = 0;
  for await (const rows of iteratePages(
    (keyset) => db.run(rule.selectCandidates({ ...keyset, since: scan.start, until: cutoff })),
    ({ key }) => key,
  )) {
    markDeferred(rows.find(({ deferred }) => deferred));
    for (const group of groupByWeight(rows, ({ weight }) => weight, MAX_BATCH_WEIGHT)) {
      const { removed, finished } = await runWithHistoryLock(db, rule.remove(group, cutoff, shardIndex > 0));
      removedCount += removed;
      if (finished < group.length) markDeferred(group[0]);
    }
    progress.rereadRowCount += rows.filter(({ createdAt }) => createdAt < scan.previouslyReached).length;
    if (!signal?.aborted) continue;
    progress.reached = rows.at(-1)?.createdAt ?? scan.start;
    break;
  }
  await scan.saveProgress(progress);
  return removedCount;
}

/** Deletes revisions that were replaced, and endpoints that were deleted, more than `ageMs` ago and are no longer needed. */
async function purgeRevisions(db: Database, ageMs: number, signal: WorkerSignal): Promise<void> {
  const scan = await beginScan(db, "revisions", !signal);
  const cutoff = scan.now - Math.max(ageMs, LATE_COMMIT_MS);
  const progress = { reached: scan.start, firstDeferred: Number.MAX_SAFE_INTEGER, rereadRowCount: 0 };
  const markDeferred = (row: { key: number } | undefined): void => {
    if (row) progress.firstDeferred = Math.min(progress.firstDeferred, row.key - 1);
  };
  for (let hasMore = true; hasMore && !signal?.aborted; await nextTick()) {
    const rows = await db.run(selectRevisionCandidates(progress.reached, PAGE_SIZE));
    markDeferred(rows.find(({ createdAt }) => createdAt >= cutoff));
    const oldRows = rows.filter(({ createdAt, hasRemovable }) => hasRemovable && createdAt < cutoff);
    if (oldRows.length > 0 && (await runWithHistoryLock(db, deleteSuperseded(oldRows))).finished < oldRows.length)
      markDeferred(oldRows[0]);
    progress.rereadRowCount += rows.filter(({ key }) => key <= scan.previouslyReached).length;
    progress.reached = rows.at(-1)?.key ?? progress.reached;
    hasMore = rows.length === PAGE_SIZE;
  }
  await scan.saveProgress(progress);
}

/** Sets an expiry on each delivery that has been held for longer than its body may be kept. */
async function markHeldDeliveries(db: Database, periods: Periods, signal: WorkerSignal): Promise<void> {
  const { bodies = Number.POSITIVE_INFINITY, history = Number.POSITIVE_INFINITY } = periods;
  const maxHeldMs = Math.max(Math.min(bodies, history), MIN_HELD_MS);
  if (maxHeldMs === Number.POSITIVE_INFINITY) return;
  const cutoff = (await readNow(db)) - maxHeldMs;
  for (let afterId: number | undefined = 0; afterId !== undefined && !signal?.aborted; await nextTick()) {
    const rows: { id: number; heldSince: number | null }[] = await db.run(selectOldPending(cutoff, afterId, PAGE_SIZE));
    const ids = rows.filter(({ heldSince }) => heldSince !== null && heldSince < cutoff).map(({ id }) => id);
    if (ids.length > 0) await db.run(markExpired(ids));
    afterId = rows[PAGE_SIZE - 1]?.id;
  }
}

async function applyPeriods(context: Context, periods: Periods, signal: WorkerSignal): Promise<PurgeResult> {
  const { db } = context;
  const removed = { history: 0, bodies: 0, attemptResponses: 0, deliveryResponses: 0 };
  for (const period of RETENTION_PERIODS) {
    const ageMs = periods[period];
    if (ageMs !== undefined && !signal?.aborted) removed[period] = await applyPeriod(context, period, ageMs, signal);
  }
  if (periods.history !== undefined && !signal?.aborted) {
    await purgeRevisions(db, periods.history, signal);
    await deleteInBatches(db, deleteEmptyStats, signal);
  }
  return {
    eventsPurged: removed.bodies,
    deliveriesPurged: removed.deliveryResponses,
    attemptsPurged: removed.attemptResponses,
    eventsDeleted: removed.history,
  };
}

/** If `input` is passed, it replaces all of the configured periods. */
export async function purge(context: Context, input?: unknown): Promise<PurgeResult> {
  const { db, config } = context;
  const periods =
    input === undefined ? config.retention : parseOrThrow(purgePeriods, input, "INVALID_INPUT", "periods");
  await verifyShardCount(db, db.store);
  // The cutoff is read first, so that the purge cannot delete its own entry, which precedes every batch.
  const auditCutoff = periods.audit === undefined ? undefined : (await readNow(db)) - periods.audit;
  const details = { periods: { ...periods, automatic: undefined } };
  await recordAudit(context, { action: "data.purged", tenant: "", targetId: null, details });
  if (auditCutoff !== undefined) await purgeAuditEntries(db, auditCutoff);
  await markHeldDeliveries(db, periods, undefined);
  return applyPeriods(context, periods, undefined);
}

/** A maintenance task. It precedes the expiry task, which ends the marked deliveries and emits their notices. */
export async function expireHeldDeliveries({ db, config }: Context, signal: AbortSignal): Promise<void> {
  if (config.retention.automatic) await markHeldDeliveries(db, config.retention, signal);
}

/** A maintenance task that applies `retention`, unless `retention.automatic` is false. */
export async function applyRetention(context: Context, signal: AbortSignal): Promise<void> {
  const { db, config } = context;
  const { automatic, audit } = config.retention;
  if (!automatic) return;
  await applyPeriods(context, config.retention, signal);
  if (audit !== undefined) await purgeAuditEntries(db, (await readNow(db)) - audit, signal);
}
