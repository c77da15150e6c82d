import { afterEach, describe, expect, test, vi } from "vitest";
import { createRateLimiter } from "../../src/http/rate-limits.ts";
import { redactAddresses } from "../../src/http/tenant-view.ts";
import { matchProblem, startApi, startApiWithEndpoint } from "./support.ts";

const forbidden = matchProblem(403, "FORBIDDEN");
const functions = { filters: { kept: () => true, offered: () => true }, transforms: { kept: () => ({}) } };

afterEach(() => vi.useRealTimers());

describe("fields that a tenant may set", () => {
  test.each([
    { filter: "kept" },
    { filter: null },
    { transform: "kept" },
    { retry: { maxAttempts: 1_000 } },
    { timeout: "5m" },
    { concurrency: 1_000 },
    { rateLimit: null },
    { ordered: true },
    { signing: "v1" },
    { requireVerification: false },
    { metadata: {} },
  ])("%j is reserved for the operator", async (fields) => {
    const { acme, operator, path, receiver } = await startApiWithEndpoint({}, functions);
    expect(await acme("POST /v1/endpoints", { url: receiver.url, ...fields })).toMatchObject(forbidden);
    expect(await acme(`PATCH ${path}`, fields)).toMatchObject(forbidden);
    expect((await operator(`PATCH ${path}`, fields)).status).toBe(200);
  });

  test("the operator can allow specific fields and filters", async () => {
    const tenants = { fields: ["url", "ordered"], filters: ["offered"] };
    const { acme, operator, path, endpoint } = await startApiWithEndpoint({ tenants }, functions);
    expect((await acme("GET /v1/session")).body).toMatchObject({
      endpointFields: ["url", "ordered", "filter"],
      filters: ["offered"],
      transforms: [],
    });
    const changes = { ordered: true, filter: "offered" };
    expect((await acme(`PATCH ${path}`, changes)).body).toMatchObject(changes);
    expect(await acme(`PATCH ${path}`, { filter: "kept" })).toMatchObject(forbidden);
    expect(await acme(`POST ${path}/rotate-secret`, { secret: endpoint.secret })).toMatchObject(forbidden);
    await operator(`PATCH ${path}`, { filter: "kept" });
    expect(await acme(`PATCH ${path}`, { filter: null })).toMatchObject(forbidden);
  });

  test("tenantId cannot be another tenant or null", async () => {
    const { acme, receiver } = await startApiWithEndpoint();
    for (const tenantId of ["globex", null]) {
      expect(await acme("POST /v1/endpoints", { url: receiver.url, tenantId })).toMatchObject(forbidden);
    }
    expect(await acme("GET /v1/events?tenantId=globex")).toMatchObject(forbidden);
    expect(await acme("GET /v1/endpoints?withoutTenant=true")).toMatchObject(forbidden);
    expect((await acme("GET /v1/endpoints?tenantId=acme")).body.items).toHaveLength(1);
  });

  test("a test event sends the catalogue's example, never the tenant's data", async () => {
    const { acme, path, drainBodies } = await startApiWithEndpoint({
      eventTypes: { paid: { example: { amount: 5 } } },
    });
    expect(await acme(`POST ${path}/test`, { type: "paid", data: { amount: 1e6 } })).toMatchObject(forbidden);
    await acme(`POST ${path}/test`, { type: "paid" });
    expect((await drainBodies()).map((body) => JSON.parse(body))).toMatchObject([
      { type: "paid", data: { amount: 5 } },
    ]);
  });

  test("maxEndpoints limits concurrent creations", async () => {
    const { acme, operator, receiver } = await startApiWithEndpoint({ tenants: { maxEndpoints: 2 } });
    const endpoint = { url: receiver.url, tenantId: "acme" };
    const responses = await Promise.all(Array.from({ length: 5 }, () => acme("POST /v1/endpoints", endpoint)));
    expect(responses.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409, 409]);
    expect((await operator("POST /v1/endpoints", endpoint)).status).toBe(201);
  });
});

describe("re-enabling by a tenant", () => {
  test("is forbidden after the operator's disable", async () => {
    const { acme, operator, path, receiver, drainBodies } = await startApiWithEndpoint();
    await operator(`POST ${path}/disable`, { reason: "suspected fraud" });
    for (const action of ["enable", "pause", "resume", "verify", "test"]) {
      expect(await acme(`POST ${path}/${action}`)).toMatchObject(forbidden);
    }
    expect((await acme(`PATCH ${path}`, { url: `${receiver.url}?new` })).body).toMatchObject({ state: "disabled" });
    expect(await drainBodies()).toEqual([]);
  });

  test("cannot undo a concurrent disable by the operator", async () => {
    const { acme, operator, path } = await startApiWithEndpoint();
    for (let round = 0; round < 10; round++) {
      await operator(`POST ${path}/enable`);
      const enable = () => acme(`POST ${path}/enable`);
      await Promise.all([enable(), operator(`POST ${path}/disable`), enable()]);
      expect((await operator(`GET ${path}`)).body.state).toBe("disabled");
    }
  });

  test("is allowed after a 410 response disabled the endpoint", async () => {
    const { acme, path, receiver, deliver } = await startApiWithEndpoint();
    receiver.replyWith(410);
    await deliver();
    expect((await acme(`GET ${path}`)).body).toMatchObject({ state: "disabled", stateCause: "gone" });
    expect((await acme(`POST ${path}/enable`)).body).toMatchObject({ state: "active" });
  });
});

describe("redaction for tenants", () => {
  test("hides the operator's filter, metadata and reason", async () => {
    const filters = { "private-filter": () => false };
    const { acme, operator, path, deliver } = await startApiWithEndpoint({}, { filters });
    await operator(`PATCH ${path}`, { filter: "private-filter", metadata: { plan: "private-plan" } });
    const filtered = await deliver();
    await operator(`POST ${path}/disable`, { reason: "private-reason" });
    const missed = await deliver();
    expect((await operator(`GET ${path}`)).text.match(/private-/g)).toHaveLength(3);
    for (const line of [
      `GET ${path}`,
      `PATCH ${path}`,
      `POST ${path}/rotate-secret`,
      "GET /v1/endpoints",
      "GET /v1/deliveries",
      "GET /v1/session",
      `GET /v1/events/${filtered.eventId}/explain`,
      `GET /v1/events/${missed.eventId}/explain`,
    ]) {
      expect(await acme(line)).toMatchObject({ status: 200, text: expect.not.stringContaining("private-") });
    }
  });

  test.each(["filter", "transform"])("hides the name and the error of a failing %s", async (field) => {
    const throwPrivateError = () => {
      throw new Error('duplicate key ("private-customer")\nin private-table');
    };
    const { acme, operator, path, deliver } = await startApiWithEndpoint(
      {},
      { [`${field}s`]: { "private-fn": throwPrivateError } },
    );
    await operator(`PATCH ${path}`, { [field]: "private-fn" });
    const { eventId, deliveryId } = await deliver();
    const delivery = `/v1/deliveries/${deliveryId}`;
    for (const route of ["/v1/deliveries", delivery, `${delivery}/attempts`, `/v1/events/${eventId}/explain`]) {
      expect((await operator(`GET ${route}`)).text).toMatch(/private-fn.*private-customer/);
      const { text } = await acme(`GET ${route}`);
      expect(text).toContain(`endpoint's ${field} failed`);
      expect(text).not.toContain("private");
    }
  });

  test("hides other tenants' identifiers in a broadcast", async () => {
    const { acme, operator, hooks, endpoint, receiver } = await startApiWithEndpoint();
    const other = await hooks.endpoints.create({ tenantId: "globex", url: `${receiver.url}?globex` });
    const { id } = await hooks.broadcast({
      type: "notice",
      data: {},
      endpointIds: [endpoint.id, other.id],
      subject: "globex-user",
      idempotencyKey: "globex-key",
      correlationId: "globex-order",
    });
    await hooks.drain();
    const event = `/v1/events/${id}`;
    for (const line of ["GET /v1/events", "GET /v1/deliveries", `GET ${event}`, `GET ${event}/explain`]) {
      const { text } = await acme(line);
      expect(text).toMatch(new RegExp(`${id}|${endpoint.id}`));
      expect(text).not.toMatch(new RegExp(`globex|${other.id}`));
    }
    for (const foreignFilter of ["idempotencyKey=globex-key", "correlationId=globex-order"]) {
      for (const line of [`GET /v1/events?${foreignFilter}`, `GET /v1/deliveries?${foreignFilter}`]) {
        expect((await operator(line)).body.items).not.toEqual([]);
        expect((await acme(line)).body.items).toEqual([]);
      }
    }
    expect((await acme(`POST ${event}/replay`)).body.endpointIds).toEqual([endpoint.id]);
  });

  test("hides a broadcast that targets other tenants", async () => {
    const { acme, hooks, endpoint, receiver } = await startApiWithEndpoint();
    const other = await hooks.endpoints.create({ tenantId: "globex", url: receiver.url });
    const { id } = await hooks.broadcast({ type: "notice", data: {}, endpointIds: [other.id] });
    await hooks.drain();
    expect((await acme("GET /v1/events")).body.items).toEqual([]);
    expect((await acme(`GET /v1/events/${id}`)).status).toBe(404);
    expect((await acme(`GET /v1/events/${id}/explain`)).status).toBe(404);
    expect((await acme(`POST /v1/events/${id}/replay`, { endpointIds: [endpoint.id] })).status).toBe(404);
  });

  test.each([
    ["that the guard rejected", "127.0.0.9"],
    ["that a client's error names", "127.0.0.1"],
  ])("hides an address %s", async (_name, later) => {
    let address = "127.0.0.1";
    const lookup = (_host, _options, response) => response(null, [{ address, family: 4 }]);
    // No connection is opened: the client only reports a failure.
    const httpClient = { post: async () => ({ success: false, latencyMs: 1, error: "ECONNREFUSED 127.0.0.9:443" }) };
    const network = { allowPrivate: ["127.0.0.1/32"], allowHttp: true, lookup };
    const { acme, operator, path, deliver } = await startApiWithEndpoint({}, { network, httpClient });
    await operator(`PATCH ${path}`, { url: "https://receiver.test/" });
    address = later;
    const { eventId, deliveryId } = await deliver();
    expect((await operator(`GET /v1/deliveries/${deliveryId}`)).body.lastAttempt).toMatchObject(
      later === "127.0.0.9" ? { resolvedIp: later } : { error: expect.stringContaining("127.0.0.9") },
    );
    for (const line of [
      "GET /v1/deliveries",
      `GET /v1/deliveries/${deliveryId}`,
      `GET /v1/deliveries/${deliveryId}/attempts`,
      `GET /v1/events/${eventId}/explain`,
      `POST ${path}/verify`,
    ]) {
      expect(await acme(line)).toMatchObject({ status: 200, text: expect.not.stringContaining("127.0.0.9") });
    }
  });

  test.each([
    ["connect ECONNREFUSED 10.1.2.3:443", "connect ECONNREFUSED [hidden]:443"],
    ["connect ETIMEDOUT fd00:1:2:3:4:5:6:7:8443", "connect ETIMEDOUT [hidden]"],
    ["connect ECONNREFUSED ::1:54321", "connect ECONNREFUSED [hidden]"],
    ["to [fd00::1]:443 and ::ffff:10.0.0.1.", "to [[hidden]]:443 and [hidden]."],
    ["at 2027-01-31T09:00:00Z or 09:00:00, from 192.0.2.1", "at 2027-01-31T09:00:00Z or 09:00:00, from 192.0.2.1"],
  ])("%s is shown as %s", (text, shown) => {
    expect(redactAddresses(text, "https://192.0.2.1/hooks")).toBe(shown);
  });
});

describe("rate limits", () => {
  const ID = "00000000-0000-7000-8000-000000000000";

  test.each([
    ["tests", `POST /v1/endpoints/${ID}/test`, `POST /v1/endpoints/${ID}/verify`],
    ["replays", `POST /v1/events/${ID}/replay`, `POST /v1/deliveries/${ID}/retry`],
    ["recoveries", `POST /v1/endpoints/${ID}/recover`, "POST /v1/deliveries/retry-failed"],
    ["requests", "GET /v1/events", "GET /v1/session"],
  ])("%s are counted for each tenant, over all of its tokens", async (limit, first, second) => {
    const { acme, createTenantClient, operator } = await startApi({ tenants: { rateLimits: { [limit]: 1 } } });
    expect((await acme(first)).status).not.toBe(429);
    const rejected = await (await createTenantClient("acme", { expiresIn: "2h" }))(second);
    expect(rejected).toMatchObject(matchProblem(429, "RATE_LIMITED"));
    expect(Number(rejected.headers.get("retry-after"))).toBeGreaterThan(0);
    for (const call of [await createTenantClient("globex"), operator, operator])
      expect((await call(second)).status).not.toBe(429);
  });

  test("a dry run does not count as a recovery", async () => {
    const { acme, path } = await startApiWithEndpoint({ tenants: { rateLimits: { recoveries: 1 } } });
    for (const dryRun of [true, true, false]) expect((await acme(`POST ${path}/recover`, { dryRun })).status).toBe(200);
  });

  test("the window resets after a minute, and the number of tracked tenants is bounded", () => {
    vi.useFakeTimers({ toFake: ["performance"] });
    const consumeRateLimit = createRateLimiter({ requests: 1 });
    consumeRateLimit("acme", "requests");
    vi.advanceTimersByTime(59_000);
    expect(() => consumeRateLimit("acme", "requests")).toThrow("Try again in 1 s");
    vi.advanceTimersByTime(1_000);
    consumeRateLimit("acme", "requests");
    for (let tenant = 0; tenant < 10_000; tenant++) consumeRateLimit(String(tenant), "requests");
    expect(() => consumeRateLimit("acme", "requests")).not.toThrow();
  });
});
