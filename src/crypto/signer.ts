import { createHash, createHmac, createSecretKey, sign } from "node:crypto";
import { decodeSecret } from "./secret.ts";
import type { SigningKey } from "./signing-key.ts";

/** Returns the value of `webhook-signature`. */
export type Signer = (id: string, timestamp: string, body: Buffer) => string;

/** Joins the signatures with spaces. `signers` must not be empty. */
export function combineSigners(signers: readonly Signer[]): Signer {
  return signers.reduce(
    (previous, sign) => (id, timestamp, body) => `${previous(id, timestamp, body)} ${sign(id, timestamp, body)}`,
  );
}

export function createHmacSigner(secrets: readonly string[]): Signer {
  return combineSigners(
    secrets.map((secret): Signer => {
      // A `KeyObject`, because a small `Buffer` would retain a whole slab of the buffer pool for each endpoint.
      const key = createSecretKey(decodeSecret(secret));
      return (id, timestamp, body) =>
        `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64")}`;
    }),
  );
}

/** The digest that `v2a` signs. It includes `endpointId` because all endpoints share one key. */
export function computeV2aDigest(endpointId: string, id: string, timestamp: string, body: Buffer): Buffer {
  return createHash("sha256").update(`${endpointId}.${id}.${timestamp}.`).update(body).digest();
}

export function createEd25519Signer(keys: readonly SigningKey[], endpointId: string): Signer {
  return (id, timestamp, body) => {
    const digest = computeV2aDigest(endpointId, id, timestamp, body);
    return keys.map(({ privateKey }) => `v2a,${sign(null, digest, privateKey).toString("base64")}`).join(" ");
  };
}
