import { createHash } from "node:crypto";
import { HooklaneError } from "../api/errors.ts";
import { createVaultScheme } from "../crypto/encryption-schemes.ts";
import { decodeSecret, normalizeSecret } from "../crypto/secret.ts";
import type { Revision } from "../domain/revision.ts";
import { encryptUrlCredentials } from "../endpoints/credentials.ts";
import { disable, enable } from "../endpoints/state.ts";
import type { SourceEndpoint } from "../store/queries/importing/nestarc.ts";
import { nameSchema } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { ImportJob } from "./job.ts";
import { removeIgnoredBase64Character } from "./source-secret.ts";

const GENERATED_SECRET_BYTES = 32;

/** A source endpoint with decrypted secrets, converted to what Hooklane stores. */
export interface DecryptedEndpoint {
  sourceRow: SourceEndpoint;
  secrets: { plain: string; until: number | null }[];
  types: string[];
  /** Types that contain `*`. The source compared types literally, so they matched nothing; here they would be patterns. */
  droppedTypes: string[];
  /** True only if disabled manually. An endpoint that the source's breaker disabled is imported as active. */
  disabled: boolean;
  /** A hash of all imported fields. */
  fingerprint: string;
}

async function decryptSecret({ vault }: ImportJob, stored: string): Promise<string> {
  const plaintext = typeof vault === "object" ? await createVaultScheme(vault).decrypt(JSON.stringify(stored)) : stored;
  const secret = removeIgnoredBase64Character(plaintext);
  if (vault !== undefined || decodeSecret(secret).length <= GENERATED_SECRET_BYTES) return normalizeSecret(secret);
  // Ciphertext is often base64 too, and signatures made with it would fail at every receiver.
  throw new HooklaneError("INVALID_SECRET", "The secret is longer than a generated one, so it may be encrypted.");
}

export async function decryptEndpoint(job: ImportJob, sourceRow: SourceEndpoint): Promise<DecryptedEndpoint> {
  const { url, events, description, metadata, previousSecret, previousUntil } = sourceRow;
  if (sourceRow.tenant !== "") parseOrThrow(nameSchema, sourceRow.tenant, "INVALID_INPUT", "tenant_id");
  const plain = await decryptSecret(job, sourceRow.secret);
  const secrets: DecryptedEndpoint["secrets"] = [{ plain, until: null }];
  if (previousSecret !== null && (previousUntil ?? 0) > Date.now()) {
    secrets.push({ plain: await decryptSecret(job, previousSecret), until: previousUntil });
  }
  const sourceTypes: string[] = JSON.parse(events).map((type: string) => type.trim());
  const isPattern = (type: string): boolean => type !== "*" && type.includes("*");
  const disabled = !sourceRow.active && sourceRow.disabledReason !== "consecutive_failures_exceeded";
  // Including the secret prevents guessing the URL's password from the hash.
  const importedFields = JSON.stringify([plain, previousUntil, url, events, description, metadata, disabled]);
  return {
    sourceRow,
    secrets,
    types: sourceTypes.filter((type) => !isPattern(type)),
    droppedTypes: sourceTypes.filter(isPattern),
    disabled,
    fingerprint: createHash("sha256").update(importedFields).digest("base64"),
  };
}

/** The URL is stored even if the network settings reject it: they can change, and each request is checked again. */
export async function toRevision(
  { context }: ImportJob,
  decrypted: DecryptedEndpoint,
  currentRevision: Revision,
): Promise<Revision> {
  const { sourceRow, types, disabled } = decrypted;
  const { login, ...address } = await encryptUrlCredentials(
    { ...context, destination: { validateSettings: async () => {} } },
    sourceRow.url,
  );
  const secrets = await Promise.all(
    decrypted.secrets.map(async ({ plain, until }) => ({ sealed: await context.secretCipher.encrypt(plain), until })),
  );
  const revision: Revision = {
    state: currentRevision.state,
    subscription: { ...currentRevision.subscription, types },
    settings: {
      ...currentRevision.settings,
      ...address,
      credentials: { ...currentRevision.settings.credentials, secrets, login },
      description: sourceRow.description,
      metadata: JSON.parse(sourceRow.metadata ?? "null"),
    },
  };
  const now = Date.now();
  if (disabled) return disable(revision, sourceRow.disabledAt ?? now, sourceRow.disabledReason ?? undefined);
  // Enabling an active endpoint would make its scheduled retries due immediately.
  return currentRevision.state === "disabled" ? enable(revision, now) : revision;
}
