import type { Bridge, HostRow } from "./bridge.ts";
import { isInTransaction, type PgConnection, runIfInTransaction } from "./pg-transaction.ts";

interface PgHandle extends PgConnection {
  query(text: string, values: readonly unknown[]): Promise<{ rows: HostRow[] }>;
}

const isPool = (handle: object): boolean => "totalCount" in handle;

export const pgBridge: Bridge<PgHandle> = {
  name: "pg",
  dialect: "postgres",
  recognises: (candidate) => "query" in candidate && (isPool(candidate) || "escapeLiteral" in candidate),
  inTransaction: (handle) => !isPool(handle) && isInTransaction(handle),
  pool: (client) => (isPool(client) ? client : undefined),
  async run(handle, statement) {
    return (await runIfInTransaction("pg", handle, statement, (values) => handle.query(statement.text, values))).rows;
  },
};
