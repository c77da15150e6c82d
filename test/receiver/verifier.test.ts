import { sign } from "node:crypto";
import { Readable } from "node:stream";
import { EventValidationError } from "hooklane";
import { createVerifier, type VerifierOptions } from "hooklane/receiver";
import { Webhook, WebhookAsymmetric, WebhookAsymmetricSigner } from "standardwebhooks";
import * as v from "valibot";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { generateSecret } from "../../src/crypto/secret.ts";
import { generateSigningKey, parseSigningKey, toJwks } from "../../src/crypto/signing-key.ts";
import { CHALLENGE, toSignatureHeaders, V1, V2A } from "../crypto/vectors.ts";
import { captureError } from "../support/capture-error.ts";

afterEach(() => vi.useRealTimers());

const secrets = [V1.secret];
const asymmetric = { publicKeys: [V2A.publicKey], endpointId: V2A.endpointId };
const verifier = createVerifier({ secrets });
const setTime = (seconds: string | number) => vi.setSystemTime(Number(seconds) * 1000);
const matchError = (code: string, cause = "") => ({ code, message: expect.stringContaining(cause) });

/** Returns headers that the reference library has signed with the current time. */
function signHeaders(body: string | Buffer, signature = (now: Date) => new Webhook(V1.secret).sign("id", now, body)) {
  const now = new Date();
  return toSignatureHeaders({
    id: "id",
    timestamp: String(Math.floor(now.getTime() / 1000)),
    signature: signature(now),
  });
}

describe("signatures", () => {
  test("the v1 vector is accepted with any of several secrets", async () => {
    setTime(V1.timestamp);
    expect(
      await createVerifier({ secrets: [generateSecret(), V1.secret] }).verify(V1.body, toSignatureHeaders(V1)),
    ).toEqual({
      kind: "event",
      id: V1.id,
      timestamp: new Date(1614265330_000),
      type: null,
      data: { test: 2432232314 },
      responseHeaders: {},
    });
  });

  test("the v2a vector is accepted with a list of keys or a JWKS, for its own endpoint only", async () => {
    setTime(V2A.timestamp);
    const jwks = { keys: [{ kty: "RSA" }, ...toJwks([parseSigningKey(V2A.secretKey)]).keys] };
    for (const publicKeys of [[generateSigningKey().publicKey, V2A.publicKey], jwks]) {
      const verify = (endpointId: string) =>
        createVerifier({ publicKeys, endpointId }).verify(V2A.body, toSignatureHeaders(V2A));
      expect(await verify(V2A.endpointId)).toMatchObject({ type: "contact.created" });
      await expect(verify("other")).rejects.toMatchObject(matchError("SIGNATURE_INVALID"));
    }
  });

  test("v1a is accepted only with allowV1a", async () => {
    setTime(V1.timestamp);
    const content = Buffer.from(`${V1.id}.${V1.timestamp}.${V1.body}`);
    const signature = `v1a,${sign(null, content, parseSigningKey(V2A.secretKey).privateKey).toString("base64")}`;
    const headers = toSignatureHeaders({ ...V1, signature });
    const v1aVerifier = createVerifier({ publicKeys: [V2A.publicKey], allowV1a: true });
    expect(v1aVerifier.verifySignature(V1.body, headers).id).toBe(V1.id);
    expect(() => v1aVerifier.verifySignature("{}", headers)).toThrow("No signature matches");
    expect(() => createVerifier(asymmetric).verifySignature(V1.body, headers)).toThrow("has no v2a signature");
  });

  test.each([
    [{ "webhook-id": "other" }, "No signature matches"],
    [{ "webhook-timestamp": "1614265331" }, "No signature matches"],
    [{ "webhook-timestamp": "1614265330.0" }, "whole number"],
    [{ "webhook-signature": "v1, v2a, v2a,AAAA v1,é" }, "No signature matches"],
    [{ "webhook-signature": V1.signature.slice(0, -2) }, "No signature matches"],
    [{ "webhook-signature": V1.signature.replace("v1", "v9") }, "has no v1 or v2a signature"],
    [{ "webhook-signature": `${V1.signature} `.repeat(33) }, "more than 32"],
    [{ "webhook-signature": undefined }, "no webhook-signature header"],
    [{ "webhook-id": "" }, "no webhook-id header"],
  ])("a modified header is rejected (%#)", async (change, cause) => {
    setTime(V1.timestamp);
    const combinedVerifier = createVerifier({ secrets, ...asymmetric });
    const error = await captureError(() => combinedVerifier.verify(V1.body, { ...toSignatureHeaders(V1), ...change }));
    expect(error).toMatchObject(matchError("SIGNATURE_INVALID", cause));
    expect(error.printed).not.toMatch(/MfKQ|g0hM/);
  });

  test.each([
    [300, undefined, null],
    [-300, undefined, null],
    [301, undefined, "300 s old"],
    [-301, undefined, "300 s ahead"],
    [3000, "1h", null],
  ])("%i s later, with the tolerance %s", async (seconds, tolerance, cause) => {
    setTime(Number(V1.timestamp) + seconds);
    const outcome = await createVerifier({ secrets, tolerance })
      .verify(V1.body, toSignatureHeaders(V1))
      .catch((error) => error);
    expect(outcome).toMatchObject(cause ? matchError("TIMESTAMP_OUT_OF_RANGE", cause) : { id: V1.id });
  });
});

describe("requests", () => {
  const body = '{"type":"a","data":"é😀"}';

  test("the body may be text or any kind of bytes", async () => {
    const bytes = new TextEncoder().encode(body);
    for (const raw of [body, bytes, bytes.buffer, Buffer.from(`xx${body}`).subarray(2)]) {
      expect(await verifier.verify(raw, signHeaders(body))).toMatchObject({ type: "a", data: "é😀" });
    }
  });

  test("the headers may be Fetch's, or Node's in any case, and may repeat", () => {
    const { "webhook-signature": validSignature, ...rest } = signHeaders(body);
    const repeated = new Headers([
      ...Object.entries(rest),
      ["webhook-signature", validSignature],
      ["webhook-signature", "v1,AAAA"],
    ]);
    for (const headers of [repeated, { ...rest, get: "a header", "Webhook-Signature": ["v1,AAAA", validSignature] }]) {
      expect(verifier.verifySignature(body, headers).id).toBe("id");
    }
  });

  test.each([
    [JSON.parse(body), "already parsed"],
    [undefined, "missing"],
    [Promise.resolve(body), "a promise"],
    [Readable.from([body]), "a stream"],
  ])("a body that is not raw is rejected with RAW_BODY_REQUIRED (%#)", async (input, cause) => {
    await expect(verifier.verify(input, signHeaders(body))).rejects.toMatchObject(
      matchError("RAW_BODY_REQUIRED", cause),
    );
  });

  test("a body that is not JSON passes verifySignature and fails verify", async () => {
    const bytes = Buffer.from([0x22, 0xff, 0x22]);
    expect(verifier.verifySignature(bytes, signHeaders(bytes)).id).toBe("id");
    await expect(verifier.verify(bytes, signHeaders(bytes))).rejects.toMatchObject(
      matchError("EVENT_VALIDATION", "not JSON"),
    );
  });
});

describe("schemas", () => {
  const events = { sync: z.object({ id: z.string() }), async: v.objectAsync({ id: v.string() }) };
  const receive = (type: string, data: unknown) => {
    const body = JSON.stringify({ type, data });
    return createVerifier({ secrets, events }).verify(body, signHeaders(body));
  };

  test.each(["sync", "async"])("a %s schema returns its output or throws EventValidationError", async (type) => {
    expect(await receive(type, { id: "1", extra: 1 })).toEqual(
      expect.objectContaining({ kind: "event", data: { id: "1" } }),
    );
    const error = await receive(type, { id: 1 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(EventValidationError);
    expect(error).toMatchObject({ code: "EVENT_VALIDATION", issues: [{ path: "data.id" }] });
  });

  test.each(["new", "constructor"])("the type %s is returned as unlisted", async (type) => {
    expect(await receive(type, 1)).toMatchObject({ kind: "unlisted", type, data: 1 });
  });
});

describe("challenges", () => {
  const challengeHeaders = { "webhook-challenge": CHALLENGE.challenge };

  test("get a response from the key that signed them, and none if the signature is invalid", async () => {
    const rotating = createVerifier({ secrets: [generateSecret(), V1.secret] });
    expect(await rotating.verify("", { ...signHeaders(""), ...challengeHeaders })).toMatchObject({
      kind: "challenge",
      responseHeaders: { "webhook-challenge-response": CHALLENGE.response },
    });
    await expect(rotating.verify("{}", { ...signHeaders(""), ...challengeHeaders })).rejects.toMatchObject(
      matchError("SIGNATURE_INVALID"),
    );
  });

  test("signed with v1a are challenges, with a response if endpointId is set", async () => {
    const { privateKey } = parseSigningKey(V2A.secretKey);
    const signV1a = (now: Date) =>
      `v1a,${sign(null, Buffer.from(`id.${Math.floor(+now / 1000)}.{}`), privateKey).toString("base64")}`;
    const headers = { ...signHeaders("{}", signV1a), ...challengeHeaders };
    const verify = (options) => createVerifier({ ...options, allowV1a: true }).verify("{}", headers);
    const reference = new WebhookAsymmetric(V2A.endpointId, [V2A.publicKey]);
    expect(await verify({ publicKeys: [V2A.publicKey] })).toMatchObject({ kind: "challenge" });
    expect(await verify(asymmetric)).toMatchObject({
      kind: "challenge",
      responseHeaders: { "webhook-challenge-response": reference.endpointVerificationResponse(CHALLENGE.challenge) },
    });
  });

  test("with v2a get the same response as from the reference library", () => {
    const headers = signHeaders("{}", (now) =>
      new WebhookAsymmetricSigner(V2A.secretKey).sign(V2A.endpointId, "id", now, "{}"),
    );
    const expectedResponse = new WebhookAsymmetric(V2A.endpointId, [V2A.publicKey]).endpointVerificationResponse(
      CHALLENGE.challenge,
    );
    const { responseHeaders } = createVerifier(asymmetric).verifySignature("{}", { ...headers, ...challengeHeaders });
    expect(responseHeaders).toEqual({ "webhook-challenge-response": expectedResponse });
  });
});

test.each([
  [{}, "no key to verify with"],
  [{ secrets: [undefined] }, "environment variable"],
  [{ secrets: [""] }, "is empty"],
  [{ secret: V1.secret }, 'key: "secret"'],
  [{ publicKeys: [V2A.publicKey] }, "needs endpointId"],
  [{ publicKeys: [V2A.secretKey], endpointId: "a" }, "misplaced prefix"],
  [{ secrets, tolerance: 300 }, "tolerance: must be milliseconds"],
])("createVerifier rejects invalid options (%#)", (options, cause) => {
  expect(() => createVerifier(options as VerifierOptions)).toThrow(cause);
});
