import { expect } from "vitest";
import { createEvent, onShards, readAllPages, TENANTS } from "./support.ts";

const getIds = (items: { id: string }[]) => items.map(({ id }) => id);

onShards((test) => {
  test("lists merge the shards in order, at every page size", async ({ openSharded, receiver, clock }) => {
    const hooks = await openSharded();
    const [endpointIds, eventIds] = [[], []];
    for (const index of [2, 0, 1, 1, 2, 1, 1]) {
      await clock.advance("1s");
      endpointIds.push((await hooks.endpoints.create({ tenantId: TENANTS[index], url: receiver.url })).id);
      const endpointIdsOfEvent = endpointIds.slice(-1);
      eventIds.unshift((await hooks.send(createEvent(TENANTS[index], { endpointIds: endpointIdsOfEvent }))).id);
      await hooks.drain();
    }
    for (const limit of [1, 2, 3, 7, 50]) {
      const list = (api, query = {}) => readAllPages((cursor) => api.list({ ...query, limit, cursor }));
      expect(getIds(await list(hooks.endpoints))).toEqual(endpointIds);
      expect(getIds(await list(hooks.endpoints, { order: "desc" }))).toEqual(endpointIds.toReversed());
      expect(getIds(await list(hooks.events))).toEqual(eventIds);
      expect((await list(hooks.deliveries)).map(({ eventId }) => eventId)).toEqual(eventIds);
      expect((await list(hooks.audit)).map(({ targetId }) => targetId)).toEqual(endpointIds.toReversed());
    }
    expect(await hooks.deliveries.count({ limit: 6 })).toEqual({ count: 6, hasMore: true });
    expect(await hooks.stats()).toMatchObject({ attempts: 7, delivered: 7, successRate: 1 });

    // The first page has nothing of the first shard, whose next event is then newer than that page.
    const firstPage = await hooks.events.list({ limit: 2 });
    await clock.advance("1s");
    await hooks.send(createEvent(TENANTS[0]));
    expect(getIds((await hooks.events.list({ cursor: firstPage.nextCursor })).items)).toEqual(eventIds.slice(2));
    for (const cursor of ["x", "~~", "x~~~", "~x~~"]) {
      await expect(hooks.events.list({ cursor })).rejects.toMatchObject({ code: "INVALID_INPUT" });
    }
  });

  test("ids are found in any shard, and not through another tenant", async ({ openSharded, receiver, database }) => {
    const [hooks, other] = [await openSharded(), await openSharded()];
    const { tx, commit } = await database.begin();
    const endpoint = await other.endpoints.create({ tenantId: TENANTS[2], url: receiver.url }, { tx });
    expect(await hooks.endpoints.update(endpoint.id, { description: "new" }, { tx })).toMatchObject({
      description: "new",
    });
    await commit();
    const event = await other.send(createEvent(TENANTS[2]));
    await other.drain();
    const [delivery] = (await other.deliveries.list()).items;
    const lookUp = async (api) => [
      await api.endpoints.get(endpoint.id),
      await api.events.get(event.id),
      await api.deliveries.get(delivery.id),
    ];
    for (const api of [hooks, hooks.tenant(TENANTS[2])])
      expect(getIds(await lookUp(api))).toEqual(getIds([endpoint, event, delivery]));
    expect(await lookUp(hooks.tenant(TENANTS[1]))).toEqual([null, null, null]);
  });

  test("explain, replay, cancel and erase reach every copy of a broadcast, with one audit entry", async ({
    openSharded,
    receiver,
    countRows,
  }) => {
    const hooks = await openSharded();
    for (const tenantId of TENANTS) await hooks.endpoints.create({ tenantId, url: receiver.url });
    const { id } = await hooks.broadcast(createEvent());
    await hooks.drain();
    const explanations = await readAllPages((cursor) => hooks.events.explain(id, { limit: 2, cursor }));
    expect(explanations.map(({ code }) => code)).toEqual(["delivered", "delivered", "delivered"]);
    expect(await hooks.events.replay(id, { endpointIds: [] })).toMatchObject({ deliveriesCreated: 0 });
    expect((await hooks.audit.list({ action: "event.replayed" })).items).toHaveLength(1);
    expect(await hooks.events.replay(id, { tenantId: TENANTS[1] })).toMatchObject({ deliveriesCreated: 1 });
    expect(await hooks.events.replay(id)).toMatchObject({ deliveriesCreated: 3 });
    expect(await hooks.events.cancel(id)).toEqual({ eventId: id, deliveriesCancelled: 4 });
    expect(await hooks.erase({ tenantId: null })).toMatchObject({ eventsErased: 1 });
    expect(await countRows("events where body is null and cancelled_at is not null")).toEqual([1, 1, 1]);
    await hooks.reseal();
    expect(await hooks.purge({ history: 0 })).toMatchObject({ eventsDeleted: 1 });
    expect(await countRows("events")).toEqual([0, 0, 0]);
    for (const action of ["event.cancelled", "data.erased", "secrets.resealed", "data.purged"]) {
      expect((await hooks.audit.list({ action })).items, action).toHaveLength(1);
    }
  });

  test("retryFailed applies its limit to the newest failures of all shards", async ({
    openSharded,
    receiver,
    clock,
  }) => {
    const hooks = await openSharded({ retry: { maxAttempts: 1 } });
    receiver.replyWith(500);
    for (const tenantId of TENANTS) await hooks.endpoints.create({ tenantId, url: receiver.url });
    const eventIds = [];
    for (const index of [0, 1, 0, 2, 1, 2]) {
      await clock.advance("1s");
      eventIds.unshift((await hooks.send(createEvent(TENANTS[index]))).id);
      await hooks.drain();
    }
    expect(await hooks.deliveries.retryFailed({ dryRun: true })).toMatchObject({ matched: 6, retried: 0 });
    expect(await hooks.deliveries.retryFailed({ limit: 3 })).toEqual({ matched: 3, retried: 3, skipped: 0 });
    const { items } = await hooks.deliveries.list({ status: "pending" });
    expect(items.map(({ eventId }) => eventId)).toEqual(eventIds.slice(0, 3));
    expect(await hooks.deliveries.retryFailed({ limit: 5 })).toMatchObject({ retried: 3 });
    expect(await hooks.deliveries.cancelPending({ type: "order.created" })).toEqual({ matched: 6, cancelled: 6 });
  });
});
