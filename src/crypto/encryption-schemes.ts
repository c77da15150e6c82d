import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import { getErrorMessage, HooklaneError } from "../api/errors.ts";
import type { Vault } from "../api/options.ts";
import { withTimeout } from "../util/timeout.ts";

/** A stored value is `tag`, a colon, and the result of `encrypt`, which contains no control characters. */
export interface EncryptionScheme {
  readonly tag: string;
  encrypt(plaintext: string): string | Promise<string>;
  decrypt(payload: string): string | Promise<string>;
}

const VAULT_TIMEOUT_MS = 10_000;
const NONCE_BYTES = 12;
const GCM_OPTIONS = { authTagLength: 16 };

export const plaintextScheme: EncryptionScheme = {
  tag: "plain",
  encrypt: (plaintext) => JSON.stringify(plaintext),
  decrypt: (payload) => JSON.parse(payload),
};

export function createKeyScheme(key: Buffer): EncryptionScheme {
  return {
    tag: `key-${createHmac("sha256", key).update("hooklane key id").digest("hex").slice(0, 12)}`,
    encrypt(plaintext) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv("aes-256-gcm", key, nonce, GCM_OPTIONS);
      return Buffer.concat([nonce, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]).toString("base64");
    },
    decrypt(payload) {
      const bytes = Buffer.from(payload, "base64");
      const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, NONCE_BYTES), GCM_OPTIONS);
      decipher.setAuthTag(bytes.subarray(-GCM_OPTIONS.authTagLength));
      const ciphertext = bytes.subarray(NONCE_BYTES, -GCM_OPTIONS.authTagLength);
      return Buffer.concat([decipher.update(ciphertext), decipher.final()]).toString();
    },
  };
}

async function callVault(vault: Vault, method: "encrypt" | "decrypt", text: string): Promise<string> {
  let problem: string;
  try {
    const result: unknown = await withTimeout(Promise.resolve(vault[method]?.(text)), VAULT_TIMEOUT_MS, () => {
      throw new Error(`it did not respond within ${VAULT_TIMEOUT_MS / 1_000} s`);
    });
    if (typeof result === "string") return result;
    problem = "it did not return a string";
  } catch (error) {
    // `error` is not attached as `cause`: the errors of HTTP clients include the request, which contains the secret.
    problem = getErrorMessage(error).replaceAll(text, "***");
  }
  throw new HooklaneError(
    method === "encrypt" ? "SEAL_FAILED" : "UNSEAL_FAILED",
    `vault.${method} failed (${problem}). Check that the vault is reachable and has its key.`,
  );
}

export function createVaultScheme(vault: Vault): EncryptionScheme {
  return {
    tag: "vault",
    encrypt: async (plaintext) => JSON.stringify(await callVault(vault, "encrypt", plaintext)),
    decrypt: (payload) => callVault(vault, "decrypt", JSON.parse(payload)),
  };
}
