import { createVerifier } from "hooklane/receiver";
import { signRequest } from "hooklane/testing";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { generateSecret } from "../../src/crypto/secret.ts";

const secret = generateSecret();
const secrets = [secret];

test("svix-* headers are read by default, and other prefixes when listed", () => {
  const verify = (prefix, options = {}) => {
    const { body, headers } = signRequest({ secret, id: "id", headerPrefixes: [prefix] });
    return createVerifier({ secrets, ...options }).verifySignature(body, headers).id;
  };
  expect(verify("svix")).toBe("id");
  expect(() => verify("acme")).toThrow("no webhook-id header");
  expect(verify("acme", { headerPrefixes: ["acme"] })).toBe("id");
});

test("an unsigned id under another prefix is ignored", () => {
  const { body, headers } = signRequest({ secret, id: "id", headerPrefixes: ["svix"] });
  expect(createVerifier({ secrets }).verifySignature(body, { ...headers, "webhook-id": "other" }).id).toBe("id");
});

test("with envelope: false, data is the whole body", async () => {
  const { body, headers } = signRequest({ secret, body: '{"data":1,"page":2}' });
  expect((await createVerifier({ secrets, envelope: false }).verify(body, headers)).data).toEqual({ data: 1, page: 2 });
});

test("the reference library accepts the output of signRequest, unless its timestamp is old", () => {
  const verify = ({ body, headers }) => new Webhook(secret).verify(body, headers);
  expect(verify(signRequest({ secret, type: "a", data: 1 }))).toMatchObject({ type: "a", data: 1 });
  expect(() => verify(signRequest({ secret, timestamp: new Date(Date.now() - 600_000) }))).toThrow("too old");
  expect(() => signRequest({})).toThrow("Pass either secret");
});
