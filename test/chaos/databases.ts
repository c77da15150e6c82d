import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import BetterSqlite3 from "better-sqlite3";
import pg from "pg";
import type { EventInput, Hooklane } from "../../src/index.ts";
import { createShardNamespaces } from "../../src/store/dialects/postgres/namespace.ts";
import { INSTALL_STEPPABLE_CLOCK, renderClockStep } from "../support/database-clock.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { createCitusChaosDatabase } from "./citus-database.ts";
import { failOverToLaggingReplica } from "./failover.ts";
import { createMysqlDatabase } from "./mysql-database.ts";
import { CREATE_ORDERS, connectToPostgres } from "./postgres-connection.ts";
import type { FaultKind } from "./run-log.ts";

export interface Transaction {
  /** The event numbers. Each is also inserted into `orders`, which therefore records what committed. */
  numbers: number[];
  events: EventInput[];
  /** How long the transaction stays open after `sendMany`. */
  commitDelayMs: number;
  commit: boolean;
}

/** `probeShards` tests that those shards deliver an event now. */
export type DatabaseFault = (
  downtimeMs: number,
  probeShards: (shardIndexes: number[]) => Promise<void>,
) => Promise<unknown>;

export interface ChaosDatabase {
  location: string;
  shards?: number;
  /** Returns the events' ids once the transaction has ended as planned. */
  runTransaction(hooks: Hooklane, transaction: Transaction): Promise<string[]>;
  readCommittedNumbers(): Promise<number[]>;
  readStoredEventIds(): Promise<string[]>;
  /** A fault that takes effect only after some preparation returns the time at which it began. */
  faults: Partial<Record<FaultKind, DatabaseFault>>;
  remove(): Promise<void>;
}

const CLOCK_STEP_MS = 3_600_000;
const TERMINATE_CONNECTIONS = `select pg_terminate_backend(pid) from pg_stat_activity
  where backend_type = 'client backend' and pid <> pg_backend_pid()`;

export async function createPostgresDatabase(shards?: number): Promise<ChaosDatabase> {
  const server = await startPostgres();
  const setupClient = new pg.Client(server.url);
  await setupClient.connect();
  await setupClient.query(INSTALL_STEPPABLE_CLOCK).finally(() => setupClient.end());
  const { pool, ...connection } = await connectToPostgres(
    server.url,
    createShardNamespaces("hooklane", shards ?? 1).map(({ schema }) => schema),
  );

  async function simulateOutage(shutdownMode: "fast" | "immediate", downtimeMs: number): Promise<void> {
    await server.suspend(shutdownMode);
    await sleep(downtimeMs);
    await server.resume();
  }

  return {
    ...connection,
    shards,
    faults: {
      failover: () => failOverToLaggingReplica(server),
      "clock-forward": () => pool.query(renderClockStep(CLOCK_STEP_MS)),
      "clock-back": () => pool.query(renderClockStep(-CLOCK_STEP_MS)),
      restart: (downtimeMs) => simulateOutage("fast", downtimeMs),
      crash: (downtimeMs) => simulateOutage("immediate", downtimeMs),
      async disconnect() {
        const client = new pg.Client(server.url);
        await client.connect();
        // The later rounds terminate the clients that are reconnecting.
        for (let round = 0; round < 3; round++) await client.query(TERMINATE_CONNECTIONS).then(() => sleep(150));
        await client.end();
      },
    },
    remove: () => server.stop(),
  };
}

export async function createSqliteDatabase(): Promise<ChaosDatabase> {
  const directory = mkdtempSync(join(tmpdir(), "hooklane-chaos-"));
  const location = join(directory, "chaos.db");
  const db = new BetterSqlite3(location, { timeout: 0 });
  db.exec(`pragma journal_mode = wal; ${CREATE_ORDERS}`);
  const insert = db.prepare("insert into orders values (?)");

  /** The driver's busy timeout would block the event loop, and with it the receiver. */
  function tryBeginTransaction(): boolean {
    try {
      return db.exec("begin immediate").inTransaction;
    } catch (error) {
      if (error instanceof BetterSqlite3.SqliteError && error.code.startsWith("SQLITE_BUSY")) return false;
      throw error;
    }
  }

  return {
    location,
    // With one writer at a time, no transaction can commit late.
    async runTransaction(hooks, { numbers, events, commit }) {
      while (!tryBeginTransaction()) await sleep(5);
      try {
        for (const number of numbers) insert.run(number);
        const ids = events.map((event) => hooks.sendSync(event, { tx: db }).id);
        if (commit) db.exec("commit");
        return ids;
      } finally {
        if (db.inTransaction) db.exec("rollback");
      }
    },
    readCommittedNumbers: async () => db.prepare<[], number>("select number from orders").pluck().all(),
    readStoredEventIds: async () => db.prepare<[], string>("select id from hooklane_events").pluck().all(),
    faults: {},
    remove: async () => rmSync(directory, { recursive: true, force: true }),
  };
}

export const DATABASES = {
  PostgreSQL: createPostgresDatabase,
  "PostgreSQL with shards": () => createPostgresDatabase(3),
  Citus: createCitusChaosDatabase,
  MySQL: createMysqlDatabase,
  SQLite: createSqliteDatabase,
};

export type DatabaseName = keyof typeof DATABASES;
