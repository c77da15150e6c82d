import { readFileSync } from "node:fs";
import { createHooklane } from "hooklane";
import { createHandler } from "hooklane/http";
import { postgres } from "hooklane/postgres";
import { sqlite } from "hooklane/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { createCachedHealth } from "../../src/telemetry/cached-health.ts";
import { createClient, listen, matchProblem, OPERATOR_KEY, startApi, startApiWithEndpoint } from "../http/support.ts";
import { findFreePort } from "../support/daemon.ts";

test("metrics count outcomes, backlog and calls, under labels that contain no user data", async () => {
  const { operator, hooks, receiver, deliver, endpoint, path } = await startApiWithEndpoint();
  receiver.replyWith(204, 400, 503);
  for (let event = 0; event < 3; event++) await deliver();
  await hooks.send({ type: "unrouted", data: {} });
  await operator(`GET ${path}`);
  await operator("GET /v1/made-up");

  const { text, headers } = await operator("GET /metrics");
  expect(headers.get("content-type")).toContain("text/plain; version=0.0.4");
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'hooklane_delivery_outcomes_total{outcome="delivered"} 1',
      'hooklane_delivery_outcomes_total{outcome="failed"} 1',
      'hooklane_delivery_outcomes_total{outcome="retry_scheduled"} 1',
      'hooklane_delivery_outcomes_total{outcome="expired"} 0',
      'hooklane_attempt_duration_seconds_count{result="5xx"} 1',
      'hooklane_http_request_duration_seconds_count{operation="getEndpoint",status="200"} 1',
      "hooklane_database_up 1",
      "hooklane_unrouted_events 1",
      "hooklane_pending_deliveries 1",
    ]),
  );
  expect(text).not.toMatch(new RegExp(`acme|order|made-up|127\\.0\\.0|${endpoint.id}`));

  const manual = readFileSync(new URL("../../docs/telemetry.md", import.meta.url), "utf8");
  expect(new Set(manual.match(/hooklane_\w+/g))).toEqual(new Set(text.match(/(?<=# TYPE )\w+/g)));
});

test("a closed handler stops counting", async () => {
  const { handler, deliver } = await startApiWithEndpoint();
  handler.close();
  await deliver();
  expect(await handler.metrics.metrics()).toContain('{outcome="delivered"} 0');
});

test.each([
  ["has no schema", async () => sqlite(":memory:"), "SCHEMA_OUTDATED"],
  [
    "is down",
    async () => postgres(`postgres://app:private@127.0.0.1:${await findFreePort()}/app`),
    "DATABASE_UNAVAILABLE",
  ],
])("while the database %s, the process is live but not ready", async (_name, store, code) => {
  const error = vi.fn();
  const hooks = createHooklane({ store: await store(), logger: { warn() {}, error } });
  onTestFinished(() => hooks.close());
  const handler = createHandler(hooks, { operatorKey: OPERATOR_KEY });
  const base = await listen(handler.node);

  expect((await createClient(base)("GET /healthz")).status).toBe(200);
  expect((await createClient(base)("GET /readyz")).status).toBe(503);
  const operator = createClient(base, OPERATOR_KEY);
  expect((await operator("GET /metrics")).text).toContain("hooklane_healthy 0");
  expect(await operator("POST /v1/events", { type: "a", data: {} })).toMatchObject(matchProblem(503, code));

  // Creating a token needs a working database. Both handlers sign with OPERATOR_KEY.
  const { token } = await (await startApi()).handler.createToken({ tenantId: "acme" });
  const response = await createClient(base, token)("GET /v1/endpoints");
  expect(response).toMatchObject({ status: 503, body: { code, detail: expect.stringContaining("server log") } });
  expect(error.mock.lastCall[0]).toMatchObject({ operation: "listEndpoints", status: 503, code, tenantId: "acme" });
  expect(JSON.stringify(error.mock.calls)).not.toMatch(/private|hlt_|operator-key/);
});

test("probes share one result of health() until it is two seconds old", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => vi.useRealTimers());
  let callCount = 0;
  const health = createCachedHealth({ health: async () => ++callCount });
  expect(await Promise.all([health(), health()])).toEqual([1, 1]);
  vi.advanceTimersByTime(1_999);
  expect(await health()).toBe(1);
  vi.advanceTimersByTime(1);
  expect(await health()).toBe(2);
});
