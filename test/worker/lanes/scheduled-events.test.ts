import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";

const event = { type: "t", data: {} };
const HOUR_MS = 3_600_000;
const getDateInHours = (hours: number) => new Date(Date.now() + hours * HOUR_MS);

onEachDatabase((test) => {
  test.for([false, true, "key"])(
    "a scheduled event is sent when due, and blocks nothing before (ordered: %s)",
    async (ordered, { hooks, receiver, clock }) => {
      await hooks.endpoints.create({ url: receiver.url, ordered });
      const deliverAt = getDateInHours(2);
      const [scheduled, immediate] = await hooks.sendMany([
        { ...event, orderingKey: "k", deliverAt },
        { ...event, orderingKey: "k" },
      ]);
      await hooks.drain();
      expect(receiver.ids()).toEqual([immediate.id]);
      expect(await hooks.events.get(scheduled.id)).toMatchObject({ deliverAt, orderingKey: "k" });
      expect((await hooks.events.explain(scheduled.id)).items).toMatchObject([{ code: "scheduled", at: deliverAt }]);
      expect((await hooks.deliveries.list({ status: "pending" })).items).toMatchObject([{ nextAttemptAt: deliverAt }]);
      expect(await hooks.health()).toMatchObject({ ok: true, backlog: { scheduled: 1, pending: 0, due: 0, held: 0 } });

      await clock.advance("119m");
      await hooks.events.replay(scheduled.id);
      expect(await hooks.drain()).toMatchObject({ delivered: 0 });
      await clock.advance("2m");
      expect(await hooks.drain()).toMatchObject({ delivered: 2 });
    },
  );

  test.for([true, "key"])(
    "an event published after deliverAt is not sent before the scheduled ones (ordered: %s)",
    async (ordered, { hooks, receiver, clock }) => {
      await hooks.endpoints.create({ url: receiver.url, ordered });
      const scheduled = await hooks.sendMany(
        Array(40).fill({ ...event, orderingKey: "k", deliverAt: getDateInHours(1) }),
      );
      await hooks.drain();
      await clock.advance("2h");
      const later = await hooks.send({ ...event, orderingKey: "k" });
      expect(await hooks.drain()).toMatchObject({ delivered: 41 });
      expect(receiver.ids()).toEqual([...scheduled, later].map(({ id }) => id));
    },
  );

  test("more scheduled events than one statement activates stay in order", async ({ hooks, receiver, clock }) => {
    await hooks.endpoints.create({ url: receiver.url, ordered: true, batch: { maxEvents: 500 } });
    const scheduled = await hooks.sendMany(Array(2_100).fill({ ...event, deliverAt: getDateInHours(1) }));
    await hooks.drain();
    await clock.advance("2h");
    await hooks.drain();
    expect(receiver.eventIds()).toEqual(scheduled.map(({ id }) => id));
  });

  test("a started worker sends a scheduled event on time without a poll", async ({ open, receiver }) => {
    const hooks = await open({ worker: { poll: "1h" } });
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.start();
    const deliverAt = new Date(Date.now() + 400);
    await hooks.send({ ...event, deliverAt });
    await receiver.waitFor(1);
    expect(Date.now()).toBeGreaterThanOrEqual(+deliverAt - 2);
  });

  test("ttl counts from deliverAt, and a paused endpoint's scheduled events are not held", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    await hooks.endpoints.pause(id);
    const deliverAt = getDateInHours(5);
    const sent = await hooks.send({ ...event, deliverAt, ttl: "1h" });
    await clock.advance("4h");
    await hooks.drain();
    expect(await hooks.events.get(sent.id)).toMatchObject({ expiresAt: new Date(+deliverAt + HOUR_MS) });
    expect((await hooks.health()).backlog).toMatchObject({ scheduled: 1, held: 0 });
    await hooks.endpoints.resume(id);
    await clock.advance("90m");
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
  });

  test.for(["before", "after"])(
    "events.cancel %s routing prevents the delivery",
    async (when, { hooks, receiver, clock }) => {
      await hooks.endpoints.create({ tenantId: "a", url: receiver.url });
      const { id } = await hooks.send({ ...event, tenantId: "a", deliverAt: getDateInHours(1) });
      if (when === "after") await hooks.drain();
      await expect(hooks.tenant("b").events.cancel(id)).rejects.toMatchObject({ code: "NOT_FOUND" });
      expect(await hooks.tenant("a").events.cancel(id)).toEqual({
        eventId: id,
        deliveriesCancelled: when === "after" ? 1 : 0,
      });
      await clock.advance("2h");
      await hooks.drain();
      expect(receiver.requests).toEqual([]);
      expect((await hooks.events.explain(id)).items).toMatchObject([{ code: "cancelled" }]);
    },
  );

  test("deleting an endpoint cancels its scheduled deliveries at once", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    await hooks.sendMany(Array(1_200).fill({ ...event, deliverAt: getDateInHours(100) }));
    await hooks.drain();
    await hooks.endpoints.delete(id);
    await hooks.drain();
    expect((await hooks.health()).backlog).toMatchObject({ scheduled: 0, pending: 0 });
  });

  test("a rollback discards a scheduled event, and a time over a year ahead is rejected", async ({
    hooks,
    database,
  }) => {
    const { tx, rollback } = await database.begin();
    const { id } = await hooks.send({ ...event, deliverAt: getDateInHours(1) }, { tx });
    await rollback();
    expect(await hooks.events.get(id)).toBeNull();
    for (const deliverAt of [getDateInHours(367 * 24), "tomorrow", new Date(Number.NaN)]) {
      await expect(hooks.send({ ...event, deliverAt })).rejects.toMatchObject({
        code: "EVENT_VALIDATION",
        issues: [{ path: "deliverAt" }],
      });
    }
  });
});
