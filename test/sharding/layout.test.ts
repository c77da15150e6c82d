import { createHooklane } from "hooklane";
import { postgres, renderMigrationSql } from "hooklane/postgres";
import { expect, onTestFinished, test as testWithoutDatabase } from "vitest";
import { hashTenantToShard } from "../../src/store/dialects/postgres/shard-layout.ts";
import { createEvent, onShards, TENANTS } from "./support.ts";

const MISMATCH = { code: "SHARD_COUNT_MISMATCH" };

function openUnmigrated(location: string, shards: number | undefined) {
  const hooks = createHooklane({ store: postgres(location, { shards }), network: { allowPrivate: true } });
  onTestFinished(() => hooks.close());
  return hooks;
}

testWithoutDatabase("the hash of a tenant does not change", () => {
  // The first 28 bits of the SHA-256 of "abc" are 0xba7816b.
  expect([3, 7, 64].map((count) => hashTenantToShard("abc", count))).toEqual(
    [3, 7, 64].map((count) => 0xba7816b % count),
  );
  expect(hashTenantToShard("", 64)).toBe(0);
});

testWithoutDatabase("an invalid number of shards or too long a schema name is rejected", () => {
  const url = "postgres://127.0.0.1/unused";
  for (const shards of [0, 1.5, 65, "3"]) expect(() => postgres(url, { shards })).toThrow(/shards/);
  expect(() => postgres(url, { shards: 2, schema: "a".repeat(60) })).toThrow("the maximum is 63");
  expect(() => renderMigrationSql({ shards: 2, to: 1 })).toThrow("schema version 2");
});

onShards((test) => {
  test.for([undefined, 2, 4])(
    "a process with shards: %s is rejected by a database with 3",
    async (shards, { openSharded, database, receiver, countRows }) => {
      const { id } = await (await openSharded()).endpoints.create({ tenantId: TENANTS[2], url: receiver.url });
      const hooks = openUnmigrated(database.location, shards);
      const { tx, commit } = await database.begin();
      const calls = [
        () => hooks.start(),
        () => hooks.send(createEvent()),
        () => hooks.send(createEvent(TENANTS[2]), { tx }),
        () => hooks.broadcast(createEvent()),
        () => hooks.endpoints.create({ tenantId: TENANTS[2], url: receiver.url }, { tx }),
        () => hooks.endpoints.list(),
        () => hooks.endpoints.delete(id),
        () => hooks.stats(),
        () => hooks.erase({ tenantId: TENANTS[2] }),
        () => hooks.tenants.delete(TENANTS[2]),
        () => hooks.purge(),
        () => hooks.reseal(),
        ...(shards === 4 ? [] : [() => hooks.migrate()]),
      ];
      for (const call of calls) await expect(call(), String(call)).rejects.toMatchObject(MISMATCH);
      expect((await hooks.health()).problems.join()).toContain("The database has 3 shard(s)");
      await tx.query("select 1");
      await commit();
      expect([await countRows("events"), await countRows("endpoints")]).toEqual([
        [0, 0, 0],
        [0, 0, 1],
      ]);
    },
  );

  test("known tenants stay where they are when shards are added, and new ones spread", async ({
    openSharded,
    database,
    receiver,
    countRows,
  }) => {
    const createTenants = (prefix: string) => Array.from({ length: 9 }, (_, index) => `${prefix}-é${index}`);
    const expectedCounts = [0, 0, 0];
    const sent = [];
    for (const shards of [1, 2, 3]) {
      const hooks = await openSharded({}, shards);
      for (const tenantId of createTenants(`with-${shards}`)) {
        await hooks.endpoints.create({ tenantId, url: receiver.url });
        const event = createEvent(tenantId, { idempotencyKey: "key" });
        sent.push({ event, id: (await hooks.send(event)).id });
        expectedCounts[hashTenantToShard(tenantId, shards)]++;
      }
    }
    const hooks = await openSharded();
    expect(expectedCounts).not.toContain(0);
    for (const { event, id } of sent) expect(await hooks.send(event)).toEqual({ id, reused: true });
    await hooks.sendMany(sent.map(({ event }) => createEvent(event.tenantId)));
    expect(await hooks.drain()).toMatchObject({ delivered: 2 * sent.length });
    expect(await countRows("endpoints")).toEqual(expectedCounts);
    expect(await countRows("events")).toEqual(expectedCounts.map((count) => 2 * count));
    expect(await openUnmigrated(database.location, 3).migrationSql()).toBe("");
  });

  test.for(["read committed", "serializable"])(
    "adding shards at %s waits for a new tenant's open transaction, and keeps that tenant",
    async (level, { openSharded, database, countRows }) => {
      const name = new URL(database.location).pathname.slice(1);
      await database.query(`alter database ${name} set default_transaction_isolation = '${level}'`);
      const previous = await openSharded({}, 1);
      const { tx, commit } = await database.begin();
      const event = createEvent(TENANTS[2], { idempotencyKey: "key" });
      const { id } = await previous.send(event, { tx });
      const opening = openSharded();
      await expect
        .poll(() =>
          database.query(
            "select from pg_locks l join pg_stat_activity a using (pid) where not granted and datname = current_database()",
          ),
        )
        .not.toEqual([]);
      await commit();
      expect(await (await opening).send(event)).toEqual({ id, reused: true });
      await expect(previous.send(createEvent(TENANTS[1]))).rejects.toMatchObject(MISMATCH);
      expect(await countRows("events")).toEqual([1, 0, 0]);
    },
  );

  test("a transaction whose snapshot is older than the added shards places no tenant", async ({
    openSharded,
    database,
    receiver,
    countRows,
  }) => {
    const previous = await openSharded({}, 1);
    await previous.send(createEvent());
    const { tx, commit } = await database.begin();
    await tx.query("set transaction isolation level repeatable read; select 1");
    await previous.send(createEvent(TENANTS[1]));
    const current = await openSharded();
    for (const hooks of [previous, current]) {
      for (const tenantId of TENANTS.slice(1)) {
        await expect(hooks.send(createEvent(tenantId), { tx })).rejects.toMatchObject(MISMATCH);
        await expect(hooks.endpoints.create({ tenantId, url: receiver.url }, { tx })).rejects.toMatchObject(MISMATCH);
      }
    }
    await commit();
    await current.send(createEvent(TENANTS[1]));
    expect(await countRows("events")).toEqual([3, 0, 0]);
  });

  test("printed SQL adds shards, can run twice, and does not remove any", async ({
    openSharded,
    database,
    countRows,
  }) => {
    await (await openSharded({}, 1)).send(createEvent(TENANTS[2]));
    await database.query(await openUnmigrated(database.location, 2).migrationSql());
    await openUnmigrated(database.location, 2).send(createEvent(TENANTS[2]));
    for (const from of [2, 0]) await database.query(renderMigrationSql({ from, shards: 3 }));
    await expect(database.query(renderMigrationSql({ shards: 2 }))).rejects.toThrow("Shards cannot be removed");
    const hooks = openUnmigrated(database.location, 3);
    expect(await hooks.migrationSql()).toBe("");
    await hooks.sendMany(TENANTS.map((tenant) => createEvent(tenant)));
    expect(await countRows("events")).toEqual([4, 1, 0]);
  });

  test("several processes can add the same shards at once", async ({ openSharded, countRows }) => {
    await Promise.all([openSharded(), openSharded(), openSharded()]);
    expect(await countRows("shard_layout where shard_count = 3")).toEqual([1, 1, 1]);
  });
});
