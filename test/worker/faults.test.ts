import pg from "pg";
import { expect, onTestFinished, vi } from "vitest";
import { CITUS_URL } from "../support/citus.ts";
import { collectNotices, onEachDatabase, onPostgres, STORES } from "../support/fixtures.ts";
import { interceptStore } from "../support/intercept-store.ts";

const event = { type: "t", data: {} };

function failOnce(store, routine: string, when: "before" | "after") {
  let hasFailed = false;
  return interceptStore(store, async (name, run) => {
    if (name !== routine || hasFailed) return run();
    const rows = when === "after" ? await run() : [1];
    // Losing an empty result would test nothing.
    if (rows.length === 0 && routine !== "record_results") return rows;
    hasFailed = true;
    throw new Error("Connection terminated unexpectedly");
  });
}

const ROUTINES = ["route", "claim_lanes", "read_pages", "record_results", "heartbeat"];

onEachDatabase((test) => {
  test.for(
    ROUTINES.flatMap((routine) => [
      [routine, "before"],
      [routine, "after"],
    ]),
  )(
    "%s failing %s its commit loses nothing and repeats no request",
    async ([routine, when], { open, receiver, database, logs }) => {
      const hooks = await open({ store: failOnce(database.store(), routine, when) });
      const { id } = await hooks.endpoints.create({ url: receiver.url });
      const delivered = collectNotices(hooks, "delivery.delivered");
      const sent = await hooks.sendMany(Array(30).fill(event));
      await hooks.start();
      await delivered.next(30);
      await hooks.stop();
      expect(logs).toEqual([expect.stringContaining("Connection terminated")]);
      expect(receiver.ids().sort()).toEqual(sent.map((result) => result.id).sort());
      expect(await hooks.endpoints.stats(id)).toMatchObject({ attempts: 30, delivered: 30 });
    },
  );

  test("one result that cannot be written blocks no other, and is stored once it can be", async ({
    hooks,
    receiver,
    database,
  }) => {
    const raiseError = "select raise(abort, 'no')";
    await database.query(
      database.dialect !== "sqlite"
        ? "alter table hooklane.attempts add constraint reject_202 check (response_status <> 202)"
        : `create trigger reject_202 before insert on hooklane.attempts when new.response_status = 202 begin ${raiseError}; end`,
    );
    await hooks.endpoints.create({ url: receiver.url });
    const delivered = collectNotices(hooks, "delivery.delivered");
    receiver.replyWith(204, 204, { status: 202, body: "text" }, 204);
    await hooks.sendMany(Array(20).fill(event));
    await hooks.start();
    await delivered.next(19);
    await database.query(
      database.dialect !== "sqlite"
        ? "alter table hooklane.attempts drop constraint reject_202"
        : "drop trigger reject_202",
    );
    expect(await delivered.next(20)).toMatchObject({ attempt: { responseStatus: 202 } });
    expect(receiver.requests).toHaveLength(20);
  });

  test("a lane that is released while the router adds to it stays due", async ({ open, receiver, database }) => {
    const router = await open({
      store: interceptStore(database.store(), async (name, run) => (name === "claim_lanes" ? [] : run())),
    });
    await router.start();
    const routeOne = async () => {
      await router.send(event);
      await router.drain();
    };
    const owner = await open({
      store: interceptStore(database.store(), async (name, run) => {
        if (name === "save_lanes") await routeOne();
        return run();
      }),
    });
    await router.endpoints.create({ url: receiver.url });
    await routeOne();
    expect(await owner.drain()).toMatchObject({ delivered: 1 });
    expect(await (await open()).drain()).toMatchObject({ delivered: 1 });
  });

  test("a worker that is frozen past its lease is taken over, sends nothing more and overwrites nothing", async ({
    open,
    receiver,
    database,
  }) => {
    const resumed = Promise.withResolvers<void>();
    let frozen: Promise<void> | undefined;
    const frozenWorker = await open({
      worker: { lease: 600 },
      store: interceptStore(database.store(), async (_name, run) => (await frozen) ?? run()),
    });
    const successor = await open();
    await successor.endpoints.create({ url: receiver.url, concurrency: 1 });
    const sent = await successor.sendMany(Array(5).fill(event));
    const leaseExpired = Promise.withResolvers<void>();
    const respondLate = async () => {
      frozen = resumed.promise;
      await leaseExpired.promise;
      return 400;
    };
    receiver.replyWith(respondLate, 204);
    await frozenWorker.start();
    await receiver.waitFor(1);
    sent.push(await successor.send(event));

    await expect.poll(() => successor.health()).toMatchObject({ workers: [] });
    leaseExpired.resolve();
    expect(await successor.drain()).toMatchObject({ complete: true, delivered: 6 });
    const errors = collectNotices(frozenWorker, "worker.error");
    resumed.resolve();
    expect((await errors.next()).error.message).toContain("another worker took over");
    expect(receiver.ids()).toEqual([sent[0], ...sent].map(({ id }) => id));
    expect((await successor.deliveries.list()).items).toMatchObject(
      Array(6).fill({ status: "delivered", attempts: 1 }),
    );
    await successor.send(event);
    await receiver.waitFor(8);
  });

  test("after a statement that never returns, the worker takes a new lease and delivers", async ({
    open,
    receiver,
    database,
    logs,
  }) => {
    let hangCount = 1;
    const store = interceptStore(database.store(), (name, run) =>
      name === "read_pages" && hangCount-- > 0 ? new Promise(() => {}) : run(),
    );
    const hooks = await open({ store, worker: { lease: "2s" } });
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.send(event);
    await hooks.start();
    await receiver.waitFor(1);
    expect(logs.join()).toContain("has not responded to a statement");
  });

  test.for(["succeeds", "fails"])(
    "an event sent during the router's read-ahead, which then %s, needs no poll",
    async (outcome, { open, receiver, database }) => {
      let reads = 0;
      const store = interceptStore(database.store(), async (name, run) => {
        const rows = await run();
        if (name !== "read_outbox" || ++reads !== 2) return rows;
        await hooks.send(event);
        if (outcome === "fails") throw new Error("Connection terminated unexpectedly");
        return rows;
      });
      const hooks = await open({ store, worker: { poll: "1h" } });
      await hooks.endpoints.create({ url: receiver.url });
      await hooks.sendMany(Array(300).fill(event));
      await hooks.start();
      await receiver.waitFor(301);
      await hooks.stop();
      expect([receiver.ids().length, new Set(receiver.ids()).size]).toEqual([301, 301]);
    },
  );

  test("a lane that was idle is served while the worker is full of lanes that wait for their pages", async ({
    open,
    receiver,
    database,
  }) => {
    const resumed = Promise.withResolvers();
    let readCount = 0;
    const store = interceptStore(database.store(), (name, run) =>
      name === "read_pages" && readCount++ < 2 ? resumed.promise.then(run) : run(),
    );
    const hooks = await open({ store, worker: { concurrency: 8 } });
    for (let index = 0; index < 40; index++) await hooks.endpoints.create({ tenantId: "large", url: receiver.url });
    await hooks.endpoints.create({ tenantId: "idle", url: receiver.url });
    await hooks.send({ ...event, tenantId: "large" });
    await hooks.start();
    const listOwnedLanes = () => database.query("select 1 from hooklane.lanes where owner is not null");
    await expect.poll(listOwnedLanes).toHaveLength(24);
    const { id } = await hooks.send({ ...event, tenantId: "idle" });
    await receiver.waitFor(1);
    expect(receiver.ids()).toEqual([id]);
    resumed.resolve();
    await receiver.waitFor(41);
  });

  test("a vault that returns an invalid secret blocks the delivery", async ({ open, receiver }) => {
    const hooks = await open({ vault: { encrypt: async (plain) => plain, decrypt: async () => "oops!" } });
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.send(event);
    await hooks.drain();
    expect((await hooks.health()).backlog).toMatchObject({ held: 1 });
  });

  test("a lane whose settings cannot be read is released, and served once they can", async ({
    hooks,
    receiver,
    database,
    logs,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await database.query("update hooklane.revisions set settings = '!' || settings");
    const { id } = await hooks.send(event);
    await hooks.start();
    await expect.poll(() => logs.join()).toContain("loading an endpoint");
    await database.query("update hooklane.revisions set settings = substr(settings, 2)");
    expect((await receiver.waitFor(1))[0].id).toBe(id);
  });

  test("a vault is not called again when a lane is claimed again", async ({ open, receiver, clock, database }) => {
    const decrypt = vi.fn(async (ciphertext) => ciphertext);
    const hooks = await open({ vault: { encrypt: async (plain) => plain, decrypt }, breaker: { failures: 1 } });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(503, 204);
    await hooks.start();
    await hooks.send(event);
    const releasedLanes = "select 1 from hooklane.lanes where owner is null and opened_at is not null";
    await vi.waitFor(async () => expect(await database.query(releasedLanes)).toHaveLength(1), 5_000);
    await clock.advance("1m");
    await receiver.waitFor(2);
    expect(decrypt).toHaveBeenCalledTimes(1);
  });

  test("a notice is stored although it is larger than the app's own limit", async ({ open, receiver }) => {
    const hooks = await open({ notices: { tenantId: "ops" }, limits: { bodyBytes: 200, bodyDepth: 1 } });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(400);
    await hooks.send(event);
    expect(await hooks.drain()).toMatchObject({ failed: 1 });
    expect((await hooks.events.list({ tenantId: "ops" })).items).toHaveLength(1);
  });

  test("a delivery cancelled in flight counts as delivered if it arrived", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(async () => {
      await hooks.deliveries.cancel((await hooks.deliveries.list()).items[0].id);
      return { status: 200, body: "thanks" };
    });
    await hooks.send(event);
    await hooks.drain();
    expect((await hooks.deliveries.list()).items).toMatchObject([
      { status: "delivered", lastAttempt: { responseStatus: 200, responseBody: null } },
    ]);
    expect(await hooks.stats()).toMatchObject({ attempts: 1, delivered: 1 });
  });

  test("an attempt whose number was taken meanwhile is stored under the next", async ({
    hooks,
    receiver,
    database,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    const insertLateAttempt = `insert into hooklane.attempts (delivery_id, started_at, number, latency_ms, response_truncated, url, failure_kind)
      select id, 0, 1, 0, 0, 'late', 'dispatch_error' from hooklane.queue`;
    receiver.replyWith(() => database.query(insertLateAttempt).then(() => 204));
    await hooks.send(event);
    await hooks.drain();
    expect((await hooks.deliveries.list()).items).toMatchObject([
      { status: "delivered", lastAttempt: { number: 2, responseStatus: 204 } },
    ]);
  });

  test("a manual retry that commits before the recorder's statement returns is still sent", async ({
    open,
    receiver,
    database,
  }) => {
    const admin = await open();
    let retried = false;
    let onConfirmed = () => {};
    const store = interceptStore(database.store(), async (name, run) => {
      const rows = await run();
      if (name === "confirm_lanes") onConfirmed();
      if (name !== "record_results" || retried) return rows;
      retried = await admin.deliveries.retry((await admin.deliveries.list()).items[0].id);
      // The second confirmation from here on began after the retry, and the third shows that it has been applied.
      for (let count = 0; count < 3; count++) await new Promise<void>((resolve) => (onConfirmed = resolve));
      return rows;
    });
    await admin.endpoints.create({ url: receiver.url });
    receiver.replyWith(400, 204);
    const { id } = await admin.send(event);
    await (await open({ store })).start();
    expect((await receiver.waitFor(2)).map((request) => request.id)).toEqual([id, id]);
  });
});

onPostgres((test) => {
  test("a write that is in progress during a takeover waits for it, and then changes nothing", async ({
    hooks,
    receiver,
    database,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    const takeover = await database.begin();
    receiver.replyWith(() => takeover.tx.query("delete from hooklane.worker_leases").then(() => 400), "hang");
    await hooks.send(event);
    await hooks.start();
    const blocked =
      "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' and query like '%record_results%'";
    await expect.poll(() => database.query(blocked)).toHaveLength(1);
    await takeover.commit();
    await receiver.waitFor(2);
    expect((await hooks.deliveries.list()).items).toMatchObject([{ status: "pending", attempts: 0 }]);
  });

  // Citus allows no trigger on a distributed table.
  test.skipIf(CITUS_URL).for(["the router's worker", "another worker"])(
    "a replay that commits during a routing batch causes no delivery to be skipped by %s",
    async (owner, { open, receiver, database }) => {
      const routeOnly = interceptStore(database.store(), async (name, run) => (name === "claim_lanes" ? [] : run()));
      const hooks = await open();
      const router = owner === "another worker" ? await open({ store: routeOnly }) : hooks;
      const listRouters = async () =>
        (await hooks.health()).workers.filter(({ routing }) => routing).map(({ id }) => id);
      const delivered = collectNotices(hooks, "delivery.delivered");
      await hooks.endpoints.create({ url: receiver.url });
      await router.start();
      await expect.poll(listRouters).toHaveLength(1);
      const routerIds = await listRouters();
      await hooks.start();
      const first = await hooks.send(event);
      await receiver.waitFor(1);
      // The trigger blocks the routing batch, after it has taken its delivery id, until `blocker` commits.
      const blocker = await database.begin();
      await blocker.tx.query("select pg_advisory_xact_lock(1)");
      await database.query(`create function block_insert() returns trigger language plpgsql as 'begin perform pg_advisory_xact_lock(1); return new; end';
      create trigger block_insert before insert on hooklane.deliveries for each row when (new.replay = 0) execute function block_insert()`);
      const second = await hooks.send(event);
      await expect
        .poll(() =>
          database.query(
            "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'advisory'",
          ),
        )
        .toHaveLength(1);
      const replay = hooks.events.replay(first.id);
      // The batch stays open until the replay has been delivered, or a statement waits for a row that the batch locked.
      const listRowLockWaiters = () =>
        database.query(
          "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'",
        );
      await expect.poll(async () => receiver.requests.length > 1 || (await listRowLockWaiters()).length > 0).toBe(true);
      await blocker.commit();
      await replay;
      await receiver.waitFor(3);
      expect(receiver.ids().sort()).toEqual([first.id, first.id, second.id].sort());
      // `hooks` made every request, and the worker that started first routed throughout.
      await delivered.next(3);
      expect(await listRouters()).toEqual(routerIds);
      expect((await hooks.health()).workers).toHaveLength(router === hooks ? 1 : 2);
    },
  );

  // On Citus, LOCK TABLE does not lock the shard that statements read.
  test.skipIf(CITUS_URL)("close returns although a statement is blocked", async ({ hooks, database }) => {
    await hooks.start();
    const { tx, rollback } = await database.begin();
    await tx.query("lock table hooklane.outbox");
    // Routing and maintenance both read the outbox, so several statements may be blocked.
    await expect
      .poll(() =>
        database.query(
          "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' limit 1",
        ),
      )
      .toHaveLength(1);
    await hooks.close();
    await rollback();
  });

  test("neither the session's time zone nor the app's clock affects schedules or leases", async ({
    open,
    receiver,
    database,
  }) => {
    const pool = new pg.Pool({ connectionString: database.location, options: "-c timezone=Asia/Kolkata" }).on(
      "error",
      () => {},
    );
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000 });
    onTestFinished(() => vi.useRealTimers() && pool.end());
    const hooks = await open({ store: STORES.postgres(pool), retry: { jitter: false } });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(500);
    await hooks.send(event);
    await hooks.start();
    await hooks.drain();
    const [{ due, lease }] = await database.query(`select (due_at / 1000 - extract(epoch from now()))::int as due,
      (lease_until / 1000 - extract(epoch from now()))::int as lease from hooklane.queue, hooklane.worker_leases`);
    expect([due, lease]).toEqual([
      expect.toSatisfy((s) => s > 15 && s <= 30),
      expect.toSatisfy((s) => s > 5 && s <= 20),
    ]);
  });

  test("no transaction is open, and no setting is left, while a request is in flight", async ({
    open,
    receiver,
    database,
  }) => {
    const pool = new pg.Pool({ connectionString: database.location, max: 1 }).on("error", () => {});
    onTestFinished(() => pool.end());
    const hooks = await open({ store: STORES.postgres(pool) });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith("hang");
    await hooks.send(event);
    await hooks.start();
    await receiver.waitFor(1);
    expect(
      await database.query(
        "select 1 from pg_stat_activity where datname = current_database() and state like 'idle in%'",
      ),
    ).toEqual([]);
    expect((await pool.query("select name from pg_settings where source = 'session'")).rows).toEqual([]);
  });

  test("terminated connections and a read-only database are reported, and the worker recovers", async ({
    hooks,
    open,
    receiver,
    database,
  }) => {
    const [{ name }] = await database.query("select current_database() as name");
    const reconnect = () =>
      database.query(
        "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name = 'hooklane'",
      );
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.start();
    await database.query(`alter database ${name} set default_transaction_read_only = on`);
    await reconnect();
    await expect.poll(async () => (await hooks.health()).problems.join()).toContain("read-only");

    // As after a failover: new connections reach a server that can write, and the old ones stay as they were.
    await database.query(`alter database ${name} reset default_transaction_read_only`);
    await (await open()).send(event);
    await receiver.waitFor(1);
    await expect
      .poll(() =>
        database.query("select 1 from pg_stat_activity where datname = current_database() and query like 'listen%'"),
      )
      .toHaveLength(1);
  });

  test("finding work reads none of a paused endpoint's backlog, whatever the statistics", async ({
    open,
    receiver,
    database,
  }) => {
    const setup = await open();
    await setup.endpoints.pause((await setup.endpoints.create({ tenantId: "paused", url: receiver.url })).id);
    await setup.endpoints.create({ tenantId: "live", url: receiver.url });
    await database.query("vacuum analyze");
    await setup.sendMany(Array(20_000).fill({ ...event, tenantId: "paused" }));
    await setup.drain();
    await setup.close();
    const countRowsRead = async () => {
      await expect
        .poll(() =>
          database.query(
            "select 1 from pg_stat_activity where datname = current_database() and application_name = 'hooklane'",
          ),
        )
        .toEqual([]);
      const [{ rows }] = await database.query(
        "select sum(seq_tup_read + idx_tup_fetch)::int as rows from pg_stat_user_tables",
      );
      return rows;
    };
    const before = await countRowsRead();

    const hooks = await open();
    await hooks.send({ ...event, tenantId: "live" });
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
    await hooks.close();
    expect((await countRowsRead()) - before).toBeLessThan(1_000);
  });
});
