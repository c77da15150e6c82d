import { randomBytes } from "node:crypto";
import { mysql } from "hooklane/mysql";
import mysql2 from "mysql2/promise";
import { inject, onTestFinished } from "vitest";
import { mysql2Bridge, queryMysql2 } from "../../src/store/bridges/mysql2.ts";
import { toMysqlSpelling } from "../../src/store/dialects/mysql/spelling.ts";
import type { TemporaryDatabase } from "./postgres.ts";

/** Undefined on a machine without a server: use `describe.skipIf(!mysqlUrl)`. */
export const mysqlUrl: string | undefined = inject("mysqlUrl");

/** Runs SQL on a connection of its own. */
export async function queryMysqlOnce(url: string, text: string, values?: unknown[]) {
  const connection = await mysql2.createConnection(url);
  try {
    return (await connection.query(text, values))[0] as Record<string, unknown>[];
  } finally {
    await connection.end();
  }
}

/** Ends the connections that use the database `name`. */
export async function killMysqlConnections(name: string) {
  const connection = await mysql2.createConnection(mysqlUrl as string);
  const [rows] = await connection.query("select id from information_schema.processlist where db = ?", [name]);
  // A connection may end first.
  for (const { id } of rows as { id: number }[]) await connection.query(`kill ${id}`).catch(() => {});
  await connection.end();
}

export async function createMysqlDatabase(): Promise<TemporaryDatabase> {
  if (!mysqlUrl) throw new Error("There is no MySQL server. Skip this test when mysqlUrl is undefined.");
  const name = `test_${randomBytes(8).toString("hex")}`;
  await queryMysqlOnce(mysqlUrl, `create database ${name}`);
  const url = new URL(mysqlUrl);
  url.pathname = name;
  async function drop() {
    await killMysqlConnections(name);
    await queryMysqlOnce(mysqlUrl as string, `drop database ${name}`);
  }
  return { url: url.href, drop };
}

/** Opens a connection on which the tests' portable SQL runs. */
export async function connectToMysql(url: string) {
  const connection = await mysql2.createConnection({ uri: url, decimalNumbers: true });
  connection.on("error", () => {});
  await connection.query(`set sql_mode = concat(@@sql_mode, ',PIPES_AS_CONCAT'), cte_max_recursion_depth = 10000000,
    transaction_isolation = 'READ-COMMITTED'`);
  async function run(text: string) {
    // MySQL expects a WITH clause after the target of an INSERT.
    const reordered = text.replace(/^\s*(with\b.*?)(insert into [\w.]+(?:\s*\([^)]*\))?)/s, "$2 $1");
    const [rows] = await connection.query(toMysqlSpelling(reordered));
    return (Array.isArray(rows) ? rows : []) as Record<string, unknown>[];
  }
  return { handle: connection, run, close: () => connection.destroy() };
}

/** Returns a store whose statements run through `run(connection, execute)`, on a pool that ends with the test. */
export function createWrappedMysqlStore(url: string, run, connectionLimit = 10) {
  const pool = mysql2.createPool({ uri: url, connectionLimit });
  onTestFinished(() => pool.end().catch(() => {}));
  const bridge = {
    ...mysql2Bridge,
    recognises: (candidate: object) => candidate === pool,
    async run(_pool, statement) {
      const connection = await pool.getConnection();
      try {
        return await run(connection, () => queryMysql2(connection, statement));
      } finally {
        connection.release();
      }
    },
  };
  return mysql(pool, { bridges: [bridge] });
}

/** The server's clock reads `now()` in the statements of this store. */
export function createMysqlStoreWithClock(url: string, now: () => number) {
  return createWrappedMysqlStore(url, (connection, execute) =>
    connection.query(`set timestamp = ${now() / 1000}`).then(execute),
  );
}
