import { resolveAndValidateHost, validateWebhookUrl, WebhookUrlValidationError } from "hooklane/nestjs";
import { expect, test } from "vitest";

// These functions open no connection, and names are resolved from this table only.
const ADDRESSES = { "public.example": ["93.184.216.34"], "mixed.example": ["93.184.216.34", "10.0.0.1"] };
const network = {
  lookup(host, _options, callback) {
    const addresses = ADDRESSES[host]?.map((address) => ({ address, family: 4 }));
    callback(addresses ? null : Object.assign(new Error("not found"), { code: "ENOTFOUND" }), addresses);
  },
};

test("a public host is accepted over HTTP and HTTPS, and its addresses are returned", async () => {
  for (const scheme of ["http", "https"]) {
    await expect(validateWebhookUrl(`${scheme}://public.example/a`, network)).resolves.toBeUndefined();
  }
  expect(await resolveAndValidateHost("PUBLIC.example", undefined, network)).toEqual(["93.184.216.34"]);
  expect(await resolveAndValidateHost("2606:2800::1", undefined, network)).toEqual(["2606:2800::1"]);
});

test.each([
  ["nonsense", "parse"],
  ["ftp://public.example/", "scheme"],
  ["https://localhost/", "blocked_hostname"],
  ["https://[::1]/", "loopback"],
  ["https://mixed.example/", "private"],
  ["https://unknown.example/", "invalid_target"],
])("the URL %s is rejected as %s", async (url, reason) => {
  const error = await validateWebhookUrl(url, network).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(WebhookUrlValidationError);
  expect(error).toMatchObject({ name: "WebhookUrlValidationError", reason, url });
});

test.each([
  ["mixed.example", { reason: "private", resolvedIp: "10.0.0.1" }],
  ["[::1]", { reason: "loopback", resolvedIp: "::1" }],
  ["mixed.example@public.example", { reason: "parse" }],
])("the host %s is rejected with the caller's URL", async (host, expected) => {
  const url = "https://caller.example/";
  await expect(resolveAndValidateHost(host, url, network)).rejects.toMatchObject({ ...expected, url });
});
