import { expect, test } from "vitest";
import { problem } from "../../src/http/schemas/service.ts";
import { startApi, startApiWithEndpoint } from "./support.ts";

test.each([
  [{ url: undefined }, { path: "url", reason: "required" }],
  [{ url: 5 }, { path: "url", reason: "invalid_type" }],
  [{ url: "ftp://receiver.test/" }, { path: "url", reason: "scheme" }],
  [{ secret: "whsec_short" }, { path: "secret", reason: "invalid_format" }],
  [{ description: "x".repeat(5_000) }, { path: "description", reason: "too_large", limit: 4_096 }],
  [{ types: ["a", ""] }, { path: "types.1", reason: "too_small", limit: 1 }],
  [{ headers: { Host: "a" } }, { path: "headers.host", reason: "reserved" }],
  [{ headers: { A: "1", a: "2" } }, { path: "headers.a", reason: "duplicate" }],
  [{ headers: { a: "********" } }, { path: "headers.a", reason: "redacted_value" }],
  [{ ordered: true }, { path: "ordered", reason: "not_allowed" }],
  [{ urll: "" }, { path: "", reason: "unknown_field" }],
])("invalid endpoint input %# reports its field and reason: %j", async (fields, issue) => {
  const { acme, receiver } = await startApiWithEndpoint();
  const { body } = await acme("POST /v1/endpoints", { url: receiver.url, ...fields });
  expect(body.issues).toEqual([{ ...issue, message: expect.any(String) }]);
  expect(problem.parse(body)).toEqual(body);
});

test("the endpoint limit is reported with its value", async () => {
  const { acme, receiver } = await startApiWithEndpoint({ tenants: { maxEndpoints: 1 } });
  const { body } = await acme("POST /v1/endpoints", { url: receiver.url });
  expect(body).toMatchObject({ code: "CONFLICT", issues: [{ reason: "limit_reached", limit: 1 }] });
});

test("only the operator's error names the network option that would allow a URL", async () => {
  const { receiver } = await startApiWithEndpoint();
  const strict = await startApi({}, { network: {} });
  expect((await strict.operator("POST /v1/endpoints", { url: receiver.url })).text).toContain("network.allowPrivate");
  const { body, text } = await strict.acme("POST /v1/endpoints", { url: receiver.url });
  expect(body.issues).toMatchObject([{ path: "url", reason: "loopback" }]);
  expect(text).not.toMatch(/network\.|--allow/);
});
