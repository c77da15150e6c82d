import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { describeInNestApp, InvoicePaidEvent } from "./app.ts";

describeInNestApp((test) => {
  test("a delivery and its attempts read as the documented records", async ({ app, receiver }) => {
    receiver.replyWith({ status: 503, body: "x".repeat(5_000) }, { status: 200, body: "thanks" });
    const { id: endpointId, url } = await app.subscribe({ tenantId: "a" });
    const eventId = await app.webhooks.sendToTenant("a", new InvoicePaidEvent());
    await app.hooks.drain();
    expect(await app.deliveries.getDeliveryLogs(endpointId)).toMatchObject([
      {
        status: "PENDING",
        nextAttemptAt: expect.any(Date),
        completedAt: null,
        lastError: expect.stringMatching("503"),
      },
    ]);
    await app.drainAfter("1m");
    const [delivery] = await app.deliveries.getDeliveryLogs(endpointId);
    const result = { responseStatus: 200, responseBody: "thanks", latencyMs: expect.any(Number), lastError: null };
    expect(delivery).toEqual({
      ...result,
      id: expect.any(String),
      eventId,
      endpointId,
      destinationUrl: url,
      tenantId: "a",
      status: "SENT",
      attempts: 2,
      maxAttempts: 8,
      nextAttemptAt: null,
      lastAttemptAt: expect.any(Date),
      completedAt: expect.any(Date),
    });
    const [first, second] = await app.deliveries.getDeliveryAttempts(delivery.id);
    expect(first).toMatchObject({ status: "PENDING", responseBody: "x".repeat(4_096), responseBodyTruncated: true });
    expect(second).toEqual({
      ...result,
      id: expect.not.stringMatching(`^${first.id}$`),
      deliveryId: delivery.id,
      attemptNumber: 2,
      status: "SENT",
      responseBodyTruncated: false,
      createdAt: expect.any(Date),
    });
  });

  test.for([
    [[204], "SENT"],
    [[302, 401, 403, 404, 408, 409, 425, 429, 500, "drop"], "PENDING"],
    [[400, 410, 422], "FAILED"],
  ])("the replies %j leave a delivery %s", async ([replies, status], { app, receiver }) => {
    receiver.replyWith(({ path }) => replies[Number(path.slice(1))]);
    const endpoints = await Promise.all(replies.map((_, index) => app.subscribe({}, `/${index}`)));
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    for (const { id } of endpoints) {
      expect(await app.deliveries.getDeliveryLogs(id)).toMatchObject([{ status, attempts: 1 }]);
    }
  });

  test("expired and cancelled read as FAILED, skipped is hidden, and SENDING is empty", async ({ boot, clock }) => {
    const app = await boot({ engine: { filters: { unlessSkipped: ({ data }) => !data.skip } } });
    const { id, url } = await app.subscribe();
    await app.hooks.endpoints.update(id, { filter: "unlessSkipped" });
    await app.webhooks.send(new InvoicePaidEvent({ skip: true }));
    await app.hooks.drain();
    await app.hooks.endpoints.pause(id);
    await app.webhooks.send(new InvoicePaidEvent(), { ttl: "1m" });
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    const [newest] = await app.deliveries.getDeliveryLogs(id, { status: "PENDING" });
    await app.hooks.deliveries.cancel(newest.id, { reason: "mistake" });
    await clock.advance("1h");
    await app.hooks.endpoints.resume(id);
    await app.hooks.drain();
    const failed = [
      { status: "FAILED", lastError: "Cancelled: mistake", destinationUrl: url },
      { status: "FAILED", lastError: "The event expired" },
    ];
    expect((await app.hooks.deliveries.list()).items).toHaveLength(3);
    expect(await app.deliveries.getDeliveryLogs(id)).toMatchObject(failed);
    expect(await app.deliveries.getDeliveryLogs(id, { status: "FAILED" })).toMatchObject(failed);
    expect(await app.deliveries.getDeliveryLogs(id, { status: "SENDING" })).toEqual([]);
  });

  test("logs are filtered, and paged by offset beyond one page of the engine", async ({ app }) => {
    const { id } = await app.subscribe();
    await app.hooks.endpoints.pause(id);
    const events = Array.from({ length: 1_010 }, (_, n) => ({ type: n === 5 ? "rare" : "usual", data: n }));
    const newestFirst = (await app.hooks.sendMany(events)).map(({ id }) => id).reverse();
    await app.hooks.drain();
    const listEventIds = async (filters) =>
      (await app.deliveries.getDeliveryLogs(id, filters)).map(({ eventId }) => eventId);
    expect(await listEventIds({})).toEqual(newestFirst.slice(0, 50));
    expect(await listEventIds({ offset: 998, limit: 5 })).toEqual(newestFirst.slice(998, 1_003));
    expect(await listEventIds({ limit: 0 })).toEqual([]);
    expect(await listEventIds({ limit: 1, eventType: "", status: "", since: null })).toEqual([newestFirst[0]]);
    expect(await listEventIds({ offset: 2_000 })).toEqual([]);
    expect(await listEventIds({ eventType: "rare" })).toEqual([newestFirst.at(-6)]);
    const [{ createdAt }] = (await app.hooks.deliveries.list()).items;
    expect(await listEventIds({ since: createdAt, until: createdAt, limit: 1 })).toEqual([newestFirst[0]]);
    expect(await listEventIds({ since: new Date(+createdAt + 1) })).toEqual([]);
    await expect(app.deliveries.getDeliveryLogs(undefined)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });

  test("a manual retry keeps the count, grants one attempt, and stores its reason", async ({ boot, receiver }) => {
    const app = await boot({ delivery: { maxRetries: 1 } });
    receiver.replyWith(500, 200);
    const endpoint = await app.subscribe();
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    const [{ id }] = await app.deliveries.getDeliveryLogs(endpoint.id);
    expect(await app.deliveries.getDeliveryAttempts(id)).toMatchObject([{ status: "FAILED" }]);
    expect(await app.deliveries.retryDelivery(id, { reason: "ticket 12" })).toBe(true);
    await app.hooks.drain();
    expect(await app.hooks.deliveries.get(id)).toMatchObject({ status: "delivered", attempts: 2, reason: "ticket 12" });
    expect(await app.deliveries.retryDelivery(id)).toBe(false);
    expect(await app.deliveries.retryDelivery(randomUUID())).toBe(false);
    expect(await app.deliveries.getDeliveryAttempts(randomUUID())).toEqual([]);
  });

  test("a bulk retry respects its filters and its limit", async ({ app, receiver }) => {
    receiver.replyWith(400);
    const [{ id: endpointId }] = [await app.subscribe(), await app.subscribe()];
    for (let n = 0; n < 3; n++) await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    const retry = (filters) => app.deliveries.retryFailedDeliveries({ endpointId, ...filters });
    expect(await retry({ eventType: "other" })).toEqual({ matched: 0, retried: 0, skipped: 0 });
    expect(await retry({ status: "SENT" })).toEqual({ matched: 0, retried: 0, skipped: 0 });
    expect(await retry({ eventType: "invoice.paid", limit: 2 })).toEqual({ matched: 2, retried: 2, skipped: 0 });
    expect(await retry({})).toEqual({ matched: 1, retried: 1, skipped: 0 });
  });

  test("a replay stays in its tenant, and has the configured attempt limit", async ({ boot, receiver }) => {
    const app = await boot({ delivery: { maxRetries: 3 } });
    const eventId = await app.webhooks.sendToTenant("a", new InvoicePaidEvent());
    const [a, b] = [await app.subscribe({ tenantId: "a" }), await app.subscribe({ tenantId: "b" })];
    const replay = (options) => app.deliveries.replayEvent(eventId, options);
    await expect(replay({ tenantId: "b" })).rejects.toThrow(/tenant/);
    await expect(app.deliveries.replayEvent(randomUUID())).rejects.toMatchObject({ code: "NOT_FOUND" });
    for (const replayMissing of [() => replay({ tenantId: "b" }), () => app.deliveries.replayEvent(randomUUID())]) {
      await expect(replayMissing()).rejects.toThrow("Webhook event is missing or its payload has been purged");
    }
    expect(await replay({ endpointIds: [b.id] })).toEqual({ eventId, deliveriesCreated: 0, endpointIds: [] });
    expect(await replay({ tenantId: "a" })).toEqual({ eventId, deliveriesCreated: 1, endpointIds: [a.id] });
    await app.hooks.drain();
    expect(receiver.ids()).toEqual([eventId]);
    expect(await app.deliveries.getDeliveryLogs(a.id)).toMatchObject([{ maxAttempts: 3 }]);
  });

  test("the backlog counts unrouted events and scheduled retries", async ({ app, receiver }) => {
    receiver.replyWith(500);
    await app.subscribe();
    const none = { sendingCount: 0, runnablePendingCount: 0, oldestRunnableAgeMs: null };
    expect(await app.deliveries.getBacklogSummary()).toEqual({ ...none, pendingCount: 0, oldestPendingAgeMs: null });
    await app.webhooks.send(new InvoicePaidEvent());
    expect(await app.deliveries.getBacklogSummary()).toMatchObject({
      pendingCount: 1,
      runnablePendingCount: 1,
      oldestRunnableAgeMs: expect.any(Number),
    });
    await app.hooks.drain();
    expect(await app.deliveries.getBacklogSummary()).toEqual({
      ...none,
      pendingCount: 1,
      oldestPendingAgeMs: expect.any(Number),
    });
  });

  test("only purgeExpiredData purges, each period applies separately, and the idempotency key is kept", async ({
    boot,
    receiver,
  }) => {
    const app = await boot({
      retention: {
        attemptResponseBodyRetentionDays: 1,
        deliveryResponseBodyRetentionDays: 3,
        eventPayloadRetentionDays: 5,
      },
    });
    receiver.replyWith({ status: 400, body: "no" });
    const endpoint = await app.subscribe();
    const eventId = await app.webhooks.send(new InvoicePaidEvent(), { idempotencyKey: "k" });
    const getResponses = async () => {
      const [{ id, responseBody }] = await app.deliveries.getDeliveryLogs(endpoint.id);
      return [responseBody, (await app.deliveries.getDeliveryAttempts(id))[0].responseBody];
    };
    const purgeLater = () => app.drainAfter("2d").then(() => app.retention.purgeExpiredData());
    expect(await purgeLater()).toEqual({ eventsPurged: 0, deliveriesPurged: 0, attemptsPurged: 1 });
    expect(await getResponses()).toEqual(["no", null]);
    expect(await purgeLater()).toEqual({ eventsPurged: 0, deliveriesPurged: 1, attemptsPurged: 0 });
    expect(await getResponses()).toEqual([null, null]);
    expect(await purgeLater()).toEqual({ eventsPurged: 1, deliveriesPurged: 0, attemptsPurged: 0 });

    const [{ id }] = await app.deliveries.getDeliveryLogs(endpoint.id);
    expect(await app.deliveries.retryDelivery(id)).toBe(false);
    expect(await app.deliveries.retryFailedDeliveries()).toEqual({ matched: 1, retried: 0, skipped: 1 });
    await expect(app.deliveries.replayEvent(eventId)).rejects.toMatchObject({ code: "BODY_PURGED" });
    expect(await app.webhooks.send(new InvoicePaidEvent(), { idempotencyKey: "k" })).toBe(eventId);
  });

  test("without a policy nothing is purged", async ({ app }) => {
    await app.webhooks.send(new InvoicePaidEvent());
    await app.drainAfter("900d");
    expect(await app.retention.purgeExpiredData()).toEqual({ eventsPurged: 0, deliveriesPurged: 0, attemptsPurged: 0 });
  });
});
