import { setImmediate as nextTick } from "node:timers/promises";
import * as z from "zod/mini";
import type { Duration } from "../api/common.ts";
import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import type { Bridge, DialectName, HostRow } from "../store/bridges/bridge.ts";
import { ALL_BRIDGES } from "../store/bridges/built-in.ts";
import { findBridge, resolveTransactionBridge } from "../store/bridges/resolve.ts";
import { getErrorCode, isUniqueViolation } from "../store/database-errors.ts";
import { type Program, runAsync, runSync } from "../store/sql/program.ts";
import { duration, nameSchema, tx, withMethods } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { PRUNE_BATCH_SIZE, ReceivedTable } from "./received-table.ts";

export interface DeduplicatorOptions {
  /** Default `hooklane_received`. */
  table?: string;
  /** For a database library that is not built in. */
  bridge?: Bridge;
}

export interface ClaimOptions {
  /** The transaction in which the event is processed. */
  tx: object;
  /** Identifies the endpoint. An event has the same id at every endpoint, and each must process it. */
  scope: string;
}

/** `db` is a client of your database library, or a transaction. */
export interface Deduplicator {
  /** Creates the table if it is missing. */
  migrate(db: object): Promise<void>;
  /** Returns the SQL of `migrate`, for your own migration tool. By default it is valid on PostgreSQL and SQLite. */
  migrationSql(options?: { dialect?: DialectName }): string;
  /** Records `id`. Returns false if a committed transaction has already recorded it. */
  claim(id: string, options: ClaimOptions): Promise<boolean>;
  /** Like `claim`, for synchronous SQLite transactions. */
  claimSync(id: string, options: ClaimOptions): boolean;
  /** Deletes the ids recorded more than `olderThan` ago, and returns their count. */
  prune(db: object, options: { olderThan: Duration }): Promise<number>;
}

const deduplicatorOptions = z.strictObject({
  table: z._default(
    z.string().check(z.regex(/^[a-z_][a-z0-9_]{0,55}$/, "must be up to 56 lower-case letters, digits and underscores")),
    "hooklane_received",
  ),
  bridge: z.optional(withMethods<Bridge>("recognises", "inTransaction", "run")),
});
const claimOptions = z.strictObject({ tx, scope: nameSchema });
const migrationOptions = z.strictObject({ dialect: z._default(z.enum(["postgres", "sqlite", "mysql"]), "postgres") });
const pruneOptions = z.strictObject({ olderThan: duration() });

interface DriverHandle {
  bridge: Bridge;
  handle: unknown;
}

export function createDeduplicator(options: DeduplicatorOptions = {}): Deduplicator {
  const config = parseOrThrow(deduplicatorOptions, options, "INVALID_OPTION", "options");
  const bridges = [...(config.bridge ? [config.bridge] : []), ...ALL_BRIDGES];
  const getTable = ({ bridge }: DriverHandle): ReceivedTable => new ReceivedTable(config.table, bridge.dialect);

  function getBridge(handle: unknown, parameterName: "db" | "tx"): Bridge {
    const bridge = findBridge(handle, bridges);
    if (bridge) return bridge;
    const names = [...new Set(bridges.map((known) => known.name))].join(", ");
    const code = parameterName === "tx" ? "INVALID_TRANSACTION" : "INVALID_INPUT";
    throw new HooklaneError(code, `${parameterName} is missing or not recognised. Pass an object of ${names}.`);
  }

  function resolveDriver(db: object): DriverHandle {
    const dbBridge = getBridge(db, "db");
    const handle = dbBridge.inTransaction(db) ? db : (dbBridge.pool?.(db) ?? db);
    return { bridge: getBridge(handle, "db"), handle };
  }

  function prepareClaim(id: string, input: ClaimOptions): [DriverHandle, Program<boolean>] {
    const { tx: handle, scope } = parseOrThrow(claimOptions, input, "INVALID_INPUT", "options");
    const bridge = resolveTransactionBridge(handle, { bridges, dialect: getBridge(handle, "tx").dialect });
    const driver = { bridge, handle };
    return [driver, getTable(driver).claim(scope, parseOrThrow(nameSchema, id, "INVALID_INPUT", "webhook-id"))];
  }

  function translateError(error: unknown): unknown {
    if (getErrorCode(error, { bridges }) !== "42P01" && !getErrorMessage(error).includes("no such table")) return error;
    const message = `The table ${config.table} is missing. Call the deduplicator's migrate(db), or run its migrationSql().`;
    return new HooklaneError("SCHEMA_OUTDATED", message, { cause: error });
  }

  async function runProgram<Result>({ bridge, handle }: DriverHandle, program: Program<Result>): Promise<Result> {
    try {
      return await runAsync(program, (statement) => bridge.run(handle, statement));
    } catch (error) {
      throw translateError(error);
    }
  }

  return {
    async migrate(db) {
      const driver = resolveDriver(db);
      await runProgram(driver, getTable(driver).create());
    },

    migrationSql(input = {}) {
      const { dialect } = parseOrThrow(migrationOptions, input, "INVALID_INPUT", "options");
      return `${new ReceivedTable(config.table, dialect).getDefinitions().join("\n")}\n`;
    },

    async claim(id, input) {
      const [driver, program] = prepareClaim(id, input);
      return runProgram(driver, program).catch((error) => {
        if (driver.bridge.dialect === "mysql" && isUniqueViolation(error, { bridges })) return false;
        throw error;
      });
    },

    claimSync(id, input) {
      const [driver, program] = prepareClaim(id, input);
      if (!driver.bridge.synchronous) {
        throw new HooklaneError(
          "INVALID_TRANSACTION",
          "claimSync needs a synchronous SQLite transaction, such as better-sqlite3's. With this one, await claim instead.",
        );
      }
      try {
        return runSync(program, (statement) => driver.bridge.run(driver.handle, statement) as readonly HostRow[]);
      } catch (error) {
        throw translateError(error);
      }
    },

    async prune(db, input) {
      const { olderThan } = parseOrThrow(pruneOptions, input, "INVALID_INPUT", "options");
      const driver = resolveDriver(db);
      for (let pruned = 0; ; await nextTick()) {
        const count = await runProgram(driver, getTable(driver).pruneBatch(olderThan));
        pruned += count;
        if (count < PRUNE_BATCH_SIZE) return pruned;
      }
    },
  };
}
