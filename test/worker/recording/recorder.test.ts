import { expect } from "vitest";
import { dumpDatabase, getLatestDelivery, ping, sendAndDrain } from "../../history/support.ts";
import { collectNotices, onEachDatabase, onSqlite } from "../../support/fixtures.ts";

const EMAIL = "ann@mail.test";

onEachDatabase((test) => {
  test.for([
    ["filter", "filters"],
    ["transform", "transforms"],
  ])(
    "the error of a %s that ran during an erasure is not stored",
    async ([field, option], { open, receiver, database }) => {
      async function eraseAndThrow({ data }) {
        await hooks.erase({ tenantId: null, subject: "ann" });
        throw new Error(`Cannot process ${data}`);
      }
      const hooks = await open({ [option]: { eraseAndThrow } });
      await hooks.endpoints.create({ url: receiver.url, [field]: "eraseAndThrow" });
      const eventId = await sendAndDrain(hooks, { data: EMAIL, subject: "ann" });
      expect(await getLatestDelivery(hooks, eventId)).toMatchObject({
        status: "cancelled",
        lastAttempt: { error: null },
      });
      expect((await dumpDatabase(database)).includes(EMAIL)).toBe(false);
    },
  );

  test("a late attempt keeps its error text after a cancel, but not after an erasure", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    const errors = [];
    for (const end of [
      (eventId) => hooks.deliveries.cancelPending({ eventId }),
      () => hooks.erase({ tenantId: null }),
    ]) {
      receiver.replyWith(async ({ id }) => {
        await end(id);
        return { status: 400, headers: { "x-echo": EMAIL } };
      });
      const { status, lastAttempt } = await getLatestDelivery(hooks, await sendAndDrain(hooks));
      expect({ status, ...lastAttempt }).toMatchObject({
        status: "cancelled",
        responseStatus: 400,
        responseHeaders: null,
      });
      errors.push(lastAttempt?.error);
    }
    expect(errors).toEqual([expect.stringContaining("400"), null]);
  });

  test("a result applies to a delivery that was cancelled and retried while it was in flight", async ({
    hooks,
    receiver,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith(async ({ id: eventId }) => {
      const { id } = await getLatestDelivery(hooks, eventId);
      await hooks.deliveries.cancel(id);
      await hooks.deliveries.retry(id);
      return 204;
    }, 204);
    expect(await getLatestDelivery(hooks, await sendAndDrain(hooks))).toMatchObject({
      status: "delivered",
      attempts: 1,
    });
    expect(receiver.requests).toHaveLength(1);
  });

  test.for(["pending", "cancelled"])(
    "a result does not apply to another %s delivery that has reused its id",
    async (status, { hooks, receiver, database }) => {
      await hooks.endpoints.create({ url: receiver.url });
      const reusingEventId = crypto.randomUUID();
      receiver.replyWith(async ({ id: eventId }) => {
        if (status === "cancelled") await hooks.deliveries.cancelPending({ eventId });
        // What a failover to a lagging replica leaves: the same ids, for an event that was published later.
        await database.query(`update hooklane.events set id = '${reusingEventId}'`);
        await database.query("update hooklane.queue set enqueued_at = enqueued_at + 1");
        return 204;
      }, "hang");
      const batches = collectNotices(hooks, "worker.batch");
      await hooks.send(ping);
      await hooks.start();
      await batches.next();
      expect(await getLatestDelivery(hooks, reusingEventId)).toMatchObject({ status, attempts: 0 });
    },
  );
});

onSqlite((test) => {
  test("a response is kept while the database rejects the result for another reason", async ({
    hooks,
    receiver,
    database,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await database.query(`create trigger reject_attempts before insert on hooklane.attempts
      begin select raise(abort, 'not now'); end`);
    receiver.replyWith({ status: 200, body: "thanks" });
    const errors = collectNotices(hooks, "worker.error");
    const delivered = collectNotices(hooks, "delivery.delivered");
    const { id } = await hooks.send(ping);
    await hooks.start();
    await errors.next(2);
    await database.query("drop trigger reject_attempts");
    await delivered.next();
    expect((await getLatestDelivery(hooks, id)).lastAttempt).toMatchObject({
      responseBody: "thanks",
      responseTruncated: false,
    });
  });
});
