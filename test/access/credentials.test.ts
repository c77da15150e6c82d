import { createHandler } from "hooklane/http";
import { afterEach, expect, vi } from "vitest";
import { createClient, listen, matchProblem, OPERATOR_KEY } from "../http/support.ts";
import { onEachDatabase } from "../support/fixtures.ts";
import { interceptStore } from "../support/intercept-store.ts";

afterEach(() => vi.useRealTimers());

async function startHandler(hooks) {
  const handler = createHandler(hooks, { operatorKey: OPERATOR_KEY });
  const base = await listen(handler.node);
  const getStatuses = (bearers: string[]) =>
    Promise.all(bearers.map(async (bearer) => (await createClient(base, bearer)("GET /v1/session")).status));
  return { handler, base, getStatuses };
}

/** Freezes `performance.now()`, which the cache uses, until the test advances it. */
function freezeMonotonicClock() {
  vi.useFakeTimers({ toFake: ["performance"] });
}

onEachDatabase((test) => {
  test("a key is stored as a hash, records its last use, and expires", async ({ hooks, database, clock }) => {
    const { getStatuses } = await startHandler(hooks);
    const { key, ...created } = await hooks.apiKeys.create({
      name: " billing ",
      scopes: ["read", "publish", "read"],
      tenantId: "acme",
      expiresIn: "1h",
    });
    expect(created).toMatchObject({ name: "billing", scopes: ["publish", "read"], tenantId: "acme", lastUsedAt: null });
    expect((await hooks.apiKeys.list()).items).toEqual([created]);
    const rows = [
      await database.query("select * from hooklane.api_keys"),
      await database.query("select * from hooklane.audit_entries"),
    ];
    expect(JSON.stringify(rows)).not.toContain(key.slice(created.keyPrefix.length));

    expect(await getStatuses([key, `${key}x`])).toEqual([200, 401]);
    expect((await hooks.apiKeys.list({ tenantId: "acme" })).items[0].lastUsedAt).toBeInstanceOf(Date);
    expect((await hooks.apiKeys.list({ tenantId: null })).items).toEqual([]);
    await clock.advance("61m");
    expect(await getStatuses([key])).toEqual([401]);
  });

  test("another replica rejects exactly the revoked keys and tokens after one second", async ({ hooks, open }) => {
    freezeMonotonicClock();
    const [{ handler }, replica] = [await startHandler(hooks), await startHandler(await open())];
    const key = await hooks.apiKeys.create({ name: "billing", scopes: ["read"] });
    const tokens = await Promise.all(
      [
        { tenantId: "acme", actor: "user_1" },
        { tenantId: "acme", actor: "user_1" },
        { tenantId: "acme", actor: "user_2" },
        { operator: true, actor: "user_1" },
        { tenantId: "globex", actor: "user_1" },
      ].map(handler.createToken),
    );
    const bearers = [key.key, ...tokens.map(({ token }) => token)];
    expect(await replica.getStatuses(bearers)).toEqual(bearers.map(() => 200));
    const revocations = [
      async () => ({ revoked: Number(await hooks.apiKeys.revoke(key.id)) }),
      ...[{ id: tokens[0].id }, { tenantId: "acme", actor: "user_1" }, { tenantId: "acme" }, { tenantId: null }].map(
        (selector) => () => handler.revokeTokens(selector),
      ),
    ];
    for (const [revokedIndex, revoke] of revocations.entries()) {
      expect(await revoke()).toEqual({ revoked: 1 });
      vi.advanceTimersByTime(1_000);
      expect(await replica.getStatuses(bearers)).toEqual(
        bearers.map((_, index) => (index <= revokedIndex ? 401 : 200)),
      );
      expect(await revoke()).toEqual({ revoked: 0 });
    }
    const { token } = await handler.createToken({ tenantId: "acme", actor: "user_1" });
    expect(await replica.getStatuses([token])).toEqual([200]);
    expect((await hooks.audit.list({ action: "token.revoked" })).items).toHaveLength(4);
  });

  test("a cached credential costs no query, and is not trusted once the revocation tag cannot be read", async ({
    open,
    database,
  }) => {
    freezeMonotonicClock();
    let queryCount = 0;
    let isDown = false;
    const store = interceptStore(database.store(), (_name, run) => {
      queryCount++;
      return isDown ? Promise.reject(new Error("injected fault")) : run();
    });
    const hooks = await open({ store });
    const { handler, getStatuses } = await startHandler(hooks);
    const { key } = await hooks.apiKeys.create({ name: "billing", scopes: ["read"] });
    const { token } = await handler.createToken({ tenantId: "acme" });
    const bearers = Array.from({ length: 20 }, (_, index) => (index % 2 ? key : token));
    await getStatuses(bearers);
    queryCount = 0;
    expect(await getStatuses(bearers)).toEqual(bearers.map(() => 200));
    expect(queryCount).toBe(0);
    vi.advanceTimersByTime(1_000);
    await getStatuses(bearers);
    expect(queryCount).toBe(1);

    vi.advanceTimersByTime(1_000);
    isDown = true;
    expect(await getStatuses([key, token])).toEqual([500, 500]);
    isDown = false;
    expect(await getStatuses([key, token])).toEqual([200, 200]);
  });

  test("a tenant's key publishes large events to that tenant only", async ({ hooks }) => {
    const { base } = await startHandler(hooks);
    const { key } = await hooks.apiKeys.create({ name: "billing", scopes: ["publish"], tenantId: "acme" });
    const call = createClient(base, key);
    const event = { type: "a", data: "x".repeat(300_000) };
    expect((await call("POST /v1/events", event)).status).toBe(202);
    const foreign = { type: "a", data: 1, tenantId: "globex" };
    expect(await call("POST /v1/events", foreign)).toMatchObject(matchProblem(403, "FORBIDDEN"));
    expect((await call("POST /v1/events/batch", { events: [event, foreign] })).status).toBe(400);
    expect((await hooks.events.list()).items).toMatchObject([{ tenantId: "acme" }]);
  });

  test("a key with the manage scope cannot obtain a secret by repeating a creation, or publish through a test", async ({
    hooks,
    receiver,
  }) => {
    const { base } = await startHandler(hooks);
    const call = createClient(base, (await hooks.apiKeys.create({ name: "sync", scopes: ["manage"] })).key);
    const forbidden = matchProblem(403, "FORBIDDEN");
    await hooks.endpoints.create({ url: receiver.url, externalId: "existing" });
    expect(await call("POST /v1/endpoints", { url: receiver.url, externalId: "existing" })).toMatchObject(forbidden);

    const createOwnEndpoint = () => call("POST /v1/endpoints", { url: receiver.url, externalId: "own" });
    const { id, secret } = (await createOwnEndpoint()).body;
    expect((await createOwnEndpoint()).body).toMatchObject({ id, secret });
    await hooks.endpoints.rotateSecret(id);
    expect(await createOwnEndpoint()).toMatchObject(forbidden);
    expect(await call(`POST /v1/endpoints/${id}/test`, { data: {} })).toMatchObject(forbidden);
  });

  test("invalid input names its field and changes nothing", async ({ hooks }) => {
    const { handler, base, getStatuses } = await startHandler(hooks);
    const { key } = await hooks.apiKeys.create({ name: "billing", scopes: ["read"] });
    const { id, token } = await handler.createToken({ tenantId: "acme" });
    const valid = { name: "other", scopes: ["read"] };
    for (const [path, call] of [
      ["name", () => hooks.apiKeys.create({ ...valid, name: " " })],
      ["scopes", () => hooks.apiKeys.create({ ...valid, scopes: [] })],
      ["tenantId", () => hooks.apiKeys.create({ ...valid, tenantId: undefined })],
      ["expiresIn", () => hooks.apiKeys.create({ ...valid, expiresIn: "soon" })],
      ["actor", () => handler.createToken({ tenantId: "acme", actor: "" })],
      ["tenantId", () => handler.revokeTokens({ actor: "tenant" })],
      ["actor", () => handler.revokeTokens({ tenantId: "acme", actor: undefined })],
      ["id", () => handler.revokeTokens({ id, tenantId: "acme" })],
      ["id", () => handler.revokeTokens({ id: token })],
    ] as const) {
      await expect(call(), String(call)).rejects.toMatchObject({ code: "INVALID_INPUT", issues: [{ path }] });
    }
    await expect(hooks.apiKeys.revoke(key)).rejects.toThrow("not the key");
    const revocation = await createClient(base, OPERATOR_KEY)("POST /v1/tokens/revoke", {
      tenantId: "acme",
      actor: null,
    });
    expect(revocation).toMatchObject(matchProblem(400, "INVALID_INPUT"));
    expect(await getStatuses([key, token])).toEqual([200, 200]);
    expect((await hooks.audit.list()).items).toHaveLength(2);
  });

  test("the app's own login names the actor", async ({ hooks, receiver }) => {
    const handler = createHandler(hooks, { authorize: () => ({ role: "tenant", tenantId: "acme", actor: "user_42" }) });
    const call = createClient(await listen(handler.node));
    await call("POST /v1/endpoints", { url: receiver.url });
    expect((await call("GET /v1/audit")).body.items).toMatchObject([
      { actor: "user_42", via: "login", role: "tenant" },
    ]);
  });

  test("maintenance deletes only expired tokens", async ({ hooks, database }) => {
    const { handler } = await startHandler(hooks);
    const { id } = await handler.createToken({ tenantId: "acme" });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 86_400_000 });
    await handler.createToken({ tenantId: "acme" });
    vi.useRealTimers();
    await hooks.drain();
    expect(await database.query("select id from hooklane.tokens")).toEqual([{ id }]);
  });
});
