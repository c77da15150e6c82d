import { mysql } from "hooklane/mysql";
import { expect } from "vitest";
import { Database } from "../../../../src/store/database.ts";
import { heartbeat, lockLease, registerWorker } from "../../../../src/store/queries/workers.ts";
import { writeOnlyQuery } from "../../../../src/store/sql/query.ts";
import { onMysql, type TestDatabase } from "../../../support/fixtures.ts";

const event = { type: "order.created", data: {} };
const keyed = { ...event, idempotencyKey: "key" };

const LOCKS = "from performance_schema.data_locks where object_schema = database() and lock_type = 'RECORD'";

function listGapLocks({ query }: TestDatabase) {
  return query(`select object_name, index_name, lock_mode ${LOCKS} and lock_mode not like '%REC_NOT_GAP'`);
}

function waitForLockWaits({ query }: TestDatabase, count: number) {
  const waits = `select lock_data ${LOCKS} and lock_status = 'WAITING'
    union all select info from information_schema.processlist where db = database() and state = 'User lock'`;
  return expect.poll(() => query(waits)).toHaveLength(count);
}

onMysql((test) => {
  test("no call locks a gap in the caller's transaction", async ({ hooks, database, receiver }) => {
    const existing = await hooks.endpoints.create({ url: receiver.url, externalId: "existing" });
    await hooks.tenants.upsert({ id: "existing", externalId: "a" });
    await hooks.send(keyed);
    const { tx } = await database.begin();
    await hooks.send(event, { tx });
    await hooks.sendMany([keyed, event, { ...keyed, idempotencyKey: "new" }, { ...keyed, idempotencyKey: "new" }], {
      tx,
    });
    await hooks.endpoints.create({ url: receiver.url, externalId: "existing" }, { tx });
    const created = await hooks.endpoints.create({ url: receiver.url, externalId: "new" }, { tx });
    await hooks.endpoints.update(existing.id, { externalId: "renamed" }, { tx });
    await hooks.endpoints.delete(created.id, { tx });
    await hooks.tenants.upsert({ id: "new", externalId: "b" }, { tx });
    await hooks.tenants.upsert({ id: "existing", externalId: "c" }, { tx });
    await expect(hooks.tenants.upsert({ id: "third", externalId: "c" }, { tx })).rejects.toMatchObject({
      code: "CONFLICT",
    });
    expect(await listGapLocks(database)).toEqual([]);
    // The query can find one.
    await tx.query("select * from hooklane_events where seq = 0 for update");
    expect(await listGapLocks(database)).toHaveLength(1);
  });

  test("open transactions block neither each other nor the worker", async ({ hooks, database, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.start();
    const transactions = [await database.begin(), await database.begin()];
    for (let round = 0; round < 3; round++) {
      for (const [index, { tx }] of transactions.entries()) {
        await hooks.send({ ...event, idempotencyKey: `${round} ${index}` }, { tx });
        await hooks.endpoints.create({ url: receiver.url, tenantId: "other" }, { tx });
      }
      await hooks.send(event);
      await receiver.waitFor(round + 1);
    }
    await hooks.purge({ history: 0 });
    for (const { commit } of transactions) await commit();
    await receiver.waitFor(9);
  });

  test("a key that commits after the caller's snapshot gives the original id", async ({ hooks, database }) => {
    const { tx, commit } = await database.begin();
    await tx.query("select * from hooklane_events");
    const { id } = await hooks.send(keyed);
    expect(await hooks.send(keyed, { tx })).toEqual({ id, reused: true });
    await commit();
  });

  test("transactions that wait for one key do not deadlock when its holder rolls back", async ({ hooks, database }) => {
    const [holder, ...waiters] = [
      await database.begin(),
      await database.begin(),
      await database.begin(),
      await database.begin(),
    ];
    await hooks.send(keyed, { tx: holder.tx });
    const results = waiters.map(({ tx, commit }) => hooks.send(keyed, { tx }).finally(commit));
    await waitForLockWaits(database, 3);
    await holder.rollback();
    const sent = await Promise.all(results);
    expect(sent.map(({ reused }) => reused).sort()).toEqual([false, true, true]);
    expect(new Set(sent.map(({ id }) => id)).size).toBe(1);
  });

  test.for(["commit", "rollback"] as const)(
    "a key locked by an open transaction delays no other send (%s)",
    async (end, { open, database }) => {
      const hooks = await open({ store: mysql(database.location, { poolSize: 1 }) });
      const transaction = await database.begin();
      const original = await hooks.send(keyed, { tx: transaction.tx });
      const blocked = hooks.send(keyed);
      await Promise.all([hooks.send(event), hooks.send({ ...event, idempotencyKey: "another" })]);
      await hooks.send(event);
      await transaction[end]();
      const { id, reused } = await blocked;
      expect([reused, id === original.id]).toEqual([end === "commit", end === "commit"]);
    },
  );

  test("a change to an endpoint that has changed since the caller's snapshot is a conflict", async ({
    hooks,
    database,
    receiver,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const { tx, commit } = await database.begin();
    await hooks.endpoints.get(id, { tx });
    await hooks.endpoints.update(id, { description: "first" });
    await expect(hooks.endpoints.pause(id, { tx })).rejects.toMatchObject({ code: "CONFLICT" });
    await commit();
    expect(await hooks.endpoints.get(id)).toMatchObject({ description: "first", state: "active" });
  });

  test("an erased or purged key can be used again", async ({ hooks, database }) => {
    await hooks.send({ ...keyed, tenantId: "a" });
    await hooks.erase({ tenantId: "a" });
    expect(await hooks.send({ ...keyed, tenantId: "a" })).toMatchObject({ reused: false });
    await hooks.drain();
    await hooks.purge({ history: 0 });
    expect(await database.query("select * from hooklane.unique_keys")).toEqual([]);
  });

  test("a write that is in progress during a takeover waits for it, and then changes nothing", async ({
    hooks,
    receiver,
    database,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    const takeover = await database.begin();
    receiver.replyWith(() => takeover.tx.query("delete from hooklane_worker_leases").then(() => 400), "hang");
    await hooks.send(event);
    await hooks.start();
    await expect
      .poll(() => database.query(`select 1 ${LOCKS} and lock_status = 'WAITING' and lock_mode like 'S%'`))
      .not.toEqual([]);
    await takeover.commit();
    await receiver.waitFor(2);
    expect((await hooks.deliveries.list()).items).toMatchObject([{ status: "pending", attempts: 0 }]);
  });

  test("a write in progress keeps its lease from being deleted, and blocks no heartbeat", async ({
    hooks,
    database,
    onTestFinished,
  }) => {
    await hooks.migrate();
    const db = new Database(database.store());
    onTestFinished(() => db.close());
    for (const worker of [1, 2]) await db.run(registerWorker(worker, "test", 3_600_000));
    const renew = (worker: number, leaseMs: number) =>
      db.run(heartbeat, { worker, leaseMs, busyLanes: 0, inFlight: 0, problem: null, peerTimeoutMs: 0 });
    const write = await database.begin();
    await db.session(write.tx).run(writeOnlyQuery([lockLease(1)]));
    expect(await renew(1, -1)).toMatchObject([{ renewed: 1 }]);
    await renew(2, 3_600_000);
    expect(await database.query("select id from hooklane.worker_leases")).toHaveLength(2);
    await write.commit();
    await renew(2, 3_600_000);
    expect(await database.query("select id from hooklane.worker_leases")).toEqual([{ id: 2 }]);
  });
});
