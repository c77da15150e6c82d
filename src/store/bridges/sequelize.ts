import type { Bridge, DialectName, HostRow, Statement } from "./bridge.ts";
import { mysql2Bridge, queryMysql2 } from "./mysql2.ts";
import { pgBridge } from "./pg.ts";

interface Sequelize {
  getDialect(): string;
  readonly connectionManager: {
    getConnection(options: { type: "write" }): Promise<object>;
    releaseConnection(connection: object): unknown;
  };
}

interface Transaction {
  readonly sequelize: Sequelize;
  readonly connection?: object;
  /** `commit` or `rollback` once it has ended. */
  readonly finished?: string;
  readonly parent?: Transaction;
}

function isOpen({ connection, finished, parent }: Transaction): boolean {
  return connection !== undefined && finished === undefined && (!parent || isOpen(parent));
}

async function queryPg(connection: object, { text, params }: Statement): Promise<readonly HostRow[]> {
  const client = connection as { query(text: string, values: readonly unknown[]): Promise<{ rows: HostRow[] }> };
  return (await client.query(text, params)).rows;
}

/** Runs statements on the driver's connection: `sequelize.query` would log them and join the surrounding transaction. */
function createSequelizeBridge(
  dialect: DialectName,
  driver: Bridge,
  queryPooled: typeof queryPg,
): Bridge<Sequelize | Transaction> {
  return {
    name: "Sequelize",
    dialect,
    recognises(candidate) {
      const sequelize: Partial<Sequelize> =
        "afterCommit" in candidate ? Object((candidate as object as Transaction).sequelize) : candidate;
      return sequelize.connectionManager !== undefined && sequelize.getDialect?.() === dialect;
    },
    inTransaction: (handle) => "sequelize" in handle && isOpen(handle),
    async run(handle, statement) {
      if ("sequelize" in handle) return driver.run(handle.connection, statement);
      const connection = await handle.connectionManager.getConnection({ type: "write" });
      try {
        return await queryPooled(connection, statement);
      } finally {
        handle.connectionManager.releaseConnection(connection);
      }
    },
  };
}

export const sequelizePostgresBridge = createSequelizeBridge("postgres", pgBridge, queryPg);

export const sequelizeMysqlBridge = createSequelizeBridge("mysql", mysql2Bridge, queryMysql2);
