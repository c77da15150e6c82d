import { createVerifier } from "hooklane/receiver";
import { createReceiver, signRequest } from "hooklane/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { generateSigningKey, toJwk } from "../../src/crypto/signing-key.ts";

const endpointId = "endpoint";
const [oldKey, newKey] = [generateSigningKey(), generateSigningKey()];
const INVALID = { code: "SIGNATURE_INVALID" };
const UNAVAILABLE = { code: "JWKS_UNAVAILABLE" };
const toJwksReply = (...keys) => ({ status: 200, body: JSON.stringify({ keys }) });

function verifySignedBy(verifier, { secretKey }) {
  const { body, headers } = signRequest({ signingKey: secretKey, endpointId, id: "id" });
  return verifier.verify(body, headers).then(({ id }) => id);
}

async function createFixture(...replies) {
  vi.useFakeTimers({ toFake: ["Date", "performance"] });
  const server = await createReceiver();
  onTestFinished(() => server.close());
  onTestFinished(() => void vi.useRealTimers());
  server.replyWith(...replies);
  const verifier = createVerifier({ jwksUrl: new URL("/jwks.json", server.url), endpointId });
  return { server, verifier, verify: (key) => verifySignedBy(verifier, key) };
}

test("concurrent requests share one fetch, and a removed key expires with the cache", async () => {
  const firstReply = toJwksReply({ kty: "RSA" }, { crv: "Ed25519", x: "short" }, toJwk(oldKey.publicKey));
  const { server, verify } = await createFixture(firstReply, toJwksReply(toJwk(newKey.publicKey)));
  expect(await Promise.all([verify(oldKey), verify(oldKey)])).toEqual(["id", "id"]);
  vi.advanceTimersByTime(599_000);
  expect(await verify(oldKey)).toBe("id");
  expect(server.requests).toHaveLength(1);
  vi.advanceTimersByTime(1_000);
  await expect(verify(oldKey)).rejects.toMatchObject(INVALID);
});

test("an unknown key causes a fetch, at most once in 10 seconds", async () => {
  const { server, verify } = await createFixture(
    toJwksReply(toJwk(oldKey.publicKey)),
    toJwksReply(toJwk(newKey.publicKey)),
  );
  for (let count = 0; count < 3; count++) await expect(verify(newKey)).rejects.toMatchObject(INVALID);
  expect(server.requests).toHaveLength(1);
  vi.advanceTimersByTime(10_000);
  expect(await verify(newKey)).toBe("id");
});

test("during an outage, cached keys are used for one more hour", async () => {
  const reply = toJwksReply(toJwk(oldKey.publicKey));
  const { server, verify } = await createFixture(reply, 500);
  await verify(oldKey);
  vi.advanceTimersByTime(600_000);
  expect(await verify(oldKey)).toBe("id");
  await expect(verify(newKey)).rejects.toMatchObject(UNAVAILABLE);
  vi.advanceTimersByTime(3_600_000);
  await expect(verify(oldKey)).rejects.toMatchObject(UNAVAILABLE);
  server.replyWith(reply);
  vi.advanceTimersByTime(10_000);
  expect(await verify(oldKey)).toBe("id");
});

test.each([
  [{ status: 302, headers: { location: "/other" } }, "status 302"],
  [{ status: 200, body: "<html>" }, "not a JWKS"],
  [{ status: 200, body: " ".repeat(300_000) }, "exceeds"],
  [toJwksReply(...Array(33).fill(toJwk(oldKey.publicKey))), "33 keys"],
  ["drop", "could not be fetched"],
])("an unusable response gives JWKS_UNAVAILABLE (%#)", async (reply, cause) => {
  const { verify } = await createFixture(reply);
  await expect(verify(oldKey)).rejects.toMatchObject({ ...UNAVAILABLE, message: expect.stringContaining(cause) });
});

test.each([
  ["ISO 8601", (time) => new Date(time).toISOString()],
  ["epoch seconds", (time) => Math.ceil(time / 1000)],
])("a key is not trusted after a not_after in %s", async (_format, formatTime) => {
  const jwk = { ...toJwk(oldKey.publicKey), not_after: formatTime(Date.now() + 60_000) };
  const { verifier } = await createFixture(toJwksReply(jwk));
  const verifiers = [verifier, createVerifier({ publicKeys: { keys: [jwk] }, endpointId })];
  for (const currentVerifier of verifiers) expect(await verifySignedBy(currentVerifier, oldKey)).toBe("id");
  vi.advanceTimersByTime(62_000);
  for (const currentVerifier of verifiers)
    await expect(verifySignedBy(currentVerifier, oldKey)).rejects.toThrow("not_after");
});

test("a key with an invalid not_after is not trusted", async () => {
  const keys = [{ ...toJwk(oldKey.publicKey), not_after: "next year" }];
  await expect(verifySignedBy(createVerifier({ publicKeys: { keys }, endpointId }), oldKey)).rejects.toMatchObject(
    INVALID,
  );
});

test("verifySignatureAsync replaces verifySignature", async () => {
  const { verifier } = await createFixture(toJwksReply(toJwk(oldKey.publicKey)));
  const { body, headers } = signRequest({ signingKey: oldKey.secretKey, endpointId, id: "id", body: "text" });
  expect(() => verifier.verifySignature(body, headers)).toThrow("verifySignatureAsync");
  expect((await verifier.verifySignatureAsync(body, headers)).id).toBe("id");
});

test.each([
  [{ jwksUrl: "http://example.invalid/jwks.json", endpointId }, "https"],
  [{ jwksUrl: "jwks.json", endpointId }, "https"],
  [{ jwksUrl: "https://example.invalid/jwks.json" }, "jwksUrl needs endpointId"],
])("invalid options are rejected (%#)", (options, cause) => {
  expect(() => createVerifier(options)).toThrow(cause);
});
