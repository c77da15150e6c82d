import { expect, test, vi } from "vitest";
import { createClient, listen, OPERATOR_KEY, startApi } from "./support.ts";

// In its own file: after `resetModules`, lazily loaded modules would not match those loaded before.
test("an instance from another copy of the package keeps its error codes", async () => {
  const { hooks } = await startApi();
  // A sharded instance loads modules at its first call.
  await hooks.endpoints.list();
  vi.resetModules();
  const { createHandler } = await import("hooklane/http");
  const operator = createClient(await listen(createHandler(hooks, { operatorKey: OPERATOR_KEY }).node), OPERATOR_KEY);
  expect((await operator("POST /v1/events", { type: "a" })).body).toMatchObject({ issues: [{ path: "data" }] });
  expect((await operator("POST /v1/endpoints", { url: "ftp://a.test" })).body).toMatchObject({ reason: "scheme" });
  expect((await operator("GET /v1/events?cursor=x")).status).toBe(400);
});
