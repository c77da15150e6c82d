import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { NetworkOptions } from "../../../src/api/options.ts";
import { authority, createAuthority, issueCertificate } from "./certificates.ts";
import { createRecordingSender, createSender } from "./sender.ts";
import { createLookup, neverResolve, startHttpServer, startProxy } from "./servers.ts";

const ca = authority.cert;
const receiver = await issueCertificate("receiver.test");
const [firstClient, secondClient] = [await issueCertificate("alice"), await issueCertificate("bob")];
const buildUrl = ({ port }: { port: number }, host = "receiver.test") => `https://${host}:${port}/`;

describe("TLS", () => {
  test("network.ca is trusted for names and addresses, and only by the transport that has it", async () => {
    const server = await startHttpServer(undefined, receiver);
    const { post } = createSender({ ca: [`${(await createAuthority("Other")).cert}\n${ca}`] });
    for (const url of [buildUrl(server), buildUrl(server, "receiver.test."), server.url]) {
      expect((await post(url)).error).toBeNull();
    }
    expect((await createSender().post(buildUrl(server))).error).toContain("issuer is not trusted");
  });

  test("network.ca is trusted in addition to the default roots", async () => {
    const defaultRoots = getCACertificates("default");
    setDefaultCACertificates([ca]);
    onTestFinished(() => setDefaultCACertificates(defaultRoots));
    const { post } = createSender({ ca: (await createAuthority("Other")).cert });
    const url = buildUrl(await startHttpServer(undefined, receiver));
    for (const clientCertificate of [undefined, firstClient]) {
      expect((await post(url, { clientCertificate })).error).toBeNull();
    }
  });

  test("a certificate for another host is rejected, even after a session with the valid host", async () => {
    const server = await startHttpServer(undefined, receiver);
    const { post } = createSender({ ca });
    await post(buildUrl(server));
    for (let round = 0; round < 2; round++) {
      expect((await post(buildUrl(server, "other.test"))).error).toContain("is for another host");
    }
    expect(server.requests).toHaveLength(1);
  });

  test("an expired certificate and a port without TLS have specific error messages", async () => {
    const expired = await issueCertificate("receiver.test", {
      notBeforeDate: new Date(2020, 0),
      notAfterDate: new Date(2021, 0),
    });
    const { post } = createSender({ ca });
    expect((await post(buildUrl(await startHttpServer(undefined, expired)))).error).toContain("has expired");
    expect((await post(buildUrl(await startHttpServer()))).error).toContain("does not use TLS");
  });

  test("SNI is sent, and a new connection resumes the session", async () => {
    const handshakes: unknown[] = [];
    const server = await startHttpServer(({ socket }, response) => {
      handshakes.push([socket.servername, socket.isSessionReused()]);
      response.setHeader("connection", "close").end();
    }, receiver);
    const { post } = createSender({ ca });
    await post(buildUrl(server));
    await post(buildUrl(server));
    expect(handshakes).toEqual([
      ["receiver.test", false],
      ["receiver.test", true],
    ]);
  });

  test.each(["keep-alive", "close"])("no route uses another's client certificate (%s)", async (connection) => {
    const mutualTlsOptions = { ...receiver, ca, requestCert: true, rejectUnauthorized: false };
    const server = await startHttpServer(
      (_, response) => response.setHeader("connection", connection).end(),
      mutualTlsOptions,
    );
    const { post } = createSender({ ca });
    for (const clientCertificate of [firstClient, undefined, secondClient, firstClient])
      await post(buildUrl(server), { clientCertificate });
    const withDefault = createSender({ ca, clientCertificate: secondClient });
    for (const clientCertificate of [undefined, firstClient])
      await withDefault.post(buildUrl(server), { clientCertificate });
    expect(server.requests.map(({ client }) => client)).toEqual(["alice", undefined, "bob", "alice", "bob", "alice"]);
  });

  test("a certificate with the wrong key does not reuse the connection of the valid pair", async () => {
    const server = await startHttpServer(undefined, { ...receiver, ca, requestCert: true });
    const { post } = createSender({ ca });
    await post(buildUrl(server), { clientCertificate: firstClient });
    const result = await post(buildUrl(server), {
      clientCertificate: { cert: firstClient.cert, key: secondClient.key },
    });
    expect(result.failureKind).toBe("dispatch_error");
    expect(server.requests).toHaveLength(1);
  });
});

describe("a proxy", () => {
  async function createProxiedSender(network: NetworkOptions = {}) {
    const server = await startHttpServer(undefined, receiver);
    const proxy = await startProxy(server.port);
    return { server, proxy, ...createSender({ ca, proxy: proxy.url.replace("//", "//u:p%40ss@"), ...network }) };
  }

  test("receives CONNECT for the checked address, is the only recipient of its credentials, and reuses the tunnel", async () => {
    const { server, proxy, post } = await createProxiedSender();
    for (let round = 0; round < 2; round++) expect((await post(buildUrl(server))).responseStatus).toBe(204);
    expect(proxy.connectRequests).toEqual([
      { target: `127.0.0.1:${server.port}`, authorization: `Basic ${btoa("u:p@ss")}` },
    ]);
    expect(server.requests[0].headers.host).toBe(`receiver.test:${server.port}`);
    expect(server.requests[0].headers).not.toHaveProperty("proxy-authorization");
    expect((await post(buildUrl(server, "other.test"))).error).toContain("is for another host");
  });

  test.each([
    ["HTTPS", receiver],
    ["HTTP", undefined],
  ])("may use TLS itself and tunnel %s", async (_, tls) => {
    const server = await startHttpServer(undefined, tls);
    const proxy = await startProxy(server.port, await issueCertificate("proxy.test"));
    const result = await createSender({ ca, proxy: buildUrl(proxy, "proxy.test") }).post(server.url);
    expect([result.responseStatus, proxy.connectRequests.length]).toEqual([204, 1]);
  });

  test("is never contacted for a rejected address", async () => {
    const { server, proxy, post } = await createProxiedSender({ allowPrivate: false });
    for (const url of [buildUrl(server), server.url]) expect((await post(url)).validationReason).toBe("loopback");
    expect(proxy.getConnectionCount()).toBe(0);
  });

  test("that is unreachable causes a local error, and is not bypassed", async () => {
    const lookup = createLookup((name) => [name === "proxy.test" ? "127.0.0.1" : "127.0.0.2"]);
    const { post, dialedAddresses } = createRecordingSender({
      allowPrivate: ["127.0.0.2"],
      proxy: "http://proxy.test:3128",
      lookup,
    });
    expect(await post("https://a.test/")).toMatchObject({
      isLocalError: true,
      error: "The proxy failed (ECONNREFUSED)",
    });
    expect(dialedAddresses).toEqual(["127.0.0.1 3128"]);
  });

  test.each([
    [407, "X-Smokescreen-Error: Egress proxying is denied for role billing", false],
    [400, "Proxy-Status: egress; error=destination_ip_prohibited", false],
    [407, "Proxy-Authenticate: Basic\r\nProxy-Status: billing; error=http_request_denied", true],
    [429, "X-Smokescreen-Error: Too many requests for role billing", true],
  ])("that responds %i with %j sets isLocalError: %s", async (status, headerLine, isLocalError) => {
    const { server, proxy, post } = await createProxiedSender();
    Object.assign(proxy.control, { behavior: status, headerLines: `${headerLine}\r\n` });
    const result = await post(buildUrl(server));
    expect(result).toMatchObject({ isLocalError, error: expect.stringContaining(`HTTP ${status}`) });
    expect(result.error).not.toContain("billing");
  });

  test("is reached at its last known address while its lookup hangs", async () => {
    const server = await startHttpServer((_, response) => response.setHeader("connection", "close").end());
    const proxy = await startProxy(server.port);
    const resolveName = vi.fn(neverResolve<string[]>).mockResolvedValueOnce(["127.0.0.1"]);
    const { post } = createSender({ proxy: `http://proxy.test:${proxy.port}`, lookup: createLookup(resolveName) });
    await post(server.url);
    const readClock = performance.now.bind(performance);
    const clock = vi.spyOn(performance, "now").mockImplementation(() => readClock() + 10_000);
    onTestFinished(() => clock.mockRestore());
    expect((await post(server.url)).responseStatus).toBe(200);
    expect(resolveName).toHaveBeenCalledTimes(2);
  });

  test.each([
    ["drop", true, "The proxy failed"],
    ["hang", true, "waiting for the proxy"],
    [407, true, "The proxy responded with HTTP 407"],
    [429, true, "The proxy responded with HTTP 429"],
    [502, false, "The proxy responded with HTTP 502"],
    ["unresponsive target", false, "waiting for the connection"],
  ] as const)("%s sets isLocalError: %s", async (behavior, isLocalError, expectedMessage) => {
    const { server, proxy, post } = await createProxiedSender();
    proxy.control.behavior = behavior;
    const result = await post(buildUrl(server), { timeoutMs: 2500 });
    expect(result).toMatchObject({
      isLocalError,
      responseStatus: null,
      error: expect.stringContaining(expectedMessage),
    });
    await expect.poll(() => proxy.openSockets.size).toBe(0);
  });
});
