import { createPrivateKey } from "node:crypto";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { customHeaders } from "../../../src/destinations/http/custom-headers.ts";
import { clientCertificate, networkOptions } from "../../../src/destinations/http/network-options.ts";
import { parseEndpointUrl } from "../../../src/destinations/http/url.ts";
import { parseOrThrow, safeParse } from "../../../src/validation/parse.ts";
import { captureError } from "../../support/capture-error.ts";
import { authority, issueCertificate } from "./certificates.ts";
import { createSender } from "./sender.ts";
import { startHttpServer } from "./servers.ts";

const parseInput = (schema, value) => parseOrThrow(schema, value, "INVALID_INPUT", "input");

async function expectRejection(action: () => unknown, cause: string) {
  const error = await captureError(action);
  expect(error.message).toContain(cause);
  expect(error.printed).not.toContain("hunter2");
  return error;
}

describe("URLs", () => {
  test.each([
    ["\ufeff https://a.test/h \r\n", "https://a.test/h"],
    ["HTTPS://A.test:443", "https://a.test/"],
    ["https://bücher.test/ü#top", "https://xn--bcher-kva.test/%C3%BC"],
    ["https://a.test/h?sp=%2Fa%2Fb&x=a+b&y=%zz", "https://a.test/h?sp=%2Fa%2Fb&x=a+b&y=%zz"],
  ])("%j is accepted", (text, url) => {
    expect(parseEndpointUrl(text)).toEqual({ url, username: "", password: "" });
  });

  test.each([
    ["p%40ss", "p@ss"],
    ["p@s:s", "p@s:s"],
    ["100%", "100%"],
    ["pä", "pä"],
  ])("the password %s is extracted and decoded", (encoded, password) => {
    expect(parseEndpointUrl(`https://u:${encoded}@a.test/h`)).toEqual({
      url: "https://a.test/h",
      username: "u",
      password,
    });
  });

  test.each([
    ["", "parse", "cannot be parsed"],
    ["a.test/hooks", "parse", "such as https://"],
    ["u:hunter2@a.test/h", "scheme", "https://"],
    ["ftp://u:hunter2@a.test/", "scheme", "https://"],
    ["https://u:hunter2#x@a.test/", "parse", "percent-encode"],
    ["https://u:hunter2%00@a.test/", "parse", "control character"],
    ["https://u:hunter2@a.test:0/", "parse", "port 0"],
    ["https://a.test/\nhttps://b.test/", "parse", "line break"],
    [`https://u:${"hunter2".repeat(1000)}@a.test/`, "parse", "4096 bytes"],
    [`https://a.test/${"ü".repeat(1000)}`, "parse", "4096 bytes"],
  ])("an invalid URL is rejected with its cause and without its password (%#)", async (text, reason, cause) => {
    expect(await expectRejection(() => parseEndpointUrl(text), cause)).toMatchObject({ code: "INVALID_URL", reason });
  });
});

describe("custom headers", () => {
  test("names are lower-cased, and surrounding whitespace is trimmed", () => {
    expect(parseInput(customHeaders, { " Authorization": "Bearer a\n" })).toEqual({ authorization: "Bearer a" });
  });

  test.each([
    ...["Webhook-ID", "Host", "Content-Length", "Transfer-Encoding", "Expect", "Proxy-Authorization"].map(
      (name) => [{ [name]: "hunter2" }, `${name.toLowerCase()}: is reserved`] as const,
    ),
    ...["hunter2\r\nx: y", "hunter2\0", "hunter2é"].map(
      (value) => [{ a: value }, "a: must be printable ASCII"] as const,
    ),
    [{ "Authorization: hunter2": "" }, "name 1 is not a header name"],
    [{ a: "1", A: "hunter2" }, "listed twice"],
    [{ a: "hunter2".repeat(2000) }, "8192 bytes"],
    [new Headers({ a: "hunter2" }), "expected record"],
  ])("an invalid header is rejected without its value (%#)", async (headers, cause) => {
    await expectRejection(() => parseInput(customHeaders, headers), cause);
  });

  test("every accepted header is received unchanged", async () => {
    const server = await startHttpServer();
    const { post } = createSender();
    const text = fc.oneof(fc.string({ maxLength: 6 }), fc.string({ unit: "binary-ascii", maxLength: 4 }));
    const pairs = await fc.sample(fc.tuple(text, text), { seed: 8, numRuns: 500 });
    const accepted = pairs.flatMap(([name, value]) => {
      const result = safeParse(customHeaders, { [`x-${name}`]: value });
      return result.issues ? [] : [result.value];
    });
    expect(accepted.length).toBeGreaterThan(50);
    for (const headers of accepted) {
      await post(server.url, { headers: Object.entries(headers).flat() });
      expect(server.requests.pop().headers).toMatchObject(headers);
    }
  });
});

const clientKeyPair = await issueCertificate("client");
const encryptKey = (type: "pkcs8" | "sec1") =>
  createPrivateKey(clientKeyPair.key).export({ type, format: "pem", cipher: "aes-256-cbc", passphrase: "right" });

describe("certificates", () => {
  test("PEM with escaped line breaks, CRLF, a BOM or indentation is normalized", () => {
    for (const lineBreak of ["\\n", "\\r\\n", "\r\n", "\n    "]) {
      const reformat = (pem: string) => `\ufeff${pem.replaceAll("\n", lineBreak)}`;
      expect(
        parseInput(clientCertificate, { cert: reformat(clientKeyPair.cert), key: reformat(clientKeyPair.key) }),
      ).toEqual(parseInput(clientCertificate, clientKeyPair));
    }
  });

  test.each(["pkcs8", "sec1"] as const)("an encrypted %s key loads with its passphrase only", async (type) => {
    const certificate = { cert: clientKeyPair.cert, key: encryptKey(type) };
    expect(parseInput(clientCertificate, { ...certificate, passphrase: "right" }).passphrase).toBe("right");
    for (const passphrase of ["hunter2", undefined]) {
      await expectRejection(
        () => parseInput(clientCertificate, { ...certificate, passphrase }),
        "passphrase is missing or wrong",
      );
    }
  });

  test.each([
    [{ key: authority.key }, "key: does not belong to the certificate"],
    [{ key: "./hunter2.pem" }, "key: must be a PEM private key"],
    [{ cert: clientKeyPair.key }, "cert: must contain complete PEM certificates"],
    [{ key: Buffer.from(clientKeyPair.key) }, "key: must be PEM text"],
    [{ key: "hunter2".repeat(9000) }, "key: must be at most"],
  ])("an unusable client certificate is rejected (%#)", async (change, cause) => {
    await expectRejection(() => parseInput(clientCertificate, { ...clientKeyPair, ...change }), cause);
  });
});

describe("network options", () => {
  test("valid options are accepted", () => {
    const options = { allowPrivate: ["10.0.0.0/8", " fd00::/8", "10.1.2.3"], proxy: "http://u:p@proxy.test:3128" };
    expect(
      parseInput(networkOptions, { ...options, ca: [authority.cert], clientCertificate: clientKeyPair }),
    ).toMatchObject(options);
  });

  test.each([
    ...["10/8", "10.0.0.0/33", "010.0.0.0/8", "db.internal"].map(
      (cidr) => [{ allowPrivate: [cidr] }, "allowPrivate.0: must be a CIDR range"] as const,
    ),
    [{ allowPrivate: "false" }, "must be true, false or a list"],
    [{ proxy: "socks5://u:hunter2@proxy.test" }, "proxy: must be the URL of an HTTP proxy"],
    [{ ca: "/etc/ssl/ca.pem" }, "not a path"],
    [{ ca: authority.cert.replace(/\n.{8}/, "\n") }, "must contain complete PEM certificates"],
    [{ allowPrivateUrls: true }, "allowPrivateUrls"],
  ])("the error names the invalid option (%#)", async (options, cause) => {
    await expectRejection(() => parseInput(networkOptions, options), cause);
  });
});
