import { randomBytes } from "node:crypto";
import { HooklaneError } from "../api/errors.ts";
import type { HooklaneOptions } from "../api/options.ts";
import { decodeKey32 } from "./base64.ts";
import { createKeyScheme, createVaultScheme, type EncryptionScheme, plaintextScheme } from "./encryption-schemes.ts";

export interface SecretCipher {
  encrypt(plaintext: string): Promise<string>;
  decrypt(ciphertext: string): Promise<string>;
  /** Returns false if `ciphertext` uses a different scheme or key than `encrypt` does. */
  isCurrent(ciphertext: string): boolean;
}

type SecretCipherOptions = Pick<HooklaneOptions, "encryptionKeys" | "vault">;
type Environment = Readonly<Record<string, string | undefined>>;

const KEY_VARIABLE = "HOOKLANE_ENCRYPTION_KEY";
const KEY_FORMAT = '32 bytes in base64, as "openssl rand -base64 32" prints';

export function generateEncryptionKey(): string {
  return randomBytes(32).toString("base64");
}

function readKeys(encryptionKeys: SecretCipherOptions["encryptionKeys"], env: Environment): Buffer[] {
  const isFromOptions = typeof encryptionKeys === "object";
  if (isFromOptions && encryptionKeys.length === 0) {
    throw new HooklaneError(
      "INVALID_OPTION",
      `encryptionKeys is empty. List a key of ${KEY_FORMAT}, or omit the option.`,
    );
  }
  const texts = isFromOptions ? encryptionKeys : (env[KEY_VARIABLE] ?? "").split(",").filter((text) => text.trim());
  return texts.map((text, index) => {
    const key = decodeKey32(text);
    if (!("problem" in key)) return key;
    const source = isFromOptions ? "encryptionKeys" : KEY_VARIABLE;
    throw new HooklaneError("INVALID_OPTION", `Key ${index + 1} of ${source} ${key.problem}. Expected ${KEY_FORMAT}.`);
  });
}

function selectScheme(
  { encryptionKeys, vault }: SecretCipherOptions,
  firstKey: EncryptionScheme | undefined,
  env: Environment,
): EncryptionScheme {
  if (vault?.encrypt) return createVaultScheme(vault);
  if (encryptionKeys === "plaintext") return plaintextScheme;
  if (firstKey) return firstKey;
  if (env.NODE_ENV !== "production") return plaintextScheme;
  throw new HooklaneError(
    "ENCRYPTION_KEY_MISSING",
    `In production, endpoint secrets need an encryption key. Set ${KEY_VARIABLE} to ${KEY_FORMAT}, ` +
      `or pass encryptionKeys or a vault. To store them unencrypted, pass encryptionKeys: "plaintext".`,
  );
}

const REPLACE_HINT = "set the endpoint's credentials again, and rotate its secret with revoke";
const CORRUPT_MESSAGE = `is corrupt. Restore it from a backup, or ${REPLACE_HINT}`;

function describeMissingScheme(tag: string): string {
  if (tag === "vault") return "was encrypted by a vault, and none is configured. Pass the same vault to every process";
  if (!/^key-[0-9a-f]{12}$/.test(tag)) return CORRUPT_MESSAGE;
  return (
    `was encrypted with an encryption key (${tag}) that is not configured in this process. Add that key to encryptionKeys or ` +
    `${KEY_VARIABLE}, and keep it there until reseal() has run. If it is lost, ${REPLACE_HINT}`
  );
}

function createDecryptionError(reason: string): HooklaneError {
  return new HooklaneError("UNSEAL_FAILED", `A stored secret ${reason}.`);
}

/** One scheme encrypts and every configured scheme decrypts, so that `reseal` can migrate values between them. */
export function createSecretCipher(options: SecretCipherOptions, env: Environment = process.env): SecretCipher {
  const keys = readKeys(options.encryptionKeys, env).map(createKeyScheme);
  const current = selectScheme(options, keys[0], env);
  const schemes = [plaintextScheme, ...keys, ...(options.vault ? [createVaultScheme(options.vault)] : [])];
  return {
    encrypt: async (plaintext) => `${current.tag}:${await current.encrypt(plaintext)}`,
    async decrypt(ciphertext) {
      const [tag = ""] = ciphertext.split(":", 1);
      const scheme = schemes.find((candidate) => candidate.tag === tag);
      if (!scheme) throw createDecryptionError(describeMissingScheme(tag));
      try {
        return await scheme.decrypt(ciphertext.slice(tag.length + 1));
      } catch (error) {
        throw error instanceof HooklaneError ? error : createDecryptionError(CORRUPT_MESSAGE);
      }
    },
    isCurrent: (ciphertext) => ciphertext.startsWith(`${current.tag}:`),
  };
}
