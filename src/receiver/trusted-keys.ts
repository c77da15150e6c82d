import { createPublicKey, verify } from "node:crypto";
import { computeChallengeResponse } from "../crypto/challenge.ts";
import { equalsInConstantTime } from "../crypto/constant-time.ts";
import { computeV2aDigest, createHmacSigner } from "../crypto/signer.ts";
import { toJwk } from "../crypto/signing-key.ts";
import type { SignedRequest } from "./request.ts";

/** A verification key for one signature version. */
export interface TrustedKey {
  readonly version: "v1" | "v1a" | "v2a";
  /** Epoch milliseconds from which the key is not trusted. */
  readonly expiresAt?: number;
  /** Returns true if this key made any of `signatures`, which are base64 without the version prefix. */
  verifyAny(request: SignedRequest, signatures: readonly string[]): boolean;
  /** Returns the value of `webhook-challenge-response`. Absent if the key cannot compute one. */
  respondToChallenge?(challenge: string): string;
}

export function createV1Key(secret: string): TrustedKey {
  const sign = createHmacSigner([secret]);
  return {
    version: "v1",
    verifyAny({ id, timestamp, body }, signatures) {
      const expected = Buffer.from(sign(id, timestamp, body));
      const received = signatures.map((signature) => Buffer.from(`v1,${signature}`));
      return received.some((bytes) => equalsInConstantTime(bytes, expected));
    },
    respondToChallenge: (challenge) => computeChallengeResponse(challenge, { secret }),
  };
}

function createEd25519Verifier(
  publicKey: string,
  getSignedContent: (request: SignedRequest) => Buffer,
): TrustedKey["verifyAny"] {
  const key = createPublicKey({ key: toJwk(publicKey), format: "jwk" });
  return (request, signatures) => {
    const content = getSignedContent(request);
    return signatures.some((signature) => verify(null, content, key, Buffer.from(signature, "base64")));
  };
}

export function createV2aKey(publicKey: string, endpointId: string): TrustedKey {
  return {
    version: "v2a",
    verifyAny: createEd25519Verifier(publicKey, ({ id, timestamp, body }) =>
      computeV2aDigest(endpointId, id, timestamp, body),
    ),
    respondToChallenge: (challenge) => computeChallengeResponse(challenge, { publicKey, endpointId }),
  };
}

/** The specification defines no challenge response for `v1a`, so this uses that of `v2a` if `endpointId` is known. */
export function createV1aKey(publicKey: string, endpointId: string | undefined): TrustedKey {
  return {
    version: "v1a",
    verifyAny: createEd25519Verifier(publicKey, ({ id, timestamp, body }) =>
      Buffer.concat([Buffer.from(`${id}.${timestamp}.`), body]),
    ),
    respondToChallenge: endpointId === undefined ? undefined : createV2aKey(publicKey, endpointId).respondToChallenge,
  };
}
