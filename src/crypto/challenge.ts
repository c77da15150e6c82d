import { createHmac, randomBytes } from "node:crypto";
import { equalsInConstantTime } from "./constant-time.ts";
import { decodeSecret } from "./secret.ts";
import { decodePublicKey } from "./signing-key.ts";

export type ChallengeKey = { secret: string } | { publicKey: string; endpointId: string };

export function generateChallenge(): string {
  return randomBytes(32).toString("base64");
}

/** Returns the value of `webhook-challenge-response`. It uses a derived key, so it is never a valid signature. */
export function computeChallengeResponse(challenge: string, key: ChallengeKey): string {
  const [label, endpointKey] =
    "secret" in key
      ? ["v1", decodeSecret(key.secret)]
      : ["v2a", Buffer.concat([decodePublicKey(key.publicKey), Buffer.from(`.${key.endpointId}`)])];
  const derived = createHmac("sha256", endpointKey).update("wev-v1").digest();
  return `${label},${createHmac("sha256", derived).update(challenge).digest("base64")}`;
}

/** The entire header must match, so that one response cannot contain several guesses. */
export function isValidChallengeResponse(challenge: string, key: ChallengeKey, response: string): boolean {
  return equalsInConstantTime(Buffer.from(response), Buffer.from(computeChallengeResponse(challenge, key)));
}
