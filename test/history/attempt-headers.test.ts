import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { dumpDatabase, getLatestDelivery, sendAndDrain } from "./support.ts";

const REJECTION = { status: 400, headers: { "x-request-id": "trace-41", "set-cookie": "session=private-cookie" } };
const NO_HEADERS = { requestHeaders: null, responseHeaders: null };

onEachDatabase((test) => {
  test("failed attempts and tests store their headers, without credentials", async ({ hooks, receiver, database }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, headers: { "x-token": "abc" } });
    receiver.replyWith(REJECTION, 204);
    const failed = await getLatestDelivery(hooks, await sendAndDrain(hooks));
    expect(failed.lastAttempt).toMatchObject({
      requestHeaders: { "webhook-id": failed.eventId, "x-token": "********" },
      responseHeaders: { "x-request-id": "trace-41", "set-cookie": "********" },
    });
    expect(await hooks.deliveries.attempts(failed.id)).toEqual([failed.lastAttempt]);
    expect((await getLatestDelivery(hooks, await sendAndDrain(hooks))).lastAttempt).toMatchObject(NO_HEADERS);
    const testEventId = await hooks.endpoints.sendTest(id);
    await hooks.drain();
    expect((await getLatestDelivery(hooks, testEventId)).lastAttempt?.requestHeaders).toHaveProperty(
      "webhook-id",
      testEventId,
    );
    expect((await dumpDatabase(database)).includes("private-cookie")).toBe(false);
  });

  test.for([
    ["retention", (hooks) => hooks.purge({ attemptResponses: 0, deliveryResponses: 0 })],
    ["erasure", (hooks) => hooks.erase({ tenantId: null })],
  ])(
    "%s removes the headers of a response that has no body",
    async ([, remove], { hooks, receiver, database, clock }) => {
      await hooks.endpoints.create({ url: receiver.url });
      receiver.replyWith(REJECTION);
      const eventId = await sendAndDrain(hooks);
      expect((await dumpDatabase(database)).includes("trace-41")).toBe(true);
      await clock.advance("1s");
      await remove(hooks);
      expect((await getLatestDelivery(hooks, eventId)).lastAttempt).toMatchObject({
        responseStatus: 400,
        ...NO_HEADERS,
      });
      expect((await dumpDatabase(database)).includes("trace-41")).toBe(false);
    },
  );

  test("headers are omitted from notice events, and removed when redact.response drops the body", async ({
    open,
    receiver,
    database,
  }) => {
    const hooks = await open({ redact: { response: () => null }, notices: { tenantId: "operator" } });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith({ ...REJECTION, body: "rejected" });
    await sendAndDrain(hooks);
    const [{ id }] = (await hooks.events.list({ type: "hooklane.delivery.failed" })).items;
    expect((await hooks.events.get(id))?.body).not.toContain("Headers");
    expect((await dumpDatabase(database)).includes("trace-41")).toBe(false);
  });
});
