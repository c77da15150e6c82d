import { expect } from "vitest";
import { collectNotices, onEachDatabase } from "../support/fixtures.ts";
import { createNumberedEvents, getLatestDelivery, ping, sendAndDrain } from "./support.ts";

onEachDatabase((test) => {
  test("a retry keeps the delivery and its count, and grants one more attempt", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, retry: { maxAttempts: 1 } });
    receiver.replyWith(503, 503, 204);
    const eventId = await sendAndDrain(hooks);
    const { id } = await getLatestDelivery(hooks, eventId);

    const concurrentResults = await Promise.all([1, 2].map(() => hooks.deliveries.retry(id, { reason: "fixed" })));
    expect(concurrentResults.sort()).toEqual([false, true]);
    expect(await hooks.deliveries.get(id)).toMatchObject({
      status: "pending",
      attempts: 1,
      maxAttempts: 2,
      reason: "fixed",
    });
    await hooks.drain();
    expect(await hooks.deliveries.get(id)).toMatchObject({ status: "failed", attempts: 2 });
    await hooks.deliveries.retry(id);
    await hooks.drain();
    expect(await hooks.deliveries.get(id)).toMatchObject({ status: "delivered", attempts: 3 });
    expect(await hooks.deliveries.retry(id)).toBe(false);
    expect(receiver.ids()).toEqual([eventId, eventId, eventId]);
  });

  test("a bulk retry follows its filter and limit, and skips what cannot be sent", async ({
    hooks,
    receiver,
    clock,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    const deleted = await hooks.endpoints.create({ url: receiver.url, types: ["other"] });
    receiver.replyWith(400);
    const purged = await sendAndDrain(hooks);
    await clock.advance("2d");
    await hooks.purge({ bodies: "1d" });
    await hooks.sendMany(createNumberedEvents(600));
    await sendAndDrain(hooks, { type: "other", correlationId: "c" });
    await hooks.endpoints.delete(deleted.id);

    expect(await hooks.deliveries.retry((await getLatestDelivery(hooks, purged)).id)).toBe(false);
    expect(await hooks.deliveries.retryFailed({ correlationId: "c" })).toEqual({ matched: 2, retried: 1, skipped: 1 });
    expect(await hooks.deliveries.retryFailed({ type: "ping", limit: 10 })).toEqual({
      matched: 10,
      retried: 10,
      skipped: 0,
    });
    expect(await hooks.deliveries.retryFailed()).toEqual({ matched: 592, retried: 590, skipped: 2 });
    receiver.replyWith(204);
    expect(await hooks.drain()).toMatchObject({ delivered: 601 });
  });

  test("a cancelled delivery is not sent until it is retried", async ({ hooks, receiver, clock }) => {
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(503, 204);
    const { id } = await getLatestDelivery(hooks, await sendAndDrain(hooks));
    expect([await hooks.deliveries.cancel(id, { reason: "obsolete" }), await hooks.deliveries.cancel(id)]).toEqual([
      true,
      false,
    ]);
    await clock.advance("1h");
    await hooks.drain();
    expect(await hooks.deliveries.get(id)).toMatchObject({ status: "cancelled", attempts: 1, reason: "obsolete" });

    const delivered = collectNotices(hooks, "delivery.delivered");
    await hooks.start();
    await hooks.deliveries.retry(id);
    expect(await delivered.next()).toMatchObject({ deliveryId: id, attempts: 2 });
  });

  test("a replay makes new deliveries, under the same id, to the endpoints that match now", async ({
    hooks,
    receiver,
  }) => {
    const create = async (fields = {}) =>
      (await hooks.endpoints.create({ tenantId: "a", url: receiver.url, ...fields })).id;
    const [kept, disabled] = [await create(), await create()];
    const id = await sendAndDrain(hooks, { tenantId: "a", data: { plan: "pro" } });
    await hooks.endpoints.disable(disabled);
    const added = await create({ match: { plan: "pro" } });
    await create({ match: { plan: "free" } });
    await create({ types: ["pong"] });
    const foreign = await create({ tenantId: "b" });

    expect(await hooks.events.replay(id, { reason: "lost" })).toEqual({
      eventId: id,
      deliveriesCreated: 2,
      endpointIds: [kept, added],
    });
    expect(await getLatestDelivery(hooks, id)).toMatchObject({
      status: "pending",
      attempts: 0,
      maxAttempts: 8,
      reason: "lost",
    });
    expect((await hooks.events.replay(id, { endpointIds: [added, foreign] })).endpointIds).toEqual([added]);
    expect((await hooks.events.replay(id, { endpointIds: [] })).deliveriesCreated).toBe(0);
    await hooks.drain();
    expect(receiver.ids()).toEqual(Array(5).fill(id));
    expect(new Set(receiver.requests.map(({ body }) => body)).size).toBe(1);

    await expect(hooks.events.replay(id, { tenantId: "b" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
    await expect(hooks.events.replay(kept)).rejects.toMatchObject({ code: "NOT_FOUND" });
    await hooks.purge({ bodies: 0 });
    await expect(hooks.events.replay(id)).rejects.toMatchObject({ code: "BODY_PURGED" });
  });

  test("a replayed broadcast can be narrowed to one tenant", async ({ hooks, receiver }) => {
    const { id } = await hooks.broadcast(ping);
    const endpoints = [];
    for (const tenantId of ["a", "b", null])
      endpoints.push((await hooks.endpoints.create({ tenantId, url: receiver.url })).id);
    expect((await hooks.events.replay(id)).endpointIds).toEqual(endpoints);
    expect((await hooks.events.replay(id, { tenantId: "b" })).endpointIds).toEqual([endpoints[1]]);
    expect((await hooks.events.replay(id, { tenantId: null })).endpointIds).toEqual([endpoints[2]]);
  });
});
