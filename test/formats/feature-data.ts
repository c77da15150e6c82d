import { rabbitmq } from "../../src/destinations/rabbitmq/index.ts";
import { createHandler, type Handler } from "../../src/http/index.ts";
import { createHooklane, type Hooklane, type HooklaneOptions } from "../../src/index.ts";
import { createReceiver } from "../../src/testing/index.ts";
import { OPTIONS, SECRET } from "./fixture-data.ts";

export const FEATURE_OPTIONS = { ...OPTIONS, destinations: { rabbitmq: rabbitmq() } };
export const PREVIOUS_SECRET = `whsec_${btoa("an earlier secret of the formats")}`;
const OPERATOR_KEY = "the-operator-key-of-the-stored-formats";
const TENANT = "features";
const HOUR_MS = 3_600_000;

export function createFeatureHandler(hooks: Hooklane): Handler {
  return createHandler(hooks, { operatorKey: OPERATOR_KEY, svixApi: true });
}

/** Returns the application's id. The request has an `Idempotency-Key`, so its response is stored. */
export async function createSvixApplication(handler: Handler): Promise<string> {
  const headers = {
    authorization: `Bearer ${OPERATOR_KEY}`,
    "content-type": "application/json",
    "idempotency-key": "1",
  };
  const request = new Request("http://localhost/api/v1/app", { method: "POST", headers, body: '{"name":"Svix"}' });
  return (await (await handler.fetch(request)).json()).id;
}

/**
 * Stores the data of each feature that format 2 added, under the tenant `features`. Its endpoints end up paused, so
 * opening a snapshot sends nothing to their URLs.
 */
export async function populateFeatures(store: HooklaneOptions["store"]): Promise<void> {
  const hooks = createHooklane({ ...FEATURE_OPTIONS, store });
  const handler = createFeatureHandler(hooks);
  const receiver = await createReceiver();
  await hooks.migrate();
  const { endpoints, events, send } = hooks.withActor("fixture").tenant(TENANT);
  const http = { url: receiver.url, secret: SECRET };

  const schema = { type: "object", required: ["n"] };
  await hooks.eventTypes.upsert({ name: "keyed", description: "é😀", schema, example: { n: 0 } });
  await hooks.eventTypes.upsert({ name: "archived", archived: true });

  const keyed = await endpoints.create({
    ...http,
    secret: PREVIOUS_SECRET,
    externalId: "keyed",
    types: ["keyed", "scheduled", "cancelled", "bare"],
    match: { n: { $lt: 9007199254740993n } },
    ordered: "key",
    headerPrefixes: ["svix"],
    successStatuses: [302],
  });
  await endpoints.rotateSecret(keyed.id, { secret: SECRET });
  const batched = await endpoints.create({
    ...http,
    externalId: "batched",
    types: ["batched"],
    batch: { maxEvents: 2 },
  });
  await endpoints.pause(batched.id);
  const oauth2 = { tokenUrl: receiver.url, clientId: "client", clientSecret: "client secret", scopes: ["write"] };
  await endpoints.create({ ...http, externalId: "oauth2", types: [], state: "paused", oauth2 });
  const destination = {
    type: "rabbitmq",
    url: receiver.url.replace("http://", "amqp://user:password@"),
    routingKey: "orders",
  };
  await endpoints.create({ externalId: "queue", types: [], state: "paused", destination });

  // The first event of the key waits for its retry, which parks the second.
  receiver.replyWith({ status: 503, headers: { "x-request-id": "trace" } });
  for (const n of [1, 2]) await send({ type: "keyed", orderingKey: "key", data: { n } });
  const deliverAt = new Date(Date.now() + HOUR_MS);
  await send({ type: "scheduled", deliverAt, data: { n: 3 } });
  const cancelled = await send({ type: "cancelled", deliverAt, data: { n: 4 } });
  for (const n of [5, 6]) await send({ type: "batched", data: { n } });
  await hooks.drain();
  await events.cancel(cancelled.id);
  await endpoints.pause(keyed.id);
  await send({ type: "bare", envelope: false, data: { n: 7 } });
  await hooks.drain();

  // The values that an app keeps outside Hooklane's tables, and that must keep working.
  const revoked = await hooks.apiKeys.create({ name: "revoked", scopes: ["read"] });
  await hooks.apiKeys.revoke(revoked.id);
  const metadata = {
    apiKey: (await hooks.apiKeys.create({ name: "reader", scopes: ["read"], tenantId: TENANT })).key,
    revokedApiKey: revoked.key,
    token: (await handler.createToken({ tenantId: TENANT, actor: "user" })).token,
    svixApplicationId: await createSvixApplication(handler),
  };
  await hooks.tenants.upsert({ id: TENANT, name: "é😀", externalId: "customer", metadata });
  handler.close();
  await Promise.all([hooks.close(), receiver.close()]);
}
