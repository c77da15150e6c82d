import { createHandler } from "hooklane/http";
import { afterEach, describe, expect, test, vi } from "vitest";
import { ROUTES } from "../../src/http/routes/index.ts";
import { createRouteFixture, METRICS_KEY } from "./route-fixture.ts";
import { createClient, matchProblem } from "./support.ts";

// Listed explicitly, so that an accidental change to a route's access fails this test.
const PUBLIC = ["getJwks", "getOpenApi", "getLiveness", "getReadiness"];
const OPERATOR_ONLY = [
  ...["sendEvent", "sendBatch", "broadcastEvent", "disableEndpoint", "createToken"],
  ...["getHealth", "erase", "purge", "reseal", "getMetrics"],
  ...["revokeTokens", "createApiKey", "listApiKeys", "revokeApiKey"],
  ...["upsertTenant", "listTenants", "getTenant", "deleteTenant"],
  ...["upsertEventType", "listStoredEventTypes", "getEventType", "archiveEventType", "deleteEventType"],
];
const ROUTES_BY_SCOPE = {
  publish: ["sendEvent", "sendBatch", "broadcastEvent"],
  read: [
    ...["listEvents", "getEvent", "explainEvent", "listDeliveries", "countDeliveries", "getDelivery", "listAttempts"],
    ...["listEndpoints", "getEndpoint", "getEndpointStats", "getStats", "getHealth", "getMetrics"],
    ...["getSession", "deleteSession", "listEventTypes", "listStoredEventTypes", "getEventType"],
    ...["listTenants", "getTenant", "previewRecovery"],
  ],
  manage: [
    ...["createEndpoint", "updateEndpoint", "deleteEndpoint", "sendTest", "verifyEndpoint", "recoverEndpoint"],
    ...["pauseEndpoint", "resumeEndpoint", "disableEndpoint", "enableEndpoint", "replayEvent", "cancelEvent"],
    ...["retryDelivery", "retryDeliveryNow", "cancelDelivery", "retryFailedDeliveries", "cancelPendingDeliveries"],
  ],
  secrets: ["revealSecret", "rotateSecret"],
};
/** A route that is not listed above needs `admin`. */
function isAllowedByScope(scope: string, name: string): boolean {
  if (scope === "admin" || ROUTES_BY_SCOPE[scope].includes(name)) return true;
  return scope === "manage" && ROUTES_BY_SCOPE.read.includes(name);
}
/** Every write needs a row here, except publishing. */
const AUDIT_ACTIONS_BY_ROUTE = {
  createEndpoint: "endpoint.created",
  updateEndpoint: "endpoint.updated",
  deleteEndpoint: "endpoint.deleted",
  pauseEndpoint: "endpoint.paused",
  resumeEndpoint: "endpoint.resumed",
  disableEndpoint: "endpoint.disabled",
  enableEndpoint: "endpoint.enabled",
  verifyEndpoint: "endpoint.verified",
  sendTest: "endpoint.tested",
  recoverEndpoint: "endpoint.recovered",
  revealSecret: "endpoint.secret_revealed",
  rotateSecret: "endpoint.secret_rotated",
  replayEvent: "event.replayed",
  cancelEvent: "event.cancelled",
  retryDelivery: "delivery.retried",
  retryDeliveryNow: "delivery.retried",
  retryFailedDeliveries: "delivery.retried",
  cancelDelivery: "delivery.cancelled",
  cancelPendingDeliveries: "delivery.cancelled",
  createToken: "token.created",
  revokeTokens: "token.revoked",
  deleteSession: "token.revoked",
  createApiKey: "api_key.created",
  revokeApiKey: "api_key.revoked",
  upsertTenant: "tenant.upserted",
  deleteTenant: "tenant.deleted",
  upsertEventType: "event_type.upserted",
  archiveEventType: "event_type.archived",
  deleteEventType: "event_type.deleted",
  erase: "data.erased",
  purge: "data.purged",
  reseal: "secrets.resealed",
};

const protectedRoutes = ROUTES.filter(({ name }) => !PUBLIC.includes(name));

afterEach(() => vi.useRealTimers());

describe.each(protectedRoutes)("$method $path", (route) => {
  const operatorOnly = OPERATOR_ONLY.includes(route.name);
  const writes = route.method !== "GET" || route.name === "revealSecret";
  const rejectsReadOnly = writes && route.name !== "deleteSession";
  const successStatus = route.status ?? 200;

  test("rejects unauthorized callers, and changes nothing", async () => {
    const { base, hooks, handler, createTenantClient, callRoute, readState, ids } = await createRouteFixture(
      route.name,
    );
    const before = await readState();
    const unauthenticated = matchProblem(401, "UNAUTHENTICATED");

    expect(await callRoute(createClient(base), route)).toMatchObject(unauthenticated);
    expect(await callRoute(createClient(base, "a-key-that-is-not-the-key"), route)).toMatchObject(unauthenticated);
    const otherHandler = createHandler(hooks, { tokenSecret: "the-secret-of-another-app" });
    const foreign = await otherHandler.createToken({ operator: true });
    expect(await callRoute(createClient(base, foreign.token), route)).toMatchObject(unauthenticated);
    const scraped = await callRoute(createClient(base, METRICS_KEY), route);
    expect(scraped.status).toBe(route.name === "getMetrics" ? 200 : 401);

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 120_000 });
    const expired = await createTenantClient("acme", { expiresIn: "1m" });
    vi.useRealTimers();
    expect(await callRoute(expired, route)).toMatchObject({
      status: 401,
      body: { detail: expect.stringContaining("expired") },
    });

    const reader = await callRoute(await createTenantClient("acme", { readOnly: true }), route);
    expect(reader.status).toBe(operatorOnly || rejectsReadOnly ? 403 : successStatus);
    const { token } = await handler.createToken({ operator: true, readOnly: true });
    expect((await callRoute(createClient(base, token), route)).status).toBe(rejectsReadOnly ? 403 : successStatus);

    const other = await callRoute(await createTenantClient("globex"), route);
    if (operatorOnly) expect(other).toMatchObject(matchProblem(403, "FORBIDDEN"));
    else if (route.path.includes(":id")) expect(other).toMatchObject(matchProblem(404, "NOT_FOUND"));
    else {
      expect(other.status).toBe(route.status ?? 200);
      for (const trace of [ids.events, ids.endpoints, "acme"]) expect(other.text).not.toContain(trace);
      expect(other.body?.attempts ?? other.body?.matched ?? 0).toBe(0);
    }

    expect(await readState()).toEqual(before);
  });

  test("enforces an API key's scopes, tenant, expiry and revocation, and a token's revocation", async () => {
    const { base, hooks, handler, callRoute, readState, createKeyClient, ids } = await createRouteFixture(route.name);
    const getStatus = async (call) => (await callRoute(call, route)).status;
    const scopes = ["publish", "read", "manage", "secrets", "admin"];
    const clients = await Promise.all(scopes.map(async (scope) => ({ scope, call: await createKeyClient([scope]) })));
    const { true: allowed = [], false: denied = [] } = Object.groupBy(clients, ({ scope }) =>
      String(isAllowedByScope(scope, route.name)),
    );
    const [acmeKey, globexKey] = await Promise.all(
      ["acme", "globex"].map((tenantId) => createKeyClient(["admin"], { tenantId })),
    );
    const expiredKey = await createKeyClient(["admin"], { expiresIn: 1 });
    const revokedKey = await createKeyClient(["admin"]);
    const { id, token } = await handler.createToken({ operator: true });
    const revokedToken = createClient(base, token);
    // Used first, so that both are cached when they are revoked.
    for (const call of [revokedKey, revokedToken]) expect((await call("GET /v1/session")).status).toBe(200);
    await hooks.apiKeys.revoke(revokedKey.id);
    await handler.revokeTokens({ id });

    const before = await readState();
    for (const [call, cause] of [
      [revokedKey, "revoked"],
      [revokedToken, "revoked"],
      [expiredKey, "expired"],
    ] as const) {
      expect(await callRoute(call, route)).toMatchObject({
        status: 401,
        body: { detail: expect.stringContaining(cause) },
      });
    }
    for (const { scope, call } of denied) expect(await getStatus(call), scope).toBe(403);
    const allowsTenantKey = !operatorOnly || ["sendEvent", "sendBatch"].includes(route.name);
    if (!allowsTenantKey) expect(await getStatus(acmeKey)).toBe(403);
    else if (route.path.includes(":id")) expect(await getStatus(globexKey)).toBe(404);
    expect(await readState()).toEqual(before);

    if (allowsTenantKey && !route.path.includes(":id")) {
      const { status, text } = await callRoute(globexKey, route);
      expect(status).toBe(successStatus);
      for (const trace of [ids.events, ids.endpoints, "acme"]) expect(text).not.toContain(trace);
    }
    const [first, ...others] = [...(allowsTenantKey ? [acmeKey] : []), ...allowed.map(({ call }) => call)];
    expect(await getStatus(first)).toBe(successStatus);
    // A repeated change can find its object deleted or already changed.
    for (const call of others) expect(writes ? [successStatus, 404, 409] : [200]).toContain(await getStatus(call));
  });

  const isAudited = writes && !ROUTES_BY_SCOPE.publish.includes(route.name);
  test(isAudited ? "writes one audit entry, without secrets" : "writes no audit entry", async () => {
    const { base, hooks, handler, callRoute, endpoint, receiver } = await createRouteFixture(route.name);
    const { id, token } = await handler.createToken({ operator: true, actor: "user_42" });
    const response = await callRoute(createClient(base, token), route);
    expect(response.status).toBe(successStatus);
    const { items } = await hooks.audit.list({ actor: "user_42" });
    const expected = { action: AUDIT_ACTIONS_BY_ROUTE[route.name] ?? "(missing)", via: "token", credentialId: id };
    expect(items).toMatchObject(isAudited ? [expected] : []);
    if (isAudited && !operatorOnly && route.path.includes(":id")) expect(items[0].tenantId).toBe("acme");
    const { secret, key, token: createdToken } = response.body ?? {};
    for (const value of [token, endpoint.secret, receiver.url, secret, key, createdToken].filter(Boolean)) {
      expect(JSON.stringify(items)).not.toContain(value);
    }
  });

  test.each(operatorOnly ? ["operator"] : ["operator", "acme"])("responds to %s as documented", async (caller) => {
    const service = await createRouteFixture(route.name);
    const { status, body } = await service.callRoute(service[caller], route);
    expect({ status, body }).toEqual({ status: route.status ?? 200, body: route.output?.parse(body) });
  });
});

test.each(PUBLIC)("%s needs no token", async (name) => {
  const { base, callRoute } = await createRouteFixture(name);
  const route = ROUTES.find((route) => route.name === name);
  const { status, body } = await callRoute(createClient(base), route);
  expect({ status, body }).toEqual({ status: 200, body: route.output.parse(body) });
});
