import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { getContext } from "../../../src/runtime/context.ts";
import { BodyStore } from "../../../src/worker/requests/body-store.ts";
import { onEachDatabase } from "../../support/fixtures.ts";

const listDeliveries = async (hooks) => (await hooks.deliveries.list()).items.reverse();

onEachDatabase((test, dialect) => {
  test("a transformed body that the database rejects fails only its own attempt", async ({
    open,
    receiver,
    database,
    logs,
  }) => {
    const hooks = await open({ transforms: { unwrap: ({ data }) => ({ data }) } });
    await database.query(
      dialect !== "sqlite"
        ? "alter table hooklane.transformed_bodies add check (body not like '%invalid%')"
        : `create trigger reject_body before insert on hooklane.transformed_bodies when new.body like '%invalid%'
           begin select raise(abort, 'rejected'); end`,
    );
    for (const tenantId of ["a", "b"])
      await hooks.endpoints.create({ url: receiver.url, tenantId, transform: "unwrap" });
    const [, ...valid] = await hooks.sendMany([
      { type: "order", tenantId: "a", data: "invalid" },
      { type: "order", tenantId: "a", data: 1 },
      { type: "order", tenantId: "b", data: 2 },
    ]);
    await hooks.drain();
    expect(receiver.ids().sort()).toEqual(valid.map(({ id }) => id).sort());
    expect((await hooks.deliveries.list({ status: "pending" })).items).toMatchObject([
      { attempts: 1, lastAttempt: { error: expect.stringContaining("could not be prepared") } },
    ]);
    expect(logs.join()).toContain("preparing a delivery");
  });

  test("an unparsable earlier revision fails only the deliveries published with it", async ({
    hooks,
    receiver,
    database,
    clock,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, description: "first" });
    await hooks.send({ type: "order", data: 1 });
    await hooks.endpoints.update(id, { description: "second" });
    await hooks.send({ type: "order", data: 2 });
    await hooks.endpoints.update(id, { description: "third" });
    await database.query(`update hooklane.revisions set settings = '!' || settings where settings like '%"first"%'`);
    await hooks.drain();
    expect(await listDeliveries(hooks)).toMatchObject([{ status: "pending", attempts: 1 }, { status: "delivered" }]);

    await database.query("update hooklane.revisions set settings = substr(settings, 2) where settings like '!%'");
    await clock.advance("1m");
    await hooks.drain();
    expect(receiver.requests).toHaveLength(2);
  });

  test.for([20_000, 400_000])(
    "a stored transformed body of %i bytes is sent again on a retry",
    async (size, { open, receiver, clock }) => {
      const hooks = await open({ transforms: { pad: () => ({ id: randomUUID(), padding: "x".repeat(size) }) } });
      await hooks.endpoints.create({ url: receiver.url, transform: "pad" });
      receiver.replyWith(500, 204);
      await hooks.send({ type: "order", data: 1 });
      await hooks.drain();
      await clock.advance("1m");
      await hooks.drain();
      const [first, second] = receiver.requests.map(({ body }) => body);
      expect([first.length > size, first === second]).toEqual([true, true]);
    },
  );

  test("bodies are not returned for a delivery whose ids now belong to another event", async ({
    open,
    receiver,
    database,
  }) => {
    const hooks = await open({ transforms: { constant: () => "1" } });
    await hooks.endpoints.create({ url: receiver.url, transform: "constant" });
    const event = await hooks.send({ type: "order", data: 1 });
    await hooks.drain();
    const [row] = await database.query("select id, event_seq from hooklane.deliveries");
    const delivery = { id: Number(row.id), eventSeq: Number(row.event_seq), eventId: event.id, size: 100 };
    const stale = { ...delivery, eventId: randomUUID() };
    const store = new BodyStore(getContext(hooks).db, 0);
    expect(await store.readContent(delivery, "a")).toMatchObject({ type: "order" });
    expect(await store.readTransformed(delivery, "a")).toBe("1");
    expect(await store.readContent(stale, "a")).toBe("replaced");
    expect(await store.readTransformed(stale, "a")).toBeUndefined();
  });
});
