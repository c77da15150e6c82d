import { setImmediate as nextTick } from "node:timers/promises";
import type { Bridge, HostRow } from "./bridge.ts";
import { createTransactionEndedError } from "./driver-errors.ts";

interface RawSql {
  affectedCount(): { build(): object };
  returns(codec: string): object;
}

interface Queryable {
  query(plan: object): PromiseLike<HostRow[]>;
}

interface RawQueryable extends Queryable {
  readonly raw: { sql(fragments: readonly string[], ...values: unknown[]): RawSql };
}

interface Transaction extends RawQueryable {
  readonly invalidated: boolean;
}

interface Client extends RawQueryable {
  runtime(): { connection(): Promise<Queryable & { release(): Promise<void> }> };
}

const NAME = "Prisma 8";

/** Prisma rejects a bare `null`, and using its null wrapper would require importing Prisma. */
const createNullValue = ({ raw }: RawQueryable): object => raw.sql(["null"]).returns("pg/text@1");

/** A client may wrap a single connection, where its own `query` would join the app's open transaction. */
async function queryOnOwnConnection(client: Client, plan: object): Promise<HostRow[]> {
  const connection = await client.runtime().connection();
  try {
    return await connection.query(plan);
  } finally {
    await connection.release();
  }
}

/**
 * Prisma checks that the transaction is open a few microtasks before it queues a statement. If a ROLLBACK is queued in
 * between, the statement runs in autocommit mode. Starting in a new event-loop tick keeps app code out of that gap.
 */
async function queryInTransaction(tx: Transaction, plan: object): Promise<HostRow[]> {
  await nextTick();
  try {
    return await tx.query(plan);
  } catch (error) {
    throw (error as { code?: string }).code === "RUNTIME.TRANSACTION_CLOSED"
      ? createTransactionEndedError(NAME, error)
      : error;
  }
}

export const prisma8Bridge: Bridge<Client | Transaction> = {
  name: NAME,
  dialect: "postgres",
  recognises: (candidate) => "nativeEnums" in candidate && "raw" in candidate && "query" in candidate,
  inTransaction: (handle) => "invalidated" in handle && !handle.invalidated,
  pool: (client) => ("runtime" in client ? client : undefined),
  async run(handle, { fragments, params }) {
    const values = params.map((value) => value ?? createNullValue(handle));
    // `returnsRow` needs the columns' names. A plan that declares none returns its rows undecoded.
    const plan = handle.raw
      .sql(fragments, ...values)
      .affectedCount()
      .build();
    return "runtime" in handle ? queryOnOwnConnection(handle, plan) : queryInTransaction(handle, plan);
  },
};
