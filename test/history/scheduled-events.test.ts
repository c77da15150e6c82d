import { expect } from "vitest";
import { getContext } from "../../src/runtime/context.ts";
import { selectOutboxWithoutWorker } from "../../src/store/queries/health.ts";
import { createMetrics } from "../../src/telemetry/metrics.ts";
import { onEachDatabase } from "../support/fixtures.ts";

const event = { type: "t", data: {} };
const DAY_MS = 86_400_000;
const getDateInDays = (days: number) => new Date(Date.now() + days * DAY_MS);
const retention = { bodies: "10d", history: "10d" };

onEachDatabase((test) => {
  test.for(["routed", "replayed", "retried"])(
    "retention keeps a %s delivery of a paused endpoint until it has been held since deliverAt",
    async (origin, { open, receiver, clock }) => {
      const hooks = await open({ retention });
      const endpoint = await hooks.endpoints.create({ url: receiver.url });
      await hooks.endpoints.pause(endpoint.id);
      const { id } = await hooks.send({ ...event, deliverAt: getDateInDays(100) });
      await hooks.drain();
      const [delivery] = (await hooks.deliveries.list()).items;
      if (origin !== "routed") await hooks.deliveries.cancel(delivery.id);
      if (origin === "replayed") await hooks.events.replay(id);
      if (origin === "retried") await hooks.deliveries.retry(delivery.id);
      expect((await hooks.health()).backlog).toMatchObject({ scheduled: 1, pending: 0 });

      await clock.advance("109d");
      await hooks.drain();
      expect((await hooks.deliveries.list({ status: "pending" })).items).toHaveLength(1);
      await clock.advance("2d");
      await hooks.drain();
      expect((await hooks.deliveries.list({ status: "pending" })).items).toEqual([]);
    },
  );

  test("a failure stays in the history for the retention period after deliverAt", async ({ open, receiver, clock }) => {
    const hooks = await open({ retention });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(400);
    const [failing, cancelled] = await hooks.sendMany(Array(2).fill({ ...event, deliverAt: getDateInDays(100) }));
    await hooks.events.cancel(cancelled.id);
    await clock.advance("101d");
    await hooks.drain();
    await hooks.purge();
    expect((await hooks.deliveries.list()).items).toMatchObject([
      { eventId: failing.id, status: "failed", canRetry: true },
    ]);
    await clock.advance("10d");
    await hooks.purge();
    expect(await hooks.events.get(failing.id)).toBeNull();
  });

  test("erase removes the ordering key, and the key's other events continue", async ({ hooks, receiver, database }) => {
    await hooks.endpoints.create({ url: receiver.url, ordered: "key" });
    receiver.replyWith(500, 204);
    const personal = { ...event, subject: "ada", orderingKey: "ada@example.com" };
    const sent = await hooks.sendMany([personal, personal, { ...personal, subject: null }]);
    await hooks.drain();
    expect(await database.query("select id from hooklane.queue where ordering_key is not null")).toHaveLength(3);
    await hooks.erase({ tenantId: null, subject: "ada" });
    await hooks.drain();
    expect(receiver.ids()).toEqual([sent[0].id, sent[2].id]);
    expect(await hooks.events.get(sent[1].id)).toMatchObject({ orderingKey: null });
    expect(await database.query("select id from hooklane.queue")).toEqual([]);
    expect(await database.query("select id from hooklane.events where ordering_key is not null")).toHaveLength(1);
  });

  test("retryNow and recover never send before deliverAt", async ({ hooks, receiver, clock }) => {
    const endpoint = await hooks.endpoints.create({ url: receiver.url });
    await hooks.endpoints.disable(endpoint.id);
    await hooks.send({ ...event, deliverAt: getDateInDays(1) });
    await hooks.drain();
    await hooks.endpoints.enable(endpoint.id);
    expect(await hooks.endpoints.recover(endpoint.id)).toMatchObject({ queued: 1 });
    expect((await hooks.health()).backlog).toMatchObject({ scheduled: 1, due: 0 });
    await hooks.drain();
    expect(await hooks.deliveries.retryNow((await hooks.deliveries.list()).items[0].id)).toBe(false);
    expect(await hooks.drain()).toMatchObject({ delivered: 0 });
    await clock.advance("25h");
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
  });

  test("a cancelled event cannot be retried, recovered or replayed", async ({ hooks, receiver }) => {
    const [failed, disabled] = await Promise.all([0, 1].map(() => hooks.endpoints.create({ url: receiver.url })));
    await hooks.endpoints.disable(disabled.id);
    receiver.replyWith(400);
    const { id } = await hooks.send(event);
    await hooks.drain();
    await hooks.events.cancel(id);
    const [delivery] = (await hooks.deliveries.list()).items;
    expect(delivery).toMatchObject({ status: "failed", canRetry: false });
    expect(await hooks.deliveries.retry(delivery.id)).toBe(false);
    expect(await hooks.deliveries.retryFailed()).toEqual({ matched: 1, retried: 0, skipped: 1 });
    for (const endpoint of [failed, disabled]) {
      expect(await hooks.endpoints.recover(endpoint.id)).toMatchObject({ missing: 0, queued: 0 });
    }
    await expect(hooks.events.replay(id)).rejects.toMatchObject({ code: "CONFLICT" });
  });

  test("an open breaker's next probe is the scheduled delivery if no other is pending", async ({ open, receiver }) => {
    const hooks = await open({ breaker: { failures: 1 }, retry: { maxAttempts: 1 } });
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(500);
    const deliverAt = getDateInDays(3);
    await hooks.sendMany([{ ...event, deliverAt }, event]);
    await hooks.drain();
    expect((await hooks.endpoints.get(id)).breaker).toMatchObject({ state: "open", nextProbeAt: deliverAt });
  });

  test("a repeated idempotency key does not reschedule an event, even a cancelled one", async ({ hooks }) => {
    const deliverAt = getDateInDays(1);
    const { id } = await hooks.send({ ...event, idempotencyKey: "k", deliverAt });
    await hooks.events.cancel(id);
    expect(await hooks.send({ ...event, idempotencyKey: "k", deliverAt: getDateInDays(2) })).toEqual({
      id,
      reused: true,
    });
    expect(await hooks.events.get(id)).toMatchObject({ deliverAt, cancelledAt: expect.any(Date) });
  });

  test.for(["unrouted", "queued", "held"])(
    "%s scheduled work is no backlog, and its age counts from deliverAt",
    async (stage, { hooks, receiver, clock }) => {
      const endpoint = await hooks.endpoints.create({ url: receiver.url });
      if (stage === "held") await hooks.endpoints.pause(endpoint.id);
      await hooks.drain();
      await hooks.send({ ...event, deliverAt: getDateInDays(2) });
      if (stage !== "unrouted") await hooks.drain();
      await clock.advance("1d");
      const noBacklog = { unrouted: 0, pending: 0, oldestUnroutedAgeMs: null, oldestPendingAgeMs: null };
      expect(await hooks.health()).toMatchObject({ ok: true, backlog: { ...noBacklog, scheduled: 1 } });
      expect(await getContext(hooks).db.run(selectOutboxWithoutWorker)).toEqual([]);
      const { registry } = createMetrics(hooks, () => hooks.health());
      expect(await registry.metrics()).toMatch(/^hooklane_scheduled_deliveries 1$/m);

      await clock.advance("25h");
      if (stage === "held") await hooks.endpoints.resume(endpoint.id);
      const { ok, backlog } = await hooks.health();
      expect([ok, backlog.scheduled]).toEqual([false, 0]);
      const ages =
        stage === "unrouted" ? [backlog.oldestUnroutedAgeMs] : [backlog.oldestPendingAgeMs, backlog.oldestDueAgeMs];
      for (const ageMs of ages) expect(ageMs / 3_600_000).toBeCloseTo(1, 1);
    },
  );
});
