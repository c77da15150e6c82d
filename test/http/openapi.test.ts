import { readFileSync } from "node:fs";
import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/http/routes/index.ts";
import { createOperationValidator } from "./openapi-validator.ts";
import { createRouteFixture } from "./route-fixture.ts";
import { startApi } from "./support.ts";

async function fetchDocument() {
  return (await (await startApi()).operator("GET /v1/openapi.json")).body;
}

test("the document is valid OpenAPI 3.1, and lists every route once", async () => {
  const { paths, ...rest } = await fetchDocument();
  expect(await new Validator().validate({ paths, ...rest })).toEqual({ valid: true });
  const ids = Object.values(paths).flatMap((path) => Object.values(path).map(({ operationId }) => operationId));
  expect(new Set(ids)).toEqual(new Set(ROUTES.map(({ name }) => name)));
  expect(ids).toHaveLength(ROUTES.length);
});

test("the document describes input as it is sent, not as it is stored", async () => {
  const { paths, components } = await fetchDocument();
  const orNull = (schema) => ({ anyOf: [schema, { type: "null" }] });
  const getBodySchema = (path) => paths[path].post.requestBody.content["application/json"].schema;
  expect(getBodySchema("/v1/events")).toMatchObject({ required: ["type"], additionalProperties: false });
  expect(getBodySchema("/v1/events").properties.ttl.anyOf).toMatchObject([
    { type: ["string", "number"] },
    { type: "null" },
  ]);
  expect(getBodySchema("/v1/erase").properties.subject.type).toBe("string");
  expect(getBodySchema("/v1/endpoints/{id}/rotate-secret").properties).toEqual({
    secret: orNull({ type: "string" }),
    overlap: orNull(expect.objectContaining({ type: ["string", "number"] })),
    until: orNull(expect.objectContaining({ type: ["string", "integer"] })),
    revoke: orNull({ type: "boolean" }),
  });
  expect(JSON.stringify(getBodySchema("/v1/endpoints").properties.filter)).not.toContain("{}");
  expect(paths["/v1/endpoints"].get.parameters.map(({ name }) => name).sort()).toEqual([
    "Hooklane-Tenant",
    "cursor",
    "externalId",
    "failing",
    "idempotencyKey",
    "limit",
    "order",
    "search",
    "state",
    "tenantId",
    "withoutTenant",
  ]);
  expect(JSON.stringify(components.schemas.Delivery.properties.lastAttempt)).toContain("#/components/schemas/Attempt");
});

test.each(ROUTES.filter(({ output }) => output))("the response of $name conforms to the document", async (route) => {
  const { operator, callRoute } = await createRouteFixture(route.name);
  const document = (await operator("GET /v1/openapi.json")).body;
  createOperationValidator(document, route.name).expectValidResponse(await callRoute(operator, route));
});

test("the manual names every path", () => {
  const manual = readFileSync(new URL("../../docs/http-api.md", import.meta.url), "utf8");
  expect(ROUTES.map(({ path }) => path).filter((path) => !manual.includes(`${path}\``))).toEqual([]);
});
