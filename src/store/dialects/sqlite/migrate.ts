import { setTimeout as sleep } from "node:timers/promises";
import type { SqliteHandle } from "../../bridges/sqlite-handle.ts";
import {
  BACKFILL_BATCH_SIZE,
  finishBackfill,
  PROGRESS_TABLE,
  runBackfillBatch,
  SELECT_LAST_BATCH,
} from "../../schema/backfill.ts";
import { findBackfill } from "../../schema/migration.ts";
import { MIGRATIONS, READ_VERSION, rejectNewerSchema, SCHEMA_VERSION } from "../../schema/migrations.ts";
import { toText } from "../../sql/render.ts";
import type { SchemaStatus } from "../../store.ts";
import { runInWriteTransaction } from "./connection.ts";
import { renderScript, type ScriptPlan } from "./migration-script.ts";
import { NAMESPACE } from "./namespace.ts";

/** SQLite's busy handler retries every 100 ms at the slowest, so a waiting writer gets the lock in this pause. */
const TRANSACTION_PAUSE_MS = 110;

function hasTable(handle: SqliteHandle, name: string): boolean {
  return handle.prepare("select 1 from sqlite_schema where name = ?").all([NAMESPACE.prefix + name]).length > 0;
}

function readPlan(handle: SqliteHandle): ScriptPlan {
  const [row] = hasTable(handle, "migrations") ? handle.prepare(toText(READ_VERSION, NAMESPACE)).all([]) : [];
  const from = Number((row as { version: string } | undefined)?.version ?? 0);
  return { from, to: SCHEMA_VERSION, hasUnfinishedBackfill: hasTable(handle, PROGRESS_TABLE) };
}

export function inspectSqlite(handle: SqliteHandle): SchemaStatus {
  const plan = readPlan(handle);
  const script = renderScript(plan);
  return { version: plan.from, script, isCompatible: script === "" };
}

/** Runs the schema changes, or else one batch of their backfill. Returns whether the migration has finished. */
function runNextStep(handle: SqliteHandle, batchSize: number): boolean {
  const plan = readPlan(handle);
  rejectNewerSchema({ version: plan.from });
  const backfill = plan.hasUnfinishedBackfill ? findBackfill(MIGRATIONS[plan.from - 1]) : undefined;
  if (backfill && plan.from === plan.to) {
    handle.exec(toText(runBackfillBatch(backfill, batchSize), NAMESPACE));
    const isLastBatch = handle.prepare(toText(SELECT_LAST_BATCH, NAMESPACE)).all([]).length > 0;
    if (isLastBatch) handle.exec(toText(finishBackfill(backfill), NAMESPACE));
  } else {
    handle.exec(renderScript({ ...plan, defersBackfill: plan.from > 0 }));
  }
  return !hasTable(handle, PROGRESS_TABLE);
}

/** `whenWritable` runs an operation once no other connection or transaction has the write lock. */
export async function migrateSqlite(
  handle: SqliteHandle,
  whenWritable: (operation: () => boolean) => Promise<boolean>,
  backfillBatchSize = BACKFILL_BATCH_SIZE,
): Promise<void> {
  while (!(await whenWritable(() => runInWriteTransaction(handle, () => runNextStep(handle, backfillBatchSize))))) {
    await sleep(TRANSACTION_PAUSE_MS);
  }
}
