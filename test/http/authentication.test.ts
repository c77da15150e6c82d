import { createHandler } from "hooklane/http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient, listen, matchProblem, OPERATOR_KEY, startApi } from "./support.ts";

describe("options", () => {
  test.each([
    [undefined, "does not start without authentication"],
    [{ operatorKey: undefined }, "does not start without authentication"],
    [{ metricsKey: OPERATOR_KEY }, "does not start without authentication"],
    [{ operatorKey: "" }, "16 or more"],
    [{ operatorKey: "secret" }, "16 or more"],
    [{ operatorKey: OPERATOR_KEY, basepath: "/x" }, "basepath"],
    [{ operatorKey: OPERATOR_KEY, basePath: "webhooks" }, "must be a path"],
    [{ operatorKey: OPERATOR_KEY, portal: { color: "red;" } }, "hexadecimal"],
    [{ operatorKey: OPERATOR_KEY, portal: true }, "portal: must be an object, or false"],
    [{ operatorKey: OPERATOR_KEY, portal: { frameAncestors: "https://a.test" } }, /frameAncestors: .*expected array/],
    [{ operatorKey: OPERATOR_KEY, eventTypes: { paid: { example: { at: new Date(0) } } } }, "paid.example.at"],
    [{ operatorKey: OPERATOR_KEY, publicUrl: "https://a.test:port" }, "publicUrl: must be a URL"],
    [{ operatorKey: OPERATOR_KEY, trustedOrigins: ["https://*.a.test"] }, "must be one origin"],
    [{ operatorKey: OPERATOR_KEY, tenants: { filters: ["missing"] } }, '"missing"'],
  ])("%j is rejected", async (options, cause) => {
    const { hooks } = await startApi();
    expect(() => createHandler(hooks, options)).toThrow(cause);
  });

  test("a wrong key of the correct length is rejected", async () => {
    const { base } = await startApi();
    for (const last of ["x", "é"]) {
      expect((await createClient(base, OPERATOR_KEY.slice(0, -1) + last)("GET /v1/session")).status).toBe(401);
    }
  });

  test("a key read from a file works without its newline", async () => {
    const { operator } = await startApi({ operatorKey: `${OPERATOR_KEY}\r\n` });
    expect((await operator("GET /v1/session")).body).toMatchObject({ role: "operator", tenantId: null });
  });
});

describe("tokens", () => {
  test("a link has its token in the fragment, and any handler with the secret and the database accepts it", async () => {
    const issuer = await startApi({ publicUrl: "https://app.example.com/webhooks/" });
    const { token, url, expiresAt } = await issuer.handler.createToken({ tenantId: "büro/1", readOnly: true });
    expect(url).toBe(`https://app.example.com/webhooks/portal#token=${token}`);

    const base = await listen(
      createHandler(issuer.hooks, { operatorKey: OPERATOR_KEY, portal: { name: "Shop", color: "#0f766e" } }).node,
    );
    expect((await createClient(base, token)("GET /v1/session")).body).toMatchObject({
      role: "tenant",
      tenantId: "büro/1",
      readOnly: true,
      expiresAt: expiresAt.toISOString(),
      branding: { name: "Shop", color: "#0f766e" },
    });
  });

  test.each([{}, { tenantId: undefined }, { tenantId: null }, { tenantId: "" }, { tenantId: "a", operator: true }])(
    "%o creates no token",
    async (input) => {
      const { handler } = await startApi();
      await expect(handler.createToken(input)).rejects.toMatchObject({ code: "INVALID_INPUT" });
    },
  );

  test("over HTTP only tenant tokens are created, and none outlives the requesting token", async () => {
    const { base, handler } = await startApi();
    const parent = await handler.createToken({ operator: true, expiresIn: "10m" });
    const call = createClient(base, parent.token);
    expect((await call("POST /v1/tokens", { tenantId: "acme", expiresIn: "7d" })).body).toMatchObject({
      expiresAt: parent.expiresAt.toISOString(),
    });
    expect((await call("POST /v1/tokens", { tenantId: "acme", expiresIn: "8d" })).status).toBe(400);
    expect((await call("POST /v1/tokens", { operator: true })).status).toBe(400);
  });

  test("a token whose claims were edited is rejected, and not echoed", async () => {
    const { base, handler } = await startApi();
    const [head, , signature] = (await handler.createToken({ tenantId: "acme" })).token.split(".");
    const claims = Buffer.from('{"tenantId":null,"readOnly":false,"exp":9999999999}').toString("base64url");
    const response = await createClient(base, `${head}.${claims}.${signature}`)("GET /v1/session");
    expect(response).toMatchObject(matchProblem(401, "UNAUTHENTICATED"));
    expect(response.headers.get("www-authenticate")).toBe("Bearer");
    expect(response.text).not.toContain(signature);
  });

  test.each(["token", "access_token"])("?%s= does not authenticate", async (name) => {
    const { base, logs } = await startApi();
    expect((await createClient(base)(`GET /v1/session?${name}=${OPERATOR_KEY}`)).status).toBe(401);
    expect(logs).toEqual([]);
  });

  test("every key of a list is accepted, and tokens outlive a change of the signing key", async () => {
    const nextKey = "the-next-operator-key";
    const { hooks, handler } = await startApi();
    const { token } = await handler.createToken({ tenantId: "acme" });
    const getStatuses = async (options) => {
      const base = await listen(createHandler(hooks, options).node);
      const calls = [OPERATOR_KEY, nextKey, token].map((bearer) => createClient(base, bearer)("GET /v1/session"));
      return (await Promise.all(calls)).map(({ status }) => status);
    };
    expect(await getStatuses({ operatorKey: [nextKey, OPERATOR_KEY] })).toEqual([200, 200, 200]);
    expect(await getStatuses({ operatorKey: [nextKey] })).toEqual([401, 200, 401]);
    expect(await getStatuses({ operatorKey: nextKey, tokenSecret: [nextKey, OPERATOR_KEY] })).toEqual([401, 200, 200]);
  });

  // Under `next start`, request.url names the listening address. These requests are passed in, not sent.
  test.each([
    [{ host: "app.test" }, "http://app.test/portal#"],
    [
      { host: "10.0.0.1", "x-forwarded-host": "app.test, proxy", "x-forwarded-proto": "https" },
      "https://app.test/portal#",
    ],
    [{ host: "localhost:3000", "x-forwarded-for": "::1" }, "http://localhost:3000/portal#"],
    [{ host: "localhost:3000", "x-forwarded-for": "192.0.2.1" }, "publicUrl"],
    [{ host: "app.test", "x-forwarded-proto": "javascript" }, "publicUrl"],
  ])("with the headers %j, the response to POST /v1/tokens contains %s", async (headers, expected) => {
    const { handler } = await startApi();
    vi.stubEnv("NODE_ENV", "production");
    onTestFinished(() => vi.unstubAllEnvs());
    const request = new Request("http://localhost:3000/v1/tokens", {
      method: "POST",
      headers: { ...headers, authorization: `Bearer ${OPERATOR_KEY}` },
      body: '{"tenantId":"acme"}',
    });
    expect(await (await handler.fetch(request)).text()).toContain(expected);
  });

  test("without a secret, creating a token names the option", async () => {
    const handler = createHandler((await startApi()).hooks, { authorize: () => null });
    await expect(handler.createToken({ tenantId: "acme" })).rejects.toThrow("tokenSecret");
  });
});

describe("authorize", () => {
  const authorizeByCookie = (request) =>
    request.headers.get("cookie") === "user=ann" && { role: "tenant", tenantId: "acme" };

  test("is called when there is no key or token, and never for an invalid token", async () => {
    const { base } = await startApi({ authorize: authorizeByCookie });
    const fetchSession = (token, cookie) => createClient(base, token, { cookie })("GET /v1/session");
    expect((await fetchSession(undefined, "user=ann")).body).toMatchObject({ tenantId: "acme", expiresAt: null });
    expect((await fetchSession("the-apps-own-bearer", "user=ann")).status).toBe(200);
    expect((await fetchSession(undefined, "user=bob")).status).toBe(401);
    expect((await fetchSession("hlt_stale", "user=ann")).status).toBe(401);
  });

  test.each([true, {}, { role: "tenant" }, { role: "tenant", tenantId: null }, { role: "operator", tenantId: "a" }])(
    "returning %j grants nothing",
    async (principal) => {
      const { base, logs } = await startApi({ authorize: () => principal });
      expect(await createClient(base)("GET /v1/endpoints")).toMatchObject(matchProblem(500, "INTERNAL"));
      expect(logs).toMatchObject([{ message: expect.stringContaining("invalid principal") }]);
    },
  );

  test("an error that quotes the credentials is logged without them", async () => {
    const authorize = ({ headers }) => {
      throw new Error(`no session for ${headers.get("authorization")} or ${headers.get("cookie")}`);
    };
    const { base, logs } = await startApi({ authorize });
    const response = await createClient(base, "private-bearer-value", { cookie: "a=1; sid=private-cookie-value" })(
      "GET /v1/events?type=private-query",
    );
    expect(logs).toMatchObject([
      { operation: "listEvents", status: 500, message: expect.stringMatching("no session") },
    ]);
    expect(JSON.stringify(logs)).not.toContain("private");
    expect(response.text).not.toContain("no session");
  });

  test.each([
    [{ "sec-fetch-site": "cross-site", origin: "https://other.test" }, 403],
    [{ "sec-fetch-site": "same-site", origin: "https://blog.app.test" }, 403],
    [{ "sec-fetch-site": "cross-site" }, 403],
    [{ origin: "http://other.test" }, 403],
    [{ origin: "null" }, 403],
    [{ "sec-fetch-site": "same-origin", origin: "https://behind-a-proxy.test" }, 200],
    [{ "sec-fetch-site": "cross-site", origin: "https://admin.test" }, 200],
    [{ origin: "own" }, 200],
    [{}, 200],
  ])("a write with a cookie and %j gets %i", async (headers, status) => {
    const { base } = await startApi({ authorize: authorizeByCookie, trustedOrigins: ["https://admin.test/"] });
    const sent = { cookie: "user=ann", ...(headers.origin === "own" ? { origin: base } : headers) };
    expect((await createClient(base)("POST /v1/deliveries/retry-failed", undefined, sent)).status).toBe(status);
  });
});
