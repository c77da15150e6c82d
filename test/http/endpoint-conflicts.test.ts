import { expect, test } from "vitest";
import { matchProblem, startApiWithEndpoint } from "./support.ts";

test("a repeated create returns the first endpoint, also at the endpoint limit", async () => {
  const { acme, receiver } = await startApiWithEndpoint({ tenants: { maxEndpoints: 2 } });
  const input = { url: receiver.url };
  const first = await acme("POST /v1/endpoints", { ...input, idempotencyKey: "key" });
  expect(first.status).toBe(201);
  expect((await acme("POST /v1/endpoints", input, { "idempotency-key": "key" })).body).toEqual(first.body);
  expect(await acme("POST /v1/endpoints", { ...input, idempotencyKey: "other" })).toMatchObject(
    matchProblem(409, "CONFLICT"),
  );
});

test("an update with an outdated expectedVersion is a conflict", async () => {
  const { acme } = await startApiWithEndpoint();
  const [{ id, version }] = (await acme("GET /v1/endpoints")).body.items;
  const rename = (description) => acme(`PATCH /v1/endpoints/${id}`, { description, expectedVersion: version });
  expect((await rename("First")).status).toBe(200);
  expect(await rename("Second")).toMatchObject(matchProblem(409, "CONFLICT"));
  expect((await acme("GET /v1/endpoints?search=first")).body.items).toMatchObject([{ id }]);
});
