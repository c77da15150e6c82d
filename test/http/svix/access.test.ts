import { expect } from "vitest";
import { SVIX_ROUTES } from "../../../src/http/svix/routes/index.ts";
import { onSqlite } from "../../support/fixtures.ts";
import { createClient } from "../support.ts";
import { expectError, startSvixApi, startWithEndpoint, verifySvixRequest } from "./support.ts";

const FORBIDDEN = "insufficient access";

/** The scope that each route needs, and its request body. Routes that destroy the fixture come last. */
function listRouteCases(url: string): Record<string, [scope: string, body?: object]> {
  const reads = [
    "listMessages getMessage listAttemptsByEndpoint listAttemptsByMessage listAttemptedMessages getAttempt getHeaders",
    "listAttemptedDestinations listApplications getApplication listEndpoints getEndpoint getEndpointStats",
    "listEventTypes getEventType",
  ].flatMap((names) => names.split(" "));
  return {
    ...Object.fromEntries(reads.map((name) => [name, ["read"]])),
    createMessage: ["publish", { eventType: "a", payload: {} }],
    getSecret: ["secrets"],
    rotateSecret: ["secrets", {}],
    createEndpoint: ["manage", { url }],
    upsertEndpoint: ["manage", { url, uid: "main" }],
    patchEndpoint: ["manage", { description: "changed" }],
    setHeaders: ["manage", { headers: { a: "1" } }],
    patchHeaders: ["manage", { headers: { a: null } }],
    sendExample: ["manage", { eventType: "order.created" }],
    recoverEndpoint: ["manage", { since: "2020-01-01T00:00:00Z" }],
    resendMessage: ["manage"],
    createPortalAccess: ["admin", {}],
    createApplication: ["admin", { name: "New" }],
    upsertApplication: ["admin", { name: "Replaced", uid: "acme" }],
    patchApplication: ["admin", { name: "Patched" }],
    createEventType: ["admin", { name: "new", description: "" }],
    upsertEventType: ["admin", { description: "Replaced" }],
    patchEventType: ["admin", { description: "Patched" }],
    deleteEventType: ["admin"],
    expungeAttempt: ["admin"],
    expungeMessages: ["admin", { ids: ["e1"] }],
    expungeMessage: ["admin"],
    deleteEndpoint: ["manage"],
    deleteApplication: ["admin"],
  };
}

onSqlite((test) => {
  test("every route checks the credential, the scope and the tenant, and audits its change", async ({
    open,
    receiver,
  }) => {
    const hooks = await open({ retry: { maxAttempts: 1 } });
    const { svix, send, base } = await startWithEndpoint(hooks, receiver);
    receiver.replyWith(500);
    await send({ eventId: "e1" });
    await hooks.drain();
    const [attempt] = (await svix.messageAttempt.listByMsg("acme", "e1")).data;
    const params = { app: "acme", endpoint: "main", message: "e1", attempt: attempt.id, eventType: "order.created" };
    const keys = {};
    for (const scope of ["publish", "read", "manage", "secrets", "admin"]) {
      keys[scope] = await hooks.apiKeys.create({ name: scope, scopes: [scope] });
    }
    const other = await svix.application.create({ name: "Other" });
    const otherCredentials = [
      (await svix.authentication.appPortalAccess(other.id, {})).token,
      (await hooks.apiKeys.create({ name: "other", tenantId: other.id, scopes: ["publish", "manage", "secrets"] })).key,
    ];

    const cases = listRouteCases(receiver.url);
    expect([...Object.keys(cases), "logout", "getHealth", "ping"].sort()).toEqual(
      SVIX_ROUTES.map(({ name }) => name).sort(),
    );
    for (const [name, [scope, body]] of Object.entries(cases)) {
      const { method, path } = SVIX_ROUTES.find((route) => route.name === name);
      const line = `${method} /api/v1${path.replace(/:(\w+)/g, (_, parameter) => params[parameter])}`;
      const getStatus = async (token?: string) => (await createClient(base, token)(line, body)).status;
      expect(await getStatus(), name).toBe(401);
      const sufficient = [scope, "admin", ...(scope === "read" ? ["manage"] : [])];
      for (const insufficient of Object.keys(keys).filter((candidate) => !sufficient.includes(candidate))) {
        expect(await getStatus(keys[insufficient].key), `${name} with ${insufficient}`).toBe(403);
      }
      if (method !== "GET" || !path.startsWith("/event-type")) {
        for (const token of otherCredentials) expect([403, 404], name).toContain(await getStatus(token));
      }
      const previousIds = new Set((await hooks.audit.list({ limit: 1_000 })).items.map(({ id }) => id));
      expect(await getStatus(keys[scope].key), name).toBeLessThan(300);
      const entries = (await hooks.audit.list({ limit: 1_000 })).items.filter(({ id }) => !previousIds.has(id));
      const isAudited = scope !== "read" && scope !== "publish";
      expect
        .soft([...new Set(entries.map(({ credentialId }) => credentialId))], name)
        .toEqual(isAudited ? [keys[scope].id] : []);
    }
  });

  test("a portal token manages its own endpoints within the tenant rules, until logout", async ({
    hooks,
    receiver,
  }) => {
    const { svix, createSvix, base, app } = await startWithEndpoint(hooks, receiver);
    await svix.endpoint.patch("acme", "main", { metadata: { note: "private" }, throttleRate: 5 });
    await svix.endpoint.setHeaders("acme", "main", { headers: { "x-a": "private" } });
    const { token, url } = await svix.authentication.appPortalAccess("acme", { sessionId: "s1" });
    expect(url).toBe(`${base}/portal#token=${token}`);
    const customer = createSvix(token);
    const visibleEndpoint = await customer.endpoint.get("acme", "main");
    expect(JSON.stringify([visibleEndpoint, await customer.endpoint.getHeaders("acme", "main")])).not.toContain(
      "private",
    );
    await customer.endpoint.upsert("acme", "main", { ...visibleEndpoint, description: "Mine" });
    expect(await svix.endpoint.get("acme", "main")).toMatchObject({
      description: "Mine",
      metadata: { note: "private" },
      throttleRate: 5,
    });
    await expectError(customer.endpoint.patch("acme", "main", { throttleRate: 9 }), 403, FORBIDDEN);
    await expectError(customer.message.create("acme", { eventType: "a", payload: {} }), 403, FORBIDDEN);
    await expectError(customer.endpoint.sendExample("acme", "main", { eventType: "a", payload: {} }), 403, FORBIDDEN);
    await svix.endpoint.patch("acme", "main", { disabled: true });
    await expectError(customer.endpoint.patch("acme", "main", { disabled: false }), 403, FORBIDDEN);

    // The portal calls the native routes.
    const portal = createClient(base, token);
    const { body: created } = await portal("POST /v1/endpoints", { url: receiver.url });
    await portal(`POST /v1/endpoints/${created.id}/test`, { type: "order.created" });
    await hooks.drain();
    expect(verifySvixRequest(created.secret, receiver.requests[0])).toEqual({ id: "first" });

    const viewer = createSvix(
      (await svix.authentication.appPortalAccess(app.id, { capabilities: ["ViewBase"] })).token,
    );
    await expectError(viewer.endpoint.getSecret("acme", "main"), 403, FORBIDDEN);
    for (const client of [customer, viewer]) {
      await client.authentication.logout();
      await expectError(client.application.get("acme"), 401, "authentication_failed");
    }
    await expectError(svix.authentication.logout(), 403, FORBIDDEN);
  });

  test("a tenant's key publishes to its application, and cannot create another", async ({ hooks, receiver }) => {
    const { createSvix, app } = await startWithEndpoint(hooks, receiver);
    const message = { eventType: "a", payload: {}, application: { name: "Beta", uid: "beta" } };
    const bound = createSvix((await hooks.apiKeys.create({ name: "a", scopes: ["publish"], tenantId: app.id })).key);
    await bound.message.create("acme", message);
    await expectError(bound.message.create("beta", message), 404, "not_found");
    const unbound = createSvix((await hooks.apiKeys.create({ name: "b", scopes: ["publish"] })).key);
    await expectError(unbound.message.create("beta", message), 403, FORBIDDEN);
  });

  test("the routes exist only with svixApi, and follow basePath", async ({ hooks }) => {
    const { call } = await startSvixApi(hooks, { svixApi: undefined });
    expect(await call("GET /app")).toMatchObject({ status: 404, body: { detail: expect.stringContaining("svixApi") } });
    const { base } = await startSvixApi(hooks, { basePath: "/hooks" });
    expect((await createClient(base)("GET /hooks/api/v1/health")).status).toBe(204);
  });
});
