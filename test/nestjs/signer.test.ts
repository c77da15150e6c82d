import { WebhookSigner } from "hooklane/nestjs";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";

const signer = new WebhookSigner();
const [secret, otherSecret] = [signer.generateSecret(), signer.generateSecret()];
const body = '{"name":"Zoë"}';
const getNowSeconds = () => Math.floor(Date.now() / 1_000);
const getSignature = (timestamp: number) => signer.sign("id", timestamp, body, secret)["webhook-signature"];

test("WebhookSigner signs as the reference library does, with a bare secret of 32 bytes", () => {
  expect(Buffer.from(secret, "base64").toString("base64")).toBe(secret);
  expect(Buffer.from(secret, "base64")).toHaveLength(32);
  expect(signer.sign("id", 1_700_000_000, body, secret)).toEqual({
    "webhook-id": "id",
    "webhook-timestamp": "1700000000",
    "webhook-signature": new Webhook(secret).sign("id", new Date(1_700_000_000_000), body),
  });
});

test("any one of several signatures is enough", () => {
  const signature = signer.signAll("id", 1, body, [otherSecret, secret])["webhook-signature"];
  for (const key of [secret, otherSecret, `whsec_${secret}`]) {
    expect(signer.verify("id", 1, Buffer.from(body), key, signature)).toBe(true);
  }
  expect(signer.verify("id", 1, body, signer.generateSecret(), signature)).toBe(false);
});

test("a secret of 33 base64 characters signs with the bytes of the first 32", () => {
  const key = "abcdefghijklmnopqrstuvwxyz012345";
  expect(signer.sign("id", 1, body, `${key}6`)).toEqual(signer.sign("id", 1, body, key));
});

test("a changed part or a missing header fails", () => {
  expect(signer.verify("other", 1, body, secret, getSignature(1))).toBe(false);
  expect(signer.verify("id", 2, body, secret, getSignature(1))).toBe(false);
  expect(signer.verify("id", 1, `${body} `, secret, getSignature(1))).toBe(false);
  for (const signature of [undefined, "", "v1,", ["v1,a"], getSignature(1).replace("v1", "v2")]) {
    expect(signer.verify("id", 1, body, secret, signature)).toBe(false);
  }
});

test("the tolerance applies in both directions from now, and a repeated request passes", () => {
  const verifyAt = (timestamp: number, options?) =>
    signer.verifyWithTolerance("id", timestamp, body, secret, getSignature(timestamp), options);
  const nowSeconds = getNowSeconds();
  expect(
    [nowSeconds, nowSeconds, nowSeconds - 400, nowSeconds + 400, Number.NaN].map((timestamp) => verifyAt(timestamp)),
  ).toEqual([true, true, false, false, false]);
  expect(verifyAt(nowSeconds - 400, { toleranceSeconds: 600 })).toBe(true);
  const options = { toleranceSeconds: 10, now: new Date(1_700_000_000_000) };
  expect([verifyAt(1_700_000_010, options), verifyAt(1_700_000_011, options)]).toEqual([true, false]);
  expect(() => verifyAt(nowSeconds, { toleranceSeconds: Number.NaN })).toThrow(/toleranceSeconds/);
});

test("a parsed body or a missing secret is an error with a hint", () => {
  expect(() => signer.verify("id", 1, JSON.parse(body), secret, "")).toThrow(/rawBody: true/);
  expect(() => signer.verify("id", 1, body, undefined, "")).toThrow(/secret is undefined/);
  expect(() => signer.signAll("id", 1, body, [])).toThrow(/at least one/);
});
