import { gzipSync } from "node:zlib";
import { createHooklane } from "hooklane";
import { createHandler } from "hooklane/http";
import { postgres } from "hooklane/postgres";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { findFreePort } from "../support/daemon.ts";
import { createClient, listen, matchProblem, OPERATOR_KEY, startApi, startApiWithEndpoint } from "./support.ts";

const DATA = '{"id":9007199254740993,"2":[-123456789012345678901234567890,1.10,1e400],"1":"é\\u0000😀"}';
const EVENT = `{"tenantId":"acme","type":"order.created","data":${DATA}}`;

test.each([
  ["/v1/events", EVENT],
  ["/v1/events", `\ufeff\r\n${EVENT.replace('"data":', '\r\n  "data" : ')}\r\n`],
  ["/v1/events/batch", `{"events":[{"type":"other","data":1},${EVENT}]}`],
  ["/v1/events/broadcast", `{"data":${DATA},"type":"order.created"}`],
  ["/test", `{"data":${DATA},"type":"order.created"}`],
])("data posted to %s arrives as it was written (%#)", async (route, text) => {
  const { operator, drainBodies, path } = await startApiWithEndpoint();
  expect((await operator(`POST ${route === "/test" ? path + route : route}`, text)).status).toBe(202);
  const [body] = await drainBodies();
  expect(body).toBe(`{"type":"order.created","timestamp":"${JSON.parse(body).timestamp}","data":${DATA}}`);
});

test("registered schemas and redaction apply, and large integers survive both", async () => {
  const { operator, drainBodies } = await startApiWithEndpoint(
    {},
    {
      events: { paid: z.object({ id: z.number(), card: z.string() }) },
      redact: { data: (data) => ({ ...data, card: "hidden" }) },
    },
  );
  const publish = (data) => operator("POST /v1/events", `{"tenantId":"acme","type":"paid","data":${data}}`);
  expect((await publish('{"id":1}')).body).toMatchObject({ code: "EVENT_VALIDATION", issues: [{ path: "data.card" }] });
  await publish('{"id":9007199254740993,"card":"4242"}');
  expect(await drainBodies()).toEqual([expect.stringContaining('"data":{"id":9007199254740993,"card":"hidden"}}')]);
});

test("an idempotency key returns the first event's id", async () => {
  const { operator } = await startApi();
  const event = { type: "a", data: null, idempotencyKey: "k" };
  const first = await operator("POST /v1/events", event);
  expect((await operator("POST /v1/events", event)).body).toEqual({ id: first.body.id, reused: true });
});

test("JSON is read regardless of the content type, as curl -d sends it", async () => {
  const { operator } = await startApi();
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  expect((await operator("POST /v1/events", EVENT, headers)).status).toBe(202);
});

test.each([
  ["/v1/events", '{"type":"a","data":', 400, "not valid JSON"],
  ["/v1/events", "[]", 400, "expected object"],
  ["/v1/events", '{"type":"a"}', 400, "data: is missing"],
  ["/v1/events", '{"type":"a","data":1,"tenant":"acme"}', 400, "tenant"],
  ["/v1/events", Buffer.from('{"type":"a","data":"é"}', "latin1"), 400, "not UTF-8"],
  ["/v1/events", gzipSync(EVENT), 400, "uncompressed"],
  ["/v1/events", `{"type":"a","data":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, 413, "nested"],
  ["/v1/events?tenantId=acme", '{"type":"a","data":1}', 400, "tenantId"],
  ["/v1/events/broadcast", EVENT, 400, "tenantId"],
  ["/v1/events/batch", `[${EVENT}]`, 400, '{"events":'],
  ["/v1/events/batch", `{"events":[${EVENT},{"type":"","data":1}]}`, 400, "type"],
  ["/v1/events/batch", `{"events":[${Array(1_001).fill(EVENT)}]}`, 400, "1000"],
])("bad input %# to %s names its cause and stores nothing", async (path, text, status, cause) => {
  const { operator, hooks } = await startApi();
  const response = await operator(`POST ${path}`, text);
  expect(response).toMatchObject({ status, body: { status, detail: expect.stringContaining(cause) } });
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  expect((await hooks.events.list()).items).toEqual([]);
});

test("an event may be as large as the library allows, and other bodies may not", async () => {
  const { operator } = await startApi({}, { limits: { bodyBytes: 1_000_000 } });
  const tooLarge = matchProblem(413, "LIMIT_EXCEEDED");
  expect((await operator("POST /v1/events", { type: "a", data: "x".repeat(999_000) })).status).toBe(202);
  expect(await operator("POST /v1/events", { type: "a", data: "x".repeat(1_000_000) })).toMatchObject(tooLarge);
  expect(await operator("POST /v1/endpoints", { url: "x".repeat(300_000) })).toMatchObject(tooLarge);
});

test("a body without a length is read only up to the limit", async () => {
  const { handler, base } = await startApi({}, { limits: { bodyBytes: 1_000 } });
  let chunks = 0;
  const post = () => {
    chunks = 0;
    const body = new ReadableStream({
      pull: (stream) => (++chunks > 100 ? stream.close() : stream.enqueue(Buffer.alloc(65_536, " "))),
    });
    const headers = { authorization: `Bearer ${OPERATOR_KEY}` };
    return new Request(`${base}/v1/events`, { method: "POST", headers, body, duplex: "half" });
  };
  expect((await handler.fetch(post())).status).toBe(413);
  expect(chunks).toBeLessThan(10);
  expect((await fetch(post())).status).toBe(413);
});

describe("the Idempotency-Key header", () => {
  const event = { type: "a", data: 1 };

  test.each([
    ["/v1/events", event, 1],
    ["/v1/events", { ...event, idempotencyKey: null }, 1],
    ["/v1/events/broadcast", event, 1],
    ["/v1/events/batch", { events: [event, event] }, 2],
  ])("makes a repeated request to %s store nothing (%#)", async (path, body, eventCount) => {
    const { operator, hooks } = await startApi();
    const publish = async (key) => (await operator(`POST ${path}`, body, { "idempotency-key": key })).text;
    const first = await publish("order-1");
    expect(await publish('"order-1"')).toBe(first.replaceAll('"reused":false', '"reused":true'));
    expect((await hooks.events.list()).items).toHaveLength(eventCount);
    await publish("order-2");
    expect((await hooks.events.list()).items).toHaveLength(2 * eventCount);
  });

  test("does not override the event's own key", async () => {
    const { operator, hooks } = await startApi();
    for (const key of ["random-1", "random-2"]) {
      await operator("POST /v1/events", { ...event, idempotencyKey: "own" }, { "idempotency-key": key });
    }
    expect((await hooks.events.list()).items).toMatchObject([{ idempotencyKey: "own" }]);
  });

  test.each(["", '""', "é", "x".repeat(251)])("is rejected by name when invalid (%#)", async (key) => {
    const { operator, hooks } = await startApi();
    const { status, body } = await operator("POST /v1/events", event, { "idempotency-key": key });
    expect([status, body.issues[0].path]).toEqual([400, "Idempotency-Key"]);
    expect((await hooks.events.list()).items).toEqual([]);
  });
});

test("an unreachable database is a 503 with Retry-After", async () => {
  const store = postgres(`postgres://app@127.0.0.1:${await findFreePort()}/app`);
  const hooks = createHooklane({ store, logger: { warn() {}, error() {} } });
  onTestFinished(() => hooks.close());
  const base = await listen(createHandler(hooks, { operatorKey: OPERATOR_KEY }).node);
  const response = await createClient(base, OPERATOR_KEY)("POST /v1/events", EVENT);
  expect(response).toMatchObject(matchProblem(503, "DATABASE_UNAVAILABLE"));
  expect(response.headers.get("retry-after")).toBe("1");
});
