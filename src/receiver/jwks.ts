import * as z from "zod/mini";
import { instant } from "../validation/fields.ts";

export interface PublicKeyEntry {
  /** 32 bytes in base64, with or without `whpk_`. */
  publicKey: string;
  /** Epoch milliseconds from which the key is not trusted. */
  expiresAt: number;
}

export const jwksSchema = z.object({ keys: z.array(z.record(z.string(), z.unknown())) });

/**
 * `not_after` is an ISO 8601 time or epoch seconds. Any other value counts as expired, so that a typo cannot keep a key
 * trusted.
 */
function parseExpiry(notAfter: unknown): number {
  if (notAfter === undefined || notAfter === null) return Number.POSITIVE_INFINITY;
  if (typeof notAfter !== "number") return instant.safeParse(notAfter).data ?? 0;
  // As seconds, 1e11 is after the year 5000, so such a value is in milliseconds.
  return notAfter < 1e11 ? notAfter * 1_000 : notAfter;
}

/** Returns the Ed25519 signature keys. RFC 7517 requires ignoring keys of other types. */
export function selectPublicKeys({ keys }: z.output<typeof jwksSchema>): PublicKeyEntry[] {
  return keys
    .filter(({ crv, use = "sig" }) => crv === "Ed25519" && use === "sig")
    .map(({ x, not_after: notAfter }) => ({
      publicKey: Buffer.from(typeof x === "string" ? x : "", "base64url").toString("base64"),
      expiresAt: parseExpiry(notAfter),
    }));
}
