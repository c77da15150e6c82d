import type { AuditApi, AuditEntry } from "../api/access.ts";
import type { IdCipher } from "../crypto/id-cipher.ts";
import type { Context } from "../runtime/context.ts";
import type { Session } from "../store/database.ts";
import { deleteInBatches } from "../store/delete-in-batches.ts";
import {
  type AuditRow,
  auditStep,
  deleteAuditEntries,
  type NewAuditEntry,
  selectAuditEntries,
  withAuditEntry,
} from "../store/queries/audit.ts";
import { type Query, writeOnlyQuery } from "../store/sql/query.ts";
import type { Shape } from "../store/sql/shape.ts";
import type { Sql } from "../store/sql/sql.ts";
import { decodeCursor, toPage } from "../validation/cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope, toPublicTenant } from "../validation/tenant-scope.ts";
import { auditQuery } from "./input.ts";

/**
 * Writes the audit entry of an operation that writes nothing else. A change adds its entry to its own query, with
 * `withAuditEntry`.
 */
export async function recordAudit(
  context: Context,
  entry: NewAuditEntry,
  session: Session = context.db,
): Promise<void> {
  await session.run(writeOnlyQuery([auditStep(context.actor, entry)]));
}

/** The single audit entry of an operation that runs in several transactions. */
export interface PendingAuditEntry {
  /** Adds the entry to `query` on the first call. Later calls return `query` unchanged. */
  attachTo<Columns extends Shape>(query: Query<Columns>, condition?: Sql): Query<Columns>;
  /** Writes the entry if the operation had nothing to change. */
  flush(): Promise<void>;
}

export function createPendingAuditEntry(context: Context, entry: NewAuditEntry): PendingAuditEntry {
  let isAttached = false;
  return {
    attachTo(query, condition) {
      if (isAttached) return query;
      isAttached = true;
      return withAuditEntry(query, context.actor, entry, condition);
    },
    flush: async () => (isAttached ? undefined : recordAudit(context, entry)),
  };
}

/** Deletes the entries created before `until`. */
export function purgeAuditEntries(db: Session, until: number, signal?: AbortSignal): Promise<void> {
  return deleteInBatches(db, (limit) => deleteAuditEntries({ until }, limit), signal);
}

function toAuditEntry(idCipher: IdCipher, row: AuditRow): AuditEntry {
  return {
    id: idCipher.toText([row.createdAt, row.ordinal]),
    action: row.action as AuditEntry["action"],
    actor: row.actor,
    via: row.via as AuditEntry["via"],
    role: row.actorRole as AuditEntry["role"],
    credentialId: row.credentialId,
    tenantId: toPublicTenant(row.tenant),
    targetId: row.targetId,
    details: { ...JSON.parse(row.details), ...(row.itemCount !== null && { count: row.itemCount }) },
    createdAt: new Date(row.createdAt),
  };
}

export function createAuditApi({ db, loadIdCipher }: Context, scope: Scope): AuditApi {
  return {
    async list(query = {}) {
      const { limit, cursor, tenantId, ...filter } = parseOrThrow(auditQuery, query, "INVALID_INPUT", "query");
      const tenant = resolveStoredTenant(scope, tenantId);
      const idCipher = await loadIdCipher();
      const after = decodeCursor(idCipher, cursor, 2);
      return toPage(
        idCipher,
        await db.run(selectAuditEntries({ ...filter, tenant, after }, limit + 1)),
        limit,
        (row) => [row.createdAt, row.ordinal],
        (row) => toAuditEntry(idCipher, row),
      );
    },
  };
}
