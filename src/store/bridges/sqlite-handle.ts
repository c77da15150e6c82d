import { LRUCache } from "lru-cache";
import type { HostRow, Statement } from "./bridge.ts";

interface PreparedStatement {
  all(params: readonly unknown[]): unknown[];
  run(params: readonly unknown[]): unknown;
}

/** A synchronous SQLite connection: the subset of better-sqlite3's `Database` that Hooklane uses. */
export interface SqliteHandle {
  readonly inTransaction: boolean;
  prepare(text: string): PreparedStatement;
  exec(text: string): unknown;
}

const MAX_CACHED_STATEMENTS = 200;

const statementCaches = new WeakMap<SqliteHandle, LRUCache<string, PreparedStatement>>();

export function runSqliteStatement(handle: SqliteHandle, { text, params, returnsRows }: Statement): HostRow[] {
  const prepared = statementCaches
    .getOrInsertComputed(
      handle,
      () => new LRUCache({ max: MAX_CACHED_STATEMENTS, memoMethod: (sql) => handle.prepare(sql) }),
    )
    .memo(text);
  if (returnsRows) return prepared.all(params) as HostRow[];
  prepared.run(params);
  return [];
}
