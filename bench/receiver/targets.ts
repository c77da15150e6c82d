import { createHash, createPrivateKey, type KeyObject } from "node:crypto";

/**
 * - `ok` accepts at once, and `slow` after 100 ms.
 * - `varied` accepts after a time from 100 ms to 1 s that is fixed for each endpoint.
 * - `internet` responds after 20 ms to 2 s, distributed log-uniformly, and to 5% of requests with status 503.
 * - `flaky` responds to every fifth request with status 503.
 * - `hang` never responds.
 * - `degrading` accepts after 20 ms until `startHanging` is called, and then never responds.
 */
export type Behaviour = "ok" | "slow" | "varied" | "internet" | "flaky" | "hang" | "degrading";

/** The receiver's certificate covers every name in this domain, which RFC 2606 reserves. */
export const HOST_DOMAIN = "receivers.test";

export interface Target {
  tenantId: string;
  url: string;
  secret: string;
}

/** Derives the key from the path without its query, so that the receiver needs no list of endpoints. */
export function deriveKey(path: string): Buffer {
  return createHash("sha256")
    .update(path.split("?", 1)[0] as string)
    .digest();
}

export function createTarget(
  origins: readonly string[],
  number: number,
  behaviour: Behaviour,
  tenantId: string,
): Target {
  const path = `/${behaviour}/${number}`;
  const url = `${origins[number % origins.length]}${path}`;
  return { tenantId, url, secret: `whsec_${deriveKey(path).toString("base64")}` };
}

export const ENCRYPTION_KEY: string = deriveKey("encryption").toString("base64");

const ED25519_SEED = deriveKey("ed25519");
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export const SIGNING_KEY: string = `whsk_${ED25519_SEED.toString("base64")}`;

export function createEd25519Key(): KeyObject {
  return createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, ED25519_SEED]), format: "der", type: "pkcs8" });
}
