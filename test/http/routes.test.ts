import { type } from "arktype";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { HooklaneError } from "../../src/api/errors.ts";
import { createProblem } from "../../src/http/problem.ts";
import { streamRecovery } from "../../src/http/recover-stream.ts";
import { matchProblem, startApi, startApiWithEndpoint } from "./support.ts";

const parseJsonLines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("endpoint lifecycle: add, fail, read, retry, rotate, delete", async () => {
  const { acme, hooks, receiver, deliver, path: first } = await startApiWithEndpoint();
  await acme(`DELETE ${first}`);
  const { body: created } = await acme("POST /v1/endpoints", { url: receiver.url, types: ["order.*"] });
  const path = `/v1/endpoints/${created.id}`;
  expect(created).toMatchObject({ tenantId: "acme", types: ["order.*"] });

  receiver.replyWith(400, 204);
  const { eventId, deliveryId } = await deliver();
  const delivery = `/v1/deliveries/${deliveryId}`;
  expect((await acme("GET /v1/deliveries?status=failed,expired")).body.items).toMatchObject([{ id: deliveryId }]);
  expect(await acme(`POST ${delivery}/cancel`)).toMatchObject(matchProblem(409, "CONFLICT"));
  expect((await acme(`POST ${delivery}/retry`, { reason: "fixed" })).body).toMatchObject({ status: "pending" });
  await hooks.drain();
  expect((await acme(`GET ${delivery}/attempts`)).body.items.map((a) => a.responseStatus)).toEqual([400, 204]);
  expect((await acme(`GET /v1/events/${eventId}/explain?endpointId=${created.id}`)).body.items).toMatchObject([
    { code: "delivered" },
  ]);

  const { secret } = (await acme(`POST ${path}/rotate-secret`, { overlap: "1h" })).body;
  expect(secret).not.toBe(created.secret);
  const revealed = await acme(`GET ${path}/secret`);
  expect([revealed.body, revealed.headers.get("cache-control")]).toEqual([{ secret }, "no-store"]);
  expect((await acme(`DELETE ${path}`)).status).toBe(204);
  expect(await acme(`GET ${path}`)).toMatchObject(matchProblem(404, "NOT_FOUND"));
});

test("queries page and filter as the library's do", async () => {
  const { operator, hooks } = await startApi();
  for (const tenantId of ["123", "123", null]) await hooks.send({ tenantId, type: "a", data: {} });
  const list = async (query) => (await operator(`GET /v1/events?${query}`)).body;
  const page = await list("tenantId=123&limit=1");
  expect(await list(`tenantId=123&cursor=${page.nextCursor}`)).toMatchObject({ items: [{}], nextCursor: null });
  expect((await list("withoutTenant=true")).items).toMatchObject([{ tenantId: null }]);
  expect((await list("since=2020-01-31T09:00:00+01:00")).items).toHaveLength(3);
  expect((await list(`since=${Date.now() + 3_600_000}`)).items).toEqual([]);
});

test.each([
  ["GET /v1/events?tenantId=", undefined, "tenantId"],
  ["GET /v1/events?tenant=acme", undefined, "tenant"],
  ["GET /v1/events?tenantId=a&tenantId=b", undefined, "more than once"],
  ["GET /v1/events?tenantId=a&withoutTenant=true", undefined, "either"],
  ["GET /v1/events?limit=1001", undefined, "limit"],
  ["GET /v1/events?since=1700000000", undefined, "since"],
  ["GET /v1/events?cursor=nonsense", undefined, "cursor"],
  ["POST {endpoint}/recover?dryRun=true", undefined, "dryRun"],
  ["POST {endpoint}/recover", { signal: {} }, "signal"],
  ["POST {endpoint}/pause", { tx: {} }, "tx"],
  ["PATCH {endpoint}", '{"metadata":{"id":9007199254740993}}', "rounded"],
  ["PATCH {endpoint}", { url: "ftp://receiver.test/" }, "URL"],
  ["POST /v1/erase", {}, "tenantId"],
])("%s with %j is rejected", async (line, body, cause) => {
  const { operator, path } = await startApiWithEndpoint();
  const response = await operator(line.replace("{endpoint}", path), body);
  expect(response).toMatchObject({ status: 400, body: { detail: expect.stringContaining(cause) } });
});

test("unknown routes, methods and ids get a problem+json response", async () => {
  const { operator, logs } = await startApi();
  for (const path of ["/v2/events", "/portal/x", "/v1/events/x", "/v1/endpoints/%00", "/v1/deliveries/%E0%A4%A"]) {
    expect(await operator(`GET ${path}`)).toMatchObject(matchProblem(404, "NOT_FOUND"));
  }
  const wrongMethodResponse = await operator("PUT /v1/endpoints");
  expect([wrongMethodResponse.status, wrongMethodResponse.headers.get("allow")]).toEqual([405, "POST, GET"]);
  expect((await operator("GET /v1/endpoints/")).status).toBe(200);
  expect(await operator("HEAD /healthz")).toMatchObject({ status: 200, text: "" });
  expect(logs).toEqual([]);
});

describe("recover", () => {
  const streamed = { accept: "application/x-ndjson" };

  test("a dry run counts, and the real run streams its progress", async () => {
    const { acme, hooks, endpoint, path, deliver, drainBodies } = await startApiWithEndpoint();
    await hooks.endpoints.disable(endpoint.id);
    await deliver();
    await hooks.endpoints.enable(endpoint.id);
    expect((await acme(`POST ${path}/recover`, { dryRun: true })).body).toMatchObject({ missing: 1, queued: 0 });
    expect(await drainBodies()).toEqual([]);

    const counts = { scanned: 1, missing: 1, queued: 1, purged: 0 };
    const { text } = await acme(`POST ${path}/recover`, {}, streamed);
    expect(parseJsonLines(text)).toEqual([{ progress: counts }, { result: counts }]);
    expect(await drainBodies()).toHaveLength(1);
  });

  test("a failure before any progress has its own status", async () => {
    const { createTenantClient, path } = await startApiWithEndpoint();
    expect((await (await createTenantClient("globex"))(`POST ${path}/recover`, {}, streamed)).status).toBe(404);
  });

  test("a failure midway is the last line, and a slow reader skips progress", async () => {
    const failAfterProgress = async ({ onProgress }) => {
      for (let scanned = 1; scanned <= 100; scanned++) onProgress({ scanned });
      throw new HooklaneError("CLOSED", "Closed.");
    };
    const reply = await streamRecovery(failAfterProgress, new AbortController().signal, (e) =>
      createProblem(e.code, e.message),
    );
    expect(parseJsonLines(await reply.send().text())).toMatchObject([
      { progress: {} },
      { problem: { code: "CLOSED" } },
    ]);
  });

  test("cancelling the stream aborts the recovery", async () => {
    let stopped: AbortSignal;
    const runUntilAborted = ({ onProgress, signal }) => {
      stopped = signal;
      onProgress({});
      return new Promise((resolve) => signal.addEventListener("abort", () => resolve({})));
    };
    const reply = await streamRecovery(runUntilAborted, new AbortController().signal, createProblem);
    await reply.body.cancel();
    expect(stopped.aborted).toBe(true);
  });
});

test("the catalogue joins registered schemas with the handler's descriptions", async () => {
  const events = {
    zod: z
      .object({ id: z.uuid(), total: z.int().min(10), lines: z.array(z.object({ kind: z.enum(["a", "b"]) })) })
      .describe("From zod."),
    dated: z.object({ at: z.date() }),
    ark: type({ name: "string" }),
    valibot: v.object({ id: v.string() }),
    internal: z.object({}),
  };
  const eventTypes = { internal: false, valibot: { example: { id: "1" } }, extra: { schema: { type: "boolean" } } };
  const { acme } = await startApi({ eventTypes }, { events });
  const { items } = (await acme("GET /v1/event-types")).body;
  expect(items).toMatchObject([
    { type: "ark", schema: { required: ["name"] }, example: { name: "text" } },
    { type: "dated", schema: { required: ["at"] } },
    { type: "extra", description: null, example: true },
    { type: "valibot", example: { id: "1" } },
    { type: "zod", description: "From zod." },
  ]);
  expect(events.zod.safeParse(items[4].example).success).toBe(true);
});

test("the catalogue describes what receivers get, not what the app passes in", async () => {
  const paid = z.object({ total: z.string().transform(Number).pipe(z.number()) });
  const { acme, deliver, drainBodies } = await startApiWithEndpoint({}, { events: { paid } });
  await deliver({ type: "paid", data: { total: "1" } });
  const [{ schema, example }] = (await acme("GET /v1/event-types")).body.items;
  expect(schema.properties.total).toEqual({ type: "number" });
  expect((await drainBodies()).map((body) => JSON.parse(body).data)).toEqual([example]);
});
