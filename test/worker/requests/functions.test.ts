import { generateEncryptionKey } from "hooklane";
import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";

const large = ({ data }) => data.total > 100;
const createOrderEvent = (total: number) => ({ type: "order", data: { total } });
const listDeliveries = async (hooks) => (await hooks.deliveries.list()).items.reverse();

onEachDatabase((test) => {
  test("a delivery is skipped by the filter that its endpoint had at publishing", async ({ open, receiver }) => {
    const hooks = await open({ filters: { large } });
    const { id, filter } = await hooks.endpoints.create({ url: receiver.url, filter: large });
    const [, kept] = await hooks.sendMany([createOrderEvent(1), createOrderEvent(500)]);
    await hooks.endpoints.update(id, { filter: null });
    const unfiltered = await hooks.send(createOrderEvent(1));
    await hooks.drain();
    expect(filter).toBe("large");
    expect(receiver.ids().sort()).toEqual([kept.id, unfiltered.id].sort());
    expect(await listDeliveries(hooks)).toMatchObject([
      { status: "skipped", attempts: 0 },
      { status: "delivered" },
      { status: "delivered" },
    ]);
  });

  test.for([
    ["a filter", { filters: { large } }, { filter: "large" }],
    ["a transform", { transforms: { large } }, { transform: "large" }],
    ["a key", { encryptionKeys: [generateEncryptionKey()] }, {}],
  ])(
    "a worker that lacks %s holds the delivery for one that has it",
    async ([, options, fields], { open, receiver, clock, logs }) => {
      const [withFunction, withoutFunction] = [await open(options), await open()];
      await withFunction.endpoints.create({ url: receiver.url, ...fields });
      await withFunction.send(createOrderEvent(500));
      await withoutFunction.drain();
      expect(receiver.requests).toEqual([]);
      expect((await withFunction.health()).backlog).toMatchObject({ held: 1 });
      expect(logs.join()).toMatch(/not registered|cannot decrypt/);
      await clock.advance("10s");
      await withFunction.drain();
      expect(await listDeliveries(withFunction)).toMatchObject([{ status: "delivered", attempts: 1 }]);
    },
  );

  test("an unregistered filter holds only the deliveries that were published with it", async ({ open, receiver }) => {
    const [before, after] = [await open({ filters: { large } }), await open()];
    const { id } = await before.endpoints.create({ url: receiver.url, filter: "large" });
    await before.send(createOrderEvent(1));
    await after.endpoints.update(id, { filter: null });
    await after.send(createOrderEvent(1));
    await after.drain();
    expect(await listDeliveries(after)).toMatchObject([{ status: "pending", attempts: 0 }, { status: "delivered" }]);
  });

  test("a transform runs once, and its result is signed and sent on every attempt", async ({
    open,
    receiver,
    clock,
  }) => {
    let runs = 0;
    const hooks = await open({ transforms: { count: async ({ type, data }) => ({ text: type, data, run: ++runs }) } });
    const { secret } = await hooks.endpoints.create({ url: receiver.url, transform: "count" });
    receiver.replyWith(500, 204);
    await hooks.send({ type: "order", body: '{"data":{"id":9007199254740993}}' });
    await hooks.drain();
    await clock.advance("1m");
    await hooks.drain();
    const expected = '{"text":"order","data":{"id":9007199254740993},"run":1}';
    expect(receiver.requests.map(({ body }) => body)).toEqual([expected, expected]);
    expect(new Webhook(secret).verify(expected, receiver.requests[1].headers)).toMatchObject({ run: 1 });
    expect((await hooks.deliveries.get((await listDeliveries(hooks))[0].id)).body).toBe(expected);
  });

  test.for([
    ["throws", () => JSON.parse("{"), "JSON"],
    ["never returns", () => new Promise(() => {}), "did not return"],
  ])(
    "a function that %s fails the attempt, sends nothing and opens no breaker",
    async ([, failing, message], { open, receiver }) => {
      const hooks = await open({
        filters: { failing },
        transforms: { failing },
        timeout: 50,
        breaker: { failures: 1 },
      });
      for (const field of ["filter", "transform"])
        await hooks.endpoints.create({ url: receiver.url, [field]: "failing" });
      await hooks.send(createOrderEvent(1));
      await hooks.drain();
      expect(receiver.requests).toEqual([]);
      expect(await listDeliveries(hooks)).toMatchObject(
        Array(2).fill({ status: "pending", lastAttempt: { error: expect.stringContaining(message) } }),
      );
      expect((await hooks.endpoints.list({ failing: true })).items).toEqual([]);
    },
  );
});
