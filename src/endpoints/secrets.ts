import type * as z from "zod/mini";
import { createPendingAuditEntry, recordAudit } from "../access/audit.ts";
import { createFieldError, HooklaneError } from "../api/errors.ts";
import type { ResealResult } from "../api/hooklane.ts";
import { generateSecret, normalizeSecret } from "../crypto/secret.ts";
import { hasScope } from "../domain/actor.ts";
import type { Revision, Settings } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";
import type { Session } from "../store/database.ts";
import { selectAuditEntries } from "../store/queries/audit.ts";
import { replaceSettings, selectSettingsAfter } from "../store/queries/revisions.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import { mapCredentials } from "./credentials.ts";
import type { rotateRequest } from "./input.ts";
import { type EndpointRecord, requireFound } from "./records.ts";

const DEFAULT_OVERLAP_MS = 86_400_000;
/** Each active secret adds a signature to every request. */
const MAX_ACTIVE_SECRETS = 10;
const RESEAL_BATCH_SIZE = 200;

type Rotation = Omit<z.output<typeof rotateRequest>, "secret">;

export function resolveSecret(supplied: string | undefined): string {
  return supplied === undefined ? generateSecret() : normalizeSecret(supplied);
}

function decryptCurrentSecret({ secretCipher }: Context, { id, settings }: EndpointRecord): Promise<string> {
  return secretCipher.decrypt(requireFound(settings.credentials.secrets[0] ?? null, id).sealed);
}

/** Returns the current secret only once its audit entry is written. */
export async function revealSecret(context: Context, session: Session, record: EndpointRecord): Promise<string> {
  const secret = await decryptCurrentSecret(context, record);
  await recordAudit(
    context,
    { action: "endpoint.secret_revealed", tenant: record.tenant, targetId: record.id },
    session,
  );
  return secret;
}

/**
 * Returns the secret for a repeated `create`. An API key without the scope `secrets` gets only a secret that it has
 * received before.
 */
export async function revealSecretAgain(context: Context, session: Session, record: EndpointRecord): Promise<string> {
  if (!hasScope(context.actor, "secrets")) {
    const [rotation] = await session.run(
      selectAuditEntries({ targetId: record.id, action: "endpoint.secret_rotated" }, 1),
    );
    const [creation] = await session.run(selectAuditEntries({ targetId: record.id, action: "endpoint.created" }, 1));
    if (rotation || creation?.credentialId !== context.actor.credentialId) {
      throw new HooklaneError(
        "FORBIDDEN",
        `The endpoint already exists with the id ${record.id}. Returning its secret needs the scope secrets.`,
      );
    }
  }
  return revealSecret(context, session, record);
}

export function addSecret(
  revision: Revision,
  sealed: string,
  { overlap, until, revoke }: Rotation,
  now: number,
): Revision {
  if ([overlap !== undefined, until !== undefined, revoke].filter(Boolean).length > 1) {
    throw new HooklaneError("INVALID_INPUT", "Pass only one of overlap, until and revoke.");
  }
  const { settings } = revision;
  const overlapEnd = until ?? now + (overlap ?? DEFAULT_OVERLAP_MS);
  const previousSecrets = (revoke ? [] : settings.credentials.secrets)
    .map((secret) => ({ ...secret, until: secret.until ?? overlapEnd }))
    .filter((secret) => secret.until > now);
  if (previousSecrets.length >= MAX_ACTIVE_SECRETS) {
    throw createFieldError("LIMIT_EXCEEDED", {
      path: "secret",
      reason: "limit_reached",
      limit: MAX_ACTIVE_SECRETS,
      message: `${MAX_ACTIVE_SECRETS} secrets are signing already. Wait for an overlap to end, or rotate with revoke.`,
    });
  }
  const credentials = { ...settings.credentials, secrets: [{ sealed, until: null }, ...previousSecrets] };
  return { ...revision, settings: { ...settings, credentials, revocations: settings.revocations + (revoke ? 1 : 0) } };
}

/** Re-encrypts every revision, since `snapshot` signs with old ones. A value that cannot be decrypted is counted and skipped. */
export async function reseal(context: Context): Promise<ResealResult> {
  const { db, secretCipher } = context;
  await verifyShardCount(db, db.store);
  const auditEntry = createPendingAuditEntry(context, { action: "secrets.resealed", tenant: "", targetId: null });
  let reencryptedCount = 0;
  let unreadable = 0;
  const reencrypt = async (sealed: string): Promise<string> => {
    if (secretCipher.isCurrent(sealed)) return sealed;
    const plaintext = await secretCipher.decrypt(sealed).catch(() => null);
    if (plaintext === null) unreadable++;
    else reencryptedCount++;
    return plaintext === null ? sealed : secretCipher.encrypt(plaintext);
  };
  let resealed = 0;
  for (let afterSeq = 0; ;) {
    const rows = await db.run(selectSettingsAfter(afterSeq, RESEAL_BATCH_SIZE));
    if (rows.length === 0) break;
    const changes = [];
    for (const { seq, settings: storedJson } of rows) {
      const settings: Settings = JSON.parse(storedJson);
      const previousCount = reencryptedCount;
      const credentials = await mapCredentials(settings.credentials, reencrypt);
      if (reencryptedCount > previousCount) {
        changes.push({
          targetSeq: seq,
          expectedSettings: storedJson,
          nextSettings: JSON.stringify({ ...settings, credentials }),
        });
      }
      afterSeq = seq;
    }
    if (changes.length > 0) resealed += (await db.run(auditEntry.attachTo(replaceSettings(changes)))).length;
  }
  await auditEntry.flush();
  return { resealed, unreadable };
}
