import { generateEncryptionKey } from "hooklane";
import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";
import { interceptStore } from "../../support/intercept-store.ts";

const event = { type: "t", data: {} };

onEachDatabase((test) => {
  test.for([429, 503])(
    "Retry-After on a %i delays the whole endpoint, probes included",
    async (status, { open, receiver, clock }) => {
      const hooks = await open({ breaker: { failures: 1 } });
      const { id } = await hooks.endpoints.create({ url: receiver.url, concurrency: 1 });
      receiver.replyWith({ status, headers: { "retry-after": "600" } }, 204);
      await hooks.sendMany([event, event]);
      await hooks.drain();
      const { breaker } = await hooks.endpoints.get(id);
      expect(Math.round((breaker.nextProbeAt - breaker.openedAt) / 1_000)).toBe(600);

      await clock.advance("9m");
      await hooks.send(event);
      await hooks.endpoints.update(id, { description: "A new revision does not end the wait." });
      const testId = await hooks.endpoints.sendTest(id);
      await hooks.drain();
      expect(receiver.ids().slice(1)).toEqual([testId]);
      await clock.advance("1m");
      expect(await hooks.drain()).toMatchObject({ delivered: 3 });
    },
  );

  test("a new URL ends the wait that Retry-After imposed", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, concurrency: 1 });
    receiver.replyWith({ status: 429, headers: { "retry-after": "600" } }, 204);
    await hooks.sendMany([event, event]);
    await hooks.drain();
    expect(receiver.requests).toHaveLength(1);
    await hooks.endpoints.update(id, { url: `${receiver.url}/new` });
    expect(await hooks.drain()).toMatchObject({ delivered: 2 });
  });

  test.for([
    { poisonCount: 2, state: "active", deliveredCount: 4 },
    { poisonCount: 6, state: "disabled", deliveredCount: 0 },
  ])(
    "an ordered endpoint is $state after $poisonCount poison events in a row",
    async (expected, { open, receiver, clock }) => {
      const hooks = await open({ retry: { delays: ["3d"], maxAttempts: 3, jitter: false } });
      const { id } = await hooks.endpoints.create({ url: receiver.url, ordered: true });
      receiver.replyWith(({ body }) => (body.includes("poison") ? 500 : 204));
      await hooks.sendMany(
        Array.from({ length: 6 }, (_, index) => ({ type: index < expected.poisonCount ? "poison" : "t", data: {} })),
      );
      for (let step = 0; step < 3 * expected.poisonCount; step++) await hooks.drain().then(() => clock.advance("4d"));
      await hooks.drain();
      expect((await hooks.endpoints.get(id)).state).toBe(expected.state);
      expect((await hooks.deliveries.list({ status: "delivered" })).items).toHaveLength(expected.deliveredCount);
    },
  );

  test.for([
    ["key", { encryptionKeys: [generateEncryptionKey()] }, { encryptionKeys: [generateEncryptionKey()] }, {}],
    ["filter", { filters: { passes: () => true } }, {}, { filter: "passes" }],
  ])(
    "a lane is transferred immediately from a worker without its %s to one that has it",
    async (testCase, { open, receiver }) => {
      const [, capableOptions, incapableOptions, fields] = testCase;
      const capable = await open(capableOptions);
      await capable.endpoints.create({ url: receiver.url, ...fields });
      await capable.send(event);
      await (await open(incapableOptions)).start();
      await expect.poll(async () => (await capable.health()).backlog).toMatchObject({ held: 1 });
      expect(await capable.drain()).toMatchObject({ delivered: 1 });
      expect((await capable.health()).backlog).toMatchObject({ pending: 0 });
    },
  );

  test("a lane whose settings cannot be loaded is reported, and drain does not claim it again", async ({
    open,
    receiver,
    database,
  }) => {
    let claimedCount = 0;
    const store = interceptStore(database.store(), async (name, run) => {
      const rows = await run();
      if (name === "claim_lanes") claimedCount += rows.length;
      return rows;
    });
    const hooks = await open({ store });
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.drain();
    await database.query("update hooklane.revisions set settings = '!' || settings");
    await hooks.send(event);
    expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 0 });
    expect(claimedCount).toBeLessThanOrEqual(3);
    expect(await (await open()).health()).toMatchObject({ ok: false, backlog: { held: 1 } });
  });
});
