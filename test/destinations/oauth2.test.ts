import { generateEncryptionKey } from "hooklane";
import { createVerifier } from "hooklane/receiver";
import { createReceiver, type Reply } from "hooklane/testing";
import { expect, onTestFinished, vi } from "vitest";
import { captureError } from "../support/capture-error.ts";
import { collectNotices, onEachDatabase, onSqlite } from "../support/fixtures.ts";
import { createLookup } from "./http/servers.ts";
import { createEvents, deliverEvent, getDelivery } from "./queue/support.ts";

const CLIENT_SECRET = "s3cret_value-with.:+%";

const toJsonReply = (body: object, status = 200): Reply => ({ status, body: JSON.stringify(body) });

/** Issues `access-token-1`, `access-token-2` and so on. */
async function startTokenServer(fields: object = { expires_in: 3_600 }) {
  const server = await createReceiver();
  onTestFinished(server.close);
  const issueToken = () =>
    toJsonReply({ access_token: `access-token-${server.requests.length}`, token_type: "Bearer", ...fields });
  server.replyWith(issueToken);
  const oauth2 = { tokenUrl: `${server.url}/token`, clientId: "shop-client", clientSecret: CLIENT_SECRET };
  return { server, issueToken, oauth2 };
}

const getAuthorizations = ({ requests }) => requests.map(({ headers }) => headers.authorization);

onEachDatabase((test) => {
  test("concurrent deliveries share one token", async ({ hooks, receiver }) => {
    const { server, oauth2 } = await startTokenServer();
    const scopes = ["hooks.write  hooks.read", "hooks.write"];
    const { secret } = await hooks.endpoints.create({ url: receiver.url, oauth2: { ...oauth2, scopes } });
    await hooks.sendMany(createEvents(50));
    await hooks.drain();
    expect(getAuthorizations(receiver)).toEqual(Array(50).fill("Bearer access-token-1"));
    await createVerifier({ secrets: [secret] }).verify(receiver.requests[0].body, receiver.requests[0].headers);
    expect(server.requests).toMatchObject([
      {
        path: "/token",
        body: "scope=hooks.write+hooks.read&grant_type=client_credentials",
        headers: {
          authorization: `Basic ${btoa("shop-client:s3cret_value-with.%3A%2B%25")}`,
          "content-type": "application/x-www-form-urlencoded;charset=UTF-8",
        },
      },
    ]);
  });

  test("the client secret is encrypted, redacted, resealed, and dropped on delete", async ({
    open,
    database,
    receiver,
  }) => {
    const [oldKey, newKey] = [generateEncryptionKey(), generateEncryptionKey()];
    const { server, oauth2 } = await startTokenServer();
    const readStored = async () => JSON.stringify(await database.query("select settings from hooklane.revisions"));
    const hooks = await open({ encryptionKeys: [oldKey] });
    const endpoint = await hooks.endpoints.create({ url: receiver.url, oauth2 });
    const defaults = { scopes: [], audience: null, authMethod: "client_secret_basic" };
    expect(endpoint.oauth2).toEqual({ ...oauth2, ...defaults, clientSecret: "********" });
    await hooks.endpoints.update(endpoint.id, {
      oauth2: { ...endpoint.oauth2, audience: "api", authMethod: "client_secret_post" },
    });
    expect(await readStored()).not.toContain("s3cret");
    await (await open({ encryptionKeys: [newKey, oldKey] })).reseal();
    expect((await deliverEvent(await open({ encryptionKeys: [newKey] }))).status).toBe("delivered");
    expect(Object.fromEntries(new URLSearchParams(server.requests[0].body))).toEqual({
      grant_type: "client_credentials",
      audience: "api",
      client_id: "shop-client",
      client_secret: CLIENT_SECRET,
    });
    expect(await readStored()).toContain("clientSecret");
    await hooks.endpoints.delete(endpoint.id);
    expect(await readStored()).not.toContain("clientSecret");
  });
});

onSqlite((test) => {
  test("a token is renewed before it expires, and kept across other updates", async ({ hooks, receiver }) => {
    const { oauth2 } = await startTokenServer({ expires_in: "600" });
    const { id } = await hooks.endpoints.create({ url: receiver.url, oauth2 });
    const { now } = Date;
    const spy = vi.spyOn(Date, "now");
    onTestFinished(() => spy.mockRestore());
    await hooks.start();
    for (const elapsedSeconds of [0, 400, 545]) {
      spy.mockImplementation(() => now() + elapsedSeconds * 1_000);
      await hooks.endpoints.update(id, { description: String(elapsedSeconds) });
      await deliverEvent(hooks);
    }
    expect(getAuthorizations(receiver)).toEqual([1, 1, 2].map((number) => `Bearer access-token-${number}`));
  });

  test("a 401 renews the token once and resends within the same attempt", async ({ hooks, receiver }) => {
    const { server, oauth2 } = await startTokenServer();
    await hooks.endpoints.create({ url: receiver.url, oauth2 });
    receiver.replyWith(({ headers }) => (headers.authorization === "Bearer access-token-1" ? 401 : 204));
    const sent = await hooks.sendMany(createEvents(20, () => ({ data: "x".repeat(20_000) })));
    await hooks.drain();
    expect(server.requests).toHaveLength(2);
    for (const { id } of sent) expect(await getDelivery(hooks, id)).toMatchObject({ status: "delivered", attempts: 1 });
    expect(receiver.requests.filter(({ body }) => body.length < 20_000)).toEqual([]);
  });

  test("a receiver that rejects every token causes one renewal, and no token is stored", async ({
    hooks,
    receiver,
  }) => {
    const { server, oauth2 } = await startTokenServer();
    await hooks.endpoints.create({ url: receiver.url, oauth2, ordered: true, retry: { statuses: [] } });
    receiver.replyWith(({ headers: { authorization = "" } }) => ({
      status: 401,
      body: `Invalid: ${authorization}`,
      headers: { "x-echo": authorization },
    }));
    const sent = await hooks.sendMany(createEvents(5));
    await hooks.drain();
    expect([server.requests.length, receiver.requests.length]).toEqual([2, 6]);
    const delivery = await getDelivery(hooks, sent[0].id);
    expect(delivery).toMatchObject({ status: "failed", lastAttempt: { responseBody: "Invalid: Bearer ********" } });
    expect(JSON.stringify([delivery, await hooks.deliveries.attempts(delivery.id)])).not.toContain("access-token");
  });

  test.for([
    [
      toJsonReply({ error: "invalid_client", error_description: CLIENT_SECRET }, 401),
      "HTTP 401 Unauthorized (invalid_client)",
    ],
    [{ status: 302, headers: { location: "/other" } }, "HTTP 302 Found; redirects are not followed"],
    [{ status: 200, body: "<html>" }, "The response has no access_token"],
    [toJsonReply({ access_token: "a\r\nb", token_type: "bearer" }), "The response is not a valid Bearer token"],
    [toJsonReply({ access_token: "a", token_type: "mac" }), "The response is not a valid Bearer token"],
    ["drop", "The connection was closed without a valid response"],
  ] as [Reply, string][])(
    "the token response %j is retried later",
    async ([reply, error], { hooks, receiver, clock }) => {
      const { server, issueToken, oauth2 } = await startTokenServer();
      server.replyWith(reply, issueToken);
      await hooks.endpoints.create({ url: receiver.url, oauth2 });
      const { eventId, ...delivery } = await deliverEvent(hooks);
      expect(delivery).toMatchObject({
        status: "pending",
        lastAttempt: { error: `The OAuth2 token request failed: ${error}` },
      });
      expect(receiver.requests).toEqual([]);
      await clock.advance("1h");
      await hooks.drain();
      expect(receiver.ids()).toEqual([eventId]);
    },
  );

  test("a long token with unusual members is accepted, whatever responseChars is", async ({ open, receiver }) => {
    const hooks = await open({ limits: { responseChars: 0 } });
    const access_token = "t".repeat(8_000);
    const { oauth2 } = await startTokenServer({
      access_token,
      token_type: undefined,
      id_token: "a.b.c",
      scope: ["a"],
      refresh_token: null,
    });
    await hooks.endpoints.create({ url: receiver.url, oauth2 });
    await deliverEvent(hooks);
    expect(getAuthorizations(receiver)).toEqual([`Bearer ${access_token}`]);
  });

  test("a hanging token server gets one request, and delays no other endpoint", async ({ open, receiver }) => {
    const hooks = await open({ timeout: "5m" });
    const { server, oauth2 } = await startTokenServer();
    server.replyWith("hang");
    const { id } = await hooks.endpoints.create({ url: receiver.url, oauth2 });
    await hooks.endpoints.create({ url: receiver.url, oauth2: (await startTokenServer()).oauth2 });
    const delivered = collectNotices(hooks, "delivery.delivered");
    await hooks.sendMany(createEvents(50));
    await hooks.start();
    await delivered.next(50);
    expect(await server.waitFor(1)).toHaveLength(1);
    await hooks.stop({ timeout: 0 });
    expect((await hooks.deliveries.list({ endpointId: id })).items.map(({ attempts }) => attempts)).toEqual(
      Array(50).fill(0),
    );
  });

  test("the endpoint's timeout covers the token request", async ({ hooks, receiver }) => {
    const { server, oauth2 } = await startTokenServer();
    server.replyWith("hang");
    await hooks.endpoints.create({ url: receiver.url, oauth2, timeout: 100 });
    expect((await deliverEvent(hooks)).lastAttempt?.error).toMatch(/^The OAuth2 token request failed: Timed out/);
  });

  test("the token URL passes the address guard when it is saved and when it connects", async ({ open, receiver }) => {
    const { server, oauth2 } = await startTokenServer();
    let address = "127.0.0.1";
    const lookup = createLookup((name) => [name === "auth.test" ? address : "127.0.0.2"]);
    const hooks = await open({ network: { allowHttp: true, allowPrivate: ["127.0.0.2/32"], lookup } });
    const tokenUrl = oauth2.tokenUrl.replace("127.0.0.1", "auth.test");
    const input = { url: receiver.url.replace("127.0.0.1", "receiver.test"), oauth2: { ...oauth2, tokenUrl } };
    expect(await captureError(() => hooks.endpoints.create(input))).toMatchObject({
      code: "INVALID_URL",
      issues: [{ path: "oauth2.tokenUrl", reason: "loopback" }],
    });
    address = "127.0.0.2";
    await hooks.endpoints.create(input);
    address = "127.0.0.1";
    expect((await deliverEvent(hooks)).lastAttempt).toMatchObject({
      failureKind: "url_validation",
      validationReason: "loopback",
    });
    expect(server.requests).toEqual([]);
  });

  test("the verification challenge has the token", async ({ hooks, receiver }) => {
    const { id } = await hooks.endpoints.create({ url: receiver.url, oauth2: (await startTokenServer()).oauth2 });
    await hooks.endpoints.verify(id);
    expect(getAuthorizations(receiver)).toEqual(["Bearer access-token-1"]);
  });

  test("invalid settings name their field, and null removes oauth2", async ({ hooks, receiver }) => {
    const { oauth2 } = await startTokenServer();
    const { id } = await hooks.endpoints.create({ url: receiver.url, oauth2 });
    const redacted = { ...oauth2, clientSecret: "********" };
    for (const [changes, path, reason] of [
      [{ headers: { Authorization: "Bearer x" } }, "oauth2", "not_allowed"],
      [{ url: receiver.url.replace("//", "//user:password@") }, "oauth2", "not_allowed"],
      [{ oauth2: { ...redacted, tokenUrl: receiver.url } }, "oauth2.clientSecret", "redacted_value"],
      [{ oauth2: { ...redacted, clientId: "other" } }, "oauth2.clientSecret", "redacted_value"],
      [{ oauth2: { ...oauth2, tokenUrl: "auth.example/token" } }, "oauth2.tokenUrl", "parse"],
      [
        { oauth2: { ...oauth2, tokenUrl: oauth2.tokenUrl.replace("//", "//a:s3cret@") } },
        "oauth2.tokenUrl",
        "invalid_value",
      ],
      [{ oauth2: { ...oauth2, clientSecret: " " } }, "oauth2.clientSecret", "too_small"],
      [{ oauth2: { ...oauth2, scopes: "a b" } }, "oauth2.scopes", "invalid_type"],
      [{ oauth2: { ...oauth2, scopes: [1] } }, "oauth2.scopes.0", "invalid_type"],
    ] as const) {
      const error = await captureError(() => hooks.endpoints.update(id, changes as never));
      expect(error, path).toMatchObject({ issues: [{ path, reason }] });
      expect(error.printed).not.toContain("s3cret");
    }
    expect((await hooks.endpoints.update(id, { oauth2: null })).oauth2).toBeNull();
    await deliverEvent(hooks);
    expect(getAuthorizations(receiver)).toEqual([undefined]);
  });
});
