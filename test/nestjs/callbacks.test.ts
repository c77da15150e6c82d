import { expect, vi } from "vitest";
import { describeInNestApp, InvoicePaidEvent } from "./app.ts";

const getContexts = (callback) => callback.mock.calls.map(([context]) => context);

describeInNestApp((test) => {
  test("retries follow the schedule, and only the last failure is final", async ({ boot, receiver, clock }) => {
    const [onDeliveryFailed, onDeliveryRetryScheduled] = [vi.fn(), vi.fn()];
    const delivery = { maxRetries: 7, jitter: false, backoff: "exponential" };
    const app = await boot({
      delivery,
      circuitBreaker: { failureThreshold: 99 },
      onDeliveryFailed,
      onDeliveryRetryScheduled,
    });
    receiver.replyWith(500);
    const endpoint = await app.subscribe();
    const eventId = await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    for (const seconds of [30, 300, 1_800, 7_200, 86_400, 86_400]) {
      const [{ nextAttemptAt, lastAttemptAt }] = await app.deliveries.getDeliveryLogs(endpoint.id);
      expect((nextAttemptAt - lastAttemptAt) / 1_000).toSatisfy((delay) => delay > seconds - 1 && delay < seconds + 25);
      expect(getContexts(onDeliveryRetryScheduled).at(-1)).toMatchObject({ nextAttemptAt, failureKind: "http_error" });
      expect(onDeliveryFailed).not.toHaveBeenCalled();
      await clock.advance(`${seconds + 1}s`);
      await app.hooks.drain();
    }
    const [{ id: deliveryId }] = await app.deliveries.getDeliveryLogs(endpoint.id);
    expect(getContexts(onDeliveryFailed)).toEqual([
      {
        deliveryId,
        endpointId: endpoint.id,
        eventId,
        tenantId: null,
        attempts: 7,
        maxAttempts: 7,
        lastError: expect.stringContaining("500"),
        responseStatus: 500,
        failureKind: "http_error",
      },
    ]);
  });

  test("a timeout is a dispatch error", async ({ boot, receiver }) => {
    const onDeliveryFailed = vi.fn();
    const app = await boot({ delivery: { timeout: 50, maxRetries: 1 }, onDeliveryFailed });
    receiver.replyWith("hang");
    await app.subscribe({ tenantId: "a" });
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    expect(getContexts(onDeliveryFailed)).toMatchObject([
      { tenantId: "a", failureKind: "dispatch_error", responseStatus: null, lastError: expect.stringMatching("50 ms") },
    ]);
  });

  test("a URL is checked again at dispatch, and the rejection has its details", async ({ app, boot, receiver }) => {
    const { url } = await app.subscribe();
    const onDeliveryRetryScheduled = vi.fn();
    const strict = await boot({ allowPrivateUrls: false, onDeliveryRetryScheduled });
    await strict.webhooks.send(new InvoicePaidEvent());
    await strict.hooks.drain();
    expect(receiver.requests).toEqual([]);
    expect(getContexts(onDeliveryRetryScheduled)).toMatchObject([
      { failureKind: "url_validation", validationReason: "loopback", validationUrl: url, resolvedIp: "127.0.0.1" },
    ]);
  });

  test("an endpoint degrades, reads inactive while its breaker is open, and recovers", async ({ boot, receiver }) => {
    const [onEndpointDegraded, onEndpointDisabled] = [vi.fn(), vi.fn()];
    const circuitBreaker = { degradedThreshold: 2, failureThreshold: 3, cooldownMinutes: 1 };
    const app = await boot({ circuitBreaker, onEndpointDegraded, onEndpointDisabled });
    receiver.replyWith(500);
    const { id: endpointId, url } = await app.subscribe();
    for (let n = 0; n < 3; n++) await app.webhooks.send(new InvoicePaidEvent()).then(() => app.hooks.drain());
    const reason = "consecutive_failures_exceeded";
    expect(await app.endpoints.getEndpoint(endpointId)).toMatchObject({
      active: false,
      consecutiveFailures: 3,
      disabledAt: expect.any(Date),
      disabledReason: reason,
    });
    await app.webhooks.send(new InvoicePaidEvent());
    receiver.replyWith(200);
    await app.drainAfter("61s", "10m");
    expect(await app.endpoints.getEndpoint(endpointId)).toMatchObject({ active: true, disabledReason: null });
    expect(await app.deliveries.getDeliveryLogs(endpointId, { status: "SENT" })).toHaveLength(4);
    const endpoint = { endpointId, url, tenantId: null };
    expect(getContexts(onEndpointDisabled)).toEqual([{ ...endpoint, reason, consecutiveFailures: 3 }]);
    expect(getContexts(onEndpointDegraded)).toEqual([
      {
        ...endpoint,
        reason: "consecutive_failures_degraded",
        consecutiveFailures: 2,
        degradedThreshold: 2,
        failureThreshold: 3,
      },
    ]);
  });

  test("an endpoint that is disabled during the cooldown stays disabled", async ({ boot, receiver }) => {
    const app = await boot({ circuitBreaker: { failureThreshold: 1 } });
    receiver.replyWith(500, 200);
    const { id } = await app.subscribe();
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    await app.endpoints.updateEndpoint(id, { active: false });
    await app.drainAfter("2h");
    expect(await app.endpoints.getEndpoint(id)).toMatchObject({ active: false });
    expect(receiver.requests).toHaveLength(1);
  });

  test("a 410 is reported as gone", async ({ boot, receiver }) => {
    const onEndpointDisabled = vi.fn();
    const app = await boot({ onEndpointDisabled });
    receiver.replyWith(410);
    const { id } = await app.subscribe();
    await app.webhooks.send(new InvoicePaidEvent());
    await app.hooks.drain();
    expect(getContexts(onEndpointDisabled)).toMatchObject([{ endpointId: id, reason: "gone" }]);
    expect(await app.endpoints.getEndpoint(id)).toMatchObject({ active: false, disabledReason: "gone" });
  });

  test("the observer sees every result, and failing callbacks are only logged", async ({ boot, receiver, logs }) => {
    class Observer {
      polls = [];
      statuses = [];
      onPollStart() {
        throw new Error("broken observer");
      }
      onPollComplete(result) {
        this.polls.push(result);
      }
      onDeliveryComplete({ status, latencyMs }) {
        this.statuses.push(`${status} ${typeof latencyMs}`);
      }
    }
    const workerObserver = new Observer();
    const app = await boot({ workerObserver, onDeliveryFailed: () => Promise.reject(new Error("broken callback")) });
    receiver.replyWith(({ path }) => Number(path.slice(1)));
    for (const path of ["/200", "/400", "/500"]) await app.subscribe({}, path);
    await app.webhooks.send(new InvoicePaidEvent());
    expect(await app.hooks.drain()).toMatchObject({ delivered: 1, failed: 1, retried: 1 });
    const sumField = (field: string) => workerObserver.polls.reduce((sum, poll) => sum + poll[field], 0);
    expect(["claimed", "enriched", "sent", "failed", "retried", "recoveredStale"].map(sumField)).toEqual([
      3, 3, 1, 1, 1, 0,
    ]);
    expect(workerObserver.statuses.sort()).toEqual(["failed number", "retried number", "sent number"]);
    expect(logs.join()).toMatch("broken observer");
    expect(logs.join()).toMatch("broken callback");
  });

  test("a worker's error reaches onPollError", async ({ boot, database }) => {
    const onPollError = vi.fn();
    await boot({ polling: { interval: 10 }, workerObserver: { onPollError } });
    await database.query("drop table hooklane.outbox");
    await expect.poll(() => getContexts(onPollError)[0]).toBeInstanceOf(Error);
  });
});
