import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { ChaosDatabase } from "./databases.ts";

export const CREATE_ORDERS = "create table orders (number integer primary key)";

/** The application's side of a PostgreSQL database, in which `schemas` are the shards. */
export async function connectToPostgres(
  url: string,
  schemas: readonly string[] = ["hooklane"],
): Promise<Omit<ChaosDatabase, "faults" | "remove"> & { pool: pg.Pool }> {
  const pool = new pg.Pool({ connectionString: url, max: 20 });
  // A broken connection also fails its next query, where the error is handled.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  await pool.query(CREATE_ORDERS);

  return {
    pool,
    location: url,
    async runTransaction(hooks, { numbers, events, commitDelayMs, commit }) {
      const tx = await pool.connect();
      let isBroken = true;
      try {
        await tx.query("begin");
        await tx.query("insert into orders select unnest($1::integer[])", [numbers]);
        const sent = await hooks.sendMany(events, { tx });
        if (commitDelayMs > 0) await sleep(commitDelayMs);
        const { command } = await tx.query(commit ? "commit" : "rollback");
        if (commit && command !== "COMMIT") throw new Error("The transaction had been aborted.");
        isBroken = false;
        return sent.map(({ id }) => id);
      } finally {
        tx.release(isBroken);
      }
    },
    readCommittedNumbers: async () => (await pool.query("select number from orders")).rows.map(({ number }) => number),
    async readStoredEventIds() {
      const results = await Promise.all(schemas.map((schema) => pool.query(`select id from ${schema}.events`)));
      return results.flatMap(({ rows }) => rows.map(({ id }) => id));
    },
  };
}
