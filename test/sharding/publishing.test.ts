import { postgres } from "hooklane/postgres";
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { createEvent, onShards, TENANTS } from "./support.ts";

const REQUIRES_ID = { type: "object", required: ["id"] };

onShards((test) => {
  test("sendMany and broadcast commit or roll back in every shard together", async ({
    openSharded,
    database,
    countRows,
  }) => {
    const hooks = await openSharded();
    const events = TENANTS.map((tenant) => createEvent(tenant));
    const { tx, rollback } = await database.begin();
    await hooks.sendMany(events, { tx });
    await hooks.broadcast(createEvent(), { tx });
    await rollback();
    expect(await countRows("events")).toEqual([0, 0, 0]);

    await database.query("alter table hooklane_shard_2.events add constraint rejected check (type = 'other')");
    await expect(hooks.sendMany(events)).rejects.toMatchObject({ code: "23514" });
    await expect(hooks.broadcast(createEvent())).rejects.toMatchObject({ code: "23514" });
    expect(await countRows("events")).toEqual([0, 0, 0]);

    await database.query("alter table hooklane_shard_2.events drop constraint rejected");
    await hooks.sendMany(events);
    expect(await countRows("events")).toEqual([1, 1, 1]);
  });

  test("sendMany returns each event's result in order, with repeated keys in any shard", async ({
    openSharded,
    countRows,
  }) => {
    const hooks = await openSharded();
    const [first, second, third] = TENANTS.map((tenant) => createEvent(tenant, { idempotencyKey: "key" }));
    const original = await hooks.send(third);
    const results = await hooks.sendMany([third, first, second, second]);
    expect(results.map(({ reused }) => reused)).toEqual([true, false, false, true]);
    expect([results[0].id, results[3].id]).toEqual([original.id, results[2].id]);
    expect(await hooks.events.get(results[2].id)).toMatchObject({ tenantId: TENANTS[1] });
    expect(await countRows("events")).toEqual([1, 1, 1]);
  });

  test("a broadcast has one id, also if its key is repeated concurrently or remains in one shard only", async ({
    openSharded,
    database,
    receiver,
    countRows,
  }) => {
    const [hooks, other] = [await openSharded(), await openSharded()];
    for (const tenantId of TENANTS) await hooks.endpoints.create({ tenantId, url: receiver.url });
    const event = createEvent(undefined, { idempotencyKey: "key" });
    const results = await Promise.all([hooks, other, hooks, other].map((instance) => instance.broadcast(event)));
    const [{ id }] = results;
    expect(results.map((result) => result.id)).toEqual([id, id, id, id]);
    expect(results.filter(({ reused }) => !reused)).toHaveLength(1);
    await hooks.drain();
    expect(receiver.requests.map(({ headers }) => headers["webhook-id"])).toEqual([id, id, id]);
    expect((await hooks.events.list()).items).toMatchObject([{ id }]);

    await database.query('delete from "hooklane".events; delete from hooklane_shard_1.events');
    expect(await hooks.broadcast(event)).toEqual({ id, reused: true });
    expect(await countRows("events")).toEqual([0, 0, 1]);
  });

  test("first sends of a tenant in two transactions use no other connection and do not wait for each other", async ({
    open,
    database,
    countRows,
  }) => {
    const unsharded = await open({ store: postgres(database.location) });
    await unsharded.send(createEvent(TENANTS[2]));
    const pool = new pg.Pool({ connectionString: database.location, max: 1 }).on("error", () => {});
    onTestFinished(() => pool.end());
    const hooks = await open({ store: postgres(pool, { shards: 3 }) });
    const onlyConnection = await pool.connect();
    const transactions = [await database.begin(), await database.begin()];
    try {
      for (const { tx } of transactions)
        await hooks.sendMany(
          TENANTS.map((tenant) => createEvent(tenant)),
          { tx },
        );
    } finally {
      onlyConnection.release();
    }
    for (const { commit } of transactions) await commit();
    expect(await countRows("events")).toEqual([5, 2, 0]);
  });

  test("a changed event type applies to the next send in every shard and process", async ({
    openSharded,
    database,
    countRows,
  }) => {
    const [hooks, other] = [await openSharded(), await openSharded()];
    const events = TENANTS.map((tenant) => createEvent(tenant));
    await other.sendMany(events);
    await hooks.eventTypes.upsert({ name: "order.created", schema: REQUIRES_ID });
    await expect(other.sendMany(events.slice(1))).rejects.toMatchObject({ code: "EVENT_VALIDATION" });
    expect(await countRows("events")).toEqual([1, 1, 1]);
    await hooks.eventTypes.delete("order.created");
    await other.send(events[2]);

    // As after a crash between the change and the copy of its version.
    await database.query("update hooklane_shard_2.event_types_version set version = 'outdated'");
    await other.send(events[2]);
    expect(await countRows("events")).toEqual([1, 1, 3]);
    await hooks.start();
    await expect.poll(() => countRows("event_types_version where version = 'outdated'")).toEqual([0, 0, 0]);
  });
});
