import { expect } from "vitest";
import { copyEndpoint } from "../../support/copy-endpoint.ts";
import { collectNotices, onEachDatabase, onEachServer, onPostgres, STORES } from "../../support/fixtures.ts";
import { assignToFirstShard } from "../../support/shards.ts";

const event = { type: "order.created", data: {} };
const getRequestPaths = (receiver, { id }) =>
  receiver.requests
    .filter((request) => request.id === id)
    .map(({ path }) => path.slice(1))
    .sort();

async function createEndpoints(hooks, receiver, endpoints) {
  const created = {};
  for (const [name, fields] of Object.entries(endpoints)) {
    created[name] = await hooks.endpoints.create({ url: `${receiver.url}/${name}`, ...fields });
  }
  return created;
}

onEachDatabase((test) => {
  test("a fan-out to several pages of endpoints reaches all of them", async ({ hooks, database, receiver }) => {
    await assignToFirstShard(database, ["big"]);
    await hooks.endpoints.create({ url: receiver.url, types: ["t"] });
    await copyEndpoint(database, 5_200, "case when n % 50 = 0 then '' else 'big' end");
    await database.query("update hooklane.revisions set state = 'paused'");
    const events = [
      await hooks.send({ type: "t", data: {}, tenantId: "big" }),
      await hooks.send({ type: "t", data: {} }),
      await hooks.broadcast({ type: "t", data: {} }),
    ];
    await hooks.drain();
    const deliveryCounts = await database.query(
      "select count(*) as n from hooklane.deliveries group by event_seq order by event_seq",
    );
    expect(deliveryCounts.map(({ n }) => Number(n))).toEqual([5_095, 105, 5_200]);
    expect(new Set((await hooks.events.replay(events[2].id)).endpointIds).size).toBe(5_200);
  });

  test("among many endpoints, each is matched by its subscription at publishing", async ({ hooks, receiver }) => {
    const shops = Array.from({ length: 80 }, (_, shop) => [`s${shop}`, { match: { shop } }]);
    const { s70, s71 } = await createEndpoints(hooks, receiver, Object.fromEntries(shops));
    const sendToShop = (shop) => hooks.send({ ...event, data: { shop } });
    const sent = [await sendToShop(70)];
    await hooks.drain();
    sent.push(await sendToShop(70));
    await hooks.endpoints.update(s70.id, { match: { shop: 5 } });
    sent.push(await sendToShop(70), await sendToShop(5));
    await hooks.endpoints.update(s70.id, { match: { shop: 71 } });
    await hooks.endpoints.update(s71.id, { channels: ["eu"] });
    sent.push(await sendToShop(5), await sendToShop(71));
    await hooks.drain();
    expect(sent.map((sentEvent) => getRequestPaths(receiver, sentEvent))).toEqual([
      ["s70"],
      ["s70"],
      [],
      ["s5", "s70"],
      ["s5"],
      ["s70"],
    ]);
  });

  test("an event reaches its own tenant, and a broadcast reaches all", async ({ hooks, receiver }) => {
    const { a, b } = await createEndpoints(hooks, receiver, { a: { tenantId: "a" }, b: { tenantId: "b" }, none: {} });
    const sent = [
      await hooks.send({ ...event, tenantId: "a" }),
      await hooks.send(event),
      await hooks.send({ ...event, tenantId: null }),
      await hooks.broadcast(event),
      await hooks.broadcast({ ...event, endpointIds: [b.id.toUpperCase()] }),
      await hooks.send({ ...event, tenantId: "a", endpointIds: [b.id] }),
      await hooks.send({ ...event, tenantId: "a", endpointIds: [a.id, b.id] }),
      await hooks.send({ ...event, tenantId: "a", endpointIds: [] }),
    ];
    await hooks.drain();
    expect(sent.map((sentEvent) => getRequestPaths(receiver, sentEvent))).toEqual([
      ["a"],
      ["none"],
      ["none"],
      ["a", "b", "none"],
      ["b"],
      [],
      ["a"],
      [],
    ]);
  });

  test("types, channels and match narrow a subscription", async ({ hooks, receiver }) => {
    await createEndpoints(hooks, receiver, {
      glob: { types: ["order.*"] },
      exact: { types: ["order.created", "user.left"] },
      nothing: { types: [] },
      channel: { channels: ["eu", "us"] },
      match: { match: { "customer.plan": "pro", "items.0": 1, gift: null } },
    });
    const data = { customer: { plan: "pro" }, items: [1], gift: null };
    const sent = await hooks.sendMany([
      event,
      { type: "order.line.added", data: {}, channels: ["asia"] },
      { type: "user.left", data: { ...data, gift: undefined }, channels: ["asia", "eu"] },
      { type: "other", data },
      { type: "other", body: JSON.stringify(data) },
    ]);
    await hooks.drain();
    expect(sent.map((sentEvent) => getRequestPaths(receiver, sentEvent))).toEqual([
      ["exact", "glob"],
      ["glob"],
      ["channel", "exact"],
      ["match"],
      ["match"],
    ]);
  });

  test("an event is matched to the subscription that was in force at publishing", async ({ hooks, receiver }) => {
    const beforeCreation = await hooks.send(event);
    const { id } = await hooks.endpoints.create({ url: receiver.url, types: ["order.*"] });
    const subscribed = await hooks.send(event);
    await hooks.endpoints.update(id, { types: ["user.*"] });
    const unsubscribed = await hooks.send(event);
    await hooks.endpoints.update(id, { types: null });
    await hooks.endpoints.disable(id);
    await hooks.send(event);
    await hooks.endpoints.enable(id);
    const afterEnable = await hooks.send(event);
    await hooks.drain();
    expect(receiver.ids().sort()).toEqual([subscribed.id, afterEnable.id].sort());
    expect([beforeCreation, unsubscribed].map((sentEvent) => getRequestPaths(receiver, sentEvent))).toEqual([[], []]);
  });

  test("a running router sees an endpoint that another process, or the same transaction, has just created", async ({
    hooks,
    open,
    receiver,
    database,
  }) => {
    const other = await open();
    await hooks.start();
    await hooks.sendMany([{ ...event, tenantId: "a" }]);
    await hooks.broadcast(event);
    await hooks.drain();

    await other.endpoints.create({ tenantId: "a", url: `${receiver.url}/first` });
    const first = await other.send({ ...event, tenantId: "a" });
    const { tx, commit } = await database.begin();
    await other.endpoints.create({ tenantId: "a", url: `${receiver.url}/second` }, { tx });
    const second = await other.broadcast(event, { tx });
    await commit();
    await hooks.drain();
    expect([first, second].map((sentEvent) => getRequestPaths(receiver, sentEvent))).toEqual([
      ["first"],
      ["first", "second"],
    ]);
  });

  test("a fan-out larger than a routing batch is complete", async ({ hooks, receiver }) => {
    const endpoints = await Promise.all(
      Array.from({ length: 60 }, () => hooks.endpoints.create({ url: receiver.url })),
    );
    for (const { id } of endpoints) await hooks.endpoints.pause(id);
    await hooks.sendMany(Array(200).fill(event));
    await hooks.drain();
    expect((await hooks.health()).backlog).toMatchObject({ unrouted: 0, pending: 12_000, held: 12_000, due: 0 });
  });

  test("polling alone delivers what another process publishes", async ({ open, receiver, database }) => {
    const store = database.dialect === "postgres" ? STORES.postgres(database.location, { listen: false }) : undefined;
    const [worker, publisher] = [await open({ store }), await open()];
    await worker.start();
    await publisher.endpoints.create({ url: receiver.url });
    const { id } = await publisher.send(event);
    expect((await receiver.waitFor(1))[0].id).toBe(id);
  });
});

onEachServer((test) => {
  test("a transaction that commits late is still routed, ahead of what follows it", async ({
    hooks,
    receiver,
    database,
  }) => {
    await hooks.endpoints.create({ url: receiver.url, ordered: true });
    await hooks.start();
    const expected = [];
    for (let round = 0; round < 10; round++) {
      const lateTransaction = await database.begin();
      const lateEvent = await hooks.send(event, { tx: lateTransaction.tx });
      const earlyEvent = await hooks.send(event);
      await receiver.waitFor(expected.length + 1);
      await lateTransaction.commit();
      const following = await hooks.send(event);
      expected.push(earlyEvent.id, lateEvent.id, following.id);
    }
    await receiver.waitFor(expected.length);
    expect(receiver.ids()).toEqual(expected);
  });
});

onPostgres((test) => {
  test("a hint from another process wakes a worker that would not poll for an hour", async ({
    open,
    receiver,
    database,
  }) => {
    const [worker, publisher] = [await open({ worker: { poll: "1h" } }), await open()];
    const delivered = collectNotices(worker, "delivery.delivered");
    await worker.start();
    await expect
      .poll(() =>
        database.query(
          "select 1 from pg_stat_activity where datname = current_database() and query like 'listen%' and state = 'idle'",
        ),
      )
      .toHaveLength(1);
    await publisher.endpoints.create({ url: receiver.url });
    const { tx, commit } = await database.begin();
    const { id } = await publisher.send(event, { tx });
    await commit();
    expect(await delivered.next()).toMatchObject({ eventId: id });
  });
});
