import { type Endpoint, generateSecret, generateSigningKey, type Hooklane } from "hooklane";
import { createVerifier } from "hooklane/receiver";
import type { ReceivedRequest } from "hooklane/testing";
import { Webhook, WebhookAsymmetric } from "standardwebhooks";
import { expect } from "vitest";
import { onEachDatabase } from "../support/fixtures.ts";
import { EVENT, hasValidSignature, listVerifyingSecrets, sendAndDrain } from "./support.ts";

const getState = async (hooks: Hooklane, { id }: Endpoint) => (await hooks.endpoints.get(id)).state;

function createChallengeResponder(options: Parameters<typeof createVerifier>[0]) {
  return async ({ body, headers }: ReceivedRequest) => ({
    status: 204,
    headers: (await createVerifier(options).verify(body, headers)).responseHeaders,
  });
}

onEachDatabase((test) => {
  test("both secrets sign during the overlap, and only the new one after it", async ({ hooks, receiver, clock }) => {
    const { id, secret: previous } = await hooks.endpoints.create({ url: receiver.url });
    await sendAndDrain(hooks);
    const { secret: current } = await hooks.endpoints.rotateSecret(id);
    await clock.advance("23h");
    await sendAndDrain(hooks);
    await clock.advance("2h");
    await sendAndDrain(hooks);
    expect(listVerifyingSecrets(receiver, { previous, current })).toEqual([
      ["previous"],
      ["previous", "current"],
      ["current"],
    ]);
    expect(await hooks.endpoints.revealSecret(id)).toBe(current);
  });

  test.for([
    { snapshot: false, revoke: false, path: "/new", valid: ["previous", "current"] },
    { snapshot: false, revoke: true, path: "/new", valid: ["current"] },
    { snapshot: true, revoke: false, path: "/previous", valid: ["previous"] },
    { snapshot: true, revoke: true, path: "/previous", valid: ["current"] },
  ])(
    "with snapshot $snapshot and revoke $revoke, a retry goes to $path, signed with the secrets $valid",
    async ({ snapshot, revoke, path, valid }, { open, receiver, clock }) => {
      const hooks = await open({ snapshot });
      const { id, secret: previous } = await hooks.endpoints.create({ url: `${receiver.url}/previous` });
      receiver.replyWith(503, 204);
      const event = await sendAndDrain(hooks);
      const { secret: current } = await hooks.endpoints.rotateSecret(id, { revoke });
      await hooks.endpoints.update(id, { url: `${receiver.url}/new` });
      await clock.advance("6m");
      await hooks.drain();
      expect(receiver.ids()).toEqual([event.id, event.id]);
      expect(receiver.requests[1].path).toBe(path);
      expect(listVerifyingSecrets(receiver, { previous, current })[1]).toEqual(valid);
    },
  );

  test("a pasted secret is returned in the form that the Standard Webhooks libraries accept", async ({
    hooks,
    receiver,
  }) => {
    const secret = generateSecret();
    const endpoint = await hooks.endpoints.create({ url: receiver.url, secret: `${secret.slice(6, -1)}\n` });
    await sendAndDrain(hooks);
    expect(endpoint.secret).toBe(secret);
    expect(hasValidSignature(new Webhook(secret), receiver.requests[0])).toBe(true);
  });

  test("v2a deliveries verify before, during and after a change of key", async ({ open, receiver }) => {
    const [previous, current] = [generateSigningKey(), generateSigningKey()];
    const first = await open({ signingKeys: [previous.secretKey] });
    const { id } = await first.endpoints.create({ url: receiver.url, signing: "v2a" });
    for (const keys of [[previous], [current, previous], [current]]) {
      const hooks = await open({ signingKeys: keys.map(({ secretKey }) => secretKey) });
      await sendAndDrain(hooks);
      const request = receiver.requests.at(-1);
      for (const key of [previous, current]) {
        expect(hasValidSignature(new WebhookAsymmetric(id, [key.publicKey]), request)).toBe(keys.includes(key));
      }
      const byJwks = createVerifier({ publicKeys: hooks.jwks(), endpointId: id });
      expect(await byJwks.verify(request.body, request.headers)).toMatchObject(EVENT);
    }
  });

  test("an endpoint is paused until verified, and again when its URL changes", async ({ hooks, receiver }) => {
    const endpoint = await hooks.endpoints.create({ url: receiver.url, requireVerification: true });
    const event = await sendAndDrain(hooks);
    expect(receiver.requests).toEqual([]);

    const createReferenceResponder =
      (secret: string, before = "") =>
      (request: ReceivedRequest) => {
        const response = new Webhook(secret).endpointVerificationResponse(String(request.headers["webhook-challenge"]));
        return { status: 200, headers: { "webhook-challenge-response": before + response } };
      };
    const respondWithExtraSignature = createReferenceResponder(endpoint.secret, "v1,guess ");
    receiver.replyWith(
      204,
      500,
      createReferenceResponder(generateSecret()),
      respondWithExtraSignature,
      createReferenceResponder(endpoint.secret),
      204,
    );
    const wrongKey = "not made with the endpoint's key";
    for (const cause of ["has no webhook-challenge-response", "HTTP 500", wrongKey, wrongKey]) {
      expect(await hooks.endpoints.verify(endpoint.id)).toEqual({
        verified: false,
        error: expect.stringContaining(cause),
      });
      expect(await getState(hooks, endpoint)).toBe("paused");
    }
    expect(await hooks.endpoints.verify(endpoint.id)).toEqual({ verified: true, error: null });
    await hooks.drain();
    expect(receiver.ids().at(-1)).toBe(event.id);

    await hooks.endpoints.update(endpoint.id, { url: `${receiver.url}/moved` });
    expect(await getState(hooks, endpoint)).toBe("paused");
  });

  test.for(["v1", "v2a"] as const)(
    "hooklane/receiver responds to a %s challenge",
    async (signing, { open, receiver }) => {
      const { secretKey, publicKey } = generateSigningKey();
      const hooks = await open({ signingKeys: [secretKey] });
      const endpoint = await hooks.endpoints.create({ url: receiver.url, signing, requireVerification: true });
      const keys =
        signing === "v1" ? { secrets: [endpoint.secret] } : { publicKeys: [publicKey], endpointId: endpoint.id };
      receiver.replyWith(createChallengeResponder(keys));
      expect(await hooks.endpoints.verify(endpoint.id)).toEqual({ verified: true, error: null });
      expect(await getState(hooks, endpoint)).toBe("active");
    },
  );
});
