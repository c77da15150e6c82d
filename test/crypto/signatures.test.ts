import { createPublicKey, verify } from "node:crypto";
import * as fc from "fast-check";
import { Webhook, WebhookAsymmetric } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { computeChallengeResponse, generateChallenge } from "../../src/crypto/challenge.ts";
import { decodeSecret, generateSecret, normalizeSecret } from "../../src/crypto/secret.ts";
import { computeV2aDigest, createEd25519Signer, createHmacSigner, type Signer } from "../../src/crypto/signer.ts";
import { generateSigningKey, parseSigningKey, toJwks } from "../../src/crypto/signing-key.ts";
import { captureError } from "../support/capture-error.ts";
import { CHALLENGE, toSignatureHeaders, V1, V2A } from "./vectors.ts";

function signNow(signer: Signer, body: string) {
  const timestamp = String(Math.floor(Date.now() / 1000));
  return toSignatureHeaders({ id: "id", timestamp, signature: signer("id", timestamp, Buffer.from(body)) });
}

describe("secrets", () => {
  test("a generated secret has 32 random bytes and is padded", () => {
    expect(generateSecret()).toMatch(/^whsec_[A-Za-z0-9+/]{43}=$/);
    expect(generateSecret()).not.toBe(generateSecret());
  });

  test("padding, the prefix and surrounding whitespace are optional", async () => {
    const pasted = fc.tuple(fc.uint8Array({ minLength: 16, maxLength: 70 }), fc.boolean(), fc.boolean());
    const property = fc.property(pasted, fc.constantFrom("", "\n", "\r\n", " "), ([bytes, prefixed, padded], space) => {
      const base64 = Buffer.from(bytes).toString("base64");
      const text = `${space}${prefixed ? "whsec_" : ""}${padded ? base64 : base64.replaceAll("=", "")}${space}`;
      expect(normalizeSecret(text)).toBe(`whsec_${base64}`);
      expect(decodeSecret(text)).toEqual(Buffer.from(bytes));
    });
    await fc.assert(property, { seed: 1 });
  });

  test.each([
    ["whsec_", "is empty"],
    ["whsec_xyz!", "not base64"],
    [`whsec_${"Q".repeat(20)}`, "has 15 bytes"],
    [`whsec_${"Q".repeat(33)}`, "a character too many or too few"],
    [`whsec_${"Q".repeat(800)}`, "has 600 bytes"],
    [`"${V1.secret}"`, "quotes"],
    [V2A.secretKey, "misplaced prefix, whsk_"],
  ])("%s is rejected with the cause, and is not quoted", async (text, cause) => {
    const error = await captureError(() => normalizeSecret(text));
    expect(error).toMatchObject({ code: "INVALID_SECRET", message: expect.stringContaining(cause) });
    expect(error.printed).not.toMatch(/xyz|QQQQ|MfKQ|4uKP/);
  });
});

describe("v1", () => {
  test("matches the published vector", () => {
    expect(createHmacSigner([V1.secret])(V1.id, V1.timestamp, Buffer.from(V1.body))).toBe(V1.signature);
  });

  test("the reference library verifies any text under each secret, and under no other", async () => {
    const secrets = [generateSecret(), generateSecret()];
    const property = fc.property(fc.string({ unit: "binary" }), (text) => {
      const body = JSON.stringify(text);
      const headers = signNow(createHmacSigner(secrets), body);
      for (const secret of secrets) expect(new Webhook(secret).verify(body, headers)).toBe(text);
      expect(() => new Webhook(V1.secret).verify(body, headers)).toThrow("No matching signature");
    });
    await fc.assert(property, { seed: 2 });
  });
});

describe("v2a", () => {
  const key = parseSigningKey(V2A.secretKey);

  test("matches the published vector", () => {
    expect(key.publicKey).toBe(V2A.publicKey);
    expect(createEd25519Signer([key], V2A.endpointId)(V2A.id, V2A.timestamp, Buffer.from(V2A.body))).toBe(
      V2A.signature,
    );
  });

  test("every key signs, for one endpoint only", () => {
    const next = generateSigningKey();
    const headers = signNow(createEd25519Signer([parseSigningKey(next.secretKey), key], "a"), '"é"');
    for (const { publicKey } of [next, key]) {
      expect(new WebhookAsymmetric("a", [publicKey]).verify('"é"', headers)).toBe("é");
      expect(() => new WebhookAsymmetric("b", [publicKey]).verify('"é"', headers)).toThrow("No matching signature");
    }
  });

  test("a key of the JWKS verifies the signature, and has no private members", () => {
    const [jwk] = toJwks([key]).keys;
    const digest = computeV2aDigest(V2A.endpointId, V2A.id, V2A.timestamp, Buffer.from(V2A.body));
    const signature = Buffer.from(V2A.signature.slice(4), "base64");
    expect(verify(null, digest, createPublicKey({ key: jwk, format: "jwk" }), signature)).toBe(true);
    expect(Object.keys(jwk).sort()).toEqual(["alg", "crv", "kid", "kty", "use", "x"]);
  });

  test("a key's id is its thumbprint, as in RFC 8037", () => {
    const seed = Buffer.from("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A", "base64url").toString("base64");
    expect(toJwks([parseSigningKey(seed)]).keys[0].kid).toBe("kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k");
  });

  test("a public key or a short key is rejected as a signing key", () => {
    expect(() => parseSigningKey(V2A.publicKey)).toThrow("misplaced prefix, whpk_");
    expect(() => parseSigningKey("whsk_AAAA")).toThrow("has 3 bytes");
  });
});

describe("challenges", () => {
  test("the response matches the published vector", () => {
    expect(computeChallengeResponse(CHALLENGE.challenge, V1)).toBe(CHALLENGE.response);
  });

  test("a v2a response equals that of the reference library", () => {
    const challenge = generateChallenge();
    const reference = new WebhookAsymmetric(V2A.endpointId, [V2A.publicKey]);
    expect(Buffer.from(challenge, "base64")).toHaveLength(32);
    expect(computeChallengeResponse(challenge, V2A)).toBe(reference.endpointVerificationResponse(challenge));
  });
});
