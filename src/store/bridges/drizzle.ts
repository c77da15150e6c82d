import { getErrorMessage } from "../../api/errors.ts";
import type { Bridge, HostRow } from "./bridge.ts";
import { createTransactionEndedError, redactStatementValues } from "./driver-errors.ts";
import { mysql2Bridge } from "./mysql2.ts";
import { pgBridge } from "./pg.ts";
import { runIfInTransaction } from "./pg-transaction.ts";
import { isPostgresJsTransactionEnded, postgresJsBridge } from "./postgres-js.ts";
import { runSqliteStatement, type SqliteHandle } from "./sqlite-handle.ts";

interface DrizzleHandle<Driver = object> {
  readonly dialect?: object;
  readonly session: { readonly client?: Driver };
  /** Returns the underlying driver's result unchanged. */
  execute(query: object): PromiseLike<{ rows: HostRow[] } | HostRow[]>;
}

const ENTITY_KIND = Symbol.for("drizzle:entityKind");

function getEntityKind(value: object | undefined): string {
  return (value?.constructor as { [ENTITY_KIND]?: string } | undefined)?.[ENTITY_KIND] ?? "";
}

const isTransaction = (handle: object): boolean => getEntityKind(handle).endsWith("Transaction");

function findDriverBridge({ session: { client } }: DrizzleHandle): Bridge | undefined {
  return client && [pgBridge, postgresJsBridge].find((bridge) => bridge.recognises(client));
}

async function execute(handle: DrizzleHandle, sql: string, params: readonly unknown[]): Promise<HostRow[]> {
  try {
    const result = await handle.execute({ getSQL: () => ({ toQuery: () => ({ sql, params }) }) });
    return Array.isArray(result) ? result : result.rows;
  } catch (error) {
    const { cause = error } = error as Error;
    if (isPostgresJsTransactionEnded(cause)) throw createTransactionEndedError("Drizzle", cause);
    throw redactStatementValues(error as Error, getErrorMessage(cause), ["params"]);
  }
}

export const drizzlePostgresBridge: Bridge<DrizzleHandle> = {
  name: "Drizzle",
  dialect: "postgres",
  recognises: (candidate) => getEntityKind((candidate as DrizzleHandle).dialect) === "PgDialect",
  // Drizzle does not track whether its transaction has ended, but the underlying driver may.
  inTransaction: (handle) =>
    isTransaction(handle) && findDriverBridge(handle)?.inTransaction(handle.session.client) !== false,
  pool(client) {
    const driver = findDriverBridge(client);
    return driver ? driver.pool?.(client.session.client) : client;
  },
  run(handle, statement) {
    const pgClient = findDriverBridge(handle) === pgBridge ? handle.session.client : undefined;
    return runIfInTransaction("Drizzle", pgClient, statement, (values) => execute(handle, statement.text, values));
  },
};

export const drizzleSqliteBridge: Bridge<{ session: { client: SqliteHandle } }> = {
  name: "Drizzle",
  dialect: "sqlite",
  synchronous: true,
  recognises: (candidate) => getEntityKind((candidate as DrizzleHandle).session) === "BetterSQLiteSession",
  inTransaction: (handle) => isTransaction(handle) && handle.session.client.inTransaction,
  run: (handle, statement) => runSqliteStatement(handle.session.client, statement),
};

export const drizzleMysqlBridge: Bridge<{ session: { client: Parameters<typeof mysql2Bridge.run>[0] } }> = {
  name: "Drizzle",
  dialect: "mysql",
  recognises: (candidate) => getEntityKind((candidate as DrizzleHandle).session) === "MySql2Session",
  inTransaction: isTransaction,
  pool: (client) => mysql2Bridge.pool?.(client.session.client),
  run: (handle, statement) => mysql2Bridge.run(handle.session.client, statement),
};
