import type { RevokeTokensResult } from "../api/access.ts";
import { createFieldError } from "../api/errors.ts";
import type { Context } from "../runtime/context.ts";
import { deleteInBatches } from "../store/delete-in-batches.ts";
import { withAuditEntry, withCountedAuditEntries } from "../store/queries/audit.ts";
import {
  deleteExpiredTokens,
  deleteTokens,
  insertToken,
  REVOKED_TENANTS,
  type StoredToken,
} from "../store/queries/credentials.ts";
import { isUuid } from "../store/sql/sql.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { tokenSelector } from "./input.ts";

/** A token is accepted only while its row exists. */
export async function storeToken({ db, actor }: Context, token: StoredToken, readOnly: boolean): Promise<void> {
  const details = { actor: token.actor, readOnly, expiresAt: new Date(token.expiresAt) };
  const entry = { action: "token.created", tenant: token.tenant, targetId: token.id, details } as const;
  await db.run(withAuditEntry(insertToken(token), actor, entry));
}

export async function revokeTokens({ actor, credentials }: Context, input: unknown): Promise<RevokeTokensResult> {
  const selector = parseOrThrow(tokenSelector, input, "INVALID_INPUT", "token selector");
  const { id } = selector;
  if (id !== undefined && !isUuid(id as unknown)) {
    const message = "id must be the id that createToken returned, not the token.";
    throw createFieldError("INVALID_INPUT", { path: "id", reason: "invalid_format", message });
  }
  const revocation = deleteTokens(
    id === undefined ? { tenant: selector.tenantId ?? "", actor: selector.actor } : { id },
  );
  const operation = { action: "token.revoked", targetId: id ?? null, details: { actor: selector.actor } } as const;
  return { revoked: await credentials.revoke(withCountedAuditEntries(revocation, actor, operation, REVOKED_TENANTS)) };
}

/** A maintenance task that deletes the rows of expired tokens. */
export function purgeExpiredTokens({ db }: Context, signal: AbortSignal): Promise<void> {
  return deleteInBatches(db, deleteExpiredTokens, signal);
}
