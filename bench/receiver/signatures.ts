import { createHash, createHmac, verify } from "node:crypto";
import type { Request } from "./requests.ts";
import { createEd25519Key, deriveKey } from "./targets.ts";

const ED25519_KEY = createEd25519Key();

/** `endpointId` is known only for endpoints that sign with Ed25519. */
export function hasValidSignature(
  { head, body }: Request,
  path: string,
  id: string,
  endpointId: string | undefined,
): boolean {
  const getHeader = (name: string): string => new RegExp(`\r\n${name}: ([^\r]*)`, "i").exec(head)?.[1] ?? "";
  const content = Buffer.concat([Buffer.from(`${id}.${getHeader("webhook-timestamp")}.`), ...body]);
  const signature = getHeader("webhook-signature");
  if (!endpointId) return signature === `v1,${createHmac("sha256", deriveKey(path)).update(content).digest("base64")}`;
  const digest = createHash("sha256").update(`${endpointId}.`).update(content).digest();
  return verify(null, digest, ED25519_KEY, Buffer.from(signature.slice("v2a,".length), "base64"));
}
