import { randomBytes } from "node:crypto";
import { createFieldError, type HooklaneError } from "../api/errors.ts";
import { decodeKey } from "./base64.ts";

const PREFIX = "whsec_";
const MIN_SECRET_BYTES = 16;
const MAX_SECRET_BYTES = 512;

function formatSecret(bytes: Buffer): string {
  return PREFIX + bytes.toString("base64");
}

function createSecretError(problem: string): HooklaneError {
  return createFieldError("INVALID_SECRET", {
    path: "secret",
    reason: "invalid_format",
    message: `The secret ${problem}. Expected ${PREFIX} followed by ${MIN_SECRET_BYTES} to ${MAX_SECRET_BYTES} random bytes in base64.`,
  });
}

export function generateSecret(): string {
  return formatSecret(randomBytes(32));
}

export function decodeSecret(secret: string): Buffer {
  const key = decodeKey(secret, PREFIX);
  if ("problem" in key) throw createSecretError(key.problem);
  if (key.length < MIN_SECRET_BYTES || key.length > MAX_SECRET_BYTES)
    throw createSecretError(`has ${key.length} bytes`);
  return key;
}

/** Adds the prefix and the base64 padding, which the Standard Webhooks libraries require. */
export function normalizeSecret(text: string): string {
  return formatSecret(decodeSecret(text));
}
