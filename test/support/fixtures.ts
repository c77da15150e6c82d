import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import {
  createHooklane,
  type Hooklane,
  type HooklaneOptions,
  type NoticeName,
  type Notices,
  type Store,
} from "hooklane";
import { mysql } from "hooklane/mysql";
import { postgres } from "hooklane/postgres";
import { sqlite } from "hooklane/sqlite";
import { createClock, createReceiver, type TestClock, type TestReceiver } from "hooklane/testing";
import pg from "pg";
import { test as base, describe } from "vitest";
import { adaptSqlToCitus, CITUS_URL } from "./citus.ts";
import { createMigratedDatabase } from "./migrated-database.ts";
import { connectToMysql, createMysqlDatabase, mysqlUrl } from "./mysql.ts";
import { createTestDatabase, postgresUrl } from "./postgres.ts";
import { IS_MYSQL_RUN, SHARD_COUNT } from "./selected-databases.ts";
import { getShardIndex, queryAllShards, toShardSql } from "./shards.ts";

export type Dialect = "postgres" | "sqlite" | "mysql";

export const STORES = {
  postgres: ((source, options) =>
    postgres(source, { shards: SHARD_COUNT ?? (CITUS_URL ? 1 : undefined), ...options })) as typeof postgres,
  sqlite,
  mysql,
};

export interface TestDatabase {
  dialect: Dialect;
  /** A URL or a file's path. */
  location: string;
  store(): Store;
  /**
   * Runs SQL on a connection that belongs to the test. Tables are written `hooklane.name`. In a sharded run it uses the
   * shard of `tenant`, which is the first one for "", or else `queryAllShards`.
   */
  query(text: string, tenant?: string): Promise<Record<string, unknown>[]>;
  /** Opens a transaction on a connection of its own. */
  begin(): Promise<{ tx: object; commit(): Promise<unknown>; rollback(): Promise<unknown> }>;
}

interface Connection {
  handle: object;
  run(text: string): Promise<Record<string, unknown>[]>;
  close(): unknown;
}

async function connect(dialect: Dialect, location: string): Promise<Connection> {
  if (dialect === "mysql") return connectToMysql(location);
  if (dialect === "postgres") {
    const client = new pg.Client(location).on("error", () => {});
    await client.connect();
    return { handle: client, run: async (text) => (await client.query(text)).rows, close: () => client.end() };
  }
  const db = new Sqlite(location);
  const run = async (text: string) => {
    const statement = db.prepare(text.replaceAll("hooklane.", "hooklane_"));
    if (statement.reader) return statement.all() as Record<string, unknown>[];
    statement.run();
    return [];
  };
  return { handle: db, run, close: () => db.close() };
}

async function createDatabase(dialect: Dialect) {
  if (dialect === "postgres") return createTestDatabase();
  if (dialect === "mysql") return createMysqlDatabase();
  const directory = await mkdtemp(join(tmpdir(), "hooklane-"));
  return { url: join(directory, "test.db"), drop: () => rm(directory, { recursive: true }) };
}

export interface Fixtures {
  /** If false, `database` may already have the current schema. Tests of migrations set it with `test.override`. */
  isDatabaseEmpty: boolean;
  database: TestDatabase;
  receiver: TestReceiver;
  clock: TestClock;
  /** The messages that the instances logged. */
  logs: string[];
  /** Creates another migrated instance on the same database, with the test clock and loopback allowed. */
  open(options?: Partial<HooklaneOptions>): Promise<Hooklane>;
  /** An instance on the defaults, not started, with no endpoint. */
  hooks: Hooklane;
}

export function createTestApi(dialect: Dialect) {
  return base.extend<Fixtures>({
    isDatabaseEmpty: false,
    database: async ({ isDatabaseEmpty }, use) => {
      const usesTemplate = dialect === "postgres" && !isDatabaseEmpty;
      const { url: location, drop } = await (usesTemplate ? createMigratedDatabase() : createDatabase(dialect));
      const connections: Connection[] = [];
      const openConnection = async () => connections[connections.push(await connect(dialect, location)) - 1];
      let sharedConnection: Promise<Connection> | undefined;
      await use({
        dialect,
        location,
        store: () => STORES[dialect](location),
        async query(text, tenant) {
          sharedConnection ??= openConnection();
          const connection = await sharedConnection;
          const run = dialect === "postgres" && CITUS_URL ? adaptSqlToCitus(connection.run, location) : connection.run;
          return tenant === undefined ? queryAllShards(run, text) : run(toShardSql(text, getShardIndex(tenant)));
        },
        async begin() {
          const { handle, run } = await openConnection();
          if (dialect === "mysql") await run("set transaction_isolation = default");
          await run(dialect === "sqlite" ? "begin immediate" : "begin");
          return { tx: handle, commit: () => run("commit"), rollback: () => run("rollback") };
        },
      });
      await Promise.all(connections.map(({ close }) => close()));
      await drop();
    },
    receiver: async ({ task: _ }, use) => {
      const receiver = await createReceiver();
      await use(receiver);
      await receiver.close();
    },
    clock: ({ task: _ }, use) => use(createClock()),
    logs: ({ task: _ }, use) => use([]),
    open: async ({ database, clock, logs, onTestFailed }, use) => {
      const instances: Hooklane[] = [];
      const log = (_fields: unknown, message: string) => logs.push(message);
      onTestFailed(() => console.error(logs.join("\n")));
      await use(async (options) => {
        const defaults = { clock, network: { allowPrivate: true }, logger: { warn: log, error: log } };
        const hooks = createHooklane({ ...defaults, ...options, store: options?.store ?? database.store() });
        instances.push(hooks);
        await hooks.migrate();
        return hooks;
      });
      await Promise.all(instances.map((hooks) => hooks.stop({ timeout: 0 }).then(() => hooks.close())));
    },
    hooks: async ({ open }, use) => use(await open()),
  });
}

type Suite = (test: ReturnType<typeof createTestApi>, dialect: Dialect) => void;

export function onPostgres(suite: Suite) {
  if (!IS_MYSQL_RUN) describe.skipIf(!postgresUrl)("postgres", () => suite(createTestApi("postgres"), "postgres"));
}

export function onSqlite(suite: Suite) {
  if (!IS_MYSQL_RUN && !SHARD_COUNT) describe("sqlite", () => suite(createTestApi("sqlite"), "sqlite"));
}

export function onMysql(suite: Suite) {
  if (IS_MYSQL_RUN) describe.skipIf(!mysqlUrl)("mysql", () => suite(createTestApi("mysql"), "mysql"));
}

/** For the databases that have concurrent writers and row locks. */
export function onEachServer(suite: Suite) {
  onPostgres(suite);
  onMysql(suite);
}

export function onEachDatabase(suite: Suite) {
  onEachServer(suite);
  onSqlite(suite);
}

/** Collects the notices of one name. `next(count)` resolves with notice number `count`, once it has been emitted. */
export function collectNotices<Name extends NoticeName>(hooks: Hooklane, name: Name) {
  const emitted: Notices[Name][] = [];
  let notifyWaiter = () => {};
  hooks.on(name, (notice) => {
    emitted.push(notice);
    notifyWaiter();
  });
  async function next(count = 1) {
    while (emitted.length < count) await new Promise<void>((resolve) => (notifyWaiter = resolve));
    return emitted[count - 1];
  }
  return { emitted, next };
}
