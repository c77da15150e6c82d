import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";

const createEvents = (orderingKey: string | null, count: number) =>
  Array.from({ length: count }, (_, index) => ({ type: "t", orderingKey, data: { orderingKey, index } }));
const parseData = ({ body }) => JSON.parse(body).data;
const listIndexes = (requests, key) =>
  requests.map(parseData).flatMap(({ orderingKey, index }) => (orderingKey === key ? index : []));
const createRange = (count: number) => [...Array(count).keys()];

async function blockKey(hooks, receiver, count: number) {
  const endpoint = await hooks.endpoints.create({ url: receiver.url, ordered: "key" });
  receiver.replyWith((request) => (parseData(request).orderingKey === "blocked" ? 500 : 204));
  const sent = await hooks.sendMany(createEvents("blocked", count));
  await hooks.drain();
  return { endpoint, sent };
}

onEachDatabase((test) => {
  test("keys are sent in parallel, and each in order", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, ordered: "key" });
    const secondKeyArrived = Promise.withResolvers<number>();
    receiver.replyWith((request) => {
      if (parseData(request).orderingKey === "b") secondKeyArrived.resolve(204);
      return secondKeyArrived.promise;
    });
    await hooks.sendMany([...createEvents("a", 300), ...createEvents("b", 30), ...createEvents(null, 5)]);
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 335 });
    expect([listIndexes(receiver.requests, "a"), listIndexes(receiver.requests, "b")]).toEqual([
      createRange(300),
      createRange(30),
    ]);
  });

  test("a failing key blocks only itself, across workers, and resumes in order", async ({
    hooks,
    open,
    receiver,
    clock,
  }) => {
    const { sent } = await blockKey(hooks, receiver, 200);
    const second = await open();
    await second.sendMany([...createEvents("other", 3), ...createEvents(null, 2)]);
    expect(await second.drain()).toMatchObject({ delivered: 5, retried: 0 });
    expect((await hooks.events.explain(sent[1].id)).items).toMatchObject([
      { code: "held", message: expect.stringContaining("same ordering key") },
    ]);
    expect(await hooks.health()).toMatchObject({ ok: true, backlog: { pending: 200, held: 199, due: 0 } });

    receiver.replyWith(204);
    await clock.advance("1m");
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 200 });
    expect(listIndexes(receiver.requests, "blocked")).toEqual([0, ...createRange(200)]);
  });

  test("cancelling the delivery that blocks a key releases the next", async ({ hooks, receiver }) => {
    const { sent } = await blockKey(hooks, receiver, 4);
    receiver.replyWith(204);
    await hooks.events.cancel(sent[0].id);
    expect(await hooks.drain()).toMatchObject({ delivered: 3 });
    expect(listIndexes(receiver.requests, "blocked")).toEqual(createRange(4));
  });

  test.for([false, true])(
    "parked deliveries are sent after a change to ordered: %s",
    async (ordered, { hooks, receiver, clock }) => {
      const { endpoint } = await blockKey(hooks, receiver, 20);
      receiver.replyWith(204);
      await hooks.endpoints.update(endpoint.id, { ordered });
      const [last] = await hooks.sendMany(createEvents(null, 1));
      await clock.advance("1m");
      expect(await hooks.drain()).toMatchObject({ delivered: 21 });
      if (ordered)
        expect([listIndexes(receiver.requests, "blocked"), receiver.ids().at(-1)]).toEqual([
          [0, ...createRange(20)],
          last.id,
        ]);
    },
  );

  test("deleting the endpoint cancels its parked deliveries", async ({ hooks, receiver }) => {
    const { endpoint } = await blockKey(hooks, receiver, 5);
    await hooks.endpoints.delete(endpoint.id);
    await hooks.drain();
    expect((await hooks.deliveries.list({ status: "cancelled" })).items).toHaveLength(5);
  });
});
