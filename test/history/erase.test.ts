import { randomBytes } from "node:crypto";
import type { EventContent } from "hooklane";
import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { createNumberedEvents, dumpDatabase, getLatestDelivery, ping, sendAndDrain } from "./support.ts";

const SUBJECT = "ann@mail.test";

function createPersonalEvent(person: string, n: number, tenantId = "a") {
  const names = {
    subject: person,
    correlationId: `for-${person}`,
    idempotencyKey: `${person}-${n}`,
    channels: [person],
  };
  return { tenantId, type: "ping", data: { person, notes: `${person} `.repeat(n * 2_000) }, ...names };
}

onEachDatabase((test) => {
  test("a dump contains no secret, URL password or header value", async ({ open, receiver, database, logs }) => {
    const hooks = await open({ encryptionKeys: [randomBytes(32).toString("base64")] });
    const url = receiver.url.replace("//", "//user:url-password@");
    const { id, secret } = await hooks.endpoints.create({ url, headers: { "x-token": "header-value" } });
    const rotated = await hooks.endpoints.rotateSecret(id);
    receiver.replyWith(410);
    const eventId = await sendAndDrain(hooks);
    expect(receiver.requests[0].headers["x-token"]).toBe("header-value");

    const shown = [await hooks.deliveries.list(), await hooks.events.explain(eventId), logs];
    const storedAndShown = (await dumpDatabase(database)) + JSON.stringify(shown);
    expect(storedAndShown).toContain("x-token");
    for (const hidden of [
      secret.slice(6),
      rotated.secret.slice(6),
      "url-password",
      btoa("user:url-password"),
      "header-value",
    ]) {
      expect(storedAndShown).not.toContain(hidden);
    }
  });

  test("after an erasure a dump contains none of the subject's data", async ({ open, receiver, database, clock }) => {
    function failWithSubject({ data }: EventContent): never {
      throw new Error(`cannot greet ${(data as { person: string }).person}`);
    }
    const hooks = await open({ transforms: { wrap: ({ data }) => ({ wrapped: data }), broken: failWithSubject } });
    receiver.replyWith(({ path, body }) => ({ status: Number(path.slice(1)), body }));
    for (const [status, transform] of [
      [200, "wrap"],
      [503, null],
      [200, "broken"],
    ] as const) {
      await hooks.endpoints.create({ tenantId: "a", url: `${receiver.url}/${status}`, transform });
    }
    const sent = await sendAndDrain(hooks, createPersonalEvent(SUBJECT, 1));
    await hooks.events.replay(sent, { reason: `asked for by ${SUBJECT}` });
    const others = await hooks.sendMany([createPersonalEvent("bob@mail.test", 0)]);
    await hooks.drain();
    const unrouted = (await hooks.send(createPersonalEvent(SUBJECT, 2))).id;
    expect(await dumpDatabase(database)).toContain(SUBJECT);
    const pending = (await hooks.deliveries.list({ eventId: sent, status: "pending" })).items.length;

    const result = await hooks.erase({ tenantId: "a", subject: SUBJECT });
    expect(result).toEqual({ eventsErased: 2, responsesErased: 4, deliveriesCancelled: pending });
    expect((await dumpDatabase(database)).includes(SUBJECT)).toBe(false);
    expect((await hooks.events.get(others[0].id))?.body).toContain("bob@mail.test");
    expect((await hooks.events.explain(unrouted)).items[0].code).toBe("cancelled");

    const before = receiver.requests.length;
    await clock.advance("1d");
    await hooks.drain();
    expect(new Set(receiver.ids().slice(before))).toEqual(new Set([others[0].id]));
    expect(await hooks.erase({ tenantId: "a", subject: SUBJECT })).toEqual({
      eventsErased: 0,
      responsesErased: 0,
      deliveriesCancelled: 0,
    });
  });

  test("the response to a request in flight during an erasure is not stored", async ({ hooks, receiver, database }) => {
    await hooks.endpoints.create({ tenantId: "a", url: receiver.url });
    receiver.replyWith(async ({ body }) => {
      await hooks.erase({ tenantId: "a", subject: SUBJECT });
      return { status: 200, body };
    });
    const id = await sendAndDrain(hooks, createPersonalEvent(SUBJECT, 0));
    expect(await getLatestDelivery(hooks, id)).toMatchObject({
      status: "delivered",
      lastAttempt: { responseBody: null },
    });
    expect((await dumpDatabase(database)).includes(SUBJECT)).toBe(false);
  });

  test("erasing a tenant covers its deliveries of broadcasts, and no other tenant", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ tenantId: "a", url: receiver.url });
    await hooks.endpoints.create({ tenantId: "b", url: receiver.url });
    receiver.replyWith({ status: 200, body: "seen" });
    const broadcast = await hooks.broadcast(ping);
    const foreign = await sendAndDrain(hooks, createPersonalEvent(SUBJECT, 0, "b"));
    await hooks.endpoints.pause(id);
    await hooks.sendMany(createNumberedEvents(600, { tenantId: "a" }));
    await hooks.broadcast(ping);
    await hooks.drain();

    expect(await hooks.erase({ tenantId: "a", subject: SUBJECT })).toMatchObject({ eventsErased: 0 });
    expect(await hooks.tenant("a").erase()).toEqual({
      eventsErased: 600,
      responsesErased: 1,
      deliveriesCancelled: 601,
    });
    expect((await getLatestDelivery(hooks.tenant("a"), broadcast.id)).lastAttempt?.responseBody).toBeNull();
    expect((await getLatestDelivery(hooks.tenant("b"), broadcast.id)).lastAttempt?.responseBody).toBe("seen");
    for (const kept of [broadcast.id, foreign]) expect((await hooks.events.get(kept))?.body).not.toBeNull();
  });

  test("a missing tenant or an undefined subject erases nothing", async ({ hooks }) => {
    const { id } = await hooks.send({ ...ping, tenantId: "a" });
    for (const options of [
      undefined,
      {},
      { subject: SUBJECT },
      { tenantId: undefined },
      { tenantId: "a", subject: undefined },
    ]) {
      await expect(hooks.erase(options as never)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    }
    expect((await hooks.events.get(id))?.body).not.toBeNull();
  });
});
