import pg from "pg";
import type { OrderEvent } from "./contender.ts";

/** The application's own connections, for its business transactions. */
export const APPLICATION_CONNECTIONS = 16;

/** Hooklane's pool size for a URL. A pool that the worker shares with the application gets this many more. */
export const WORKER_CONNECTIONS = 10;

export const CREATE_ORDERS = "create table orders (id text primary key)";

let lastOrderNumber = 0;

export function createOrder(): { id: string } {
  return { id: `order-${++lastOrderNumber}` };
}

export function createApplicationPool(databaseUrl: string, max: number = APPLICATION_CONNECTIONS): pg.Pool {
  return new pg.Pool({ connectionString: databaseUrl, max, idleTimeoutMillis: 0 });
}

export async function runInTransaction<Result>(
  pool: pg.Pool,
  work: (tx: pg.PoolClient) => Promise<Result>,
): Promise<Result> {
  // An error ends the trial's process, so nothing is rolled back.
  const tx = await pool.connect();
  await tx.query("begin");
  const result = await work(tx);
  await tx.query("commit");
  tx.release();
  return result;
}

/** The business transaction that every contender on pg publishes in. */
export function createOrderPublisher(
  pool: pg.Pool,
  publish: (event: OrderEvent, tx: pg.PoolClient) => Promise<unknown>,
): (event: OrderEvent) => Promise<unknown> {
  return (event) =>
    runInTransaction(pool, async (tx) => {
      await tx.query("insert into orders (id) values ($1)", [createOrder().id]);
      await publish(event, tx);
    });
}
