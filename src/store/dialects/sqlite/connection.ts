import { setTimeout as sleep } from "node:timers/promises";
import { getErrorMessage, HooklaneError } from "../../../api/errors.ts";
import { nodeSqliteBridge } from "../../bridges/node-sqlite.ts";
import type { SqliteHandle } from "../../bridges/sqlite-handle.ts";
import { getErrorCode } from "../../database-errors.ts";
import { SQLITE_HANDLE_BUSY_MESSAGE } from "../../unavailability.ts";

const LOCK_TIMEOUT_MS = 60_000;
const MAX_RETRY_DELAY_MS = 10;

function isBusy(error: unknown): boolean {
  const code = getErrorCode(error, { bridges: [nodeSqliteBridge] });
  return code.startsWith("SQLITE_BUSY") || SQLITE_HANDLE_BUSY_MESSAGE.test(getErrorMessage(error));
}

/**
 * Runs `operation` once `handle` has no open transaction or iterator, `isReady` returns true, and no other connection
 * holds the lock. Inside the app's transaction, it would read uncommitted events and be undone by a rollback.
 */
export async function runWhenUnlocked<Result>(
  handle: SqliteHandle,
  isReady: () => boolean,
  operation: () => Result,
): Promise<Result> {
  const deadline = performance.now() + LOCK_TIMEOUT_MS;
  for (let delayMs = 1; performance.now() < deadline; delayMs = Math.min(delayMs + 1, MAX_RETRY_DELAY_MS)) {
    try {
      if (!handle.inTransaction && isReady()) return operation();
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
    await sleep(delayMs);
  }
  throw new HooklaneError(
    "DATABASE_UNAVAILABLE",
    `A transaction or an open iterate() has locked the SQLite database for ${LOCK_TIMEOUT_MS / 1_000} s. If this call is inside that transaction, pass it as { tx }. If it is inside the iterate() loop, read the rows with all().`,
  );
}

export function runInWriteTransaction<Result>(handle: SqliteHandle, operation: () => Result): Result {
  return runInTransaction(handle, "immediate", operation);
}

/**
 * Runs `operation` in one snapshot. Otherwise each of its statements would see what other connections committed after
 * the one before.
 */
export function runInReadTransaction<Result>(handle: SqliteHandle, operation: () => Result): Result {
  return runInTransaction(handle, "deferred", operation);
}

function runInTransaction<Result>(
  handle: SqliteHandle,
  mode: "immediate" | "deferred",
  operation: () => Result,
): Result {
  handle.exec(`begin ${mode}`);
  try {
    const result = operation();
    handle.exec("commit");
    return result;
  } finally {
    if (handle.inTransaction) handle.exec("rollback");
  }
}
