import type { Hooklane } from "hooklane";
import { expect } from "vitest";
import { collectNotices, onEachDatabase } from "../support/fixtures.ts";
import { getLatestDelivery, listAllPages, ping, sendAndDrain } from "./support.ts";

async function getExplanation(hooks: Hooklane, id: string) {
  const [{ code, message }] = (await hooks.events.explain(id)).items;
  return `${code}: ${message}`;
}

onEachDatabase((test) => {
  test("each endpoint has its own explanation, which later changes to it do not affect", async ({
    open,
    receiver,
    clock,
  }) => {
    const hooks = await open({ filters: { never: () => false } });
    receiver.replyWith(({ path }) => ({ status: Number(path.slice(1)), body: "no\n\u202esuch  customer" }));
    const expected = new Map<string, RegExp>();
    async function create(pattern: RegExp, status: number, fields = {}) {
      const { id } = await hooks.endpoints.create({ url: `${receiver.url}/${status}`, ...fields });
      expected.set(id, pattern);
      return id;
    }
    await create(/^delivered: It was delivered at 2\d{3}-.*Z\.$/, 200);
    await create(/^failed: .*attempt 1 was answered with 422 "no such customer"/, 422);
    await create(/^retry_scheduled: Attempt 1 was answered with 503 .*next try is at/, 503, {
      retry: { delays: ["1d"] },
    });
    const unsubscribed = [
      await create(/^not_subscribed: .*"ping"/, 200, { types: ["pong"] }),
      await create(/^not_subscribed: .*channels/, 200, { channels: ["eu"] }),
      await create(/^filtered: .*"plan"/, 200, { match: { plan: "pro" } }),
      await create(/^filtered: .*filter rejected/, 200, { filter: "never" }),
    ];
    await hooks.endpoints.pause(await create(/^held: .*paused at .* manually/, 200));
    await hooks.endpoints.delete(await create(/^deleted: .*before the event was published/, 200));
    const disabled = await create(/^disabled: .*disabled at .* manually/, 200);
    await hooks.endpoints.disable(disabled);
    const endpointIds = [...expected.keys()];
    await create(/^not_targeted: /, 200);
    await hooks.endpoints.create({ tenantId: "other", url: receiver.url });

    const id = await sendAndDrain(hooks, { data: { plan: "free" }, endpointIds });
    await clock.advance("1h");
    await create(/^created_later: /, 200);
    await hooks.endpoints.enable(disabled);
    for (const endpointId of unsubscribed)
      await hooks.endpoints.update(endpointId, { types: null, channels: null, match: null, filter: null });

    const explanations = await listAllPages((page) => hooks.events.explain(id, page), 5);
    expect(explanations.map(({ endpointId }) => endpointId)).toEqual([...expected.keys()]);
    for (const { endpointId, code, message } of explanations)
      expect(`${code}: ${message}`).toMatch(expected.get(endpointId) as RegExp);
    expect((await hooks.events.explain(id, { endpointId: disabled })).items).toMatchObject([
      { code: "disabled", deliveryId: null },
    ]);
  });

  test("the explanation follows each state of an event, from unrouted to delivered", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const endpoint = await hooks.endpoints.create({ url: receiver.url });
    await hooks.endpoints.pause(endpoint.id);
    const { id } = await hooks.send({ ...ping, ttl: "1h" });
    expect(await getExplanation(hooks, id)).toMatch(/^not_routed: .*no worker is running/);
    await hooks.drain();
    await clock.advance("2h");
    await hooks.drain();
    expect(await getExplanation(hooks, id)).toMatch(/^expired: /);

    const delivery = await getLatestDelivery(hooks, id);
    await hooks.endpoints.resume(endpoint.id);
    await hooks.deliveries.retry(delivery.id);
    expect(await getExplanation(hooks, id)).toMatch(/^queued: .*no worker is running/);
    await hooks.deliveries.cancel(delivery.id, { reason: "ticket 12" });
    expect(await getExplanation(hooks, id)).toMatch(/^cancelled: .*"ticket 12"/);
    await hooks.events.replay(id);
    await hooks.drain();
    await hooks.events.replay(id);
    expect(await getExplanation(hooks, id)).toMatch(/^delivered: /);
  });

  test("an open breaker is reported as the reason for held", async ({ open, receiver }) => {
    const hooks = await open({ breaker: { failures: 1 } });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(503);
    await sendAndDrain(hooks);
    expect(await getExplanation(hooks, await sendAndDrain(hooks))).toMatch(/^held: .*breaker is open/);
  });

  test("a filter that the worker lacks is named to the operator only", async ({ hooks, open, receiver }) => {
    const hooksWithFilter = await open({ filters: { vip: () => true } });
    await hooksWithFilter.endpoints.create({ tenantId: "a", url: receiver.url, filter: "vip" });
    const id = await sendAndDrain(hooks, { tenantId: "a" });
    expect(await getExplanation(hooks, id)).toMatch(/^held: .*"vip"/);
    const [{ code, message }] = (await hooks.tenant("a").events.explain(id)).items;
    expect([code, message.includes("vip")]).toEqual(["held", false]);
  });

  test("an ordered endpoint's earlier failing event is reported as the reason for held", async ({
    hooks,
    receiver,
  }) => {
    await hooks.endpoints.create({ url: receiver.url, ordered: true });
    receiver.replyWith(503);
    const [, { id }] = await hooks.sendMany([ping, ping]);
    const retries = collectNotices(hooks, "delivery.retry_scheduled");
    await hooks.start();
    await retries.next();
    expect(await getExplanation(hooks, id)).toMatch(/^held: .*ordered/);
  });
});
