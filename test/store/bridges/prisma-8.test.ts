import { setImmediate as nextTick } from "node:timers/promises";
import { createHooklane } from "hooklane";
import { postgres } from "hooklane/postgres";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase, postgresUrl } from "../../support/postgres.ts";
import { loadPostgresDrivers } from "./drivers.ts";

const EVENT = { type: "order.created", data: {} };
const { prisma8 } = loadPostgresDrivers(import.meta.url);

async function openOnSingleConnection() {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  const connection = new pg.Client(database.url);
  await connection.connect();
  onTestFinished(() => connection.end());
  const { client: db } = prisma8(database.url, 1, { pg: connection });
  const hooks = createHooklane({ store: postgres(db) });
  onTestFinished(() => hooks.close());
  await hooks.migrate();
  return { db, hooks };
}

test.skipIf(!postgresUrl)("on a single connection, the engine does not join the app's transaction", async () => {
  const { db, hooks } = await openOnSingleConnection();
  let outside: Promise<{ id: string }> | undefined;
  const rolledBack = db.transaction(async (tx) => {
    outside = hooks.send(EVENT);
    // Each is a round trip, during which the other send could run.
    for (let count = 0; count < 10; count++) await hooks.send(EVENT, { tx });
    throw new Error("Roll back");
  });
  await expect(rolledBack).rejects.toThrow("Roll back");
  const sent = await outside;
  expect((await hooks.events.list()).items.map(({ id }) => id)).toEqual([sent?.id]);
});

test.skipIf(!postgresUrl)("an event commits or rolls back with the nested transaction that sent it", async () => {
  const { db, hooks } = await openOnSingleConnection();
  const committed = await db.transaction(async (outer) => {
    const rolledBack = outer.transaction(async (tx) => {
      await hooks.send(EVENT, { tx });
      throw new Error("Roll back");
    });
    await expect(rolledBack).rejects.toThrow("Roll back");
    return outer.transaction((tx) => hooks.send(EVENT, { tx }));
  });
  expect((await hooks.events.list()).items.map(({ id }) => id)).toEqual([committed.id]);
});

// The bridge waits for the next event-loop tick, which is later than the conformance suite's rollbacks.
test.skipIf(!postgresUrl)("a send that races with a rollback in a later tick stores nothing", async () => {
  const { db, hooks } = await openOnSingleConnection();
  for (let offset = 0; offset < 120; offset++) {
    let sending: Promise<unknown> | undefined;
    const rolledBack = db.transaction(async (tx) => {
      sending = hooks.send(EVENT, { tx }).catch((error) => expect(error.code).toBe("INVALID_TRANSACTION"));
      for (let promises = 0; promises < offset % 40; promises++) await Promise.resolve();
      for (let ticks = 0; ticks <= offset / 40; ticks++) await nextTick();
      for (let promises = 0; promises < offset % 40; promises++) await Promise.resolve();
      throw new Error("Roll back");
    });
    await expect(rolledBack).rejects.toThrow("Roll back");
    await sending;
  }
  expect((await hooks.events.list()).items).toEqual([]);
});
