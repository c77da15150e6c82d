import type { Delivery, DeliveryQuery, DeliveryStatus, EventQuery, EventRecord } from "hooklane";
import { expect } from "vitest";
import { type Fixtures, onEachDatabase } from "../support/fixtures.ts";
import { createNumberedEvents, getLatestDelivery, listAllPages, ping, sendAndDrain } from "./support.ts";

const getIds = (items: { id: string }[]) => items.map(({ id }) => id);

/** Two tenants, two types, three hours, and deliveries in every status. */
async function createMixedHistory({ open, receiver, clock }: Pick<Fixtures, "open" | "receiver" | "clock">) {
  const hooks = await open({ filters: { never: () => false } });
  receiver.replyWith(({ path }) => Number(path.slice(1)));
  const create = (tenantId: string, status: number, fields = {}) =>
    hooks.endpoints.create({ tenantId, url: `${receiver.url}/${status}`, ...fields });
  const endpoints = [
    await create("a", 204),
    await create("a", 400, { types: ["one"] }),
    await create("a", 204),
    await create("b", 503, { retry: { delays: ["9d"] }, types: ["two"] }),
    await create("b", 204, { filter: "never" }),
  ];
  await hooks.endpoints.pause(endpoints[2].id);
  for (let n = 0; n < 12; n++) {
    const [tenantId, type] = [n % 2 ? "a" : "b", n % 3 ? "one" : "two"];
    await hooks.send({
      tenantId,
      type,
      data: {},
      correlationId: `c${n % 4}`,
      idempotencyKey: `k${n}`,
      ...(n === 1 && { ttl: "30m" }),
    });
    if (n % 4 !== 3) continue;
    await hooks.drain();
    await clock.advance("1h");
  }
  await hooks.deliveries.cancel((await hooks.deliveries.list({ endpointId: endpoints[2].id })).items[0].id);
  const events = (await hooks.events.list()).items;
  const deliveries = (await hooks.deliveries.list()).items;
  const middle = events[7].createdAt;
  const filters: EventQuery[] = [
    {},
    { tenantId: "a" },
    { tenantId: null },
    { type: "two" },
    { correlationId: "c1" },
    { idempotencyKey: "k3" },
    { since: middle },
    { until: middle },
    ...endpoints.map(({ id }) => ({ endpointId: id })),
  ];
  const pairs = filters.flatMap((filter, index) => filters.slice(index, 8).map((other) => ({ ...other, ...filter })));
  const withEndpoint = filters.slice(1, 8).map((item) => ({ ...item, endpointId: endpoints[2].id }));
  return { hooks, events, deliveries, filters, queries: [...pairs, ...filters.slice(8), ...withEndpoint] };
}

function matchesQuery(
  { since, until, ...expectedFields }: DeliveryQuery,
  item: EventRecord | (EventRecord & Delivery),
) {
  const inRange = item.createdAt >= (since ?? item.createdAt) && !(until && item.createdAt >= until);
  return inRange && Object.entries(expectedFields).every(([key, value]) => [value].flat().includes(item[key as never]));
}

onEachDatabase((test) => {
  test("a delivery shows its event, its attempts and its body", async ({ hooks, receiver, clock }) => {
    const endpoint = await hooks.endpoints.create({ url: receiver.url, retry: { maxAttempts: 3 } });
    receiver.replyWith({ status: 503, body: "busy" }, { status: 200, body: "thanks" });
    const eventId = await sendAndDrain(hooks, { correlationId: "order-1", subject: "ann" });
    const waiting = await getLatestDelivery(hooks, eventId);
    expect(waiting).toMatchObject({ status: "pending", attempts: 1, maxAttempts: 3, completedAt: null });
    expect(waiting.nextAttemptAt?.getTime()).toBeGreaterThan(waiting.createdAt.getTime());

    await clock.advance("1m");
    await hooks.drain();
    const { body } = receiver.requests[0];
    expect(await hooks.deliveries.get(waiting.id)).toMatchObject({
      eventId,
      eventType: "ping",
      endpointId: endpoint.id,
      tenantId: null,
      status: "delivered",
      attempts: 2,
      lastAttempt: { number: 2, responseBody: "thanks" },
      nextAttemptAt: null,
      completedAt: expect.any(Date),
      body,
    });
    expect(await hooks.deliveries.attempts(waiting.id)).toMatchObject([
      { number: 1, url: endpoint.url, responseStatus: 503, responseBody: "busy", failureKind: "http_error" },
      { number: 2, deliveryId: waiting.id, responseStatus: 200, failureKind: null },
    ]);
    expect(await hooks.events.get(eventId.toUpperCase())).toMatchObject({
      id: eventId,
      body,
      subject: "ann",
      channels: [],
    });
  });

  test("every pair of filters pages through exactly the matching events", async ({ open, receiver, clock }) => {
    const { hooks, events, deliveries, queries } = await createMixedHistory({ open, receiver, clock });
    expect(events.map(({ idempotencyKey }) => idempotencyKey)).toEqual(
      createNumberedEvents(12).map((_, n) => `k${11 - n}`),
    );
    for (const query of queries) {
      const { endpointId, ...eventQuery } = query;
      const hasDelivery = ({ id }: EventRecord) =>
        deliveries.some((item) => item.eventId === id && item.endpointId === endpointId);
      const expected = events.filter((event) => matchesQuery(eventQuery, event) && (!endpointId || hasDelivery(event)));
      const found = await listAllPages((page) => hooks.events.list({ ...query, ...page }));
      expect(getIds(found), JSON.stringify(query)).toEqual(getIds(expected));
    }
  });

  test("every filter and status pages through exactly the matching deliveries", async ({ open, receiver, clock }) => {
    const { hooks, events, deliveries, filters, queries } = await createMixedHistory({ open, receiver, clock });
    const storedStatuses = [...new Set(deliveries.map(({ status }) => status))].sort();
    expect(storedStatuses).toEqual(["cancelled", "delivered", "expired", "failed", "pending", "skipped"]);
    const statuses: DeliveryQuery["status"][] = [
      ...storedStatuses,
      ["pending", "failed"] as DeliveryStatus[],
      storedStatuses,
      [],
    ];
    const withStatus = [...filters, { eventId: events[2].id }].flatMap((filter) =>
      statuses.map((status) => ({ ...filter, status })),
    );
    const joined = deliveries.map((delivery) => ({
      ...(events.find(({ id }) => id === delivery.eventId) as EventRecord),
      ...delivery,
    }));
    for (const query of [...queries, ...withStatus]) {
      const found = await listAllPages((page) => hooks.deliveries.list({ ...query, ...page }), 3);
      const expected = joined.filter((item) => matchesQuery(query, item));
      // A list by type without a scope is in event order, and routing interleaves tenants in another order.
      if (query.type && Object.keys(query).every((key) => key === "type" || key === "until")) {
        const eventIds = getIds(events);
        expected.sort((left, right) => eventIds.indexOf(left.eventId) - eventIds.indexOf(right.eventId));
      }
      expect(getIds(found), JSON.stringify(query)).toEqual(getIds(expected));
    }
  });

  test("lists find older delivered rows, and another endpoint's pending rows, behind a backlog", async ({
    hooks,
    receiver,
  }) => {
    const small = await hooks.endpoints.create({ tenantId: "b", url: receiver.url });
    const large = await hooks.endpoints.create({ tenantId: "a", url: receiver.url });
    const delivered = await sendAndDrain(hooks, { tenantId: "a" });
    receiver.replyWith(503);
    const retrying = await sendAndDrain(hooks, { tenantId: "b" });
    await Promise.all([small, large].map(({ id }) => hooks.endpoints.pause(id)));
    const held = await sendAndDrain(hooks, { tenantId: "b" });
    await hooks.sendMany(createNumberedEvents(1_100, { tenantId: "a" }));
    await hooks.drain();

    const found = async (query: DeliveryQuery) =>
      (await listAllPages((page) => hooks.deliveries.list({ ...query, ...page }), 1)).map(({ eventId }) => eventId);
    for (const filter of [{}, { tenantId: "a" }, { endpointId: large.id }]) {
      expect(await found({ ...filter, status: "delivered" })).toEqual([delivered]);
    }
    for (const filter of [{ tenantId: "b" }, { endpointId: small.id }]) {
      expect(await found({ ...filter, status: "pending" })).toEqual([held, retrying]);
    }
    const backlog = await listAllPages(
      (page) => hooks.deliveries.list({ tenantId: "a", status: "pending", ...page }),
      400,
    );
    expect(new Set(getIds(backlog)).size).toBe(1_100);
  });

  test("an endpoint lists a replayed event once", async ({ hooks, receiver }) => {
    const { id: endpointId } = await hooks.endpoints.create({ url: receiver.url });
    const id = await sendAndDrain(hooks);
    await hooks.events.replay(id);
    expect(getIds((await hooks.events.list({ endpointId })).items)).toEqual([id]);
  });

  test("text that is not an id finds nothing, and an invalid query names its field", async ({ hooks }) => {
    await hooks.send(ping);
    for (const id of ["", "nope", "1", crypto.randomUUID(), "1'; --"]) {
      expect(await hooks.events.get(id)).toBeNull();
      expect(await hooks.deliveries.get(id)).toBeNull();
      expect(await hooks.deliveries.attempts(id)).toEqual([]);
      expect((await hooks.deliveries.list({ eventId: id })).items).toEqual([]);
      expect((await hooks.events.list({ endpointId: id })).items).toEqual([]);
    }
    for (const query of [
      { tenantId: undefined },
      { since: "yesterday" },
      { limit: 0 },
      { cursor: "x" },
      { status: "sent" },
    ]) {
      await expect(hooks.deliveries.list(query as never)).rejects.toMatchObject({
        code: "INVALID_INPUT",
        message: expect.stringContaining(Object.keys(query)[0]),
      });
    }
  });

  test("stats count attempts by hour, endpoint and tenant", async ({ hooks, receiver, clock }) => {
    const { id } = await hooks.endpoints.create({ tenantId: "a", url: receiver.url });
    await hooks.endpoints.create({ tenantId: "b", url: receiver.url });
    receiver.replyWith(400, 204);
    await sendAndDrain(hooks, { tenantId: "a" });
    await clock.advance("3h");
    await sendAndDrain(hooks, { tenantId: "a" });
    await sendAndDrain(hooks, { tenantId: "b" });

    const stats = await hooks.endpoints.stats(id);
    expect(stats).toMatchObject({
      attempts: 2,
      delivered: 1,
      failed: 1,
      successRate: 0.5,
      maxLatencyMs: expect.any(Number),
    });
    expect(stats.buckets).toHaveLength(25);
    const [first, second] = stats.buckets.filter(({ attempts }) => attempts > 0);
    expect([first.successRate, second.successRate, stats.buckets[0].successRate]).toEqual([0, 1, null]);
    expect(await hooks.stats({ since: second.start })).toMatchObject({ attempts: 2, failed: 0 });
    expect(await hooks.stats({ until: second.start })).toMatchObject({ attempts: 1, failed: 1 });
    expect(await hooks.stats({ tenantId: "b", interval: "day" })).toMatchObject({
      attempts: 1,
      buckets: { length: 31 },
    });
    await expect(hooks.stats({ since: 0 })).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  });
});
