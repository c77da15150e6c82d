import type { Bridge } from "./bridge.ts";
import { runSqliteStatement, type SqliteHandle } from "./sqlite-handle.ts";

export const betterSqlite3Bridge = {
  name: "better-sqlite3",
  dialect: "sqlite",
  synchronous: true,
  recognises: (candidate) => "prepare" in candidate && "pragma" in candidate,
  inTransaction: (handle) => handle.inTransaction,
  run: runSqliteStatement,
} satisfies Bridge<SqliteHandle>;
