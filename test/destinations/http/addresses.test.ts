import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { classifyAddress, parseCidr } from "../../../src/destinations/http/address.ts";
import { createAddressGuard } from "../../../src/destinations/http/address-guard.ts";
import { createRecordingSender } from "./sender.ts";
import { createLookup, createSystemError, neverResolve } from "./servers.ts";

// No test here opens a socket: `lookup` is a stub, and `connect` only records its arguments.
const PUBLIC = "93.184.215.14";

const toDottedQuad = (value: number) => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
const toHexGroups = (value: number) => `${(value >>> 16).toString(16)}:${(value & 0xffff).toString(16)}`;
const ipv4 = fc.noBias(fc.integer({ min: 0, max: 2 ** 32 - 1 }));

/** From the IANA registry of special-purpose addresses. */
const SPECIAL_RANGES = {
  loopback: ["127.0.0.0/8"],
  private: ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"],
  link_local: ["169.254.0.0/16"],
  invalid_target:
    "0.0.0.0/8 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4".split(
      " ",
    ),
};
const blocks = Object.entries(SPECIAL_RANGES).flatMap(([reason, cidrs]) =>
  cidrs.map((cidr) => {
    const [a, b, c, d, bits] = cidr.split(/[./]/).map(Number);
    return { reason, cidr, first: ((a * 256 + b) * 256 + c) * 256 + d, size: 2 ** (32 - bits) };
  }),
);
const getExpectedReason = (value: number) =>
  blocks.find(({ first, size }) => value >= first && value < first + size)?.reason ?? null;
const nearBlockBoundary = fc
  .tuple(fc.constantFrom(...blocks), fc.nat(), fc.nat(4))
  .map(([{ first, size }, offset, pick]) => (first + [-1, 0, offset % size, size - 1, size][pick]) >>> 0);
const ipv4Samples = fc.oneof(ipv4, nearBlockBoundary);

describe("classifyAddress", () => {
  test("classifies IPv4 by the IANA registry, in every notation and when embedded in IPv6", async () => {
    const property = fc.property(ipv4Samples, (value) => {
      const hosts = [toDottedQuad(value), `${value}`, `0x${value.toString(16)}`, `0${value.toString(8)}`];
      const forms = [
        ...hosts.map((host) => new URL(`https://${host}`).hostname),
        ...[toDottedQuad(value), toHexGroups(value)].flatMap((inner) => [`::ffff:${inner}`, `64:ff9b::${inner}`]),
      ];
      for (const form of forms) expect(classifyAddress(form), form).toBe(getExpectedReason(value));
    });
    await fc.assert(property, { seed: 4, numRuns: 1000 });
  });

  test("rejects every 6to4 and IPv4-compatible address", async () => {
    const property = fc.property(ipv4Samples, (value) => {
      expect(classifyAddress(`2002:${toHexGroups(value)}::1`)).toBe(getExpectedReason(value) ?? "invalid_target");
      for (const inner of [toHexGroups(value), toDottedQuad(value)])
        expect(classifyAddress(`::${inner}`), inner).not.toBeNull();
    });
    await fc.assert(property, { seed: 5, numRuns: 500 });
  });

  test("rejects every IPv6 address outside 2000::/3", async () => {
    const first = fc.integer({ min: 0x65, max: 0xffff }).filter((group) => group >>> 13 !== 1);
    const property = fc.property(
      first,
      ipv4,
      (group, rest) => classifyAddress(`${group.toString(16)}::${toHexGroups(rest)}`) !== null,
    );
    await fc.assert(property, { seed: 6, numRuns: 500 });
  });

  test("an allowed range affects only the addresses within it", async () => {
    const property = fc.property(fc.constantFrom(...blocks), nearBlockBoundary, ({ cidr, first, size }, value) => {
      const expected = value >= first && value < first + size ? null : getExpectedReason(value);
      for (const form of [toDottedQuad(value), `::ffff:${toHexGroups(value)}`]) {
        expect(classifyAddress(form, [parseCidr(cidr)])).toBe(expected);
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 1000 });
  });

  test.each([
    ["2606:2800:21f:cb07::1", null],
    ["::1", "loopback"],
    ["fd00:ec2::254", "private"],
    ["fe80::1%eth0", "link_local"],
    ...[
      "::",
      "ff02::1",
      "2001:db8::1",
      "2001::1",
      "3fff::1",
      "100:0:0:1::1",
      "64:ff9b:1::1",
      "168.63.129.16",
      "a.test",
      "",
    ].map((text) => [text, "invalid_target"] as const),
  ])("%s is %s", (text, reason) => {
    expect(classifyAddress(text)).toBe(reason);
  });
});

describe("the policy at registration and at connection", () => {
  const records = { "mixed.test": [PUBLIC, "10.0.0.5"], "db.internal": ["10.0.0.5"], localhost: ["127.0.0.1"] };
  const lookup = createLookup((name) => records[name] ?? [PUBLIC]);

  test.each([
    ["https://a.test/", {}, null],
    [`https://${PUBLIC}/`, {}, null],
    ["http://a.test/", {}, "scheme"],
    ["http://a.test/", { allowHttp: true }, null],
    ["http://a.test/", { allowPrivate: ["10.0.0.0/8"] }, "scheme"],
    ["http://a.test/", { allowPrivate: true, allowHttp: false }, "scheme"],
    ["http://localhost/", { allowPrivate: true }, null],
    ["https://LOCALHOST./", {}, "blocked_hostname"],
    ["https://db.internal/", {}, "blocked_hostname"],
    ["https://db.internal/", { allowPrivate: ["10.0.0.0/8"] }, null],
    ["https://localhost/", { allowPrivate: ["10.0.0.0/8"] }, "loopback"],
    ["http://0x7f.1/", {}, "loopback"],
    ["https://[::ffff:169.254.0.1]/", {}, "link_local"],
    ["https://mixed.test/", {}, "private"],
  ])("%s with %j has the rejection reason %s", async (url, options, reason) => {
    const network = { ...options, lookup };
    expect(
      await createAddressGuard(network)
        .checkUrl(url)
        .then(
          () => null,
          (error) => error.reason,
        ),
    ).toBe(reason);
    const { post, dialedAddresses } = createRecordingSender(network);
    expect((await post(url)).validationReason).toBe(reason);
    expect(dialedAddresses).toHaveLength(reason ? 0 : 1);
  });
});

test("the checked address is dialed, even if a second lookup would return another", async () => {
  const records = [[PUBLIC], ["10.0.0.5"]];
  const { post, dialedAddresses } = createRecordingSender({ lookup: createLookup(() => records.shift()) });
  await post("https://a.test:8443/");
  expect(dialedAddresses).toEqual([`${PUBLIC} 8443`]);
});

test("a rejection has resolvedIp, and its message contains neither the address nor the password", async () => {
  const check = createAddressGuard({ lookup: createLookup(() => ["10.0.0.5"]) }).checkUrl("https://u:hunter2@a.test/h");
  await expect(check).rejects.toMatchObject({
    code: "INVALID_URL",
    url: "https://a.test/h",
    resolvedIp: "10.0.0.5",
    message: expect.stringMatching(/^The URL leads to a private address\. \D*allowPrivate\D*$/),
  });
});

test("registration accepts a name whose lookup fails or times out", async () => {
  for (const resolveName of [() => Promise.reject(createSystemError("ENOTFOUND")), neverResolve<string[]>]) {
    await expect(
      createAddressGuard({ lookup: createLookup(resolveName) }).checkUrl("https://a.test/"),
    ).resolves.toBeUndefined();
  }
});

test("registration performs no lookup if every address is allowed", async () => {
  const lookup = vi.fn();
  await createAddressGuard({ allowPrivate: true, lookup }).checkUrl("https://a.test/");
  expect(lookup).not.toHaveBeenCalled();
});
