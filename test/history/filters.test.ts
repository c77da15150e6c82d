import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { createNumberedEvents, getLatestDelivery, listAllPages, ping, sendAndDrain } from "./support.ts";

onEachDatabase((test) => {
  test("search finds an event by any of its ids, its keys or its type", async ({ hooks, receiver }) => {
    for (const tenantId of ["a", "a", "b"]) await hooks.endpoints.create({ tenantId, url: receiver.url });
    const keys = { idempotencyKey: "key/1", correlationId: "order 7" };
    const order = await sendAndDrain(hooks, { tenantId: "a", type: "order.paid", ...keys });
    const caused = await sendAndDrain(hooks, { tenantId: "a", correlationId: order });
    const namedLikeType = await sendAndDrain(hooks, { tenantId: "a", type: "other", correlationId: "ping" });
    const foreign = await sendAndDrain(hooks, { tenantId: "b", ...keys });
    const { id: broadcast } = await hooks.broadcast({ ...ping, type: "news", idempotencyKey: "private" });
    await hooks.drain();
    const tenant = hooks.tenant("a");
    const delivery = await getLatestDelivery(tenant, order);

    for (const [search, expected] of [
      [order, [caused, order]],
      [` ${caused.toUpperCase()}\n`, [caused]],
      ["key/1", [order]],
      ["order 7", [order]],
      ["order.paid", [order]],
      ["ping", [namedLikeType, caused]],
      ["news", [broadcast]],
      ["  ", [broadcast, namedLikeType, caused, order]],
      ...["private", foreign, ".", "%", "order", "a\0b", "'; --", "x".repeat(5_000)].map((text) => [text, []]),
    ]) {
      const events = await listAllPages((page) => tenant.events.list({ search, ...page }), 1);
      expect(
        events.map(({ id }) => id),
        search,
      ).toEqual(expected);
      const deliveries = await listAllPages((page) => tenant.deliveries.list({ search, ...page }), 3);
      expect(
        deliveries.map(({ eventId }) => eventId),
        search,
      ).toEqual(expected.flatMap((id) => [id, id]));
    }
    expect((await tenant.events.list({ search: delivery.id })).items).toMatchObject([{ id: order }]);
    expect((await tenant.deliveries.list({ search: delivery.id })).items).toEqual([delivery]);
    expect((await hooks.tenant("b").deliveries.list({ search: delivery.id })).items).toEqual([]);
    expect((await hooks.events.list({ search: "key/1" })).items).toMatchObject([{ id: foreign }, { id: order }]);
    expect((await hooks.events.list({ search: "private" })).items).toMatchObject([{ id: broadcast }]);
    expect((await hooks.events.list({ search: "ping" })).items).toHaveLength(3);
    expect((await hooks.events.list({ search: "ping", type: "other" })).items).toMatchObject([{ id: namedLikeType }]);
    expect((await hooks.events.list({ search: "news", type: "other" })).items).toEqual([]);
  });

  test("responseStatus selects by the last attempt, in every kind of list", async ({ hooks, receiver, clock }) => {
    const { id: endpointId } = await hooks.endpoints.create({ url: receiver.url, retry: { delays: ["1m", "9d"] } });
    receiver.replyWith(503, 204, 404, 400, 500, "drop");
    const recovered = await sendAndDrain(hooks, { correlationId: "c" });
    await clock.advance("1h");
    await hooks.drain();
    const eventIds = [];
    for (let count = 0; count < 4; count++) eventIds.push(await sendAndDrain(hooks, { correlationId: "c" }));
    const [notFound, badRequest, serverError, dropped] = eventIds;
    await hooks.endpoints.pause(endpointId);
    await sendAndDrain(hooks, { correlationId: "c" });

    const status = ["pending", "failed", "delivered"];
    for (const filter of [{}, { endpointId }, { type: "ping" }, { correlationId: "c" }, { status }]) {
      for (const [responseStatus, expected] of [
        [404, [notFound]],
        ["4xx", [badRequest, notFound]],
        ["5xx", [serverError]],
        [503, []],
        ["2xx", [recovered]],
        ["none", [dropped]],
      ]) {
        const found = await listAllPages((page) => hooks.deliveries.list({ ...filter, responseStatus, ...page }), 1);
        expect(
          found.map(({ eventId }) => eventId),
          JSON.stringify({ ...filter, responseStatus }),
        ).toEqual(expected);
      }
    }
    expect(await hooks.deliveries.retryFailed({ responseStatus: 400 })).toEqual({ matched: 1, retried: 1, skipped: 0 });
    for (const responseStatus of [42, "404x", 404.5]) {
      await expect(hooks.deliveries.list({ responseStatus })).rejects.toThrow("responseStatus");
    }
  });

  test("count stops at its limit", async ({ hooks, receiver }) => {
    const { id: endpointId } = await hooks.endpoints.create({ url: receiver.url });
    await sendAndDrain(hooks);
    await hooks.endpoints.pause(endpointId);
    await hooks.sendMany(createNumberedEvents(5));
    await hooks.drain();
    expect(await hooks.deliveries.count({ endpointId, status: "pending", limit: 5 })).toEqual({
      count: 5,
      hasMore: false,
    });
    expect(await hooks.deliveries.count({ status: ["pending", "delivered"], limit: 5 })).toEqual({
      count: 5,
      hasMore: true,
    });
  });

  test("a delivery names its endpoint, also once that is deleted", async ({ hooks, receiver }) => {
    const url = receiver.url.replace("//", "//user:password@");
    const endpoint = await hooks.endpoints.create({ url, description: "Billing é" });
    receiver.replyWith(400);
    const eventId = await sendAndDrain(hooks);
    const label = { endpointUrl: endpoint.url, endpointDescription: "Billing é" };
    expect(await getLatestDelivery(hooks, eventId)).toMatchObject({
      ...label,
      endpointState: "active",
      canRetry: true,
    });
    await hooks.endpoints.delete(endpoint.id);
    expect(await getLatestDelivery(hooks, eventId)).toMatchObject({
      ...label,
      endpointState: "deleted",
      canRetry: false,
    });
    expect((await hooks.events.explain(eventId)).items).toMatchObject([{ description: "Billing é" }]);
    expect(await hooks.stats()).toMatchObject({ failed: 1 });
  });
});
