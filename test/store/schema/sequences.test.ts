import { expect } from "vitest";
import { CITUS_URL } from "../../support/citus.ts";
import { onEachDatabase, onPostgres, STORES } from "../../support/fixtures.ts";
import { repeatForEachSchema } from "../../support/shards.ts";

const event = { type: "order.created", data: {} };

/** Resets every sequence, as a logical copy of the database does, or only the named sequence. */
async function resetSequences(database, names = ["event_seqs", "delivery_ids"]) {
  if (database.dialect === "sqlite") await database.query("delete from sqlite_sequence");
  else if (database.dialect === "mysql") for (const name of names) await database.query(`truncate hooklane.${name}`);
  else for (const name of names) await database.query(`alter sequence hooklane.${name} restart`);
}

/** Frees the `seq` values below the endpoint's revision. An event that reused one would be stored but match no endpoint. */
async function createEndpointAfterPurge(hooks, database, url: string) {
  await hooks.sendMany(Array(50).fill(event));
  await hooks.endpoints.create({ url });
  await hooks.drain();
  await database.query("delete from hooklane.events");
}

onEachDatabase((test) => {
  test("concurrent sends after a sequence reset are delivered", async ({ hooks, open, database, receiver }) => {
    const publishers = [hooks, await open(), await open()];
    await createEndpointAfterPurge(hooks, database, receiver.url);
    await resetSequences(database);
    await Promise.all(publishers.flatMap((publisher) => [publisher.send(event), publisher.sendMany([event, event])]));
    expect(await hooks.drain()).toMatchObject({ delivered: 9 });
  });

  test("an endpoint change after a sequence reset takes effect", async ({ hooks, database, receiver }) => {
    await createEndpointAfterPurge(hooks, database, receiver.url);
    await resetSequences(database);
    await hooks.endpoints.update((await hooks.endpoints.list()).items[0].id, { types: ["other"] });
    await hooks.sendMany([event, { ...event, type: "other" }]);
    await hooks.drain();
    expect((await hooks.deliveries.list()).items).toMatchObject([{ eventType: "other", status: "delivered" }]);
  });

  test("a running worker reuses no delivery id after a sequence reset", async ({ hooks, database, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.start();
    for (const expectedCount of [5, 10]) {
      await hooks.sendMany(Array(5).fill(event));
      await expect.poll(() => receiver.requests.length).toBe(expectedCount);
      await resetSequences(database, ["delivery_ids"]);
    }
  });
});

onPostgres((test) => {
  // Citus takes advisory locks of its own.
  test.skipIf(CITUS_URL)(
    "a repair in an open transaction keeps no lock, and survives a rollback",
    async ({ hooks, database, receiver }) => {
      await createEndpointAfterPurge(hooks, database, receiver.url);
      await resetSequences(database);
      const { tx, rollback } = await database.begin();
      await hooks.send(event, { tx });
      const locks = await database.query(`select from pg_locks where locktype = 'advisory'
      and database = (select oid from pg_database where datname = current_database())`);
      expect(locks).toEqual([]);
      await rollback();
      expect(await database.query("select hooklane.repair_sequences() as count", "")).toEqual([{ count: 0 }]);
    },
  );

  // On Citus every move needs this privilege.
  test.skipIf(CITUS_URL)(
    "a role that may not repair the sequence gets an error with the repair statement",
    async ({ hooks, open, database, receiver }) => {
      const role = `app_${database.location.slice(-16)}`;
      await database.query(`create role ${role} login password 'x'`);
      await database.query(
        repeatForEachSchema(`grant usage on schema hooklane to ${role};
      grant usage on all sequences in schema hooklane to ${role};
      grant select, insert, update, delete on all tables in schema hooklane to ${role}`),
      );
      const url = Object.assign(new URL(database.location), { username: role, password: "x" }).href;
      const restricted = await open({ store: STORES.postgres(url) });
      await createEndpointAfterPurge(hooks, database, receiver.url);
      await resetSequences(database);
      const { message } = await restricted.send(event).catch((error) => error);
      expect(message).toContain("event_seqs is at 0");
      await database.query(message.match(/select setval\(.*?\)/)[0]);
      await restricted.send(event);
      expect(await hooks.drain()).toMatchObject({ delivered: 1 });
      await database.query(`drop owned by ${role}; drop role ${role}`);
    },
  );
});
