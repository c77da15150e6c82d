import Database from "better-sqlite3";
import { drizzle } from "drizzle-orm/better-sqlite3";
import { createDeduplicator } from "hooklane/receiver";
import { Kysely, SqliteDialect } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { type Connect, type ConnectedDriver, loadPostgresDrivers, wrapKysely } from "../store/bridges/drivers.ts";
import { createTestDatabase, postgresUrl, queryOnce } from "../support/postgres.ts";

const deduplicator = createDeduplicator();
const scope = "shop";

async function claimInTransaction(driver: ConnectedDriver, id: string, options = {}) {
  let first: boolean | undefined;
  await driver.transaction(async (tx) => {
    first = await deduplicator.claim(id, { tx, scope, ...options });
  });
  return first;
}

async function expectDeduplication(driver: ConnectedDriver) {
  await expect(claimInTransaction(driver, "a")).rejects.toMatchObject({ code: "SCHEMA_OUTDATED" });
  await Promise.all([
    deduplicator.migrate(driver.client),
    deduplicator.migrate(driver.client),
    deduplicator.migrate(driver.client),
  ]);
  const failing = driver.transaction(async (tx) => {
    await deduplicator.claim("a'?", { tx, scope });
    throw new Error("the handler failed");
  });
  await expect(failing).rejects.toThrow("the handler failed");
  const claims = await Promise.all([
    claimInTransaction(driver, "a'?"),
    claimInTransaction(driver, "a'?"),
    claimInTransaction(driver, "a'?"),
  ]);
  expect(claims.sort()).toEqual([false, false, true]);
  expect(await claimInTransaction(driver, "a'?", { scope: "billing" })).toBe(true);
  await expect(deduplicator.claim("b", { tx: driver.client, scope })).rejects.toMatchObject({
    code: "INVALID_TRANSACTION",
  });
  await driver.transaction((tx) =>
    expect(() => deduplicator.claimSync("b", { tx, scope })).toThrow("await claim instead"),
  );
  expect(await deduplicator.prune(driver.client, { olderThan: "1h" })).toBe(0);
  await expect.poll(() => deduplicator.prune(driver.client, { olderThan: 0 })).toBeGreaterThan(0);
}

describe.skipIf(!postgresUrl)("on PostgreSQL", () => {
  const libraries = loadPostgresDrivers(import.meta.url);

  async function open(connect: Connect) {
    const { url, drop } = await createTestDatabase();
    const driver = await connect(url, 3);
    onTestFinished(async () => {
      await driver.close();
      await drop();
    });
    return { driver, url };
  }

  test.each(Object.entries(libraries))(
    "%s claims an id once, and only if the transaction commits",
    async (_, connect) => {
      await expectDeduplication((await open(connect)).driver);
    },
  );

  test("migrationSql creates the same table", async () => {
    const { driver, url } = await open(libraries.pg);
    await queryOnce(url, deduplicator.migrationSql());
    expect([await claimInTransaction(driver, "a"), await claimInTransaction(driver, "a")]).toEqual([true, false]);
  });
});

describe("on SQLite", () => {
  function open() {
    const db = new Database(":memory:");
    onTestFinished(() => void db.close());
    return db;
  }

  test("Kysely claims an id once, and only if the transaction commits", async () => {
    await expectDeduplication(wrapKysely(new Kysely({ dialect: new SqliteDialect({ database: open() }) })));
  });

  test.each([
    ["better-sqlite3", (db) => [db, (work) => db.transaction(() => work(db))()]],
    ["Drizzle", (db) => [drizzle(db), (work) => drizzle(db).transaction(work)]],
  ])("%s claims synchronously", async (_, wrap) => {
    const [client, transaction] = wrap(open());
    const claim = (tx) => deduplicator.claimSync("a", { tx, scope });
    expect(() => transaction(claim)).toThrow("migrate(db)");
    await deduplicator.migrate(client);
    expect(() => transaction((tx) => claim(tx) && JSON.parse(""))).toThrow(SyntaxError);
    expect([transaction(claim), transaction(claim)]).toEqual([true, false]);
    expect(() => claim(client)).toThrow("not an open transaction");
  });

  test("prune deletes more than one batch, and keeps recent ids", async () => {
    const db = open();
    const customDeduplicator = createDeduplicator({ table: "order" });
    db.exec(customDeduplicator.migrationSql());
    const claim = db.transaction((id: number) => customDeduplicator.claimSync(`${id}`, { tx: db, scope }));
    for (let id = 0; id < 2500; id++) claim(id);
    db.exec(`update "order" set received_at = received_at - 7200000 where id <> '7'`);
    expect(await customDeduplicator.prune(db, { olderThan: "1h" })).toBe(2499);
    expect([claim(7), claim(8)]).toEqual([false, true]);
  });

  test("invalid input is rejected before any SQL runs", async () => {
    const tx = open().exec("begin");
    expect(() => createDeduplicator({ table: 'a"; --' })).toThrow("table: must be");
    await expect(deduplicator.claim("a\0", { tx, scope })).rejects.toThrow("Invalid webhook-id");
    await expect(deduplicator.claim("a", { tx } as never)).rejects.toThrow("scope");
    await expect(deduplicator.claim("a", { scope } as never)).rejects.toThrow("tx is missing");
  });
});
