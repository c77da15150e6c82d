import type { DatabaseSync, StatementSync } from "node:sqlite";
import type { Bridge } from "./bridge.ts";
import { runSqliteStatement, type SqliteHandle } from "./sqlite-handle.ts";

/** `node:sqlite` reports result codes as numbers. These are the ones that Hooklane classifies. */
const RESULT_CODE_NAMES: Readonly<Record<number, string>> = {
  3: "PERM",
  5: "BUSY",
  7: "NOMEM",
  8: "READONLY",
  10: "IOERR",
  11: "CORRUPT",
  13: "FULL",
  14: "CANTOPEN",
  18: "TOOBIG",
  19: "CONSTRAINT",
  20: "MISMATCH",
  26: "NOTADB",
  1555: "CONSTRAINT_PRIMARYKEY",
};

/** The low byte of an extended result code is its primary code. */
const PRIMARY_CODE_MASK = 0xff;

const handles = new WeakMap<DatabaseSync, SqliteHandle>();

function createHandle(database: DatabaseSync): SqliteHandle {
  function prepareStatement(text: string): StatementSync {
    const statement = database.prepare(text);
    // Overrides the connection's `returnArrays` option.
    statement.setReturnArrays(false);
    return statement;
  }

  return {
    get inTransaction() {
      return database.isOpen && database.isTransaction;
    },
    exec: (text) => database.exec(text),
    prepare(text) {
      let statement = prepareStatement(text);
      function callStatement<Result>(call: () => Result): Result {
        try {
          return call();
        } catch (error) {
          // `close()` finalizes cached statements, and `open()` can then reopen the same object.
          if ((error as { code?: unknown }).code !== "ERR_INVALID_STATE") throw error;
          statement = prepareStatement(text);
          return call();
        }
      }
      return {
        all: (params) => callStatement(() => statement.all(...(params as string[]))),
        run: (params) => callStatement(() => statement.run(...(params as string[]))),
      };
    },
  };
}

export function wrapNodeSqlite(database: DatabaseSync): SqliteHandle {
  return handles.getOrInsertComputed(database, createHandle);
}

export const nodeSqliteBridge = {
  name: "node:sqlite",
  dialect: "sqlite",
  synchronous: true,
  recognises: (candidate) => "prepare" in candidate && "applyChangeset" in candidate,
  inTransaction: (database) => wrapNodeSqlite(database).inTransaction,
  run: (database, statement) => runSqliteStatement(wrapNodeSqlite(database), statement),
  sqlState(error) {
    const { code, errcode }: { code?: unknown; errcode?: number } = Object(error);
    if (code !== "ERR_SQLITE_ERROR" || errcode === undefined) return undefined;
    const name = RESULT_CODE_NAMES[errcode] ?? RESULT_CODE_NAMES[errcode & PRIMARY_CODE_MASK];
    return name && `SQLITE_${name}`;
  },
} satisfies Bridge<DatabaseSync>;
