import { expect } from "vitest";
import { collectNotices, onEachDatabase } from "../support/fixtures.ts";
import { countRows, dumpDatabase, getLatestDelivery, sendAndDrain } from "./support.ts";

onEachDatabase((test) => {
  test.for(["pause", "disable"])(
    "after %s, a delivery held for longer than the period expires with its notice and is purged",
    async (action, { open, receiver, clock, database }) => {
      const hooks = await open({ retention: { bodies: "30d" } });
      const expired = collectNotices(hooks, "delivery.expired");
      const { id } = await hooks.endpoints.create({ url: receiver.url, retry: { delays: ["99d"] } });
      receiver.replyWith(500);
      const eventId = await sendAndDrain(hooks, { data: "private-words" });
      await clock.advance("20d");
      await hooks.endpoints[action](id);
      await clock.advance("29d");
      await hooks.drain();
      expect(await getLatestDelivery(hooks, eventId)).toMatchObject({ status: "pending" });

      await clock.advance("2d");
      await hooks.drain();
      expect(expired.emitted).toMatchObject([{ eventId }]);
      expect(await getLatestDelivery(hooks, eventId)).toMatchObject({ status: "expired", canRetry: false });
      expect((await dumpDatabase(database)).includes("private-words")).toBe(false);
    },
  );

  test("purge expires only what has been held for 7 days, however short the period", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    await hooks.endpoints.pause(id);
    await sendAndDrain(hooks);
    await clock.advance("2d");
    await sendAndDrain(hooks);
    await clock.advance("6d");
    await hooks.purge({ history: "1h" });
    await hooks.drain();
    expect((await hooks.deliveries.list()).items).toMatchObject([{ status: "pending" }, { status: "expired" }]);
    expect(await hooks.purge({ history: "1h" })).toMatchObject({ eventsDeleted: 1 });
  });

  test("one tenant's pending delivery keeps only that tenant's old settings", async ({
    hooks,
    receiver,
    clock,
    database,
  }) => {
    const create = (tenantId: string, description: string) =>
      hooks.endpoints.create({ tenantId, url: receiver.url, description, retry: { delays: ["99d"] } });
    const retrying = await create("a", "needed-settings");
    receiver.replyWith(500);
    const eventId = await sendAndDrain(hooks, { tenantId: "a" });
    await hooks.endpoints.update(retrying.id, { description: null });
    await hooks.endpoints.delete((await create("b", "deleted-settings")).id);
    await hooks.endpoints.update((await create("b", "replaced-settings")).id, { description: null });
    await hooks.drain();
    await clock.advance("2d");
    await hooks.purge({ history: "1d" });
    const listStored = async () =>
      (await database.query("select settings from hooklane.revisions")).flatMap(
        ({ settings }) => JSON.parse(settings).description ?? [],
      );
    expect(await listStored()).toEqual(["needed-settings"]);
    expect(await countRows(database, "endpoints")).toBe(2);

    await hooks.deliveries.cancelPending({ eventId });
    await hooks.purge({ history: "1d" });
    expect(await listStored()).toEqual([]);
  });

  test("a checkpoint saved before the clock stepped back skips nothing", async ({ open, clock }) => {
    const beforeStep = await open();
    await clock.advance("400d");
    await beforeStep.purge({ bodies: "1d" });
    const afterStep = await open({ clock: undefined });
    await sendAndDrain(afterStep);
    expect(await afterStep.purge({ bodies: 0 })).toMatchObject({ eventsPurged: 1 });
  });

  test("a row that appears behind the checkpoint is found by the weekly full scan", async ({
    open,
    clock,
    database,
  }) => {
    const hooks = await open({ retention: { history: "1d" } });
    await sendAndDrain(hooks);
    await database.query("update hooklane.events set created_at = 1000");
    await clock.advance("8d");
    await hooks.drain();
    expect(await countRows(database, "events")).toBe(0);
  });
});
