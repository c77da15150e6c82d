import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import * as z from "zod";
import { matchProblem, startApi } from "./support.ts";

test("stored types are merged with those in code, validate publishes, and are listed as webhooks", async () => {
  const events = { "user.created": z.object({ id: z.string() }) };
  const { operator, acme } = await startApi({ eventTypes: { internal: false } }, { events });
  const node = { type: "object", required: ["id"], properties: { id: { type: "integer" }, parent: { $ref: "#" } } };
  await operator("POST /v1/event-types", { name: "user.created", description: "A user signed up" });
  await operator("POST /v1/event-types", { name: "tree/changed", schema: node, example: { id: 1 } });
  for (const name of ["internal", "retired/v1"]) await operator("POST /v1/event-types", { name });
  expect((await operator("POST /v1/event-types/retired%2Fv1/archive")).body.archived).toBe(true);

  expect((await acme("GET /v1/event-types")).body.items).toMatchObject([
    { type: "tree/changed", schema: node, example: { id: 1 } },
    { type: "user.created", description: "A user signed up", schema: { required: ["id"] } },
  ]);
  expect((await operator("GET /v1/stored-event-types?includeArchived=true")).body.items).toHaveLength(4);
  expect(await operator("POST /v1/events", { type: "tree/changed", data: { id: 1, parent: {} } })).toMatchObject({
    status: 400,
    body: { issues: [{ path: "data.parent.id" }] },
  });

  const document = (await operator("GET /v1/openapi.json")).body;
  expect(Object.keys(document.webhooks)).toEqual(["tree/changed", "user.created"]);
  const { schema, example } = document.webhooks["tree/changed"].post.requestBody.content["application/json"];
  expect(example).toMatchObject({ type: "tree/changed", data: { id: 1 } });
  expect(schema.properties.data.properties.parent.$ref).toBe(
    "#/webhooks/tree~1changed/post/requestBody/content/application~1json/schema/properties/data",
  );
  expect(await new Validator().validate(document)).toEqual({ valid: true });
});

test("null clears a field of a tenant, and an id may contain a slash", async () => {
  const { operator } = await startApi();
  await operator("POST /v1/tenants", { id: "eu/acme", name: "Acme", externalId: "crm-1" });
  await operator("POST /v1/tenants", { id: "eu/acme", name: null });
  expect((await operator("GET /v1/tenants?externalId=crm-1")).body.items).toMatchObject([
    { id: "eu/acme", name: null },
  ]);
  expect((await operator("DELETE /v1/tenants/eu%2Facme")).body.complete).toBe(true);
  expect(await operator("GET /v1/tenants/eu%2Facme")).toMatchObject(matchProblem(404, "NOT_FOUND"));
});
