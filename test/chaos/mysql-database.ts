import { setTimeout as sleep } from "node:timers/promises";
import mysql2 from "mysql2/promise";
import { startMysql } from "../support/mysql-server.ts";
import type { ChaosDatabase } from "./databases.ts";

const LIST_CONNECTIONS = "select id from information_schema.processlist where db = 'chaos'";

export async function createMysqlDatabase(): Promise<ChaosDatabase> {
  const server = await startMysql();
  const setupConnection = await mysql2.createConnection(server.url);
  await setupConnection.query("create database chaos");
  await setupConnection.query("create table chaos.orders (number integer primary key)");
  await setupConnection.end();
  const location = new URL("/chaos", server.url).href;
  const pool = mysql2.createPool({ uri: location, connectionLimit: 20 });

  async function readColumn<Value>(text: string): Promise<Value[]> {
    const [rows] = await pool.query({ sql: text, rowsAsArray: true });
    return (rows as Value[][]).flat() as Value[];
  }

  async function simulateOutage(shutdownMode: "fast" | "immediate", downtimeMs: number): Promise<void> {
    await server.suspend(shutdownMode);
    await sleep(downtimeMs);
    await server.resume();
  }

  return {
    location,
    async runTransaction(hooks, { numbers, events, commitDelayMs, commit }) {
      const tx = await pool.getConnection();
      try {
        await tx.query("begin");
        await tx.query("insert into orders values ?", [numbers.map((number) => [number])]);
        const sent = await hooks.sendMany(events, { tx });
        if (commitDelayMs > 0) await sleep(commitDelayMs);
        await tx.query(commit ? "commit" : "rollback");
        tx.release();
        return sent.map(({ id }) => id);
      } catch (error) {
        tx.destroy();
        throw error;
      }
    },
    readCommittedNumbers: () => readColumn("select number from orders"),
    readStoredEventIds: () => readColumn("select id from hooklane_events"),
    faults: {
      restart: (downtimeMs) => simulateOutage("fast", downtimeMs),
      crash: (downtimeMs) => simulateOutage("immediate", downtimeMs),
      async disconnect() {
        const connection = await mysql2.createConnection(server.url);
        // The later rounds end the connections of the clients that are reconnecting.
        for (let round = 0; round < 3; round++) {
          const [rows] = await connection.query(LIST_CONNECTIONS);
          // A connection may end first.
          for (const { id } of rows as { id: number }[]) await connection.query(`kill ${id}`).catch(() => {});
          await sleep(150);
        }
        await connection.end();
      },
    },
    remove: () => server.stop(),
  };
}
