import { computeChallengeResponse } from "../../src/crypto/challenge.ts";
import { createClient, startApiWithEndpoint } from "./support.ts";

export const METRICS_KEY = "metrics-key-for-the-tests";

/**
 * Data on which the route `name` has an effect. Acme has one endpoint with one delivery, which has failed, or is
 * pending if the route needs that.
 */
export async function createRouteFixture(name: string) {
  const service = await startApiWithEndpoint({ metricsKey: METRICS_KEY });
  const { base, hooks, receiver, endpoint } = service;
  const needsPending = ["retryDeliveryNow", "cancelDelivery", "cancelPendingDeliveries"].includes(name);
  receiver.replyWith(needsPending ? 500 : 400, ({ headers }) => {
    const response = computeChallengeResponse(String(headers["webhook-challenge"]), { secret: endpoint.secret });
    return { status: 200, headers: { "webhook-challenge-response": response } };
  });
  const { eventId, deliveryId } = await service.deliver();
  await hooks.tenants.upsert({ id: "initech" });
  await hooks.eventTypes.upsert({ name: "invoice.paid" });
  const ids = {
    events: eventId,
    deliveries: deliveryId,
    endpoints: endpoint.id,
    tenants: "initech",
    "event-types": "invoice.paid",
    "api-keys": (await hooks.apiKeys.create({ name: "unused", scopes: ["read"] })).id,
  };
  const event = { type: "order.created", data: {} };
  const bodies = {
    sendEvent: event,
    broadcastEvent: event,
    sendBatch: { events: [event] },
    createEndpoint: { url: receiver.url },
    updateEndpoint: { description: "changed" },
    createToken: { tenantId: "acme" },
    revokeTokens: { tenantId: "acme" },
    createApiKey: { name: "billing", scopes: ["publish"] },
    upsertTenant: { id: "initech", name: "Initech" },
    upsertEventType: { name: "invoice.paid", description: "changed" },
    erase: { tenantId: "acme" },
    cancelPendingDeliveries: { type: event.type },
    purge: { history: "1d" },
  };
  const callRoute = (call, route) =>
    call(`${route.method} ${route.path.replace(":id", ids[route.path.split("/")[2]])}`, bodies[route.name]);
  /** Omits the time of a key's last use, which a rejected request changes too. */
  const readState = () =>
    Promise.all([
      hooks.endpoints.list({ tenantId: "acme" }),
      hooks.endpoints.revealSecret(endpoint.id),
      hooks.events.list(),
      hooks.deliveries.list(),
      hooks.tenants.list(),
      hooks.eventTypes.list(),
      hooks.apiKeys.list().then(({ items }) => items.map((key) => ({ ...key, lastUsedAt: null }))),
      receiver.requests.length,
    ]);
  async function createKeyClient(scopes, options = {}) {
    const { id, key } = await hooks.apiKeys.create({ name: "backend", scopes, ...options });
    return Object.assign(createClient(base, key), { id });
  }
  return { ...service, ids, callRoute, readState, createKeyClient };
}
