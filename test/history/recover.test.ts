import type { RecoverProgress } from "hooklane";
import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { createNumberedEvents, getLatestDelivery, ping, sendAndDrain } from "./support.ts";

onEachDatabase((test) => {
  test("an endpoint disabled by a 410 for a week is explained, updated and recovered", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const acme = hooks.tenant("acme");
    const order = { tenantId: "acme", type: "order.created" };
    await sendAndDrain(hooks, order);
    const { id: endpointId } = await acme.endpoints.create({ url: `${receiver.url}/old`, types: ["order.*"] });
    receiver.replyWith(204, 410);
    await sendAndDrain(hooks, order);
    const missing = [await sendAndDrain(hooks, order)];
    for (let day = 0; day < 7; day++) {
      await clock.advance("1d");
      missing.push(await sendAndDrain(hooks, order));
      await sendAndDrain(hooks, { ...order, type: "invoice.paid" });
      await sendAndDrain(hooks, { ...order, tenantId: "other" });
    }
    missing.push((await hooks.broadcast({ ...ping, type: "order.notice" })).id);
    await hooks.drain();
    expect(receiver.requests).toHaveLength(2);
    expect((await acme.events.explain(missing[0])).items).toMatchObject([
      { code: "failed", message: expect.stringContaining("410") },
    ]);
    expect((await acme.events.explain(missing[4])).items).toMatchObject([
      { code: "disabled", message: expect.stringContaining("410") },
    ]);

    await acme.endpoints.update(endpointId, { url: `${receiver.url}/new` });
    const { secret } = await acme.endpoints.rotateSecret(endpointId, { revoke: true });
    await acme.endpoints.enable(endpointId);
    receiver.replyWith(204);
    expect(await acme.endpoints.recover(endpointId, { dryRun: true })).toEqual({
      scanned: 18,
      missing: 9,
      queued: 0,
      purged: 0,
      until: expect.any(Date),
    });
    expect(await hooks.drain()).toMatchObject({ delivered: 0 });
    expect(await acme.endpoints.recover(endpointId, { reason: "moved" })).toMatchObject({ missing: 9, queued: 9 });
    await hooks.drain();

    const recovered = receiver.requests.slice(2);
    expect(recovered.map(({ id }) => id).sort()).toEqual(missing.toSorted());
    for (const { path, body, headers } of recovered) {
      expect(path).toBe("/new");
      expect(new Webhook(secret).verify(body, headers as Record<string, string>)).toMatchObject({ data: {} });
    }
    expect(await getLatestDelivery(acme, missing[4])).toMatchObject({ status: "delivered", reason: "moved" });
    expect(await acme.endpoints.recover(endpointId)).toMatchObject({ missing: 0, queued: 0 });
    expect(await hooks.drain()).toMatchObject({ delivered: 0 });
  });

  test("recover can be interrupted, and run concurrently", async ({ hooks, open, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(400);
    await hooks.sendMany(createNumberedEvents(600));
    await hooks.drain();
    await hooks.endpoints.disable(id);
    await hooks.sendMany(createNumberedEvents(600));
    await hooks.drain();
    await hooks.endpoints.enable(id);

    const stop = new AbortController();
    const first = await hooks.endpoints.recover(id, { signal: stop.signal, onProgress: () => stop.abort() });
    expect(first).toMatchObject({ scanned: 500, queued: 500 });
    const reports: RecoverProgress[] = [];
    const [left, right] = await Promise.all([
      hooks.endpoints.recover(id, { onProgress: (progress) => reports.push(progress) }),
      open().then((secondInstance) => secondInstance.endpoints.recover(id)),
    ]);
    expect(left.queued + right.queued).toBe(700);
    expect(reports.map(({ scanned }) => scanned)).toEqual([500, 1_000, 1_200]);
    receiver.replyWith(204);
    await hooks.drain();
    expect([receiver.requests.length, new Set(receiver.ids().slice(600)).size]).toEqual([1_800, 1_200]);
  });

  test("recover skips tests and events that are delivered, filtered, untargeted, cancelled or pending", async ({
    open,
    receiver,
  }) => {
    const hooks = await open({ filters: { accepts: ({ type }) => type !== "rejected" } });
    const { id } = await hooks.endpoints.create({ url: receiver.url, filter: "accepts" });
    receiver.replyWith(400, 400, 204, 503);
    await hooks.endpoints.sendTest(id);
    await hooks.drain();
    await hooks.events.replay(await sendAndDrain(hooks));
    await hooks.drain();
    await sendAndDrain(hooks, { type: "rejected" });
    await sendAndDrain(hooks, { endpointIds: [] });
    await sendAndDrain(hooks);
    await hooks.deliveries.cancel((await getLatestDelivery(hooks, await sendAndDrain(hooks))).id);
    await hooks.send(ping);
    expect(await hooks.endpoints.recover(id)).toEqual({ scanned: 7, missing: 0, queued: 0, purged: 0 });
  });

  test("recover applies the range and the match at publishing, and counts purged events", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, match: { plan: "pro" } });
    await hooks.endpoints.disable(id);
    const sent = [];
    for (const plan of ["pro", "pro", "free", "pro"]) {
      await clock.advance("1d");
      sent.push(await sendAndDrain(hooks, { data: { plan } }));
    }
    await hooks.purge({ bodies: "60h" });
    await hooks.endpoints.update(id, { match: null });
    await hooks.endpoints.enable(id);
    const until = (await hooks.events.get(sent[3]))?.createdAt;
    expect(await hooks.endpoints.recover(id, { until })).toEqual({ scanned: 3, missing: 2, queued: 1, purged: 1 });
    await hooks.drain();
    expect(receiver.ids()).toEqual([sent[1]]);
    expect(await hooks.endpoints.recover(id, { since: until })).toMatchObject({ scanned: 1, queued: 1 });
  });

  test("failed and expired deliveries get every attempt of the policy again", async ({ hooks, receiver, clock }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, retry: { maxAttempts: 2, delays: ["1h"] } });
    receiver.replyWith(503, 503, 503, 503, 503, 204);
    const events = [await sendAndDrain(hooks), await sendAndDrain(hooks, { ttl: "10m" })];
    await clock.advance("2h");
    await hooks.drain();
    expect((await hooks.deliveries.list()).items.map(({ status }) => status)).toEqual(["expired", "failed"]);
    await hooks.endpoints.enable(id);
    expect(await hooks.endpoints.recover(id)).toMatchObject({ queued: 2 });
    await hooks.drain();
    await clock.advance("2h");
    await hooks.drain();
    expect(await Promise.all(events.map((item) => getLatestDelivery(hooks, item)))).toMatchObject([
      { status: "delivered", attempts: 4 },
      { status: "delivered", attempts: 3 },
    ]);
  });
});
