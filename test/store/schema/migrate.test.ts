import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { drizzle as drizzleSqlite } from "drizzle-orm/better-sqlite3";
import { migrate as migrateDrizzleSqlite } from "drizzle-orm/better-sqlite3/migrator";
import { drizzle as drizzlePostgres } from "drizzle-orm/node-postgres";
import { migrate as migrateDrizzlePostgres } from "drizzle-orm/node-postgres/migrator";
import { createHooklane } from "hooklane";
import { postgres, renderMigrationSql as renderPostgresSql } from "hooklane/postgres";
import { renderMigrationSql as renderSqliteSql, sqlite } from "hooklane/sqlite";
import { expect, onTestFinished, test as plainTest } from "vitest";
import { inspectPostgres, migratePostgres } from "../../../src/store/dialects/postgres/migrate.ts";
import { createNamespace } from "../../../src/store/dialects/postgres/namespace.ts";
import { migrateSqlite } from "../../../src/store/dialects/sqlite/migrate.ts";
import { MIGRATIONS, SCHEMA_VERSION } from "../../../src/store/schema/migrations.ts";
import { sql } from "../../../src/store/sql/sql.ts";
import { restoreSnapshot } from "../../formats/snapshots.ts";
import { onPostgres, onSqlite } from "../../support/fixtures.ts";

const event = { type: "order.created", data: {} };
const namespace = createNamespace("hooklane");
const INDEX = { name: "hooklane_events_by_size", table: "events", definition: "(size) where type <> 'x'" };

function openUnmigrated(store) {
  const hooks = createHooklane({ store, logger: { warn() {}, error() {} } });
  onTestFinished(() => hooks.close());
  return hooks;
}

/** Migrates to a version after the current one, which applies the specified changes. */
function createNextMigration(database, migration, options = {}) {
  const store = database.store();
  onTestFinished(() => store.close());
  const migrations = [...MIGRATIONS, { changes: [], concurrentIndexes: [], ...migration }];
  return {
    migrate: () => migratePostgres(namespace, store, { migrations, ...options }),
    inspect: () => store.execute(() => inspectPostgres(namespace, migrations)),
  };
}

/** Resolves with the process id of a session whose statement starts with the prefix and waits for a lock. */
async function waitForBlockedStatement(database, prefix: string) {
  const findSessions = () =>
    database.query(`select pid from pg_stat_activity
      where datname = current_database() and wait_event_type = 'Lock' and query like '${prefix}%'`);
  let pid: unknown;
  await expect.poll(async () => (pid = (await findSessions())[0]?.pid), { interval: 5 }).toBeDefined();
  return pid;
}

const growEventsTable = (hooks) => hooks.sendMany(Array(3000).fill({ ...event, data: { text: "x".repeat(500) } }));

onPostgres((test) => {
  test.override({ isDatabaseEmpty: true });

  test("send continues while a migration waits for an open transaction", async ({ hooks, database }) => {
    const changes = [sql`alter table hooklane.events add column extra integer;`];
    const { migrate, inspect } = createNextMigration(database, { changes });
    const { tx, commit } = await database.begin();
    await hooks.send(event, { tx });
    const migration = migrate();
    await waitForBlockedStatement(database, "do $migration");
    await hooks.send(event);
    expect(await inspect()).toMatchObject({ isCompatible: false });
    await commit();
    await migration;
    expect(await inspect()).toMatchObject({ version: SCHEMA_VERSION + 1, script: "" });
  });

  test("a reader that waits for a changed table does not block the migration's change to the outbox", async ({
    hooks,
    database,
  }) => {
    const changes = [
      // The advisory lock simulates a slow change.
      sql`alter table hooklane.endpoints add column a integer;
        set local lock_timeout = 0; perform pg_advisory_xact_lock(1);`,
      sql`alter table hooklane.outbox add column b integer;`,
    ];
    const { tx, commit } = await database.begin();
    await tx.query("select pg_advisory_xact_lock(1)");
    const migration = createNextMigration(database, { changes }, { lockRetryTimeoutMs: 0 }).migrate();
    const countWaiters = () =>
      database.query("select from pg_locks where locktype = 'advisory' and objid = 1 and not granted");
    await expect.poll(countWaiters).toHaveLength(1);
    const reader = (await database.begin()).tx;
    await reader.query("commit");
    const read = reader.query("select from hooklane.outbox, hooklane.endpoints");
    await waitForBlockedStatement(database, "select from");
    await commit();
    await Promise.all([migration, read]);
    await hooks.send(event);
    expect(await database.query("select b from hooklane.outbox")).toEqual([{ b: null }]);
  });

  test.for(["migrate", "printed SQL"])("deferred changes are finished by %s", async (method, { database }) => {
    await restoreSnapshot(database, 1);
    await expect(migrateInSteps(database, 2)).rejects.toThrow("Interrupted.");
    const hooks = openUnmigrated(database.store());
    await expect(hooks.start()).rejects.toMatchObject({ code: "SCHEMA_OUTDATED" });
    await (method === "migrate" ? hooks.migrate() : database.query(await hooks.migrationSql()));
    expect(await hooks.migrationSql()).toBe("");
    expect(await hooks.send(event)).toMatchObject({ reused: false });
  });

  test("in a deadlock the migration rolls back, and the app's transaction commits", async ({ hooks, database }) => {
    const changes = [
      sql`alter table hooklane.events add column a integer; alter table hooklane.outbox add column b integer;`,
    ];
    const { tx, commit } = await database.begin();
    await tx.query("select from hooklane.outbox");
    const migration = createNextMigration(database, { changes }).migrate();
    await waitForBlockedStatement(database, "do $migration");
    const { id } = await hooks.send(event, { tx });
    await commit();
    await migration;
    expect(await hooks.events.get(id)).toMatchObject({ id });
  });

  test("a migration that gets no lock names the process, and changes nothing", async ({ hooks: _, database }) => {
    await database.query(
      `alter database ${new URL(database.location).pathname.slice(1)} set deadlock_timeout = '20ms'`,
    );
    const changes = [sql`alter table hooklane.lanes add column extra integer;`];
    const { migrate, inspect } = createNextMigration(database, { changes }, { lockRetryTimeoutMs: 0 });
    const { tx } = await database.begin();
    const [{ pid }] = (await tx.query("select pg_backend_pid() as pid, count(*) from hooklane.lanes")).rows;
    await expect(migrate()).rejects.toMatchObject({
      code: "DATABASE_UNAVAILABLE",
      message: expect.stringMatching(new RegExp(`hooklane.lanes is locked .* ${pid}`)),
    });
    expect(await inspect()).toMatchObject({ version: SCHEMA_VERSION });
  });

  test("an interrupted upgrade changes nothing, and succeeds when run again", async ({ database }) => {
    await database.query(renderPostgresSql({ to: 1 }));
    const hooks = openUnmigrated(database.store());
    const { tx, rollback } = await database.begin();
    await tx.query("lock table hooklane.migrations in share mode");
    await tx.query("select from hooklane.queue");
    const outcome = hooks.migrate().catch((error) => error);
    await database.query(`select pg_cancel_backend(${await waitForBlockedStatement(database, "do $migration")})`);
    expect(await outcome).toBeInstanceOf(Error);
    await rollback();
    expect(await database.query("select count(*)::int from hooklane.workers")).toEqual([{ count: 0 }]);
    await hooks.migrate();
    expect(await hooks.migrationSql()).toBe("");
  });

  test.for(["read committed", "serializable"])("concurrent upgrades all succeed at %s", async (level, { database }) => {
    await database.query(renderPostgresSql({ to: 1 }));
    const name = new URL(database.location).pathname.slice(1);
    await database.query(`alter database ${name} set default_transaction_isolation = '${level}'`);
    const instances = Array.from({ length: 4 }, () => openUnmigrated(database.store()));
    await Promise.all(instances.map((hooks) => hooks.migrate()));
    expect(await instances[0].migrationSql()).toBe("");
  });

  test("the index of a small table is built in the transaction", async ({ hooks: _, database }) => {
    const { inspect } = createNextMigration(database, { concurrentIndexes: [INDEX] });
    await database.query((await inspect()).script);
    expect(await inspect()).toMatchObject({ script: "" });
  });

  test("a large index is built while send continues, and rebuilt after an interruption", async ({
    hooks,
    database,
  }) => {
    await growEventsTable(hooks);
    const { migrate, inspect } = createNextMigration(database, { concurrentIndexes: [INDEX] });
    const { tx, commit } = await database.begin();
    await hooks.send(event, { tx });
    const outcome = migrate().catch((error) => error);
    const pid = await waitForBlockedStatement(database, "create index concurrently");
    await hooks.send(event);
    await database.query(`select pg_cancel_backend(${pid})`);
    expect(await outcome).toBeInstanceOf(Error);
    await commit();
    expect(await inspect()).toMatchObject({
      isCompatible: true,
      script: expect.stringMatching(/^drop index.*\ncreate/),
    });
    await Promise.all([migrate(), migrate(), migrate()]);
    expect(
      await database.query(`select indisvalid from pg_index where indexrelid = 'hooklane.${INDEX.name}'::regclass`),
    ).toEqual([{ indisvalid: true }]);
  });

  test.for(["LATIN1", "SQL_ASCII"])("a database in %s is rejected", async (encoding, { database }) => {
    const url = new URL(database.location);
    url.pathname += "_encoded";
    const name = url.pathname.slice(1);
    await database.query(`create database ${name} encoding '${encoding}' locale 'C' template template0`);
    const store = postgres(url.href);
    const hooks = openUnmigrated(store);
    const message = expect.stringContaining(`encoding is ${encoding}; expected UTF8`);
    for (const call of ["migrate", "start"])
      await expect(hooks[call]()).rejects.toMatchObject({ code: "INVALID_OPTION", message });
    const runPrintedSql = function* () {
      const text = renderPostgresSql();
      yield { text, fragments: [text], params: [], returnsRows: false };
    };
    await expect(store.execute(runPrintedSql, true)).rejects.toMatchObject({ message });
    await hooks.close();
    await database.query(`drop database ${name} with (force)`);
  });

  test("printed SQL is repeatable, and rejects a database below its range", async ({ database }) => {
    await expect(database.query(renderPostgresSql({ from: 1 }))).rejects.toThrow("needs schema version 1");
    for (const from of [0, 0, 1, SCHEMA_VERSION]) await database.query(renderPostgresSql({ from, schema: "hooks" }));
    expect(await openUnmigrated(postgres(database.location, { schema: "hooks" })).migrationSql()).toBe("");
  });
});

onSqlite((test) => {
  test("a UTF-16 file delivers any text unchanged", async ({ open, database, receiver }) => {
    const handle = new Sqlite(database.location);
    handle.pragma("encoding = 'UTF-16le'");
    const hooks = await open({ store: sqlite(handle) });
    await hooks.endpoints.create({ url: receiver.url, tenantId: "日本" });
    await hooks.send({ ...event, tenantId: "日本", data: { text: "é😀" } });
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
    expect(JSON.parse(receiver.requests[0].body).data).toEqual({ text: "é😀" });
  });
});

/** Upgrades with one delivery in each backfill batch, and rejects instead of running step `stepCount + 1`. */
async function migrateInSteps(database, stepCount: number) {
  const limitSteps = (runStep) => async (operation) => {
    if (stepCount-- === 0) throw new Error("Interrupted.");
    return runStep(operation);
  };
  if (database.dialect === "sqlite") {
    const handle = new Sqlite(database.location);
    return migrateSqlite(
      handle,
      limitSteps((operation) => operation()),
      1,
    ).finally(() => handle.close());
  }
  const store = database.store();
  const connection = { bridges: store.bridges, execute: limitSteps(store.execute) };
  return migratePostgres(namespace, connection, { backfillBatchSize: 1 }).finally(() => store.close());
}

// MySQL starts at format 2, and has its own migration tests.
for (const onDatabase of [onPostgres, onSqlite])
  onDatabase((test, dialect) => {
    test.override({ isDatabaseEmpty: true });

    test.for(["migrate", "printed SQL"])("an interrupted backfill is finished by %s", async (method, { database }) => {
      await restoreSnapshot(database, 1);
      await expect(migrateInSteps(database, 1)).rejects.toThrow("Interrupted.");
      // On PostgreSQL, each change to a table that `send` writes is a step of its own, before the backfill.
      const pendingChanges = dialect === "postgres" ? await database.query("select from hooklane.pending_changes") : [];
      await expect(migrateInSteps(database, pendingChanges.length + 2)).rejects.toThrow("Interrupted.");
      const hooks = openUnmigrated(database.store());
      await hooks.send(event);
      await expect(hooks.start()).rejects.toMatchObject({ code: "SCHEMA_OUTDATED" });
      await expect(hooks.deliveries.retryFailed()).rejects.toMatchObject({ code: "SCHEMA_OUTDATED" });
      if (method === "migrate") await Promise.all([migrateInSteps(database, 20), migrateInSteps(database, 20)]);
      else if (dialect === "postgres") await database.query(await hooks.migrationSql());
      else new Sqlite(database.location).exec(await hooks.migrationSql()).close();
      expect(await hooks.migrationSql()).toBe("");
      const totals = await database.query(`select scope, cast(sum(attempts) as integer) as attempts,
      cast(sum(delivered) as integer) as delivered, cast(sum(failed) as integer) as failed
      from hooklane.delivery_stats group by scope order by scope`);
      expect(totals).toEqual(
        ["endpoint", "tenant", "total"].map((scope) => ({ scope, attempts: 3, delivered: 1, failed: 1 })),
      );
    });

    test("Drizzle's migrator applies the printed SQL of each version range", async ({ database }) => {
      const render = dialect === "postgres" ? renderPostgresSql : renderSqliteSql;
      using directory = mkdtempDisposableSync(join(tmpdir(), "hooklane-"));
      const entries = [{ to: 1 }, { from: 1 }].map((range, idx) => {
        writeFileSync(join(directory.path, `${idx}.sql`), render(range));
        return { idx, when: idx + 1, tag: String(idx), breakpoints: true };
      });
      mkdirSync(join(directory.path, "meta"));
      writeFileSync(join(directory.path, "meta/_journal.json"), JSON.stringify({ entries }));
      const config = { migrationsFolder: directory.path };
      if (dialect === "postgres") {
        const db = drizzlePostgres(database.location);
        await migrateDrizzlePostgres(db, config).finally(() => db.$client.end());
      } else {
        const db = drizzleSqlite(database.location);
        migrateDrizzleSqlite(db, config);
        db.$client.close();
      }
      const hooks = openUnmigrated(database.store());
      expect(await hooks.migrationSql()).toBe("");
      expect(await hooks.send(event)).toMatchObject({ reused: false });
    });
  });

plainTest.for([
  [renderPostgresSql, { from: 1, to: 1 }, "no migration from version 1 to version 1"],
  [renderPostgresSql, { to: SCHEMA_VERSION + 1 }, `from 1 to ${SCHEMA_VERSION}`],
  [renderPostgresSql, { schema: "a b" }, "schema"],
  [renderSqliteSql, { from: SCHEMA_VERSION }, "no migration"],
  [renderSqliteSql, { from: -1 }, `from 0 to ${SCHEMA_VERSION}`],
])("an invalid version range is rejected (%#)", ([render, options, message]) => {
  expect(() => render(options)).toThrow(
    expect.objectContaining({ code: "INVALID_OPTION", message: expect.stringContaining(message) }),
  );
});
