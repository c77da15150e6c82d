import { rawJson } from "hooklane";
import { createHandler } from "hooklane/http";
import { expect } from "vitest";
import { z } from "zod";
import { onSqlite } from "../support/fixtures.ts";

const OPERATOR_KEY = "abcdefghijklmnop0123456789";
const getBody = async (hooks, { id }) => (await hooks.events.get(id)).body;

async function postEvent(hooks, body: string) {
  const headers = { authorization: `Bearer ${OPERATOR_KEY}`, "content-type": "application/json" };
  const request = new Request("http://127.0.0.1/v1/events", { method: "POST", headers, body });
  const response = await createHandler(hooks, { operatorKey: OPERATOR_KEY }).fetch(request);
  expect(response.status).toBe(202);
  return response.json();
}

onSqlite((test) => {
  test.for([
    ['{"plan":"pro","taxId":"1","data":{"n":1}}', '{"plan":"pro","data":{"n":1}}'],
    ['{"type":"card","plan":"pro","taxId":"1","data":{}}', '{"type":"card","plan":"pro","data":{}}'],
    ['{"id":7,"type":"t","data":{"plan":"pro","taxId":"1"}}', '{"id":7,"type":"t","data":{"plan":"pro"}}'],
    ['{"data":{"plan":"pro","taxId":"1"}}', '{"data":{"plan":"pro"}}'],
  ])("every feature finds the same data in the body %s", async ([body, expectedBody], { open, receiver }) => {
    const hooks = await open({
      events: { t: z.looseObject({ plan: z.string() }) },
      redact: { data: ({ taxId: _, ...data }) => data },
      filters: { isPro: ({ data }) => data.plan === "pro" },
    });
    const endpoint = await hooks.endpoints.create({ url: receiver.url, match: { plan: "pro" }, filter: "isPro" });
    const { id } = await hooks.send({ type: "t", body });
    await hooks.drain();
    expect(receiver.requests.map((request) => request.body)).toEqual([expectedBody]);
    expect(await hooks.events.replay(id)).toMatchObject({ deliveriesCreated: 1 });

    await hooks.endpoints.disable(endpoint.id);
    const missed = await hooks.send({ type: "t", body });
    await hooks.drain();
    expect((await hooks.events.explain(missed.id)).items).toMatchObject([{ code: "disabled" }]);
    await hooks.endpoints.enable(endpoint.id);
    expect(await hooks.endpoints.recover(endpoint.id, { dryRun: true })).toMatchObject({ missing: 1 });
  });

  test("a schema strips members from JSON text on every path, and every digit is kept", async ({ open }) => {
    const user = z.object({ ids: z.array(z.number()), price: z.number() });
    const hooks = await open({ events: { t: user }, bodyTimestamp: false });
    const expectedData = '{"ids":[9007199254740993,9007199254740992,1000000000000000000000000],"price":10.50}';
    const data = expectedData.replace("{", '{"passwordHash":"x",');
    const expectedBody = `{"type":"t","data":${expectedData}}`;
    const results = [
      await hooks.send({ type: "t", data: rawJson(data) }),
      await hooks.send({ type: "t", body: `{"type":"t","data":${data}}` }),
      await postEvent(hooks, `{"type":"t","data":${data}}`),
      await hooks.send({ type: "t", body: data }),
      await hooks.send({ type: "t", body: `{"n":18446744073709551615,"type":"t","data":${data}}` }),
    ];
    expect(await Promise.all(results.map((result) => getBody(hooks, result)))).toEqual([
      expectedBody,
      expectedBody,
      expectedBody,
      expectedData,
      `{"n":18446744073709551615,"type":"t","data":${expectedData}}`,
    ]);
  });

  test("a body that its schema leaves unchanged keeps its bytes", async ({ open }) => {
    const hooks = await open({ events: { t: z.object({ a: z.number(), b: z.string() }) } });
    const body = '{ "b": "\\u00e9",\n  "a": 1.0 }';
    expect(await getBody(hooks, await hooks.send({ type: "t", body }))).toBe(body);
  });

  test("a number that a schema moves or converts to a string keeps its digits, or is rejected", async ({ open }) => {
    const hooks = await open({
      events: {
        renamed: z.object({ id: z.number() }).transform(({ id }) => ({ userId: id })),
        coerced: z.object({ id: z.coerce.string() }),
        filtered: z.array(z.number()).transform((ids) => ids.slice(1)),
      },
    });
    const body = '{"id":9007199254740993}';
    expect(await getBody(hooks, await hooks.send({ type: "renamed", body }))).toBe('{"userId":9007199254740993}');
    expect(await getBody(hooks, await hooks.send({ type: "coerced", body }))).toBe('{"id":"9007199254740993"}');
    await expect(hooks.send({ type: "filtered", body: "[9007199254740992,9007199254740993]" })).rejects.toThrow(
      "body.0: was moved by the schema",
    );
  });

  test("strictEvents rejects an unregistered type, except in a test event", async ({ open, receiver }) => {
    const hooks = await open({ events: { "user.created": z.object({}) }, strictEvents: true });
    const endpoint = await hooks.endpoints.create({ url: receiver.url });
    const mistyped = { type: "user.craeted", data: {} };
    await expect(hooks.send(mistyped)).rejects.toMatchObject({
      code: "EVENT_VALIDATION",
      issues: [{ path: "type", reason: "not_registered", message: expect.stringContaining('"user.craeted"') }],
    });
    await expect(hooks.tenant("a").sendMany([mistyped])).rejects.toThrow("0.type");
    await expect(hooks.broadcast(mistyped)).rejects.toThrow("strictEvents");
    const { id } = await hooks.send({ type: "user.created", data: {} });
    const testEventId = await hooks.endpoints.sendTest(endpoint.id);
    await hooks.drain();
    expect(receiver.ids().sort()).toEqual([id, testEventId].sort());
    await expect((await open({ strictEvents: true })).send(mistyped)).rejects.toThrow("nor a stored event type");
  });

  test("a padded type, idempotency key or correlation id is trimmed", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, types: ["order.created"] });
    const { id } = await hooks.send({ type: " order.created\r\n", idempotencyKey: "k ", correlationId: " c", data: 1 });
    expect(await hooks.send({ type: "order.created", idempotencyKey: "k", data: 1 })).toEqual({ id, reused: true });
    await hooks.drain();
    expect(receiver.ids()).toEqual([id]);
    expect((await hooks.events.list({ type: "order.created ", correlationId: " c" })).items).toMatchObject([{ id }]);
  });

  test.for(["acme ", " acme", "acme\u00a0", "\ufeffacme", "acme\u200b"])(
    "the padded name %j is rejected in each field that identifies something",
    async (name, { hooks, receiver: { url } }) => {
      const event = { type: "t", data: {} };
      for (const [field, call] of [
        ["tenantId", () => hooks.send({ ...event, tenantId: name })],
        ["subject", () => hooks.send({ ...event, subject: name })],
        ["channels.0", () => hooks.send({ ...event, channels: [name] })],
        ["tenantId", () => hooks.endpoints.create({ url, tenantId: name })],
        ["channels.0", () => hooks.endpoints.create({ url, channels: [name] })],
        ["tenantId", () => hooks.erase({ tenantId: name })],
        ["tenant id", async () => hooks.tenant(name)],
      ]) {
        await expect(call()).rejects.toThrow(new RegExp(`${field}[:.] must not start or end with whitespace`));
      }
    },
  );

  test("null in an optional field counts as absent", async ({ open, receiver }) => {
    const hooks = await open({ timeout: null, events: null, retry: { delays: null }, worker: { poll: null } });
    const endpoint = await hooks.endpoints.create({ url: receiver.url, secret: null, retry: { jitter: null } });
    await hooks.endpoints.update(endpoint.id, { url: null });
    const fields = ["tenantId", "idempotencyKey", "correlationId", "endpointIds", "channels", "subject", "ttl"];
    const nulls = Object.freeze(Object.fromEntries(fields.map((field) => [field, null])));
    const results = [
      await hooks.send(Object.freeze({ ...nulls, type: "t", data: {}, body: null })),
      await hooks.broadcast({ ...nulls, type: "t", data: null, body: "{}" }),
      await postEvent(hooks, JSON.stringify({ ...nulls, type: "t", data: null, body: "{}" })),
    ];
    await hooks.drain({ deadline: null });
    expect(receiver.ids().sort()).toEqual(results.map(({ id }) => id).sort());
    expect((await hooks.deliveries.list({ status: null, limit: null, since: null })).items).toHaveLength(3);
  });

  test("null stays an error in a required field, and where an absent value would widen the call", async ({ hooks }) => {
    await expect(hooks.send({ type: null, data: {}, ttl: null })).rejects.toMatchObject({
      issues: [{ path: "type", message: expect.stringContaining("received null") }],
    });
    await expect(hooks.send({ type: "t", data: {}, channels: [null] })).rejects.toThrow("channels.0");
    await expect(hooks.send({ type: "t", data: {} }, { tx: null })).rejects.toThrow("tx: is null");
    await expect(hooks.erase({ tenantId: "a", subject: null })).rejects.toThrow("subject");
  });
});
