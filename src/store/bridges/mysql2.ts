import type { Bridge, HostRow, Statement } from "./bridge.ts";
import { createTransactionEndedError, redactStatementValues } from "./driver-errors.ts";
import { getMysqlSqlState } from "./mysql-errors.ts";

interface CallbackHandle {
  readonly config: { typeCast?: unknown; connectionConfig?: { typeCast?: unknown } };
  query(options: object, callback: (error: Error | null, result: unknown) => void): unknown;
}

/** A pool or a connection, of the callback API or of `mysql2/promise`. */
type Mysql2Handle = CallbackHandle | { readonly pool: CallbackHandle } | { readonly connection: CallbackHandle };

const SERVER_STATUS = { inTransaction: 1, autocommit: 2 };

function unwrapHandle(handle: Mysql2Handle): CallbackHandle {
  if (!("Promise" in handle)) return handle as CallbackHandle;
  return "pool" in handle ? handle.pool : (handle as { connection: CallbackHandle }).connection;
}

const isPool = (handle: Mysql2Handle): boolean => "getConnection" in handle;

/** A statement returns its rows or a summary, and a procedure a list that starts with its rows. */
export function toMysqlRows(result: unknown): readonly HostRow[] {
  if (!Array.isArray(result)) return [];
  return Array.isArray(result[0]) ? result[0] : result;
}

/** mysql2 copies the statement, with its values, into the error. */
export function redactMysqlError(error: Error): Error {
  return redactStatementValues(error, error.message, ["sql"]);
}

const keepValue = (_field: unknown, readValue: () => unknown): unknown => readValue();

/** The options override those of the app's client that change the shape of a row. */
function sendQuery(handle: Mysql2Handle, sql: string, values: readonly unknown[] = []): Promise<unknown> {
  const client = unwrapHandle(handle);
  // Only a function overrides the client's `typeCast` function, and rows are parsed faster without one.
  const typeCast = typeof (client.config.connectionConfig ?? client.config).typeCast === "function" ? keepValue : true;
  const options = { sql, values, rowsAsArray: false, nestTables: false, typeCast, namedPlaceholders: false };
  return new Promise((resolve, reject) => {
    client.query(options, (error, result) => (error ? reject(redactMysqlError(error)) : resolve(result)));
  });
}

export async function queryMysql2(handle: object, { text, params }: Statement): Promise<readonly HostRow[]> {
  return toMysqlRows(await sendQuery(handle as Mysql2Handle, text, params));
}

async function assertInTransaction(connection: Mysql2Handle): Promise<void> {
  const { serverStatus } = (await sendQuery(connection, "do 0")) as { serverStatus: number };
  const isAutocommitting = serverStatus & SERVER_STATUS.autocommit && !(serverStatus & SERVER_STATUS.inTransaction);
  if (isAutocommitting) throw createTransactionEndedError("mysql2");
}

export const mysql2Bridge: Bridge<Mysql2Handle> = {
  name: "mysql2",
  dialect: "mysql",
  recognises: (candidate) => ["query", "execute", "escapeId", "format"].every((member) => member in candidate),
  // mysql2 does not track transactions. Hooklane's procedure checks on the server, and `run` does for a plain insert.
  inTransaction: (handle) => !isPool(handle),
  pool: (client) => (isPool(client) ? client : undefined),
  async run(handle, statement) {
    if (!isPool(handle) && statement.text.startsWith("insert")) await assertInTransaction(handle);
    return queryMysql2(handle, statement);
  },
  sqlState: getMysqlSqlState,
};
