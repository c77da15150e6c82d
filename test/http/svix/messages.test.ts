import { messageInRaw } from "svix";
import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";
import { expectError, expectInvalidField, readPages, startWithEndpoint, verifySvixRequest } from "./support.ts";

const getIds = (items) => items.map(({ id }) => id);

onEachDatabase((test) => {
  test("a message is sent as its payload, byte for byte, with svix-* headers", async ({ hooks, receiver, clock }) => {
    const { svix, call, send } = await startWithEndpoint(hooks, receiver);
    const payload = '{"type":"order.created", "data": {"n": 9007199254740993}}';
    const created = await call(
      "POST /app/acme/msg",
      `{"eventType":"order.created","eventId":"e1","payload":${payload}}`,
    );
    expect(created.status).toBe(202);
    await svix.message.create("acme", messageInRaw("order.created", '{ "raw": 1.0 }', "application/json"));
    await hooks.drain();
    const request = receiver.requests.find(({ headers }) => headers["svix-id"] === created.body.id);
    verifySvixRequest((await svix.endpoint.getSecret("acme", "main")).key, request);
    expect(receiver.requests.map(({ body }) => body).sort()).toEqual(['{ "raw": 1.0 }', payload]);
    expect((await call("GET /app/acme/msg/e1")).text).toContain(payload);
    expect(await svix.message.get("acme", created.body.id)).toMatchObject({
      eventId: "e1",
      eventType: "order.created",
    });

    const deliverAt = new Date(Date.now() + 3_600_000);
    expect(await send({ deliverAt })).toMatchObject({ deliverAt });
    expect((await hooks.drain()).delivered).toBe(0);
    clock.advance("61m");
    expect((await hooks.drain()).delivered).toBe(1);
  });

  test("a duplicate eventId conflicts, Idempotency-Key repeats the response, and the application field creates an application", async ({
    hooks,
    receiver,
  }) => {
    const { svix, send } = await startWithEndpoint(hooks, receiver);
    for (const fields of [{}, { eventId: "e1" }]) {
      const [first, second] = await Promise.all([1, 2].map(() => send(fields, { idempotencyKey: "k" })));
      expect(second.id).toBe(first.id);
      expect(first.eventId).toBe(fields.eventId ?? null);
    }
    await expectError(send({ eventId: "e1" }), 409, "conflict");
    await expectError(send({ eventId: "e1", eventType: "other" }), 409, "conflict");
    const results = await Promise.allSettled([1, 2, 3].map(() => send({ eventId: "e2" })));
    expect(results.map((result) => result.reason?.code ?? 202).sort()).toEqual([202, 409, 409]);
    expect((await hooks.events.list()).items).toHaveLength(3);

    const message = { eventType: "a", eventId: "e1", payload: {} };
    const createInBeta = (uid) => svix.message.create("beta", { ...message, application: { name: "Beta", uid } });
    await expectInvalidField(createInBeta("gamma"), "body", "application", "uid");
    const { id } = await createInBeta("beta");
    expect((await svix.message.get("beta", "e1")).id).toBe(id);
    await expectError(svix.message.get("acme", id), 404, "not_found");
  });

  test("filtered pages are full, and contain each message once", async ({ hooks, receiver, clock }) => {
    const { svix, send } = await startWithEndpoint(hooks, receiver);
    const sent = [];
    for (let index = 0; index < 30; index++) {
      if (index === 20) clock.advance("1h");
      const fields = { eventType: `type${index % 3}`, channels: [index % 4 ? "us" : "eu"], payload: { index } };
      sent.unshift({ ...fields, id: (await send(fields)).id });
    }
    const list = (options) => readPages((iterator) => svix.message.list("acme", { limit: 3, iterator, ...options }));
    const byChannel = await list({ channel: "eu", withContent: true });
    expect(byChannel.map((page) => page.map(({ payload }) => payload.index))).toEqual([
      [28, 24, 20],
      [16, 12, 8],
      [4, 0],
    ]);
    const byTypes = await list({ eventTypes: ["type0", "type2"] });
    expect(getIds(byTypes.flat())).toEqual(getIds(sent.filter(({ eventType }) => eventType !== "type1")));
    expect(byTypes[0][0].payload).toEqual({});
    const middle = new Date(Date.now() + 1_800_000);
    expect(getIds((await list({ after: middle })).flat())).toEqual(getIds(sent.slice(0, 10)));
    expect(getIds((await list({ before: middle })).flat())).toEqual(getIds(sent.slice(10)));
  });

  test("every non-2xx is retried, and the attempts are listed", async ({ hooks, receiver, clock }) => {
    const { svix, send, endpoint } = await startWithEndpoint(hooks, receiver);
    receiver.replyWith({ status: 400, body: "bad" }, 410, 302, 200);
    const message = await send({ channels: ["eu"] });
    await hooks.drain();
    const [destination] = (await svix.messageAttempt.listAttemptedDestinations("acme", message.id)).data;
    expect(destination).toMatchObject({ id: endpoint.id, status: 3, nextAttempt: expect.any(Date) });
    for (let retry = 0; retry < 3; retry++) {
      clock.advance("2h");
      await hooks.drain();
    }
    await svix.messageAttempt.resend("acme", message.id, "main");
    await hooks.drain();
    expect(receiver.ids()).toEqual(Array(5).fill(message.id));

    const pages = await readPages((iterator) =>
      svix.messageAttempt.listByMsg("acme", message.id, { limit: 2, iterator, withContent: true }),
    );
    expect(pages.map((page) => page.map(({ responseStatusCode }) => responseStatusCode))).toEqual([
      [200, 200],
      [302, 410],
      [400],
    ]);
    const attempts = pages.flat();
    expect(attempts.map(({ triggerType }) => triggerType)).toEqual([1, 0, 0, 0, 0]);
    expect(attempts[4]).toMatchObject({ response: "bad", status: 2, msgId: message.id, endpointId: endpoint.id });
    expect(await svix.messageAttempt.get("acme", message.id, attempts[4].id)).toEqual(attempts[4]);

    const listByEndpoint = async (options) => (await svix.messageAttempt.listByEndpoint("acme", "main", options)).data;
    expect(getIds(await listByEndpoint({ status: 2 }))).toEqual(getIds(attempts.slice(2)));
    expect(getIds(await listByEndpoint({ statusCodeClass: 400, channel: "eu" }))).toEqual(getIds(attempts.slice(3)));
    expect(getIds(await listByEndpoint({ after: attempts[2].timestamp }))).toEqual(getIds(attempts.slice(0, 3)));
    expect(await listByEndpoint({ channel: "us" })).toEqual([]);
    expect((await listByEndpoint({ withMsg: true, withContent: true }))[0].msg.payload).toEqual({ total: 1 });
    expect((await svix.messageAttempt.listAttemptedMessages("acme", "main")).data).toMatchObject([
      { id: message.id, status: 0 },
    ]);
    expect((await svix.messageAttempt.listAttemptedMessages("acme", "main", { status: 2 })).data).toEqual([]);
    expect((await svix.messageAttempt.listAttemptedDestinations("acme", message.id)).data).toMatchObject([
      { status: 0 },
    ]);
    expect(await svix.endpoint.getStats("acme", "main")).toEqual({
      success: 2,
      fail: 3,
      pending: 0,
      sending: 0,
      canceled: 0,
    });
  });

  test("recover resends failed messages, and send-example sends the schema's example", async ({ open, receiver }) => {
    const hooks = await open({ retry: { maxAttempts: 1 } });
    const { svix, send } = await startWithEndpoint(hooks, receiver);
    receiver.replyWith(500, 204);
    const failed = await send();
    await hooks.drain();
    await send();
    await hooks.drain();
    const since = new Date(Date.now() - 60_000);
    expect(await svix.endpoint.recover("acme", "main", { since })).toMatchObject({ task: "endpoint.recover" });
    await hooks.drain();
    expect(receiver.ids().slice(2)).toEqual([failed.id]);

    const sendExample = (fields) =>
      svix.endpoint.sendExample("acme", "main", { eventType: "order.created", ...fields });
    for (const [fields, payload] of [
      [{}, { id: "first" }],
      [{ exampleIndex: 1 }, { id: "second" }],
      [{ eventType: "svix.ping" }, { success: true }],
    ]) {
      expect((await sendExample(fields)).payload).toEqual(payload);
      await hooks.drain();
      expect(JSON.parse(receiver.requests.at(-1).body)).toEqual(payload);
    }
    await expectError(sendExample({ exampleIndex: 2 }), 400, "invalid_scheme");
  });

  test("expunging removes one payload or one response", async ({ hooks, receiver }) => {
    const { svix, send } = await startWithEndpoint(hooks, receiver);
    receiver.replyWith({ status: 200, body: "private" });
    const [first, second] = [await send({ eventId: "e1" }), await send()];
    await hooks.drain();
    const unsent = await send();
    await svix.message.expungeContent("acme", "e1");
    expect(await svix.message.bulkExpungeContent("acme", { ids: [unsent.id, "none"] })).toEqual({
      results: { [unsent.id]: "expunged", none: "not-found" },
    });
    await hooks.drain();
    expect(receiver.requests).toHaveLength(2);
    expect(await svix.message.get("acme", "e1", { withContent: true })).toMatchObject({
      id: first.id,
      payload: { expired: true },
    });
    await expectError(svix.messageAttempt.resend("acme", "e1", "main"), 400, "missing_payload");

    const [attempt] = (await svix.messageAttempt.listByMsg("acme", second.id, { withContent: true })).data;
    expect(attempt.response).toBe("private");
    await expectError(svix.messageAttempt.expungeContent("acme", first.id, attempt.id), 404, "not_found");
    await svix.messageAttempt.expungeContent("acme", second.id, attempt.id);
    expect((await svix.messageAttempt.get("acme", second.id, attempt.id)).response).toBe("");
    expect((await svix.message.get("acme", second.id, { withContent: true })).payload).toEqual({ total: 1 });
  });
});
