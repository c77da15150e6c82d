import { closeSync, cpSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setImmediate as nextTick } from "node:timers/promises";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import Database from "better-sqlite3";
import { createHooklane } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { launchRemote } from "../../../support/remote.ts";

const EVENT = { type: "order.created", data: { note: "x".repeat(3_000) } };
const CONFLICT = {
  code: "DATABASE_UNAVAILABLE",
  message: expect.stringMatching(/Another copy of SQLite.*Share one handle/),
};

const directory = mkdtempSync(join(tmpdir(), "hooklane-copies-"));
afterAll(() => rmSync(directory, { recursive: true }));
const createFilePath = () => join(directory, `${crypto.randomUUID()}.db`);

// The dynamic loader treats a copy of the addon as a separate library, as it does a second installed version.
const require = createRequire(import.meta.url);
const { getPrebuildPath } = require(join(dirname(require.resolve("better-sqlite3")), "binding.js"));
const nativeBinding = join(directory, "second-copy.node");
cpSync(getPrebuildPath(), nativeBinding);

const OTHER_COPIES = {
  "node:sqlite": (path: string) => new DatabaseSync(path),
  "a second better-sqlite3": (path: string) => new Database(path, { nativeBinding }),
};

function openHooks(source: string | object) {
  const hooks = createHooklane({ store: sqlite(source), logger: { warn() {}, error() {} } });
  onTestFinished(() => hooks.close());
  return hooks;
}

const countRows = (database, table: string) => database.prepare(`select count(*) as count from ${table}`).get().count;

function expectIntact(database, rowCounts: Record<string, number>) {
  expect(database.prepare("pragma integrity_check").get()).toMatchObject({ integrity_check: "ok" });
  for (const [table, count] of Object.entries(rowCounts)) expect(countRows(database, table)).toBe(count);
}

describe.skipIf(process.platform !== "linux").for(Object.entries(OTHER_COPIES))("beside %s", ([, openOtherCopy]) => {
  test("that opened the file first, Hooklane is rejected and the app's open transaction survives", async () => {
    const path = createFilePath();
    const app = openOtherCopy(path);
    // The small cache makes the transaction spill to the WAL before it commits.
    app.exec(`pragma journal_mode = wal; pragma cache_size = 5; create table orders (note); begin immediate;
      with recursive n (i) as (select 1 union all select i + 1 from n where i < 100)
      insert into orders select zeroblob(3000) from n`);
    const hooks = openHooks(path);
    const migration = hooks.migrate().catch((error) => error);
    await nextTick();
    app.exec("commit");
    expect(await migration).toMatchObject(CONFLICT);
    await hooks.close();

    app.exec("insert into orders values ('after close')");
    expectIntact(app, { orders: 101 });
    const reader = await launchRemote(new URL("./connection-process.ts", import.meta.url));
    onTestFinished(() => reader.kill());
    expect(await reader.call("countRows", path, "orders")).toBe(101);
  });

  test.for([
    { name: "alone", hasOtherProcess: false, extraDescriptorCount: 0 },
    { name: "while another process has it open", hasOtherProcess: true, extraDescriptorCount: 0 },
    { name: "with many open descriptors", hasOtherProcess: false, extraDescriptorCount: 600 },
  ])(
    "that opens the file later, $name, the next send is rejected",
    async ({ hasOtherProcess, extraDescriptorCount }) => {
      const descriptors = Array.from({ length: extraDescriptorCount }, () => openSync(devNull, "r"));
      onTestFinished(() => descriptors.forEach(closeSync));
      const path = createFilePath();
      const hooks = openHooks(path);
      await hooks.migrate();
      if (hasOtherProcess) {
        const other = await launchRemote(new URL("./connection-process.ts", import.meta.url));
        onTestFinished(() => other.kill());
        await other.call("countRows", path, "hooklane_events");
      }
      await hooks.send(EVENT);

      const app = openOtherCopy(path);
      app.exec("create table orders (note); begin immediate; insert into orders values (zeroblob(3000))");
      await expect(hooks.send(EVENT)).rejects.toMatchObject(CONFLICT);
      app.exec("commit");
      expectIntact(app, { orders: 1, hooklane_events: 1 });
    },
  );

  test("that opens and closes the file between two sends, no event goes to the deleted WAL", async () => {
    const path = createFilePath();
    const hooks = openHooks(path);
    await hooks.migrate();
    await hooks.send(EVENT);
    const app = openOtherCopy(path);
    app.exec("create table orders (note)");
    app.close();
    await expect(hooks.send(EVENT)).rejects.toMatchObject(CONFLICT);
    await expect(openHooks(path).send(EVENT)).rejects.toMatchObject(CONFLICT);
    expectIntact(openOtherCopy(path), { orders: 0, hooklane_events: 1 });
  });

  test("without a WAL, Hooklane waits for the other copy's transactions", async () => {
    const path = createFilePath();
    const hooks = openHooks(new Database(path));
    await hooks.migrate();
    const app = openOtherCopy(path);
    app.exec("create table orders (note)");
    for (let round = 0; round < 5; round++) {
      app.exec("begin immediate; insert into orders values (zeroblob(3000))");
      const sending = hooks.send(EVENT);
      for (let tick = 0; tick < 3; tick++) await nextTick();
      app.exec("commit");
      await sending;
    }
    expectIntact(app, { orders: 5, hooklane_events: 5 });
  });
});

test.skipIf(process.platform === "win32")("Prisma's own connection through another copy is detected", async () => {
  const path = createFilePath();
  const database = new Database(path, { nativeBinding });
  database.pragma("journal_mode = wal");
  const hooks = openHooks(database);
  await hooks.migrate();
  const connection = await new PrismaBetterSqlite3({ url: `file:${path}` }).connect();
  await connection.executeScript("create table orders (note)");
  await expect(hooks.send(EVENT)).rejects.toMatchObject(CONFLICT);
});

test("connections of one copy share a file, while another copy uses a different file", async () => {
  const path = createFilePath();
  const unrelated = new DatabaseSync(createFilePath());
  unrelated.exec("pragma journal_mode = wal; create table cache (value)");
  const app = new Database(path);
  app.exec("pragma journal_mode = wal; create table orders (note)");
  const instances = [openHooks(path), openHooks(path), openHooks(app)];
  for (const hooks of instances) await hooks.migrate().then(() => hooks.send(EVENT));
  await Promise.all([instances[0]?.close(), instances[1]?.close()]);
  // Leaving WAL mode deletes the `-shm` file, which is no conflict.
  app.pragma("journal_mode = delete");
  await instances[2]?.send(EVENT);
  expectIntact(app, { hooklane_events: 4 });
});
