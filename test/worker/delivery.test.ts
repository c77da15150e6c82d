import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { collectNotices, onEachDatabase } from "../support/fixtures.ts";

onEachDatabase((test) => {
  test("an event arrives signed, and the reference library verifies it", async ({ hooks, receiver, logs }) => {
    const { secret } = await hooks.endpoints.create({ url: receiver.url });
    const { id } = await hooks.send({ type: "invoice.paid", data: { total: 12 } });
    expect(await hooks.drain()).toEqual({ complete: true, delivered: 1, retried: 0, failed: 0 });

    const [{ body, headers }] = receiver.requests;
    expect(new Webhook(secret).verify(body, headers)).toEqual({
      type: "invoice.paid",
      timestamp: expect.any(String),
      data: { total: 12 },
    });
    expect(headers).toMatchObject({ "webhook-id": id, "content-type": "application/json" });
    expect(logs).toEqual([]);
  });

  test("a 503 is retried under the same webhook-id", async ({ hooks, receiver, clock }) => {
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(503, 204);
    const { id } = await hooks.send({ type: "invoice.paid", data: {} });
    await hooks.drain();
    await hooks.drain();
    expect(receiver.ids()).toEqual([id]);
    await clock.advance("1m");
    await hooks.drain();
    expect(receiver.ids()).toEqual([id, id]);
  });

  test("a started worker delivers a backlog and what follows, each once", async ({ hooks, receiver, logs }) => {
    for (const tenantId of ["a", "b", "c"]) await hooks.endpoints.create({ tenantId, url: receiver.url });
    const events = Array.from({ length: 1_500 }, (_, n) => ({ tenantId: "abc"[n % 3], type: "t", data: { n } }));
    const delivered = collectNotices(hooks, "delivery.delivered");
    const backlog = await hooks.sendMany(events);
    await hooks.start();
    const following = await Promise.all(events.map((event) => hooks.send(event)));
    await delivered.next(3_000);
    await hooks.stop();
    expect(receiver.ids().sort()).toEqual([...backlog, ...following].map(({ id }) => id).sort());
    expect((await hooks.health()).backlog).toMatchObject({ unrouted: 0, pending: 0 });
    expect(logs).toEqual([]);
  });
});
