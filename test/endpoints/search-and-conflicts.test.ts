import { expect } from "vitest";
import { onEachDatabase, onEachServer } from "../support/fixtures.ts";

const url = "http://127.0.0.1:1/hooks";
const HOUR = 3_600_000;

onEachDatabase((test) => {
  test("search matches the current description, the URL and the id, literally and in any case", async ({ hooks }) => {
    const acme = hooks.tenant("acme");
    const billing = await acme.endpoints.create({ url, description: "Überweisung 100%" });
    const orders = await acme.endpoints.create({ url: "http://user:hunter2@127.0.0.1:1/Orders", description: "Old" });
    const foreign = await hooks.endpoints.create({ url, tenantId: "Globex", description: "Überweisung" });
    await acme.endpoints.update(orders.id, { description: "New" });
    const searchIds = async (search: string, api: Pick<typeof acme, "endpoints"> = acme) =>
      (await api.endpoints.list({ search })).items.map(({ id }) => id);

    for (const search of [" üBERweisung ", "%", billing.id.toUpperCase()]) {
      expect(await searchIds(search), search).toEqual([billing.id]);
    }
    for (const search of ["orders", "new"]) expect(await searchIds(search), search).toEqual([orders.id]);
    for (const search of ["old", "_", "'", "hunter2", "acme", foreign.id]) {
      expect(await searchIds(search), search).toEqual([]);
    }
    expect(await searchIds(" ")).toEqual([billing.id, orders.id]);
    expect(await searchIds("glob", hooks)).toEqual([foreign.id]);
    await acme.endpoints.delete(billing.id);
    expect(await searchIds("überweisung")).toEqual([]);
  });

  test("creates with one idempotency key give one endpoint in each tenant, until it is deleted", async ({ hooks }) => {
    const create = (tenantId: string) => hooks.endpoints.create({ url, tenantId, idempotencyKey: "key" });
    const [first, ...repeats] = await Promise.all([create("a"), create("a"), create("a")]);
    expect(repeats).toEqual([first, first]);
    const other = await create("b");
    expect((await hooks.endpoints.list({ idempotencyKey: "key" })).items).toMatchObject([
      { id: first.id },
      { id: other.id },
    ]);
    await hooks.endpoints.delete(first.id);
    expect((await create("a")).id).not.toBe(first.id);
  });

  test("of two updates with the same expectedVersion, one is rejected", async ({ hooks }) => {
    const { id, version } = await hooks.endpoints.create({ url });
    await hooks.endpoints.pause(id);
    const addHeader = (name: string) =>
      hooks.endpoints.update(id, { headers: { [name]: "1" } }, { expectedVersion: version });
    const results = await Promise.allSettled([addHeader("a"), addHeader("b")]);
    expect(results.filter(({ status }) => status === "rejected")).toMatchObject([{ reason: { code: "CONFLICT" } }]);
    const accepted = results.find((result) => result.status === "fulfilled")?.value;
    expect(await hooks.endpoints.get(id)).toMatchObject({ version: version + 1, headers: accepted?.headers });
  });

  test("each previous secret reports its own deadline", async ({ hooks, clock }) => {
    const { id } = await hooks.endpoints.create({ url });
    await hooks.endpoints.rotateSecret(id, { overlap: "7d" });
    const rotated = await hooks.endpoints.rotateSecret(id, { overlap: "1h" });
    const hours = rotated.previousSecrets.map(({ expiresAt }) => Math.round((+expiresAt - +rotated.updatedAt) / HOUR));
    expect(hours).toEqual([1, 168]);
    expect(rotated.previousSecretExpiresAt).toEqual(rotated.previousSecrets[0].expiresAt);
    await clock.advance("2h");
    expect((await hooks.endpoints.get(id))?.previousSecrets).toEqual([rotated.previousSecrets[1]]);
  });

  test("lastDisabledAt is the start of the latest disabled period, also after enable", async ({ hooks, clock }) => {
    const { id, lastDisabledAt } = await hooks.endpoints.create({ url });
    expect(lastDisabledAt).toBeNull();
    for (let period = 0; period < 2; period++) {
      const { stateChangedAt } = await hooks.endpoints.disable(id);
      await clock.advance("1d");
      await hooks.endpoints.disable(id, { reason: "repeated" });
      expect((await hooks.endpoints.enable(id)).lastDisabledAt).toEqual(stateChangedAt);
    }
  });

  test("an open breaker's next probe is the time of the next request", async ({ open, receiver, clock }) => {
    const hooks = await open({ breaker: { failures: 1 }, retry: { delays: ["1h"], jitter: false } });
    receiver.replyWith(500);
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const event = await hooks.send({ type: "t", data: {} });
    await hooks.drain();
    await clock.advance("10m");
    const [delivery] = (await hooks.deliveries.list()).items;
    expect((await hooks.endpoints.get(id))?.breaker).toMatchObject({
      state: "open",
      nextProbeAt: delivery.nextAttemptAt,
    });
    expect((await hooks.events.explain(event.id)).items).toMatchObject([{ at: delivery.nextAttemptAt }]);
    await hooks.deliveries.cancel(delivery.id);
    expect((await hooks.endpoints.get(id))?.breaker).toMatchObject({ state: "open", nextProbeAt: null });
  });
});

onEachServer((test) => {
  test("a repeated create does not abort the caller's transaction", async ({ hooks, database }) => {
    const first = await hooks.endpoints.create({ url, idempotencyKey: "key" });
    const { tx, commit } = await database.begin();
    expect(await hooks.endpoints.create({ url, idempotencyKey: "key" }, { tx })).toEqual(first);
    await hooks.endpoints.create({ url }, { tx });
    await commit();
    expect((await hooks.endpoints.list()).items).toHaveLength(2);
  });
});
