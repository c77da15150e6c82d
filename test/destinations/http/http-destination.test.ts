import { createServer } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { generateSecret } from "../../../src/crypto/secret.ts";
import { getSignatureHeaderNames } from "../../../src/crypto/signature-headers.ts";
import { createHmacSigner } from "../../../src/crypto/signer.ts";
import type { SendResult } from "../../../src/destinations/destination.ts";
import { createHttpDestination } from "../../../src/destinations/http/http-destination.ts";
import { EndpointClient } from "../../../src/endpoints/endpoint-client.ts";
import { authority, issueCertificate } from "./certificates.ts";
import { listen, startHttpServer, startRawServer } from "./servers.ts";

const REDACTED = "********";
const tls = await issueCertificate("receiver.test");

async function createClient(url: string, settings = {}) {
  const destination = createHttpDestination({
    network: { allowPrivate: true, ca: authority.cert },
    responseChars: 100,
  });
  onTestFinished(() => destination.close());
  const defaults = {
    login: null,
    customHeaders: {},
    clientCertificate: undefined,
    successStatuses: [],
    retryStatuses: [429],
  };
  const sender = await destination.createSender({ url, ...defaults, ...settings });
  const senderSpy = vi.spyOn(sender, "send");
  const client = new EndpointClient(sender, () => createHmacSigner([generateSecret()]), [
    getSignatureHeaderNames("webhook"),
  ]);
  const send = (request = {}) =>
    new Promise<SendResult>((resolve) =>
      client.send(
        { eventId: "id", body: "{}", secretsValidAt: 0, timeoutMs: 30_000, isTest: false, ...request },
        resolve,
      ),
    );
  return { send, getLastBody: () => senderSpy.mock.lastCall[0].body };
}

const startServerWith = (status: number, headers = {}) =>
  startHttpServer((_, response) => response.writeHead(status, headers).end());

test.each([
  [204, {}, "accepted", false, null],
  [302, {}, "retryable", false, null],
  [302, { successStatuses: [302] }, "accepted", false, null],
  [400, {}, "rejected", false, null],
  [410, {}, "gone", false, null],
  [410, { retryStatuses: [410] }, "retryable", false, null],
  [429, {}, "retryable", true, 7000],
  [429, { successStatuses: [429] }, "accepted", false, null],
  [500, {}, "retryable", false, null],
  [502, {}, "retryable", true, null],
  [503, {}, "retryable", false, 7000],
  [504, {}, "retryable", true, null],
])("%i with %j is %s", async (status, settings, responseClass, isOverloaded, endpointRetryAfterMs) => {
  const { send } = await createClient((await startServerWith(status, { "retry-after": "7" })).url, settings);
  const failureKind = responseClass === "accepted" ? null : "http_error";
  expect(await send()).toMatchObject({ responseClass, isOverloaded, endpointRetryAfterMs, failureKind });
});

test("a request has an accept header, which a custom header replaces", async () => {
  const server = await startHttpServer();
  for (const customHeaders of [{}, { accept: "text/plain" }])
    await (await createClient(server.url, { customHeaders })).send();
  expect(server.requests.map(({ headers }) => headers.accept)).toEqual(["*/*", "text/plain"]);
});

describe("recorded headers", () => {
  test("are null for an accepted request, unless it is a test", async () => {
    const { send } = await createClient((await startServerWith(200, { server: "nginx" })).url);
    expect(await send()).toMatchObject({ requestHeaders: null, responseHeaders: null });
    expect(await send({ isTest: true })).toMatchObject({
      requestHeaders: { "webhook-id": "id", "content-type": "application/json" },
      responseHeaders: { server: "nginx" },
    });
  });

  test("have only requestHeaders if no response arrived", async () => {
    const { send } = await createClient((await startRawServer((socket) => socket.destroy())).url);
    expect(await send()).toMatchObject({ requestHeaders: { "webhook-id": "id" }, responseHeaders: null });
  });

  test("contain no credential, cookie or custom header value, even if the receiver echoes it", async () => {
    const server = await startHttpServer(({ headers }, response) =>
      response
        .writeHead(401, {
          "set-cookie": ["a=hunter2-cookie", "b=2"],
          "x-api-key": "hunter2-key",
          "x-auth-token": "hunter2-token",
          "x-plan": headers["x-plan"],
          "x-debug": `${headers.authorization}; ${headers["x-gateway"].split(" ")[1]}; hunter2-password`,
          location: "https://user:hunter2@a.test/login",
          "www-authenticate": "Bearer",
        })
        .end(),
    );
    const login = "user:hunter2-password";
    const customHeaders = { "x-gateway": "Bearer hunter2-gateway", "x-plan": "pro" };
    const result = await (await createClient(server.url, { login, customHeaders })).send();
    expect(result.requestHeaders).toMatchObject({
      authorization: REDACTED,
      "x-gateway": REDACTED,
      "x-plan": REDACTED,
      "webhook-signature": server.requests[0].headers["webhook-signature"],
    });
    expect(result.responseHeaders).toMatchObject({
      "set-cookie": REDACTED,
      "x-plan": REDACTED,
      "x-debug": `Basic ${REDACTED}; ${REDACTED}; ${REDACTED}`,
      location: `https://${REDACTED}@a.test/login`,
      "www-authenticate": "Bearer",
    });
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });

  test.for([
    ["a custom header in JSON", { customHeaders: { "x-a": 'hunter2/"x' } }, '{"a":"hunter2/\\"x"}', '{"a":"********"}'],
    ["a custom header in PHP's JSON", { customHeaders: { "x-a": "hunter2/x" } }, "hunter2\\/x", REDACTED],
    ["a custom header in HTML", { customHeaders: { "x-a": "hunter2&<x" } }, "<p>hunter2&amp;&lt;x", "<p>********"],
    ["a cookie", { customHeaders: { cookie: "a=hunter2; b=hunter3" } }, "a=hunter2", REDACTED],
    ["a URL-encoded password", { login: "user:hunter2@x" }, "?p=hunter2%40x", "?p=********"],
    ["a user name without a password", { login: "hunter2-token:" }, "bad hunter2-token", "bad ********"],
    ["a Basic credential", { login: "u:pwwww" }, `Basic ${btoa("u:pwwww")}`, "Basic ********"],
    ["a signing secret", {}, `expected whsec_${btoa("x".repeat(24))}.`, "expected ********."],
    [
      "a value that the size limit truncates",
      { customHeaders: { "x-a": "hunter2-0123456789" } },
      `${".".repeat(84)}hunter2-0123456789`,
      ".".repeat(84) + REDACTED,
    ],
  ])("and the body omit an echo of %s", async ([, settings, body, expected]) => {
    const server = await startHttpServer((_, response) => response.end(body));
    expect((await (await createClient(server.url, settings)).send()).responseBody).toBe(expected);
  });

  test("are limited in size and free of control characters", async () => {
    const lines = Array.from({ length: 20 }, (_, index) => `x-${index}: \x1b${"x".repeat(2000)}\r\n`).join("");
    const server = await startRawServer((socket) => socket.end(`HTTP/1.1 500 Error\r\n${lines}server: nginx\r\n\r\n`));
    const { responseHeaders } = await (await createClient(server.url)).send();
    expect(responseHeaders).toMatchObject({ "x-0": `\ufffd${"x".repeat(1023)}` });
    expect(Object.entries(responseHeaders).flat().join("").length).toBeLessThanOrEqual(4096);
  });
});

describe("a large body", () => {
  const body = JSON.stringify("é".repeat(2_000_000));

  test.each([
    ["HTTP", undefined],
    ["HTTPS", tls],
  ])("is freed while the response is pending, on a new and on a reused %s socket", async (_, tlsOptions) => {
    let released = Promise.withResolvers<void>();
    const server = await startHttpServer((_, response) => released.promise.then(() => response.end()), tlsOptions);
    const { send, getLastBody } = await createClient(server.url);
    for (let round = 0; round < 2; round++) {
      released = Promise.withResolvers();
      expect(await send({ body, onBodyReleased: released.resolve })).toMatchObject({ responseClass: "accepted" });
      expect(getLastBody().buffer.detached).toBe(true);
    }
    expect(server.requests.map((request) => request.body.toString() === body)).toEqual([true, true]);
    expect(server.getConnectionCount()).toBe(1);
  });

  test("is not freed while the receiver has not read it", async () => {
    const { send } = await createClient((await listen(createServer())).url);
    const onBodyReleased = vi.fn();
    const result = await send({ body: "1".repeat(32 << 20), timeoutMs: 500, onBodyReleased });
    expect(result.error).toContain("Timed out");
    expect(onBodyReleased).not.toHaveBeenCalled();
  });

  test("is resent complete if its reused socket was stale", async () => {
    const server = await startHttpServer((request, response) =>
      server.requests.length === 2 ? request.socket.destroy() : response.end(),
    );
    const { send } = await createClient(server.url);
    const mediumBody = "1".repeat(20_000);
    await send();
    expect(await send({ body: mediumBody })).toMatchObject({ responseClass: "accepted" });
    expect(server.requests[2].body.toString()).toBe(mediumBody);
  });
});
