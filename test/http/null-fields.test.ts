import { expect, test } from "vitest";
import { ROUTES } from "../../src/http/routes/index.ts";
import { createOperationValidator } from "./openapi-validator.ts";
import { startApiWithEndpoint } from "./support.ts";

const EVENT = { type: "a", data: 1 };

function createNullFields(schema) {
  return Object.fromEntries(Object.keys(schema.shape).map((name) => [name, null]));
}

test.each(
  ROUTES.filter(({ method, input, name }) => method !== "GET" && input && !["erase", "revokeTokens"].includes(name)),
)("$name treats null for an optional field as absent", async (route) => {
  const { operator, hooks, receiver, endpoint, deliver } = await startApiWithEndpoint(
    {},
    { retention: { history: "1d" } },
  );
  receiver.replyWith(400);
  const { eventId, deliveryId } = await deliver();
  if (route.name === "cancelDelivery") await hooks.deliveries.retry(deliveryId);
  const nullEvent = createNullFields(ROUTES.find(({ name }) => name === "sendEvent").input);
  const requiredFields = {
    sendEvent: EVENT,
    broadcastEvent: { ...nullEvent, ...EVENT },
    sendBatch: { events: [{ ...nullEvent, type: "a", body: "{}" }] },
    createEndpoint: { url: receiver.url, retry: { delays: null, maxAttempts: 2 } },
    createToken: { tenantId: "acme" },
    createApiKey: { name: "billing", scopes: ["read"] },
    upsertTenant: { id: "acme" },
    upsertEventType: { name: "a" },
    replayEvent: { tenantId: "acme" },
  };
  const id = { events: eventId, deliveries: deliveryId, endpoints: endpoint.id }[route.path.split("/")[2]];
  const body = { ...createNullFields(route.input), ...requiredFields[route.name] };
  const response = await operator(`${route.method} ${route.path.replace(":id", id)}`, body);
  expect(response.status, response.text).toBe(route.status ?? 200);
  // A broadcast also tolerates `tenantId: null`, which is not one of its fields.
  const documentedBody = Object.fromEntries(Object.entries(body).filter(([name]) => name in route.input.shape));
  createOperationValidator((await operator("GET /v1/openapi.json")).body, route.name).expectValidRequest(
    documentedBody,
  );
});

test("null keeps its meaning as data and as a reset, and does not widen an erasure", async () => {
  const { operator, hooks, path, drainBodies } = await startApiWithEndpoint();
  const { body } = await operator("POST /v1/events", { tenantId: "acme", type: "a", data: null });
  expect((await drainBodies()).map((text) => JSON.parse(text).data)).toEqual([null]);

  await operator(`PATCH ${path}`, { description: "text" });
  expect((await operator(`PATCH ${path}`, { description: null })).body.description).toBeNull();

  const erasure = await operator("POST /v1/erase", { tenantId: "acme", subject: null });
  expect(erasure).toMatchObject({ status: 400, body: { issues: [{ path: "subject" }] } });
  expect((await hooks.events.get(body.id)).body).not.toBeNull();
});
