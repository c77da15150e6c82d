import { isUint8Array } from "node:util/types";
import * as z from "zod/mini";
import { HooklaneError } from "../api/errors.ts";
import { equalsInConstantTime } from "../crypto/constant-time.ts";
import { generateSecret } from "../crypto/secret.ts";
import { createHmacSigner } from "../crypto/signer.ts";
import { removeIgnoredBase64Character } from "../importing/source-secret.ts";
import { instant } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { stripSecretPrefix } from "./records.ts";

export type SignatureHeaders = Record<"webhook-id" | "webhook-timestamp" | "webhook-signature", string>;

export interface WebhookVerificationOptions {
  /** The maximum difference between the timestamp and `now`, in either direction. Default 300. */
  toleranceSeconds?: number;
  /** Default: the current time. */
  now?: Date;
}

type RawBody = string | Uint8Array;

const verificationOptions = z.strictObject({
  toleranceSeconds: z._default(z.number().check(z.gte(0)), 300),
  now: z.optional(instant),
});

function toBodyBytes(body: RawBody): Buffer {
  if (typeof body === "string" || isUint8Array(body)) return Buffer.from(body);
  throw new HooklaneError(
    "RAW_BODY_REQUIRED",
    "The body must be the string or bytes that arrived, not parsed JSON. Create the app with { rawBody: true }, and pass request.rawBody.",
  );
}

/** Standard Webhooks `v1` signatures. Timestamps are in seconds, and secrets are base64 with or without `whsec_`. */
export class WebhookSigner {
  sign(id: string, timestamp: number, body: RawBody, secret: string): SignatureHeaders {
    return this.signAll(id, timestamp, body, [secret]);
  }

  signAll(id: string, timestamp: number, body: RawBody, secrets: readonly string[]): SignatureHeaders {
    if (secrets.length === 0) throw new HooklaneError("INVALID_SECRET", "signAll needs at least one secret.");
    const signature = createHmacSigner(secrets.map(removeIgnoredBase64Character))(
      id,
      String(timestamp),
      toBodyBytes(body),
    );
    return { "webhook-id": id, "webhook-timestamp": String(timestamp), "webhook-signature": signature };
  }

  /** Returns whether any signature in the header is valid. It does not check the age of `timestamp`. */
  verify(id: string, timestamp: number, body: RawBody, secret: string, signature: string): boolean {
    const expected = Buffer.from(this.sign(id, timestamp, body, secret)["webhook-signature"]);
    const candidates =
      typeof signature === "string" ? signature.split(/\s+/).map((candidate) => Buffer.from(candidate)) : [];
    return candidates.some((candidate) => equalsInConstantTime(candidate, expected));
  }

  /** Also checks the age of `timestamp`. It is stateless, so a repeated request passes: deduplicate by `id`. */
  verifyWithTolerance(
    id: string,
    timestamp: number,
    body: RawBody,
    secret: string,
    signature: string,
    options: WebhookVerificationOptions = {},
  ): boolean {
    const { toleranceSeconds, now = Date.now() } = parseOrThrow(
      verificationOptions,
      options,
      "INVALID_INPUT",
      "options",
    );
    const isWithinTolerance = Math.abs(Math.floor(now / 1_000) - timestamp) <= toleranceSeconds;
    return this.verify(id, timestamp, body, secret, signature) && isWithinTolerance;
  }

  generateSecret(): string {
    return stripSecretPrefix(generateSecret());
  }
}
