import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";

const createEvents = (count: number) => Array.from({ length: count }, (_, index) => ({ type: "t", data: { index } }));
const parseEvents = ({ body }) => JSON.parse(body).events;
const listSizes = (receiver) => receiver.requests.map((request) => parseEvents(request).length);

onEachDatabase((test) => {
  test("a batch is one signed request, and each event keeps its id and attempt", async ({ hooks, receiver }) => {
    const { id: endpointId, secret } = await hooks.endpoints.create({
      url: receiver.url,
      batch: { maxEvents: 40 },
      ordered: true,
      state: "paused",
    });
    const sent = await hooks.sendMany(createEvents(100));
    // Routes every event first. With maxWait 0, a batch takes only the deliveries that exist.
    await hooks.drain();
    await hooks.endpoints.resume(endpointId);
    expect(await hooks.drain()).toMatchObject({ delivered: 100 });
    expect(listSizes(receiver)).toEqual([40, 40, 20]);
    expect(receiver.requests.flatMap(({ body, headers }) => new Webhook(secret).verify(body, headers).events)).toEqual(
      sent.map(({ id }, index) => ({ id, type: "t", timestamp: expect.any(String), data: { index } })),
    );
    expect((await hooks.deliveries.list({ eventId: sent[50].id })).items).toMatchObject([
      { status: "delivered", attempts: 1 },
    ]);
  });

  test("every form of body becomes the data of its member, with all digits", async ({ open, receiver }) => {
    const hooks = await open({ bodyTimestamp: false, filters: { notSkipped: ({ type }) => type !== "skipped" } });
    await hooks.endpoints.create({ url: receiver.url, batch: {}, filter: "notSkipped" });
    const sent = await hooks.sendMany([
      { type: "a", body: '{"id":"mine","type":"a","data":{"n":12345678901234567890}}' },
      { type: "skipped", data: {} },
      { type: "b", data: { type: "b", data: 1 }, envelope: false },
      { type: "c", body: "[1]" },
      { type: "d", data: "x".repeat(20_000) },
    ]);
    await hooks.drain();
    expect(receiver.requests).toHaveLength(1);
    expect(receiver.requests[0].body).toContain('"data":{"n":12345678901234567890}');
    expect(parseEvents(receiver.requests[0]).map(({ id, data }) => [id, data])).toEqual([
      [sent[0].id, { n: expect.any(Number) }],
      [sent[2].id, { type: "b", data: 1 }],
      [sent[3].id, [1]],
      [sent[4].id, "x".repeat(20_000)],
    ]);
  });

  test("a batch waits up to maxWait unless it is full", async ({ hooks, receiver, clock }) => {
    await hooks.endpoints.create({ url: receiver.url, batch: { maxEvents: 3, maxWait: "1m" } });
    await hooks.sendMany(createEvents(2));
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 0 });
    await hooks.sendMany(createEvents(2));
    await hooks.drain();
    expect(listSizes(receiver)).toEqual([3]);
    await clock.advance("61s");
    await hooks.drain();
    expect(listSizes(receiver)).toEqual([3, 1]);
  });

  test("a batch is limited in bytes, and a larger event is sent alone", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, batch: {}, ordered: true });
    await hooks.sendMany([100, 100, 100, 300, 1].map((kib) => ({ type: "t", data: "x".repeat(kib * 1_024) })));
    await hooks.drain();
    expect(listSizes(receiver)).toEqual([2, 1, 1, 1]);
  });

  test.for([400, 413])(
    "%i splits a batch, so that one bad event fails alone and order is kept",
    async (status, { hooks, receiver }) => {
      await hooks.endpoints.create({ url: receiver.url, batch: { maxEvents: 16 }, ordered: true });
      const hasBadEvent = (request) => parseEvents(request).some(({ data }) => data.index === 5);
      receiver.replyWith((request) => (hasBadEvent(request) ? status : 204));
      const sent = await hooks.sendMany(createEvents(20));
      expect(await hooks.drain()).toMatchObject({ delivered: 19, failed: 1 });
      expect((await hooks.deliveries.list({ status: "failed" })).items).toMatchObject([
        { eventId: sent[5].id, attempts: 1 },
      ]);
      const accepted = receiver.requests.filter((request) => !hasBadEvent(request)).flatMap(parseEvents);
      expect(accepted.map(({ id }) => id)).toEqual(sent.toSpliced(5, 1).map(({ id }) => id));
    },
  );

  test("a failed batch counts once for the breaker, and is retried with the same id and bytes", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, batch: {} });
    receiver.replyWith(500, 204);
    await hooks.sendMany(createEvents(10));
    expect(await hooks.drain()).toMatchObject({ retried: 10 });
    expect((await hooks.endpoints.get(id)).breaker).toMatchObject({ state: "closed", failures: 1 });
    await clock.advance("1m");
    expect(await hooks.drain()).toMatchObject({ delivered: 10 });
    const [first, second] = receiver.requests;
    expect([second.id, second.body]).toEqual([first.id, first.body]);
  });

  test("a filter and a transform that finish out of order, or fail, keep the order", async ({
    open,
    receiver,
    clock,
  }) => {
    const failOnce = new Set([2]);
    const lastTransformed = Promise.withResolvers();
    const transform = async ({ data }) => {
      if (data.index === 5) lastTransformed.resolve();
      if (data.index === 0) await lastTransformed.promise;
      if (failOnce.delete(data.index)) throw new Error("unavailable");
      return data.index;
    };
    const hooks = await open({ filters: { f: ({ data }) => data.index !== 3 }, transforms: { t: transform } });
    await hooks.endpoints.create({ url: receiver.url, batch: {}, ordered: true, filter: "f", transform: "t" });
    await hooks.sendMany(createEvents(6));
    await hooks.drain();
    await clock.advance("1m");
    await hooks.drain();
    expect(receiver.requests.map((request) => parseEvents(request).map(({ data }) => data))).toEqual([
      [0, 1],
      [2, 4, 5],
    ]);
  });

  test.for([false, true, "key"])(
    "scheduled events are batched, and maxWait counts from deliverAt (ordered: %s)",
    async (ordered, { hooks, receiver, clock }) => {
      await hooks.endpoints.create({ url: receiver.url, ordered, batch: { maxEvents: 100, maxWait: "5m" } });
      const deliverAt = Date.now() + 3_600_000;
      await hooks.sendMany(createEvents(130).map((event, index) => ({ ...event, deliverAt, orderingKey: `${index}` })));
      await hooks.drain();
      await clock.advance("61m");
      await hooks.drain();
      expect(listSizes(receiver)).toEqual([100]);
      await clock.advance("5m");
      await hooks.drain();
      expect(listSizes(receiver)).toEqual([100, 30]);
    },
  );

  test("a test is a batch of one, and invalid options name their field", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, batch: { maxWait: "5m" } });
    const testId = await hooks.endpoints.sendTest(id);
    await hooks.drain();
    expect(receiver.requests.map(parseEvents)).toMatchObject([[{ id: testId, type: "webhook.test" }]]);
    for (const [batch, path] of [
      [{ maxEvents: 0 }, "batch.maxEvents"],
      [{ maxWait: "6m" }, "batch.maxWait"],
    ]) {
      await expect(hooks.endpoints.update(id, { batch })).rejects.toMatchObject({
        code: "INVALID_INPUT",
        issues: [{ path }],
      });
    }
  });
});
