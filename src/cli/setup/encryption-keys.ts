import { HooklaneError } from "../../api/errors.ts";
import { decodeKey32 } from "../../crypto/base64.ts";
import { createKeyScheme } from "../../crypto/encryption-schemes.ts";
import { createSecretCipher, generateEncryptionKey } from "../../crypto/secret-cipher.ts";
import type { Database } from "../../store/database.ts";
import { upsertEncryptionKeyTag } from "../../store/queries/encryption-key-tag.ts";
import { createOptionError } from "../errors.ts";
import { formatCount } from "../terminal/text.ts";
import { type DataDirectory, FILES } from "./data-directory.ts";
import { type DatabaseLocation, getDefaultLocation, getServedLocation } from "./database.ts";
import { readNonEmptyVariable } from "./environment.ts";
import { type KeyUsage, scanKeyUsage } from "./key-usage.ts";

const VARIABLE = "HOOKLANE_ENCRYPTION_KEY";

/** What a command does with stored secrets. Only `serve` may generate a key. */
export type KeyUse = "none" | "decrypt" | "encrypt" | "generate";

export interface KeyChoice {
  /** Undefined selects the library's default: plaintext, or an error in production. */
  keys: string[] | "plaintext" | undefined;
  warnings: string[];
}

function parseKeys(text: string | undefined, source: string): string[] {
  if (text === undefined) return [];
  const keys = text.split(/[\s,]+/).filter(Boolean);
  for (const key of keys.length > 0 ? keys : [""]) {
    const decoded = decodeKey32(key);
    if ("problem" in decoded) {
      throw createOptionError(`The key in ${source} ${decoded.problem}. It must be 32 bytes in base64.`);
    }
  }
  return keys;
}

function readSavedKeys(dataDirectory: DataDirectory): string[] {
  return parseKeys(dataDirectory.read(FILES.encryptionKey), dataDirectory.getPath(FILES.encryptionKey));
}

function getKeyTags(keys: readonly string[]): string[] {
  return keys.map((key) => createKeyScheme(decodeKey32(key) as Buffer).tag);
}

/**
 * A key from the environment is an explicit choice, and is always used. A saved or generated key is used only if that
 * cannot leave one database with secrets that no single process can decrypt.
 */
export async function chooseKeys(
  use: KeyUse,
  db: Database,
  location: DatabaseLocation,
  dataDirectory: DataDirectory,
): Promise<KeyChoice> {
  const explicitKeys = parseKeys(use === "none" ? process.env[VARIABLE] : readNonEmptyVariable(VARIABLE), VARIABLE);
  const keys = [...explicitKeys, ...readSavedKeys(dataDirectory)];
  const available = keys.length > 0 ? keys : "plaintext";
  if (use === "none") return { keys: available, warnings: [] };

  const usages = await scanKeyUsage(db, createSecretCipher({ encryptionKeys: available }));
  const undecryptable = usages.filter(({ decryptError }) => decryptError);
  const warnings = undecryptable.map(describeUndecryptable);
  const isTrusted = explicitKeys.length > 0 || usages.some(({ encrypted, decryptError }) => encrypted && !decryptError);
  if (!isTrusted && undecryptable[0]) {
    throw createKeyMissingError(`${warnings[0]} ${getUndecryptableHint(undecryptable[0], dataDirectory)}`);
  }

  if (use === "generate") {
    // The default database is in the data directory, so all of its processes read the same key file.
    if (location.source === getDefaultLocation(dataDirectory).source) {
      return keys.length > 0 ? { keys, warnings } : generateKey(dataDirectory);
    }
    const choice = keys.length > 0 ? { keys, warnings } : await generateSharedKey(db, location, dataDirectory);
    await registerKeys(db, choice.keys, isTrusted);
    return choice;
  }
  if (isTrusted) return { keys, warnings };
  const isServedDatabase = getServedLocation(dataDirectory)?.label === location.label;
  if (keys.length > 0 && (isServedDatabase || use === "decrypt")) return { keys, warnings };
  if (!isServedDatabase) return { keys: undefined, warnings };
  throw createKeyMissingError(
    `"hooklane serve" encrypts the secrets of this database, and its key is not in ${dataDirectory.path}. Set ${VARIABLE} to it.`,
  );
}

type GeneratedKeys = KeyChoice & { keys: string[] };

async function generateKey(dataDirectory: DataDirectory, note = ""): Promise<GeneratedKeys> {
  await dataDirectory.writeOnce(FILES.encryptionKey, `${generateEncryptionKey()}\n`);
  const path = dataDirectory.getPath(FILES.encryptionKey);
  return {
    // Read from the file, because a concurrent process may have written its key first.
    keys: readSavedKeys(dataDirectory),
    warnings: [`Generated ${path}. Back it up: the endpoints' secrets cannot be decrypted without it.${note}`],
  };
}

/** Generates a key for a database outside the data directory, which other replicas may use and which outlives it. */
async function generateSharedKey(
  db: Database,
  { label }: DatabaseLocation,
  dataDirectory: DataDirectory,
): Promise<GeneratedKeys> {
  if (process.env.NODE_ENV === "production") {
    throw createKeyMissingError(
      `With NODE_ENV=production, no encryption key is generated for ${label}: it would be lost with this machine. ` +
        `Set ${VARIABLE} or ${VARIABLE}_FILE to the same key in every process ("openssl rand -base64 32").`,
    );
  }
  // The file is written before the tag is stored, so that a crash cannot leave a tag whose key is lost.
  const generated = await generateKey(dataDirectory, ` Every other process of this database needs it as ${VARIABLE}.`);
  const [tag = ""] = getKeyTags(generated.keys);
  const [stored] = await db.run(upsertEncryptionKeyTag(tag, "keep"));
  if (stored?.tag === tag) return generated;
  dataDirectory.remove(FILES.encryptionKey);
  throw createKeyMismatchError(stored?.tag);
}

/** Stores the tag of `keys[0]`. Unless `isTrusted`, the tag stored before must belong to one of `keys`. */
async function registerKeys(db: Database, keys: readonly string[], isTrusted: boolean): Promise<void> {
  const tags = getKeyTags(keys);
  const [currentTag = ""] = tags;
  const [{ tag } = { tag: currentTag }] = await db.run(upsertEncryptionKeyTag(currentTag, "keep"));
  if (!isTrusted && !tags.includes(tag)) throw createKeyMismatchError(tag);
  if (tag !== currentTag) await db.run(upsertEncryptionKeyTag(currentTag, "replace"));
}

export function describeUndecryptable({ tag, endpointCount, endpointId }: KeyUsage): string {
  const encryptedBy = tag === "vault" ? "a vault" : `an encryption key (${tag})`;
  const owners = `${formatCount(endpointCount, "endpoint")} (${endpointCount > 1 ? "such as " : ""}${endpointId})`;
  return `The secrets of ${owners} were encrypted with ${encryptedBy} that this process lacks, so it cannot deliver to them.`;
}

export function getUndecryptableHint({ tag }: KeyUsage, dataDirectory: DataDirectory): string {
  if (tag === "vault") return "Pass --config with the app's instance, so that its vault is used.";
  return (
    `Restore ${dataDirectory.getPath(FILES.encryptionKey)}, or set ${VARIABLE} to that key. If it is lost permanently, ` +
    `set ${VARIABLE} to a new key, and run "hooklane endpoints rotate-secret --revoke" for each endpoint.`
  );
}

function createKeyMismatchError(tag: string | undefined): HooklaneError {
  return createKeyMissingError(
    `Another "hooklane serve" uses this database with an encryption key (${tag}) that this process lacks. Set ` +
      `${VARIABLE} to that key; if it was generated, it is in that process's ${FILES.encryptionKey}. ` +
      `If the key is lost, set ${VARIABLE} to a new one.`,
  );
}

function createKeyMissingError(message: string): HooklaneError {
  return new HooklaneError("ENCRYPTION_KEY_MISSING", message);
}
