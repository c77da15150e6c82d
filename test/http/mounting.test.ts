import "reflect-metadata";
import { getRequestListener } from "@hono/node-server";
import { Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import express from "express";
import Fastify from "fastify";
import { Hono } from "hono";
import { mount } from "hono/mount";
import { describe, expect, onTestFinished, test } from "vitest";
import { createClient, listen, matchProblem, OPERATOR_KEY, startApi, startApiWithEndpoint } from "./support.ts";

const MOUNT = "/api/v1/webhooks";
const LARGE_NUMBER_EVENT = '{"tenantId":"acme","type":"a","data":{"id":9007199254740993}}';

const listenFetch = (fetch) => listen(getRequestListener(fetch, { overrideGlobalObjects: false }));

async function listenFastify(app) {
  onTestFinished(() => app.close());
  return app.listen({ host: "127.0.0.1", port: 0 });
}

async function listenNest(handler, options, prepare = () => {}) {
  class AppModule {}
  Module({})(AppModule);
  const app = await NestFactory.create(AppModule, { logger: false, forceCloseConnections: true, ...options });
  onTestFinished(() => app.close());
  prepare(app);
  await app.use(MOUNT, handler.node).listen(0, "127.0.0.1");
  return app.getUrl();
}

const storeRawBody = (request, _response, bytes) => Object.assign(request, { rawBody: bytes });
const mountAfterParser = (parser) => (handler) => listen(express().use(parser).use(MOUNT, handler.node));

const FRAMEWORKS = [
  ["node:http", MOUNT, (handler) => listen(handler.node)],
  ["Express", "", (handler) => listen(express().use(MOUNT, handler.node).use(express.json()))],
  ["an Express route", MOUNT, (handler) => listen(express().all(`${MOUNT}{/*rest}`, handler.node))],
  ["Express behind a parser that keeps rawBody", MOUNT, mountAfterParser(express.json({ verify: storeRawBody }))],
  ["Express behind a raw parser", "", mountAfterParser(express.raw({ type: "*/*" }))],
  ["Fastify", "", (handler) => listenFastify(Fastify().register(handler.fastify, { prefix: MOUNT }))],
  ["NestJS", "", (handler) => listenNest(handler)],
  [
    "NestJS behind its parser",
    "",
    (handler) => listenNest(handler, { rawBody: true }, (app) => app.useBodyParser("json")),
  ],
  ["Hono", MOUNT, (handler) => listenFetch(new Hono().all(`${MOUNT}/*`, mount(handler.fetch)).fetch)],
  ["a Fetch route that keeps its prefix, as in Next.js", MOUNT, (handler) => listenFetch(handler.fetch)],
];

describe.each(FRAMEWORKS)("in %s", (_name, basePath, mount) => {
  test("the handler keeps every digit of an event, streams progress, and links to a portal that loads", async () => {
    const { handler, path, drainBodies } = await startApiWithEndpoint({ basePath });
    const base = (await mount(handler)) + MOUNT;
    const operator = createClient(base, OPERATOR_KEY);

    expect((await operator("POST /v1/events", LARGE_NUMBER_EVENT)).status).toBe(202);
    expect(await drainBodies()).toEqual([expect.stringContaining('"data":{"id":9007199254740993}')]);
    expect((await operator(`POST ${path}/pause`)).body.state).toBe("paused");
    expect((await operator(`POST ${path}/resume`, "")).body.state).toBe("active");
    expect((await operator(`POST ${path}/recover`, {}, { accept: "application/x-ndjson" })).text).toContain(
      '{"result"',
    );
    expect((await operator("GET /v1/events?limit=1")).body.items).toHaveLength(1);
    expect((await operator(`DELETE ${path}`)).status).toBe(204);
    expect(await operator("GET /v1/nothing")).toMatchObject(matchProblem(404, "NOT_FOUND"));

    const { url, token } = (await operator("POST /v1/tokens", { tenantId: "acme" })).body;
    expect(url).toBe(`${base}/portal#token=${token}`);
    for (const start of [url, base, `${base}/`]) {
      const page = await fetch(start);
      const [, script] = /src="([^"]+)"/.exec(await page.text());
      expect((await fetch(new URL(script, page.url))).headers.get("content-type")).toContain("javascript");
    }
  });
});

test("behind express.json(), only a body whose numbers may have been rounded is rejected", async () => {
  const { handler, drainBodies } = await startApiWithEndpoint();
  const operator = createClient(
    (await mountAfterParser([express.json(), express.urlencoded()])(handler)) + MOUNT,
    OPERATOR_KEY,
  );
  const unusable = matchProblem(400, "RAW_BODY_REQUIRED");
  const small = LARGE_NUMBER_EVENT.replace("993", "991");
  expect(await operator("POST /v1/events", LARGE_NUMBER_EVENT)).toMatchObject(unusable);
  expect(await operator("POST /v1/events", '{"type":"a","data":[1e999]}')).toMatchObject(unusable);
  const asForm = { "content-type": "application/x-www-form-urlencoded" };
  expect(await operator("POST /v1/events", small, asForm)).toMatchObject(unusable);
  expect((await operator("POST /v1/events", small)).status).toBe(202);
  expect(await drainBodies()).toEqual([expect.stringContaining('{"id":9007199254740991}')]);
});

test("a Fetch body that the app has read is rejected with a hint", async () => {
  const { handler } = await startApi();
  const base = await listenFetch(async (request) => (await request.json()) && handler.fetch(request));
  expect(await createClient(base, OPERATOR_KEY)("POST /v1/events", LARGE_NUMBER_EVENT)).toMatchObject(
    matchProblem(400, "RAW_BODY_REQUIRED"),
  );
});

test("authorize gets the framework's request, and the app keeps its own parsers, headers and globals", async () => {
  const globals = [Request, Response];
  const { handler } = await startApi({
    authorize: (_request, native) => ({ role: "tenant", tenantId: native.account }),
  });
  const inExpress = express().use((request, response, next) => {
    request.account = "acme";
    response.set("x-app", "set");
    next();
  });
  const inFastify = Fastify()
    .addHook("onRequest", async (request, reply) => {
      request.account = "acme";
      reply.header("x-app", "set");
    })
    .register(handler.fastify, { prefix: MOUNT })
    .post("/echo", async ({ body }) => body);
  const origins = [await listen(inExpress.use(MOUNT, handler.node)), await listenFastify(inFastify)];
  for (const origin of origins) {
    const { body, headers } = await createClient(origin + MOUNT)("GET /v1/session");
    expect([body.tenantId, headers.get("x-app")]).toEqual(["acme", "set"]);
  }
  expect((await createClient(origins[1])("POST /echo", { a: 1 })).body).toEqual({ a: 1 });
  expect([Request, Response]).toEqual(globals);
});

test("createToken links to the prefix of the Fastify plugin", async () => {
  const { handler } = await startApi();
  const origin = await listenFastify(Fastify().register(handler.fastify, { prefix: MOUNT }));
  const { url, token } = await handler.createToken({ tenantId: "acme" });
  expect(url).toBe(`${MOUNT}/portal#token=${token}`);
  expect((await fetch(origin + url)).status).toBe(200);
});

test("portal: false serves only the API", async () => {
  const { operator } = await startApi({ portal: false });
  expect([(await operator("GET /portal")).status, (await operator("GET /v1/session")).status]).toEqual([404, 200]);
});
