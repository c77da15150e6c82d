import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseResolverConfig } from "../../../src/destinations/http/resolver-config.ts";
import { SystemDns } from "../../../src/destinations/http/system-dns.ts";
import { createRecordingSender, createSender } from "./sender.ts";
import { createLookup, createSystemError, neverResolve, startHttpServer } from "./servers.ts";

const A = 1;
const RESPONSE_CODES = { SERVFAIL: 2, NXDOMAIN: 3 };
const SETTINGS = {
  hostsFile: "# 127.0.0.8 db\r\n127.0.0.9\tDB db.lan # both.test\r\n::1 db\r\nnonsense here\r\n",
  resolvConf: "",
  nsswitchConf: "hosts: files dns",
  env: {},
  hostname: "worker",
  platform: "linux" as const,
};
const KUBERNETES = "search svc.cluster.test cluster.test\noptions ndots:5";
const WITH_MDNS = "hosts: files mdns4_minimal [NOTFOUND=return] dns";

/** An IPv4 address, "::1", "SERVFAIL", "no response", or an IPv4 address followed by " no AAAA response". */
type Zone = Record<string, string>;

function readName(query: Buffer) {
  const labels: string[] = [];
  for (let offset = 12; query[offset] > 0; offset += query[offset] + 1) {
    labels.push(query.toString("latin1", offset + 1, offset + 1 + query[offset]));
  }
  return labels.join(".").toLowerCase();
}

/** Starts a name server on loopback, and a `SystemDns` that queries only that server. Other names are NXDOMAIN. */
async function startDns(zone: Zone, settings = {}, allowsInternalNames = true) {
  const server = createSocket("udp4");
  const queriedNames = new Set<string>();
  server.on("message", (query, { port, address }) => {
    const questionEnd = query.indexOf(0, 12) + 5;
    const type = query.readUInt16BE(questionEnd - 4);
    const name = readName(query);
    const entry = zone[name] ?? "NXDOMAIN";
    queriedNames.add(name);
    if (entry === "no response" || (entry.endsWith("no AAAA response") && type !== A)) return;
    const ipv4 = entry
      .match(/\d+\.\d+\.\d+\.\d+/)?.[0]
      .split(".")
      .map(Number);
    const data = type === A ? ipv4 : entry === "::1" && [...Array(15).fill(0), 1];
    const header = [query[0], query[1], 0x81, 0x80 + (RESPONSE_CODES[entry] ?? 0), 0, 1, 0, data ? 1 : 0, 0, 0, 0, 0];
    const record = data ? [0xc0, 12, 0, type, 0, 1, 0, 0, 0, 0, 0, data.length, ...data] : [];
    server.send(Buffer.from([...header, ...query.subarray(12, questionEnd), ...record]), port, address);
  });
  await once(server.bind(0, "127.0.0.1"), "listening");
  const resolver = new Resolver({ timeout: 5000, tries: 6 });
  resolver.setServers([`127.0.0.1:${server.address().port}`]);
  const config = parseResolverConfig({ ...SETTINGS, ...settings });
  const getaddrinfo = vi.fn(async (_name: string) => ["127.0.0.7"]);
  const dns = new SystemDns({
    allowsInternalNames,
    sources: { readConfig: async () => config, dns: resolver, getaddrinfo },
  });
  onTestFinished(() => {
    dns.close();
    server.close();
  });
  return { dns, queriedNames, getaddrinfo };
}

test.each([
  [{ resolvConf: KUBERNETES }, { searchDomains: ["svc.cluster.test", "cluster.test"], ndots: 5 }],
  [
    { resolvConf: "search a.test\r\ndomain B.test. # c.test\r\n; search d.test" },
    { searchDomains: ["b.test"], ndots: 1 },
  ],
  [
    { resolvConf: "search .\noptions edns0 ndots:99", hostname: "worker.a.test" },
    { searchDomains: [], ndots: 15 },
  ],
  [{ hostname: "worker.a.test" }, { searchDomains: ["a.test"], hasOtherSources: false }],
  [
    { resolvConf: KUBERNETES, env: { LOCALDOMAIN: "a.test", RES_OPTIONS: "ndots:0" } },
    { searchDomains: ["a.test"], ndots: 0 },
  ],
  [{ nsswitchConf: "# hosts: ldap\nhosts:\tfiles [NOTFOUND=continue] dns # nis" }, { hasOtherSources: false }],
  [{ nsswitchConf: WITH_MDNS }, { hasOtherSources: true }],
  [{ platform: "darwin" as const }, { hasOtherSources: true }],
])("the system settings %j are parsed", (settings, expected) => {
  expect(parseResolverConfig({ ...SETTINGS, ...settings })).toMatchObject(expected);
});

describe("search domains", () => {
  const zone = { "billing.dev": "127.0.0.2", "billing.dev.cluster.test": "127.0.0.3", "api.cluster.test": "127.0.0.4" };

  test("a name with fewer dots than ndots is never sent to public DNS if a search domain has it", async () => {
    const { dns, queriedNames } = await startDns(zone, { resolvConf: KUBERNETES });
    expect(await dns.resolve("billing.dev")).toEqual(["127.0.0.3"]);
    expect([...queriedNames]).toEqual(["billing.dev.svc.cluster.test", "billing.dev.cluster.test"]);
  });

  test.each([
    ["billing.dev.", KUBERNETES, "127.0.0.2"],
    ["billing.dev", "search cluster.test", "127.0.0.2"],
    ["billing.dev", "search other.test\noptions ndots:2", "127.0.0.2"],
    ["api", "search cluster.test", "127.0.0.4"],
    ["api.cluster", "search test", "127.0.0.4"],
  ])("%s with %j resolves to %s", async (name, resolvConf, address) => {
    const { dns } = await startDns(zone, { resolvConf });
    expect(await dns.resolve(name)).toEqual([address]);
  });

  test("a server failure under a search domain ends the search only if internal names are allowed", async () => {
    const failingZone = { ...zone, "billing.dev.cluster.test": "SERVFAIL" };
    const internal = await startDns(failingZone, { resolvConf: KUBERNETES });
    await expect(internal.dns.resolve("billing.dev")).rejects.toMatchObject({ code: "ESERVFAIL" });
    const publicOnly = await startDns(failingZone, { resolvConf: KUBERNETES }, false);
    expect(await publicOnly.dns.resolve("billing.dev")).toEqual(["127.0.0.2"]);
  });
});

describe("the built-in resolver", () => {
  test("unresponsive names delay no other lookup, and close cancels them", async () => {
    const slowNames = Array.from({ length: 20 }, (_, index) => `slow${index}.test`);
    const zone = Object.fromEntries(slowNames.map((name) => [name, "no response"]));
    const { dns, queriedNames } = await startDns({ ...zone, "a.test": "127.0.0.1" });
    const slow = Promise.allSettled(slowNames.map((name) => dns.resolve(name)));
    await expect.poll(() => queriedNames.size).toBe(20);
    expect(await Promise.race([slow, dns.resolve("a.test")])).toContain("127.0.0.1");
    dns.close();
    expect((await slow).map(({ reason }) => reason.code)).toEqual(Array(20).fill("ECANCELLED"));
  });

  test("one address family is sufficient", async () => {
    const { dns } = await startDns({ "ipv4.test": "127.0.0.1 no AAAA response", "ipv6.test": "::1" });
    expect(await dns.resolve("ipv4.test")).toEqual(["127.0.0.1"]);
    expect(await dns.resolve("ipv6.test")).toEqual(["::1"]);
  });

  test("the hosts file and localhost need no DNS query", async () => {
    const { dns, queriedNames } = await startDns({});
    expect(await dns.resolve("db")).toEqual(["127.0.0.9", "::1"]);
    expect(await dns.resolve("db.lan.")).toEqual(["127.0.0.9"]);
    expect(await dns.resolve("app.localhost")).toEqual(["127.0.0.1", "::1"]);
    expect(queriedNames.size).toBe(0);
  });

  test("an unknown name does not reach getaddrinfo if the system has no other source", async () => {
    const { dns, getaddrinfo } = await startDns({}, { resolvConf: KUBERNETES });
    await expect(dns.resolve("unknown.test")).rejects.toMatchObject({ code: "ENOTFOUND" });
    expect(getaddrinfo).not.toHaveBeenCalled();
  });

  test("with other sources, getaddrinfo resolves unknown, single-label and mDNS names, but not failing ones", async () => {
    const zone = { failing: "SERVFAIL", "failing.test": "SERVFAIL", "printer.local": "127.0.0.2" };
    const { dns } = await startDns(zone, { nsswitchConf: WITH_MDNS });
    for (const name of ["unknown.test", "failing", "printer.local"])
      expect(await dns.resolve(name)).toEqual(["127.0.0.7"]);
    await expect(dns.resolve("failing.test")).rejects.toMatchObject({ code: "ESERVFAIL" });
  });

  test("getaddrinfo runs one lookup at a time, round-robin between tenants", async () => {
    const { dns, getaddrinfo } = await startDns({ "a.test": "127.0.0.1" }, { nsswitchConf: WITH_MDNS });
    const firstLookup = Promise.withResolvers<string[]>();
    getaddrinfo.mockReturnValueOnce(firstLookup.promise);
    const lookups = ["a1", "a2", "a3", "a4", "b1"].map((name) => dns.resolve(name, name[0]));
    expect(await dns.resolve("a.test")).toEqual(["127.0.0.1"]);
    expect(getaddrinfo).toHaveBeenCalledTimes(1);
    firstLookup.resolve([]);
    await Promise.all(lookups);
    expect(getaddrinfo.mock.calls.flat()).toEqual(["a1", "a2", "b1", "a3", "a4"]);
  });

  test("is the default without network.lookup", async () => {
    const { post, dialedAddresses } = createRecordingSender({ allowPrivate: true, lookup: undefined });
    await post("http://localhost:1/");
    expect(dialedAddresses).toContain("127.0.0.1 1");
  });
});

describe("a custom resolver", () => {
  test("is called once for several connections to one name", async () => {
    const server = await startHttpServer((_, response) => response.setHeader("connection", "close").end());
    const resolveName = vi.fn(async () => ["127.0.0.1"]);
    const { post } = createSender({ lookup: createLookup(resolveName) });
    const url = `http://a.test:${server.port}/`;
    await Promise.all([post(url), post(url), post(url)]);
    await post(url);
    expect([server.getConnectionCount(), resolveName.mock.calls.length]).toEqual([4, 1]);
  });

  test("may return a single address, and its errors are not cached", async () => {
    const { port } = await startHttpServer();
    const errors = [createSystemError("EAI_AGAIN")];
    const { post } = createSender({ lookup: (_name, _options, done) => done(errors.pop() ?? null, "127.0.0.1", 4) });
    expect((await post(`http://a.test:${port}/`)).error).toBe("The host name could not be resolved (EAI_AGAIN)");
    expect((await post(`http://a.test:${port}/`)).error).toBeNull();
  });

  test.each([
    [neverResolve<string[]>, "Timed out after 200 ms waiting for DNS"],
    [() => [], "The host name has no address"],
    [() => ["another-name.test"], "The host name has no address"],
  ])("that returns no address causes no dial (%#)", async (resolveName, error) => {
    const { post, dialedAddresses } = createRecordingSender({
      allowPrivate: true,
      lookup: createLookup(resolveName),
    });
    expect(await post("https://a.test/", { timeoutMs: 200 })).toMatchObject({ error, isLocalError: false });
    expect(dialedAddresses).toEqual([]);
  });
});
