import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { createNumberedEvents, getLatestDelivery, sendAndDrain } from "./support.ts";

onEachDatabase((test) => {
  test("retryFailed sends each undelivered event once, and no other", async ({ hooks, receiver, clock }) => {
    await hooks.endpoints.create({ url: receiver.url, retry: { delays: ["9d"] } });
    async function sendAndReplay(firstStatus: number, replayStatus: number) {
      receiver.replyWith(firstStatus, replayStatus);
      const id = await sendAndDrain(hooks);
      await clock.advance("1s");
      await hooks.events.replay(id);
      await hooks.drain();
      await clock.advance("1s");
      return id;
    }
    const failedTwice = await sendAndReplay(400, 400);
    const failedReplay = await sendAndReplay(204, 400);
    const retriedManually = await sendAndReplay(400, 400);
    await sendAndReplay(400, 503);
    await sendAndReplay(400, 204);
    receiver.replyWith(204);
    await hooks.deliveries.retry((await hooks.deliveries.list({ eventId: retriedManually })).items[1].id);
    await hooks.drain();
    const requestCount = receiver.requests.length;

    const preview = await hooks.deliveries.retryFailed({ dryRun: true });
    expect(preview).toEqual({ matched: 6, retried: 0, skipped: 4, until: expect.any(Date) });
    expect(await hooks.drain()).toMatchObject({ delivered: 0 });
    // The three newest are superseded, and must not count towards the limit.
    expect(await hooks.deliveries.retryFailed({ limit: 1 })).toEqual({ matched: 4, retried: 1, skipped: 3 });
    expect(await hooks.deliveries.retryFailed()).toEqual({ matched: 5, retried: 1, skipped: 4 });
    await hooks.drain();
    expect(receiver.ids().slice(requestCount).sort()).toEqual([failedTwice, failedReplay].sort());
    expect(await hooks.deliveries.retryFailed()).toMatchObject({ retried: 0 });
  });

  test("the until value of a dry run limits the real call to the previewed range", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const { id: endpointId } = await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(400);
    await sendAndDrain(hooks);
    const range = { until: "2999-01-01" };
    const retryPreview = await hooks.deliveries.retryFailed({ ...range, dryRun: true });
    const recoverPreview = await hooks.endpoints.recover(endpointId, { ...range, dryRun: true });
    await clock.advance("1s");
    await sendAndDrain(hooks);
    expect(await hooks.deliveries.retryFailed({ until: retryPreview.until })).toMatchObject({ retried: 1 });
    await hooks.drain();
    expect(await hooks.endpoints.recover(endpointId, { until: recoverPreview.until })).toMatchObject({ queued: 1 });
  });

  test("cancelPending cancels what matches, in any number of batches", async ({ hooks, receiver }) => {
    const [{ id: endpointId }, other] = [
      await hooks.endpoints.create({ url: receiver.url }),
      await hooks.endpoints.create({ url: receiver.url, types: ["other"] }),
    ];
    receiver.replyWith(204, 503);
    await sendAndDrain(hooks);
    await sendAndDrain(hooks, { type: "other" });
    await hooks.endpoints.pause(endpointId);
    await hooks.sendMany(createNumberedEvents(1_000));
    await hooks.drain();

    for (const options of [undefined, {}, { endpointId: undefined }, { search: " " }, { reason: "all" }]) {
      await expect(hooks.deliveries.cancelPending(options)).rejects.toThrow("needs a filter");
    }
    const { until, ...preview } = await hooks.deliveries.cancelPending({ endpointId, dryRun: true });
    expect(preview).toEqual({ matched: 1_001, cancelled: 0 });
    const result = await hooks.deliveries.cancelPending({ endpointId, until, reason: "account closed" });
    expect(result).toEqual({ matched: 1_001, cancelled: 1_001 });
    expect((await hooks.deliveries.list({ status: "pending" })).items).toMatchObject([{ endpointId: other.id }]);
    expect((await hooks.deliveries.list({ limit: 1 })).items).toMatchObject([
      { status: "cancelled", reason: "account closed" },
    ]);
    expect(await hooks.stats()).toMatchObject({ delivered: 1 });
  });

  test("retryNow sends a scheduled retry at once, and an early failure is not counted as an attempt", async ({
    hooks,
    receiver,
  }) => {
    await hooks.endpoints.create({ url: receiver.url, retry: { delays: ["1d"], maxAttempts: 2 } });
    receiver.replyWith(500, 500, 204);
    const { id } = await getLatestDelivery(hooks, await sendAndDrain(hooks));
    expect(await hooks.deliveries.retryNow(id)).toBe(true);
    await hooks.drain();
    expect(await hooks.deliveries.get(id)).toMatchObject({ status: "pending", attempts: 2 });
    await hooks.deliveries.retryNow(id);
    await hooks.drain();
    expect(await hooks.deliveries.get(id)).toMatchObject({ status: "delivered", attempts: 3 });
    expect(await hooks.deliveries.retryNow(id)).toBe(false);
  });
});
