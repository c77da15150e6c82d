import type { Hooklane } from "hooklane";
import { expect, vi } from "vitest";
import { onEachDatabase, onEachServer, type TestDatabase } from "../support/fixtures.ts";
import { countRows, createNumberedEvents, dumpDatabase, getLatestDelivery, ping, sendAndDrain } from "./support.ts";

const ZERO_COUNTS = { eventsPurged: 0, deliveriesPurged: 0, attemptsPurged: 0, eventsDeleted: 0 };

/** The delivery's response, then those of its attempts. */
async function getResponseBodies(hooks: Hooklane, id: string) {
  const attempts = [(await hooks.deliveries.get(id))?.lastAttempt, ...(await hooks.deliveries.attempts(id))];
  return attempts.map((attempt) => attempt?.responseBody);
}

onEachDatabase((test) => {
  test("nothing is removed without a retention period", async ({ hooks, receiver, clock }) => {
    await hooks.endpoints.create({ url: receiver.url });
    const id = await sendAndDrain(hooks);
    await clock.advance("999d");
    await hooks.drain();
    expect(await hooks.purge()).toEqual(ZERO_COUNTS);
    expect((await hooks.events.get(id))?.body).toBe(receiver.requests[0].body);
    await expect(hooks.purge({ body: "1d" } as never)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });

  test("a body is purged once it is old and has no pending delivery, and its idempotency key is kept", async ({
    open,
    receiver,
    clock,
    database,
  }) => {
    const hooks = await open({ transforms: { wrap: ({ data }) => ({ wrap: data }) } });
    await hooks.endpoints.create({ url: receiver.url, transform: "wrap" });
    const held = await hooks.endpoints.create({ url: receiver.url, types: ["held"] });
    await hooks.endpoints.pause(held.id);
    const pending = await sendAndDrain(hooks, { type: "held" });
    const finished = await sendAndDrain(hooks, { data: "private-words", idempotencyKey: "k" });
    const unrouted = (await hooks.send(ping)).id;
    await clock.advance("2d");
    await hooks.send(ping);

    expect(await hooks.purge({ bodies: "1d" })).toEqual({ ...ZERO_COUNTS, eventsPurged: 1 });
    expect(await hooks.events.get(finished)).toMatchObject({ body: null, purgedAt: expect.any(Date) });
    expect(await hooks.deliveries.get((await getLatestDelivery(hooks, finished)).id)).toMatchObject({
      status: "delivered",
      body: null,
    });
    expect(await dumpDatabase(database)).not.toContain("private-words");
    expect(await hooks.send({ ...ping, idempotencyKey: "k" })).toEqual({ id: finished, reused: true });

    await hooks.endpoints.resume(held.id);
    await hooks.drain();
    expect(await hooks.purge({ bodies: "1d" })).toEqual({ ...ZERO_COUNTS, eventsPurged: 2 });
    for (const id of [pending, unrouted]) expect((await hooks.events.get(id))?.body).toBeNull();
  });

  for (const [period, counted, remaining] of [
    ["attemptResponses", { attemptsPurged: 2 }, ["second-answer", null, null]],
    ["deliveryResponses", { deliveriesPurged: 1 }, [null, "first-answer", "second-answer"]],
  ] as const) {
    test(`${period} purges only its own copy of a response`, async ({ hooks, receiver, clock, database }) => {
      await hooks.endpoints.create({ url: receiver.url });
      receiver.replyWith({ status: 503, body: "first-answer" }, { status: 200, body: "second-answer" });
      const { id } = await getLatestDelivery(hooks, await sendAndDrain(hooks));
      await clock.advance("2d");
      expect(await hooks.purge({ [period]: "1d" })).toEqual(ZERO_COUNTS);
      await hooks.drain();
      await clock.advance("2d");
      expect(await hooks.purge({ [period]: "1d" })).toEqual({ ...ZERO_COUNTS, ...counted });
      expect(await getResponseBodies(hooks, id)).toEqual(remaining);
      expect(await hooks.purge({ attemptResponses: "1d", deliveryResponses: "1d" })).toEqual({
        ...ZERO_COUNTS,
        attemptsPurged: period === "attemptResponses" ? 0 : 2,
        deliveriesPurged: period === "deliveryResponses" ? 0 : 1,
      });
      expect(await dumpDatabase(database)).not.toContain("-answer");
    });
  }

  test("the response to a retry of a delivery that was already purged is purged too", async ({
    hooks,
    receiver,
    clock,
  }) => {
    const periods = { attemptResponses: "1d", deliveryResponses: "1d" };
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith({ status: 400, body: "no" }, { status: 200, body: "yes" });
    const { id } = await getLatestDelivery(hooks, await sendAndDrain(hooks));
    await clock.advance("5d");
    await hooks.purge(periods);
    await hooks.deliveries.retry(id);
    await hooks.drain();
    await hooks.purge(periods);
    expect(await getResponseBodies(hooks, id)).toEqual(["yes", null, "yes"]);
    await clock.advance("2d");
    await hooks.purge(periods);
    expect(await getResponseBodies(hooks, id)).toEqual([null, null, null]);
  });

  test("three concurrent purges delete each old event once, and keep one that is still retrying", async ({
    hooks,
    open,
    receiver,
    clock,
    database,
  }) => {
    await hooks.endpoints.create({ url: receiver.url, retry: { delays: ["30d"] } });
    receiver.replyWith(503, 204);
    const retrying = await sendAndDrain(hooks);
    await hooks.sendMany(createNumberedEvents(1_200));
    await hooks.drain();
    await clock.advance("2d");
    const recent = await sendAndDrain(hooks);

    const instances = [hooks, await open(), await open()];
    const results = await Promise.all(instances.map((item) => item.purge({ history: "1d" })));
    expect(results.reduce((sum, { eventsDeleted }) => sum + eventsDeleted, 0)).toBe(1_200);
    expect((await hooks.events.list()).items.map(({ id }) => id)).toEqual([recent, retrying]);
    for (const table of ["deliveries", "attempts"]) expect(await countRows(database, table)).toBe(2);
    expect(await hooks.stats({ interval: "day" })).toMatchObject({ attempts: 2, delivered: 1 });
  });

  test("a replaced revision is deleted once no stored event was routed by it", async ({
    hooks,
    receiver,
    clock,
    database,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    await sendAndDrain(hooks);
    await hooks.endpoints.update(id, { types: ["pong"] });
    await clock.advance("2d");
    const recent = await sendAndDrain(hooks);
    await hooks.endpoints.update(id, { types: null });
    await hooks.drain();
    await hooks.purge({ history: "1d" });
    expect(await countRows(database, "revisions")).toBe(2);
    expect((await hooks.events.explain(recent)).items).toMatchObject([{ code: "not_subscribed" }]);

    await clock.advance("2d");
    await hooks.purge({ history: "1d" });
    expect(await countRows(database, "revisions")).toBe(1);
    expect(await getLatestDelivery(hooks, await sendAndDrain(hooks))).toMatchObject({ status: "delivered" });
  });

  test("a deleted endpoint is purged with the last of its history", async ({ hooks, receiver, clock, database }) => {
    const kept = await hooks.endpoints.create({ url: receiver.url });
    const { id } = await hooks.endpoints.create({ url: receiver.url, metadata: { owner: "private-name" } });
    await sendAndDrain(hooks);
    await hooks.endpoints.delete(id);
    await hooks.drain();
    await clock.advance("2d");
    const recent = await sendAndDrain(hooks);
    const getExplainedEndpointIds = async () =>
      (await hooks.events.explain(recent)).items.map(({ endpointId }) => endpointId);
    await hooks.purge({ history: "3d" });
    expect(await getExplainedEndpointIds()).toEqual([kept.id, id]);

    await hooks.purge({ history: "1d" });
    expect(await getExplainedEndpointIds()).toEqual([kept.id]);
    for (const table of ["endpoints", "revisions", "lanes"]) expect(await countRows(database, table)).toBe(1);
    expect((await dumpDatabase(database)).includes("private-name")).toBe(false);
    expect(await getLatestDelivery(hooks, await sendAndDrain(hooks))).toMatchObject({ status: "delivered" });
  });

  test("a deleted endpoint is kept if it was imported", async ({ hooks, receiver, clock, database }) => {
    await hooks.endpoints.delete((await hooks.endpoints.create({ url: receiver.url })).id);
    await database.query("insert into hooklane.imported_endpoints select key, key, '' from hooklane.endpoints");
    await hooks.drain();
    await clock.advance("2d");
    await hooks.purge({ history: "1d" });
    for (const table of ["endpoints", "revisions"]) expect(await countRows(database, table)).toBe(1);
  });

  test("redaction keeps data from receivers and responses from the database", async ({ open, receiver, database }) => {
    const hooks = await open({
      redact: { data: () => "[data]", response: (text) => text.replace("private", "[gone]") },
    });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith({ status: 200, body: "a private answer" });
    const { id } = await getLatestDelivery(hooks, await sendAndDrain(hooks, { data: "private" }));
    expect(JSON.parse(receiver.requests[0].body).data).toBe("[data]");
    expect(await getResponseBodies(hooks, id)).toEqual(["a [gone] answer", "a [gone] answer"]);
    expect((await dumpDatabase(database)).includes("private")).toBe(false);
  });

  for (const automatic of [true, false]) {
    test(`workers ${automatic ? "apply" : "can skip"} the configured periods`, async ({ open, clock }) => {
      const hooks = await open({ retention: { bodies: "1d", automatic } });
      const id = await sendAndDrain(hooks);
      await clock.advance("2d");
      await hooks.drain();
      expect((await hooks.events.get(id))?.body === null).toBe(automatic);
      expect((await hooks.purge()).eventsPurged).toBe(automatic ? 0 : 1);
    });
  }
});

function waitUntilBlocked(database: TestDatabase, count: number) {
  const blocked =
    database.dialect === "mysql"
      ? "select 1 from performance_schema.data_locks where object_schema = database() and lock_status = 'WAITING'"
      : "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  return vi.waitFor(async () => expect(await database.query(blocked)).toHaveLength(count), { timeout: 20_000 });
}

onEachServer((test) => {
  for (const retryFirst of [true, false]) {
    test(`of a retry and a deletion that overlap, the ${retryFirst ? "retry" : "deletion"} takes effect, because it is first`, async ({
      hooks,
      open,
      receiver,
      database,
    }) => {
      await hooks.endpoints.create({ url: receiver.url });
      receiver.replyWith(400);
      const { id } = await getLatestDelivery(hooks, await sendAndDrain(hooks));
      const purgingInstance = await open();
      const calls = [
        () => hooks.deliveries.retry(id),
        async () => (await purgingInstance.purge({ history: 0 })).eventsDeleted > 0,
      ];
      const [first, second] = retryFirst ? calls : calls.toReversed();
      // The first call blocks on the delivery's row, so that the second takes its snapshot before the first commits.
      const { tx, commit } = await database.begin();
      await tx.query(`select 1 from ${database.store().prefix}deliveries for update`);
      const results = [first()];
      await waitUntilBlocked(database, 1);
      results.push(second());
      await waitUntilBlocked(database, 2);
      await commit();
      expect(await Promise.all(results)).toEqual([true, false]);
      for (const table of ["events", "deliveries", "queue"])
        expect(await countRows(database, table)).toBe(Number(retryFirst));
    });
  }

  test("a deleted endpoint is kept for a delivery that was created before its deletion committed", async ({
    hooks,
    receiver,
    database,
    clock,
  }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url });
    const { tx, commit } = await database.begin();
    await hooks.endpoints.delete(id, { tx });
    await clock.advance("2d");
    const eventId = await sendAndDrain(hooks);
    await commit();
    await hooks.drain();
    await hooks.purge({ history: "1d" });
    expect(await getLatestDelivery(hooks, eventId)).toMatchObject({ endpointId: id });
    await clock.advance("2d");
    await hooks.purge({ history: "1d" });
    expect(await countRows(database, "endpoints")).toBe(0);
  });

  test("an event that commits behind the checkpoint is not missed", async ({ hooks, database, clock }) => {
    const { tx, commit } = await database.begin();
    await hooks.send(ping, { tx });
    await clock.advance("10m");
    await hooks.purge({ bodies: 0 });
    await commit();
    await hooks.drain();
    expect((await hooks.purge({ bodies: 0 })).eventsPurged).toBe(1);
  });
});
