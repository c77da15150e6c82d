import { expect } from "vitest";
import { collectNotices, onEachDatabase } from "../../support/fixtures.ts";

const event = { type: "t", data: {} };
const getOnlyDelivery = async (hooks) => (await hooks.deliveries.list()).items[0];
const NO_BREAKER = { failures: 1_000 };

onEachDatabase((test) => {
  test("the default schedule makes eight attempts over three days", async ({ open, receiver, clock }) => {
    const hooks = await open({ breaker: NO_BREAKER });
    const [retries, failures] = [
      collectNotices(hooks, "delivery.retry_scheduled"),
      collectNotices(hooks, "delivery.failed"),
    ];
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith({ status: 500, body: "down" });
    await hooks.send(event);
    for (const seconds of [30, 300, 1_800, 7_200, 86_400, 86_400, 86_400]) {
      expect(await hooks.drain()).toMatchObject({ retried: 1 });
      const { nextAttemptAt, attempt } = retries.emitted.at(-1);
      const waited = (nextAttemptAt - attempt.startedAt - attempt.latencyMs) / 1_000;
      expect(Math.abs(waited - seconds)).toBeLessThanOrEqual(seconds * 0.1 + 1);
      await clock.advance(Math.ceil(waited + 1) * 1_000);
    }
    expect(await hooks.drain()).toMatchObject({ failed: 1 });
    const delivery = await getOnlyDelivery(hooks);
    expect(delivery).toMatchObject({ status: "failed", attempts: 8, maxAttempts: 8 });
    expect(failures.emitted).toMatchObject([
      { deliveryId: delivery.id, attempts: 8, attempt: { responseStatus: 500 } },
    ]);
    expect(await hooks.deliveries.attempts(delivery.id)).toMatchObject(
      Array.from({ length: 8 }, (_, n) => ({
        number: n + 1,
        url: `${receiver.url}/`,
        responseStatus: 500,
        responseBody: "down",
        failureKind: "http_error",
      })),
    );
  });

  test("the status decides between delivered, retried and failed", async ({ hooks, receiver }) => {
    const expected = {
      delivered: [200, 202, 299],
      pending: [301, 307, 401, 403, 404, 408, 409, 425, 429, 500, 503],
      failed: [400, 405, 410, 413, 422],
    };
    receiver.replyWith(({ path }) => ({ status: Number(path.slice(1)), headers: { location: "/200" } }));
    for (const status of Object.values(expected).flat())
      await hooks.endpoints.create({ url: `${receiver.url}/${status}` });
    await hooks.send(event);
    await hooks.drain();
    for (const [status, codes] of Object.entries(expected)) {
      const { items } = await hooks.deliveries.list({ status });
      expect(items.map(({ lastAttempt }) => lastAttempt.responseStatus).sort()).toEqual(codes);
    }
    expect(receiver.requests).toHaveLength(19);
  });

  test.for([
    ["120", 120],
    ["1", 30],
    ["999999", 3_600],
    ["-3", 30],
  ])("Retry-After %s gives a wait of %i s", async ([header, seconds], { open, receiver }) => {
    const hooks = await open({ retry: { jitter: false } });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith({ status: 503, headers: { "retry-after": header } });
    await hooks.send(event);
    await hooks.drain();
    const { nextAttemptAt, lastAttempt } = await getOnlyDelivery(hooks);
    expect(Math.round((nextAttemptAt - lastAttempt.startedAt - lastAttempt.latencyMs) / 1_000)).toBe(seconds);
  });

  test("an endpoint's own policy, timeout and headers apply", async ({ hooks, receiver }) => {
    const retry = { delays: [0], maxAttempts: 3, statuses: [400] };
    await hooks.endpoints.create({
      url: receiver.url,
      retry,
      timeout: "300ms",
      headers: { "X-Token": "abc", "User-Agent": "mine" },
    });
    receiver.replyWith(400, "hang", "drop");
    await hooks.send(event);
    const failed = collectNotices(hooks, "delivery.failed");
    await hooks.start();
    const { deliveryId } = await failed.next();
    expect((await hooks.deliveries.attempts(deliveryId)).map(({ failureKind }) => failureKind)).toEqual([
      "http_error",
      "dispatch_error",
      "dispatch_error",
    ]);
    expect(receiver.requests[0].headers).toMatchObject({ "x-token": "abc", "user-agent": "mine" });
  });

  test("a retry goes to the URL that the endpoint has at that time", async ({ hooks, receiver, clock }) => {
    const { id } = await hooks.endpoints.create({ url: `${receiver.url}/old` });
    receiver.replyWith(500, 204);
    await hooks.send(event);
    await hooks.drain();
    await hooks.endpoints.update(id, { url: `${receiver.url}/new` });
    await clock.advance("1m");
    await hooks.drain();
    const attempts = await hooks.deliveries.attempts((await getOnlyDelivery(hooks)).id);
    expect(attempts.map(({ url }) => url)).toEqual([`${receiver.url}/old`, `${receiver.url}/new`]);
  });

  test("more due retries than a page are each sent once", async ({ open, receiver, clock }) => {
    const hooks = await open({ breaker: NO_BREAKER, worker: { pageSize: 7 } });
    await hooks.endpoints.create({ url: receiver.url });
    const sent = await hooks.sendMany(Array(100).fill(event));
    receiver.replyWith(500);
    await hooks.drain();
    receiver.replyWith(204);
    await clock.advance("1m");
    expect(await hooks.drain()).toMatchObject({ delivered: 100 });
    expect(receiver.ids().slice(100).sort()).toEqual(sent.map(({ id }) => id).sort());
  });

  test("expiry is recorded and emitted, whether the delivery is new, waiting for a retry or held", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const expired = collectNotices(hooks, "delivery.expired");
    await hooks.endpoints.create({ tenantId: "waiting", url: receiver.url });
    await hooks.endpoints.create({ tenantId: "new", url: receiver.url });
    await hooks.endpoints.pause((await hooks.endpoints.create({ tenantId: "held", url: receiver.url })).id);
    receiver.replyWith(500);
    await hooks.sendMany(["waiting", "held"].map((tenantId) => ({ ...event, tenantId, ttl: "20s" })));
    await hooks.drain();
    await hooks.send({ ...event, tenantId: "new", ttl: "20s" });
    await clock.advance("21s");
    await hooks.drain();
    expect(receiver.requests).toHaveLength(1);
    expect(expired.emitted.map(({ tenantId }) => tenantId).sort()).toEqual(["held", "new", "waiting"]);
    expect((await hooks.deliveries.list({ status: "expired" })).items).toHaveLength(3);
  });

  test("a started worker expires a paused endpoint's deliveries", async ({ hooks, receiver, clock }) => {
    const expired = collectNotices(hooks, "delivery.expired");
    await hooks.endpoints.pause((await hooks.endpoints.create({ url: receiver.url })).id);
    await hooks.start();
    const { id } = await hooks.send({ ...event, ttl: "1h" });
    await clock.advance("2h");
    expect(await expired.next()).toMatchObject({ eventId: id, attempts: 0, attempt: null });
  });
});
