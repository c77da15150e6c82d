import { rabbitmq } from "hooklane/rabbitmq";
import { expect, test } from "vitest";
import { startApi, startApiWithEndpoint } from "./support.ts";

const destinations = { rabbitmq: rabbitmq() };
const destination = { type: "rabbitmq", url: "amqps://shop:s3cret@mq.test", routingKey: "orders" };

test("a tenant reads the registered destinations, and creates and updates a queue endpoint", async () => {
  const { acme } = await startApi({}, { destinations });
  const { fields } = destinations.rabbitmq;
  expect((await acme("GET /v1/session")).body.destinations).toEqual([{ type: "rabbitmq", label: "RabbitMQ", fields }]);
  const created = await acme("POST /v1/endpoints", { destination });
  expect(created).toMatchObject({ status: 201, body: { url: "amqps://mq.test?routingKey=orders" } });
  const changes = { destination: { ...created.body.destination, exchange: "events" } };
  const updated = await acme(`PATCH /v1/endpoints/${created.body.id}`, changes);
  expect(updated.body.destination).toMatchObject({ exchange: "events", password: "********" });
  expect(created.text + updated.text).not.toContain("s3cret");
  expect(await acme("POST /v1/endpoints", { destination: { ...destination, routingKey: null } })).toMatchObject({
    status: 400,
    body: { code: "INVALID_INPUT", issues: [{ path: "destination.routingKey" }] },
  });
});

test("tenants.fields can withhold destination", async () => {
  const { acme } = await startApi({ tenants: { fields: ["url"] } }, { destinations });
  expect((await acme("GET /v1/session")).body.destinations).toEqual([]);
  expect((await acme("POST /v1/endpoints", { destination })).status).toBe(403);
});

test("a tenant sets and removes oauth2", async () => {
  const { acme, path, receiver } = await startApiWithEndpoint();
  const oauth2 = { tokenUrl: `${receiver.url}/token`, clientId: "shop", clientSecret: "s3cret", scopes: ["write"] };
  const { body } = await acme(`PATCH ${path}`, { oauth2 });
  expect(body.oauth2).toMatchObject({ ...oauth2, clientSecret: "********" });
  expect((await acme(`PATCH ${path}`, { oauth2: body.oauth2 })).status).toBe(200);
  expect((await acme(`PATCH ${path}`, { oauth2: null })).body.oauth2).toBeNull();
});
