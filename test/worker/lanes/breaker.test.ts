import { expect } from "vitest";
import { collectNotices, onEachDatabase } from "../../support/fixtures.ts";

const event = { type: "t", data: {} };

async function openBreaker(hooks, receiver, fields = {}) {
  const { id } = await hooks.endpoints.create({ url: receiver.url, concurrency: 1, ...fields });
  receiver.replyWith(503);
  await hooks.sendMany(Array(20).fill({ ...event, tenantId: fields.tenantId ?? null }));
  await hooks.drain();
  return id;
}

onEachDatabase((test) => {
  test("five failures open the breaker, which blocks the endpoint, survives a restart, probes at growing intervals, and recovers", async ({
    open,
    receiver,
    clock,
  }) => {
    const first = await open({ breaker: { degradedAt: 3 } });
    const [degraded, opened] = [collectNotices(first, "endpoint.degraded"), collectNotices(first, "endpoint.opened")];
    const id = await openBreaker(first, receiver);
    expect(receiver.requests).toHaveLength(5);
    expect([degraded.emitted, opened.emitted]).toMatchObject([
      [{ endpointId: id, failures: 3 }],
      [{ endpointId: id, failures: 5 }],
    ]);
    await first.close();

    const hooks = await open();
    const recovered = collectNotices(hooks, "endpoint.recovered");
    await hooks.send(event);
    for (const [probes, seconds] of [5, 10, 20, 40, 80, 160, 300, 300].entries()) {
      const { breaker } = await hooks.endpoints.get(id);
      const last = (await hooks.deliveries.list({ limit: 30 })).items.map(
        ({ lastAttempt }) => +lastAttempt?.startedAt + lastAttempt?.latencyMs || 0,
      );
      expect(Math.round((breaker.nextProbeAt - Math.max(...last)) / 1_000)).toBe(seconds);
      await clock.advance(seconds * 1_000);
      await hooks.drain();
      expect(receiver.requests).toHaveLength(6 + probes);
    }
    expect(new Set(receiver.ids()).size).toBe(13);

    receiver.replyWith(204);
    await clock.advance("5m");
    expect(await hooks.drain()).toMatchObject({ delivered: 21 });
    expect(recovered.emitted).toHaveLength(1);
    expect((await hooks.endpoints.get(id)).breaker).toEqual({
      state: "closed",
      failures: 0,
      openedAt: null,
      nextProbeAt: null,
    });
  });

  test.for([false, true])(
    "after a six-hour outage, every event is delivered promptly (ordered: %s)",
    async (ordered, { hooks, receiver, clock }) => {
      const { id } = await hooks.endpoints.create({ url: receiver.url, ordered });
      receiver.replyWith(503);
      const sent = [];
      for (let minutes = 0; minutes < 360; minutes += 5) {
        const wasOpen = (await hooks.endpoints.get(id)).breaker.state === "open";
        const before = receiver.requests.length;
        sent.push(...(await hooks.sendMany([event, event, event])).map((result) => result.id));
        await hooks.drain();
        if (wasOpen) expect(receiver.requests.length - before).toBe(1);
        await clock.advance("5m");
      }
      expect((await hooks.endpoints.get(id)).breaker.state).toBe("open");

      const rejectedCount = receiver.requests.length;
      receiver.replyWith(204);
      await hooks.drain();
      const arrived = receiver.ids().slice(rejectedCount);
      expect(ordered ? arrived : arrived.sort()).toEqual(ordered ? sent : sent.sort());
    },
  );

  test("a few poison events do not keep the breaker open, and early attempts are not counted", async ({
    open,
    receiver,
    clock,
  }) => {
    const hooks = await open({ retry: { delays: ["1h"], maxAttempts: 2 } });
    await hooks.endpoints.create({ url: receiver.url, concurrency: 1 });
    receiver.replyWith(({ body }) => (body.includes("poison") ? 500 : 204));
    await hooks.sendMany(Array(5).fill({ type: "poison", data: {} }));
    await hooks.drain();
    const validEvent = await hooks.send(event);
    await clock.advance("6s");
    expect(await hooks.drain()).toMatchObject({ delivered: 1, retried: 5, failed: 0 });
    expect(receiver.ids()[5]).toBe(validEvent.id);

    await hooks.send(event);
    await clock.advance("6s");
    expect(await hooks.drain()).toMatchObject({ delivered: 1, retried: 0 });
    await clock.advance("2h");
    expect(await hooks.drain()).toMatchObject({ failed: 5 });
  });

  test("after the cooldown, delivery resumes with one request, not with the whole backlog", async ({
    hooks,
    receiver,
    clock,
  }) => {
    await openBreaker(hooks, receiver, { concurrency: 16 });
    const before = receiver.requests.length;
    receiver.replyWith(204, "hang");
    await clock.advance("6s");
    await hooks.start();
    await receiver.waitFor(before + 2);
    await hooks.drain({ deadline: 300 });
    expect(receiver.requests).toHaveLength(before + 2);
  });

  test("five days of failures disable the endpoint, and enabling it sends what was held", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const disabled = collectNotices(hooks, "endpoint.disabled");
    const id = await openBreaker(hooks, receiver);
    await clock.advance("4d");
    await hooks.drain();
    expect(disabled.emitted).toEqual([]);
    await clock.advance("1d");
    await hooks.drain();
    expect(disabled.emitted).toMatchObject([{ endpointId: id, cause: "failing" }]);
    expect(await hooks.endpoints.get(id)).toMatchObject({ state: "disabled", stateCause: "failing" });

    receiver.replyWith(204);
    expect((await hooks.endpoints.enable(id)).breaker.state).toBe("closed");
    expect(await hooks.drain()).toMatchObject({ delivered: 20 });
  });

  test("one failure days ago does not make a short outage disable the endpoint", async ({ hooks, receiver, clock }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(503);
    await hooks.send({ ...event, ttl: "1s" });
    await hooks.drain();
    await clock.advance("6d");
    await hooks.sendMany(Array(10).fill(event));
    await hooks.drain();
    await clock.advance("6s");
    expect(await hooks.drain()).toMatchObject({ retried: 1 });
    expect(await hooks.endpoints.get(id)).toMatchObject({ state: "active", breaker: { state: "open" } });
  });

  test("410 disables the endpoint and keeps its other deliveries", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, concurrency: 1 });
    receiver.replyWith(410);
    await hooks.sendMany([event, event, event]);
    expect(await hooks.drain()).toMatchObject({ failed: 1 });
    await hooks.send(event);
    await hooks.drain();
    expect(await hooks.endpoints.get(id)).toMatchObject({ state: "disabled", stateCause: "gone" });
    expect((await hooks.health()).backlog).toMatchObject({ pending: 2, held: 2 });
    expect(receiver.requests).toHaveLength(1);
  });

  test.for(["disable", "pause"])(
    "a manual %s during the cooldown persists, and only a test event is sent",
    async (action, { hooks, receiver, clock }) => {
      const id = await openBreaker(hooks, receiver);
      const { state } = await hooks.endpoints[action](id, { reason: "maintenance" });
      receiver.replyWith(204);
      await clock.advance("30d");
      const testId = await hooks.endpoints.sendTest(id);
      await hooks.drain();
      await clock.advance("30d");
      await hooks.drain();
      expect(receiver.ids().slice(5)).toEqual([testId]);
      expect(await hooks.endpoints.get(id)).toMatchObject({ state, stateCause: "manual", stateReason: "maintenance" });
    },
  );

  test("notices are published to the operator's tenant, and never about it", async ({ open, receiver, clock }) => {
    const hooks = await open({ notices: { tenantId: "ops" }, retry: { maxAttempts: 1 }, breaker: { failures: 2 } });
    await hooks.endpoints.create({ tenantId: "ops", url: `${receiver.url}/ops` });
    const { id } = await hooks.endpoints.create({ tenantId: "a", url: receiver.url, concurrency: 1 });
    const replies = [500, 500, 410];
    receiver.replyWith(({ path }) => (path === "/ops" ? 400 : { status: replies.shift(), body: "private" }));
    await hooks.sendMany(Array(3).fill({ ...event, tenantId: "a" }));
    for (let round = 0; round < 4; round++) await hooks.drain().then(() => clock.advance("1m"));

    const bodies = receiver.requests.filter(({ path }) => path === "/ops").map(({ body }) => JSON.parse(body));
    expect(bodies.map(({ type }) => type).sort()).toEqual([
      ...Array(3).fill("hooklane.delivery.failed"),
      "hooklane.endpoint.disabled",
      "hooklane.endpoint.opened",
    ]);
    expect(bodies.map(({ data }) => data.endpointId)).toEqual(Array(5).fill(id));
    expect(JSON.stringify(bodies)).not.toContain("private");
  });

  test("an error's text is logged as one line, which a terminal does not act on", async ({ hooks, receiver, logs }) => {
    hooks.on("delivery.delivered", () => Promise.reject(new Error("bad\n\u001b[2Jname")));
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.send(event);
    await hooks.drain();
    expect(logs).toEqual([expect.stringContaining("bad\\n\\u001b[2Jname")]);
  });

  test("a listener that throws changes nothing", async ({ hooks, receiver, logs }) => {
    const removedListener = () => logs.push("called");
    hooks.on("delivery.delivered", () => Promise.reject(new Error("rejected")));
    hooks.on("delivery.delivered", () => JSON.parse("{"));
    hooks.on("delivery.delivered", removedListener);
    hooks.off("delivery.delivered", removedListener);
    const delivered = collectNotices(hooks, "delivery.delivered");
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.send(event);
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
    expect(delivered.emitted).toHaveLength(1);
    expect(logs).toEqual([expect.stringContaining("listener of delivery.delivered")]);
    expect(() => hooks.on("delivered", removedListener)).toThrow("delivery.delivered");
  });
});
