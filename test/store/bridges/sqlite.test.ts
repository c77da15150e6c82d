import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import Database from "better-sqlite3";
import { drizzle } from "drizzle-orm/better-sqlite3";
import { createHooklane } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { createReceiver, type OpenHost } from "hooklane/testing";
import { Kysely, SqliteDialect, sql } from "kysely";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { registerConformanceTests } from "./conformance.ts";
import { createPrismaClientLoader, runInTransaction, wrapKysely, wrapPrisma } from "./drivers.ts";

const directory = mkdtempSync(join(tmpdir(), "hooklane-bridges-"));
afterAll(() => rmSync(directory, { recursive: true }));
const createFilePath = () => join(directory, `${crypto.randomUUID()}.db`);

const loadPrismaClient = createPrismaClientLoader("sqlite", import.meta.url);
const openKysely = (database) => wrapKysely(new Kysely({ dialect: new SqliteDialect({ database }) }));
const openPrisma = async (adapter) => wrapPrisma(new (await loadPrismaClient())({ adapter }));

type Open = (file: string) => OpenHost | Promise<OpenHost>;

const synchronous: Record<string, Open> = {
  "better-sqlite3"(file) {
    const client = new Database(file);
    const transaction = (work) => client.transaction(() => work(client))();
    return { store: sqlite(client), client, transaction, close: () => client.close() };
  },
  Drizzle(file) {
    const client = drizzle(file);
    const transaction = (work) => client.transaction(work);
    return { store: sqlite(client), client, transaction, close: () => client.$client.close() };
  },
};

const sharedConnection: Record<string, Open> = {
  "Kysely on a shared connection"(file) {
    const database = new Database(file);
    return { ...openKysely(database), store: sqlite(database) };
  },
  async "Prisma on a shared connection"(file) {
    const adapter = new PrismaBetterSqlite3({ url: `file:${file}` });
    const connection = await adapter.connect();
    adapter.connect = async () => connection;
    return { ...(await openPrisma(adapter)), store: sqlite(connection) };
  },
};

const asynchronous: Record<string, Open> = {
  ...sharedConnection,
  "better-sqlite3 with BEGIN"(file) {
    const client = new Database(file);
    const transaction = (work) =>
      runInTransaction(
        (text) => client.exec(text),
        () => work(client),
      );
    return { store: sqlite(client), client, transaction, close: () => client.close() };
  },
  "Kysely on its own connection": (file) => ({ ...openKysely(new Database(file)), store: sqlite(file) }),
  async "Prisma on its own connection"(file) {
    // Both connections come from the adapter, so that they use one copy of SQLite.
    const adapter = new PrismaBetterSqlite3({ url: `file:${file}`, timeout: 0 });
    const connection = await adapter.connect();
    await connection.executeScript("pragma journal_mode = wal");
    const prisma = await openPrisma(adapter);
    return { ...prisma, store: sqlite(connection), close: () => Promise.all([prisma.close(), connection.dispose()]) };
  },
  "node:sqlite"(file) {
    const client = new DatabaseSync(file);
    const transaction = (work) =>
      runInTransaction(
        (text) => client.exec(text),
        () => work(client),
      );
    return { store: sqlite(client), client, transaction, close: () => client.close() };
  },
};

describe.for(Object.entries({ ...synchronous, ...asynchronous }))("%s", ([name, open]) => {
  registerConformanceTests({ dialect: "sqlite", synchronous: name in synchronous, open: () => open(createFilePath()) });
});

async function openMigrated(open: Open) {
  const driver = await open(createFilePath());
  const hooks = createHooklane({ store: driver.store });
  onTestFinished(async () => {
    await hooks.close();
    await driver.close();
  });
  await hooks.migrate();
  return { driver, hooks };
}

const EVENT = { type: "order.created", data: {} };

const runSelect = (tx, text) => ("$queryRawUnsafe" in tx ? tx.$queryRawUnsafe(text) : sql.raw(text).execute(tx));

test.for(Object.keys(sharedConnection))(
  "%s: Hooklane's writes wait for a transaction that has only read",
  async (name) => {
    const { driver, hooks } = await openMigrated(sharedConnection[name]);
    let outsideWrite: Promise<unknown> | undefined;
    await driver.transaction(async (tx) => {
      await runSelect(tx, "select count(*) from sqlite_schema");
      outsideWrite = hooks.send(EVENT);
      await new Promise(setImmediate);
      await hooks.send(EVENT, { tx });
    });
    await outsideWrite;
    expect((await hooks.events.list()).items).toHaveLength(2);
  },
);

test.for(["Kysely on its own connection", "Prisma on its own connection"])(
  "%s: a send survives Hooklane's writes between its statements",
  async (name) => {
    const { driver, hooks } = await openMigrated(asynchronous[name]);
    // Each round lets the other connection write one step later in the send.
    for (let steps = 0; steps < 60; steps++) {
      let outsideWrite: Promise<unknown> | undefined;
      await driver.transaction(async (tx) => {
        const inside = hooks.send({ ...EVENT, idempotencyKey: `key-${steps}` }, { tx });
        for (let step = 0; step < steps; step++) await Promise.resolve();
        outsideWrite = driver.store.execute(function* () {
          const text = `pragma user_version = ${steps + 1}`;
          yield { text, fragments: [text], params: [], returnsRows: false };
        }, true);
        await inside;
      });
      await outsideWrite;
    }
    expect((await hooks.events.list({ limit: 100 })).items).toHaveLength(60);
  },
);

test("sendSync rejects a transaction that must be awaited", async () => {
  const { driver, hooks } = await openMigrated(sharedConnection["Kysely on a shared connection"]);
  await driver.transaction((tx) => expect(() => hooks.sendSync(EVENT, { tx })).toThrow(/await send instead/));
  expect((await hooks.events.list()).items).toEqual([]);
});

test.for(Object.keys(sharedConnection))(
  "%s: an endpoint change that a commit interrupts is applied completely or not at all",
  async (name) => {
    const driver = await sharedConnection[name](createFilePath());
    const hooks = createHooklane({ store: driver.store, network: { allowPrivate: true } });
    const receiver = await createReceiver();
    onTestFinished(async () => void (await Promise.all([hooks.close().then(driver.close), receiver.close()])));
    await hooks.migrate();
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const changes = [
      (tx) => hooks.endpoints.update(id, { description: crypto.randomUUID() }, { tx }),
      (tx) => hooks.endpoints.create({ url: receiver.url }, { tx }),
    ];
    for (const change of changes) {
      // Each round commits one statement later, until the change completes.
      for (let statements = 0, outcome = "INVALID_TRANSACTION"; outcome !== "done"; statements++) {
        expect(outcome).toBe("INVALID_TRANSACTION");
        let changing: Promise<string>;
        await driver.transaction(async (tx) => {
          changing = change(tx).then(
            () => "done",
            ({ code }) => code,
          );
          for (let done = 0; done < statements; done++) await runSelect(tx, "select 1");
        });
        outcome = await changing;
        const { items } = await hooks.endpoints.list();
        expect(items[0]?.id).toBe(id);
        await hooks.send(EVENT);
        expect(await hooks.drain()).toMatchObject({ delivered: items.length });
      }
    }
  },
);
