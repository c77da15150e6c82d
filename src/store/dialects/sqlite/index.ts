import BetterSqlite3 from "better-sqlite3";
import * as z from "zod/mini";
import { getErrorMessage, HooklaneError } from "../../../api/errors.ts";
import { parseOrThrow } from "../../../validation/parse.ts";
import type { Bridge } from "../../bridges/bridge.ts";
import { SQLITE_BRIDGES } from "../../bridges/built-in.ts";
import { resolveSqliteHandle } from "../../bridges/resolve.ts";
import { runSqliteStatement, type SqliteHandle } from "../../bridges/sqlite-handle.ts";
import { type Program, runSync } from "../../sql/program.ts";
import type { Store } from "../../store.ts";
import { compileForSqlite } from "./compile.ts";
import { runInReadTransaction, runInWriteTransaction, runWhenUnlocked } from "./connection.ts";
import { SqliteCopyGuard } from "./copy-guard.ts";
import { inspectSqlite, migrateSqlite } from "./migrate.ts";
import { NAMESPACE } from "./namespace.ts";

export { renderMigrationSql } from "./migration-script.ts";

export interface SqliteOptions {
  /** Bridges to other libraries, for `{ tx }`. They are tried before the built-in ones. */
  bridges?: readonly Bridge[];
}

const optionsSchema = z.strictObject({ bridges: z._default(z.array(z.custom<Bridge>()), []) });

const PRAGMAS = [
  "journal_mode = wal",
  // better-sqlite3 lowers this in WAL mode, and a power failure could then lose a commit.
  "synchronous = full",
  "secure_delete = on",
  // Statement journals larger than 64 KiB would otherwise spill to a temporary file.
  "temp_store = memory",
];

/** At least two characters, because a single letter is a Windows drive. */
const URL_SCHEME = /^\s*[a-z][a-z0-9+]+:/i;

function openDatabase(path: string): BetterSqlite3.Database {
  // The driver would create a file named "file:app.db", and the error below would show a server's password.
  if (URL_SCHEME.test(path)) {
    throw new HooklaneError("INVALID_OPTION", 'sqlite() was given a URL. Pass the path alone, such as "app.db".');
  }
  try {
    // With a busy timeout, the driver would block the event loop while it waits for a lock.
    return new BetterSqlite3(path, { timeout: 0 });
  } catch (cause) {
    throw new HooklaneError("DATABASE_UNAVAILABLE", `Cannot open ${JSON.stringify(path)}: ${getErrorMessage(cause)}`, {
      cause,
    });
  }
}

/** Returns no guard for an in-memory database, or on Windows, where locks belong to the handle. */
function createCopyGuard(handle: SqliteHandle): SqliteCopyGuard | null {
  // This pragma does not read the database, so it acquires no lock.
  const [main] = handle.prepare("pragma database_list").all([]) as { file: string }[];
  return main?.file && process.platform !== "win32" ? new SqliteCopyGuard(main.file, handle) : null;
}

/** Stores Hooklane's data in SQLite: a file, `":memory:"`, or the app's own better-sqlite3 or `node:sqlite` database. */
export function sqlite(source: string | object, options: SqliteOptions = {}): Store {
  const { bridges } = parseOrThrow(optionsSchema, options, "INVALID_OPTION", "sqlite options");
  const ownHandle = typeof source === "string" && source.trim() !== "" ? openDatabase(source) : null;
  const handle = resolveSqliteHandle(ownHandle ?? source);
  // The app's handle may not be open yet, so its guard is created on first use.
  let copyGuard = ownHandle ? createCopyGuard(handle) : undefined;
  let isConfigured = ownHandle === null;

  function configureConnection(): void {
    if (isConfigured) return;
    // Changing the journal mode needs the write lock, so it cannot be done synchronously on opening.
    for (const pragma of PRAGMAS) handle.exec(`pragma ${pragma}`);
    isConfigured = true;
  }

  function attachToFile(): void {
    configureConnection();
    handle.prepare("pragma schema_version").all([]);
  }

  function withHandle<Result>(writes: boolean, operation: () => Result): Promise<Result> {
    function isReady(): boolean {
      if (copyGuard === undefined) copyGuard = createCopyGuard(handle);
      if (copyGuard) return copyGuard.verify(writes, attachToFile);
      configureConnection();
      return true;
    }
    return runWhenUnlocked(handle, isReady, operation);
  }

  function execute<Result>(
    start: () => Program<Result>,
    writes: boolean,
    _isIdempotent?: boolean,
    needsSnapshot = false,
  ): Promise<Result> {
    const operation = (): Result => runSync(start(), (statement) => runSqliteStatement(handle, statement));
    if (writes) return withHandle(true, () => runInWriteTransaction(handle, operation));
    return withHandle(false, needsSnapshot ? () => runInReadTransaction(handle, operation) : operation);
  }

  return {
    ...NAMESPACE,
    bridges: [...bridges, ...SQLITE_BRIDGES],
    hints: null,
    compile: (query) => compileForSqlite(query, NAMESPACE),
    execute,
    inspect: () => withHandle(false, () => inspectSqlite(handle)),
    migrate: () => migrateSqlite(handle, (operation) => withHandle(true, operation)),
    async close() {
      if (ownHandle && copyGuard?.canClose() !== false) ownHandle.close();
    },
  };
}
