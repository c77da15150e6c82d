import { DatabaseSync } from "node:sqlite";
import { setImmediate as nextTick } from "node:timers/promises";
import Database from "better-sqlite3";
import { createHooklane } from "hooklane";
import { sqlite } from "hooklane/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { SQLITE_BRIDGES } from "../../src/store/bridges/built-in.ts";
import { isDataError, isUniqueViolation, translateDatabaseError } from "../../src/store/database-errors.ts";
import { captureError } from "../support/capture-error.ts";
import { onSqlite } from "../support/fixtures.ts";

const EVENT = { type: "order.created", data: {} };
const STORE = { bridges: SQLITE_BRIDGES };
const SQLITE_DRIVERS = { "better-sqlite3": Database, "node:sqlite": DatabaseSync };

const createError = (code: string, message = "") => Object.assign(new Error(message), { code });

test.for([
  [createError("22021"), true],
  [createError("23514"), true],
  [createError("54000", "index row size 4000 exceeds btree version 4 maximum 2704"), true],
  [new RangeError("Invalid string length"), true],
  [new TypeError("fetch failed"), false],
  [new TypeError("Cannot read properties of undefined (reading 'query')"), false],
  [createError("54000", "database is not accepting commands to avoid wraparound data loss"), false],
  [createError("53100"), false],
  [createError("SQLITE_FULL"), false],
] as const)("%s is a data error: %s", ([error, expected]) => {
  expect(isDataError(translateDatabaseError(error, STORE), STORE)).toBe(expected);
});

test.for(Object.entries(SQLITE_DRIVERS))("the constraint errors of %s are recognised", async ([, Driver]) => {
  const database = new Driver(":memory:");
  database.exec("create table t (a primary key check (a > 0)); insert into t values (1)");
  const [duplicate, invalid] = await Promise.all(
    [1, 0].map((value) => captureError(() => database.exec(`insert into t values (${value})`))),
  );
  expect([duplicate, invalid].map((error) => isDataError(error, STORE))).toEqual([true, true]);
  expect([duplicate, invalid].map((error) => isUniqueViolation(error, STORE))).toEqual([true, false]);
});

test.for(Object.entries(SQLITE_DRIVERS))("a closed handle of %s is DATABASE_UNAVAILABLE", async ([, Driver]) => {
  const database = new Driver(":memory:");
  const hooks = createHooklane({ store: sqlite(database) });
  onTestFinished(() => hooks.close());
  await hooks.migrate();
  database.close();
  const expected = { code: "DATABASE_UNAVAILABLE", message: expect.stringMatching(/is closed/) };
  await expect(hooks.send(EVENT)).rejects.toMatchObject(expected);
});

onSqlite((test) => {
  test("an open iterate() on a shared handle delays writes and loses no response body", async ({ open, receiver }) => {
    const database = new Database(":memory:");
    const exec = vi.spyOn(database, "exec");
    const hooks = await open({ store: sqlite(database) });
    await hooks.endpoints.create({ url: receiver.url });
    const iteratorOpened = Promise.withResolvers<IterableIterator<unknown>>();
    receiver.replyWith(() => {
      const iterator = database.prepare("select 1 union all select 2").iterate();
      iterator.next();
      iteratorOpened.resolve(iterator);
      return { status: 200, body: "accepted" };
    });
    await hooks.send(EVENT);
    const draining = hooks.drain();
    const iterator = await iteratorOpened.promise;
    await expect.poll(() => exec.mock.results.filter(({ type }) => type === "throw").length).toBeGreaterThan(3);
    receiver.replyWith(204);
    const sending = hooks.send({ ...EVENT, tenantId: "other" });
    await nextTick();
    iterator.return?.();
    await Promise.all([sending, draining]);

    const [delivery] = (await hooks.deliveries.list()).items;
    expect(await hooks.deliveries.attempts(delivery.id)).toMatchObject([{ responseBody: "accepted" }]);
    expect((await hooks.events.list()).items).toHaveLength(2);
  });

  test("a node:sqlite handle works after it is closed and reopened", async ({ database, open }) => {
    const handle = new DatabaseSync(database.location, { returnArrays: true, readBigInts: true });
    const hooks = await open({ store: sqlite(handle) });
    await hooks.send(EVENT);
    handle.close();
    handle.open();
    await hooks.migrate();
    await hooks.send(EVENT);
    expect((await hooks.events.list()).items).toHaveLength(2);
  });
});
