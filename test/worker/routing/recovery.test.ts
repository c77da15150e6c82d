import { expect } from "vitest";
import { STALE } from "../../../src/worker/routing/batch-runner.ts";
import { SCAN_INTERVAL_MS } from "../../../src/worker/routing/outbox-reader.ts";
import { onEachDatabase, onPostgres } from "../../support/fixtures.ts";
import { assignToFirstShard } from "../../support/shards.ts";
import { createRoutingHarness } from "./harness.ts";

const event = { type: "t", data: {} };
const getIds = (events) => events.map(({ id }) => id);

onEachDatabase((test, dialect) => {
  test("a batch that exceeds statement_timeout is retried with a smaller size", async ({
    hooks,
    database,
    receiver,
  }) => {
    for (let index = 0; index < 20; index++) await hooks.endpoints.create({ url: receiver.url });
    await hooks.sendMany(Array(20).fill(event));
    const harness = await createRoutingHarness(database);
    let timeoutCount = 0;
    harness.intercept = async (name, args, run) => {
      if (name !== "route" || args.planned.length <= 12) return run();
      throw Object.assign(new Error("canceling statement due to statement timeout"), { code: "57014" });
    };
    for (let batch = 0; batch < 200 && (await harness.countRows("outbox")) > 0; batch++) {
      await harness.runBatch().catch(() => timeoutCount++);
    }
    expect(await harness.countRows("deliveries")).toBe(400);
    expect(timeoutCount).toBeGreaterThan(0);
  });

  test.for(["send", "broadcast"])(
    "an event from %s that the database rejects blocks no other, and is routed once it is accepted",
    async (method, { hooks, database, receiver }) => {
      await assignToFirstShard(database, ["a", "b"]);
      const [own, other] = await Promise.all(
        ["a", "b"].map((tenantId) => hooks.endpoints.create({ tenantId, url: receiver.url })),
      );
      const before = await hooks.sendMany(Array(5).fill({ ...event, tenantId: "a" }));
      const rejected = await hooks[method]({ ...event, ...(method === "send" && { tenantId: "a" }) });
      const after = await hooks.sendMany(Array(5).fill({ ...event, tenantId: "a" }));
      const otherTenantEvents = await hooks.sendMany(Array(5).fill({ ...event, tenantId: "b" }));
      const [{ seq }] = await database.query(`select seq from hooklane.events where id = '${rejected.id}'`);
      await database.query(
        dialect !== "sqlite"
          ? `alter table hooklane.deliveries add constraint reject check (event_seq <> ${seq})`
          : `create trigger reject before insert on hooklane.deliveries when new.event_seq = ${seq} begin select raise(abort, 'no'); end`,
      );
      const harness = await createRoutingHarness(database);
      for (let pass = 0; pass < 2; pass++, harness.now += 100) await harness.runUntilIdle();
      const deliveries = await harness.readDeliveries();
      expect([deliveries.get(own.id), deliveries.get(other.id)]).toEqual([
        getIds([...before, ...after]),
        getIds(otherTenantEvents),
      ]);
      expect(harness.errors[0]).toContain(`The outbox row with seq ${seq} cannot be routed`);
      expect((await hooks.health()).backlog.unrouted).toBe(1);

      await database.query(
        dialect !== "sqlite" ? "alter table hooklane.deliveries drop constraint reject" : "drop trigger reject",
      );
      harness.now += SCAN_INTERVAL_MS;
      await harness.runUntilIdle();
      expect((await harness.readDeliveries()).get(own.id)).toEqual(getIds([...before, ...after, rejected]));
      expect(await harness.countRows("outbox")).toBe(0);
    },
  );

  test.for([
    ["event", "update hooklane.events set channels = '[' where tenant = 'bad'"],
    ["subscription", "update hooklane.revisions set subscription = '{' where seq = 1"],
  ])(
    "a corrupt %s stays unrouted, is reported, and blocks no other tenant",
    async ([, statement], { hooks, database, receiver }) => {
      await assignToFirstShard(database, ["bad", "good"]);
      for (const tenantId of ["bad", "good"]) await hooks.endpoints.create({ tenantId, url: receiver.url });
      await hooks.sendMany(["bad", "good"].map((tenantId) => ({ ...event, tenantId })));
      await database.query(statement);
      const harness = await createRoutingHarness(database);
      await harness.runUntilIdle();
      expect(await database.query("select tenant from hooklane.deliveries")).toEqual([{ tenant: "good" }]);
      expect(await database.query("select stream from hooklane.outbox")).toEqual([{ stream: "bad" }]);
      expect(harness.errors).toEqual([expect.stringContaining("cannot be routed")]);
    },
  );

  test("a row that the change cursor cannot see is found by the next scan", async ({ hooks, database, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.sendMany([event, event]);
    await database.query("delete from hooklane.outbox where seq = 2");
    const harness = await createRoutingHarness(database);
    await harness.runUntilIdle();
    // As a logical copy leaves it: with a transaction id from another server.
    await database.query(
      dialect === "postgres"
        ? "insert into hooklane.outbox (seq, stream, xid) values (2, '', '999999999')"
        : "insert into hooklane.outbox (seq, stream) values (2, '')",
    );
    harness.now += SCAN_INTERVAL_MS;
    await harness.runUntilIdle();
    expect(await harness.countRows("deliveries")).toBe(2);
  });

  test("a restore that loses a revision discards the cached subscriptions", async ({ hooks, database, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, types: ["t"] });
    await hooks.endpoints.update(id, { types: ["other"] });
    await hooks.send(event);
    const harness = await createRoutingHarness(database);
    await harness.runUntilIdle();
    await database.query("update hooklane.endpoints set revision = 1");
    await database.query("delete from hooklane.revisions where seq > 1");
    const sent = await hooks.send(event);
    await harness.runUntilIdle();
    expect((await harness.readDeliveries()).get(id)).toEqual([sent.id]);
  });

  test("an event that is erased during its fan-out gets no further deliveries", async ({
    hooks,
    database,
    receiver,
  }) => {
    for (let index = 0; index < 12; index++) await hooks.endpoints.create({ tenantId: "a", url: receiver.url });
    await hooks.send({ ...event, tenantId: "a", subject: "person" });
    const harness = await createRoutingHarness(database, 4);
    await harness.runUntil(async () => (await harness.countRows("deliveries")) === 4);
    harness.intercept = async (name, _args, run) => {
      if (name === "route") await hooks.erase({ tenantId: "a", subject: "person" });
      return run();
    };
    await harness.runUntilIdle();
    expect([await harness.countRows("deliveries"), await harness.countRows("outbox")]).toEqual([4, 0]);
  });
});

onPostgres((test) => {
  test("a batch that was planned before a restore is not applied to the events that reuse its seqs", async ({
    hooks,
    database,
    receiver,
  }) => {
    await hooks.endpoints.create({ url: receiver.url, types: ["t"] });
    await hooks.send(event);
    const harness = await createRoutingHarness(database);
    await harness.runBatch();
    harness.intercept = async (name, _args, run) => {
      if (name !== "route") return run();
      harness.intercept = (_name, _args, run) => run();
      await database.query(`truncate hooklane.outbox; update hooklane.events set type = 'other';
        insert into hooklane.outbox (seq, stream) values (2, '')`);
      return run();
    };
    expect(await harness.runBatch()).toBe(STALE);
    await harness.runUntilIdle();
    expect([await harness.countRows("deliveries"), await harness.countRows("outbox")]).toEqual([0, 0]);
  });

  test("the order does not depend on the outbox's transaction ids", async ({ hooks, database, receiver }) => {
    await database.query("alter table hooklane.outbox alter column xid set default '3'");
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const harness = await createRoutingHarness(database, 4);
    const sent = [];
    for (let round = 0; round < 3; round++) {
      const { tx, commit } = await database.begin();
      const lateEvent = await hooks.send(event, { tx });
      sent.push(await hooks.send(event));
      harness.now += SCAN_INTERVAL_MS;
      await harness.runUntilIdle();
      await commit();
      sent.push(lateEvent, await hooks.broadcast(event), await hooks.send(event));
    }
    harness.now += SCAN_INTERVAL_MS;
    await harness.runUntilIdle();
    expect((await harness.readDeliveries()).get(id)).toEqual(getIds(sent));
  });
});
