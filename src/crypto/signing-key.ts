import { createHash, createPrivateKey, createPublicKey, type KeyObject, randomBytes } from "node:crypto";
import { HooklaneError } from "../api/errors.ts";
import type { Jwks } from "../api/hooklane.ts";
import { decodeKey32 } from "./base64.ts";

/** The PKCS #8 prefix of an Ed25519 seed (RFC 8410). A JWK would also require the public key. */
const PKCS8_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");

export interface SigningKey {
  readonly privateKey: KeyObject;
  /** `whpk_…`, for receivers. */
  readonly publicKey: string;
}

function decodeEd25519Key(text: string, prefix: string, label: string): Buffer {
  const key = decodeKey32(text, prefix);
  if ("problem" in key) {
    throw new HooklaneError(
      "INVALID_SECRET",
      `The ${label} ${key.problem}. Expected ${prefix} followed by 32 bytes in base64.`,
    );
  }
  return key;
}

export function decodePublicKey(publicKey: string): Buffer {
  return decodeEd25519Key(publicKey, "whpk_", "public key");
}

export function parseSigningKey(secretKey: string): SigningKey {
  const key = Buffer.concat([PKCS8_HEADER, decodeEd25519Key(secretKey, "whsk_", "signing key")]);
  const privateKey = createPrivateKey({ key, format: "der", type: "pkcs8" });
  const publicBytes = createPublicKey(privateKey).export({ format: "der", type: "spki" }).subarray(-32);
  return { privateKey, publicKey: `whpk_${publicBytes.toString("base64")}` };
}

/** Generates an Ed25519 key pair: `secretKey` is for the `signingKeys` option, and `publicKey` for receivers. */
export function generateSigningKey(): { secretKey: string; publicKey: string } {
  const secretKey = `whsk_${randomBytes(32).toString("base64")}`;
  return { secretKey, publicKey: parseSigningKey(secretKey).publicKey };
}

/** The members are in the order that a JWK thumbprint (RFC 7638) requires. */
export function toJwk(publicKey: string): { crv: "Ed25519"; kty: "OKP"; x: string } {
  return { crv: "Ed25519", kty: "OKP", x: decodePublicKey(publicKey).toString("base64url") };
}

export function toJwks(keys: readonly SigningKey[]): Jwks {
  return {
    keys: keys.map(({ publicKey }) => {
      const jwk = toJwk(publicKey);
      const kid = createHash("sha256").update(JSON.stringify(jwk)).digest("base64url");
      return { ...jwk, kid, use: "sig", alg: "EdDSA" };
    }),
  };
}
