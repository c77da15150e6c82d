import { createNotFoundError } from "../api/errors.ts";
import { parseRevision, type Revision, type Settings } from "../domain/revision.ts";
import type { Context } from "../runtime/context.ts";
import type { Session } from "../store/database.ts";
import { isUniqueViolation } from "../store/database-errors.ts";
import { type AuditedOperation, IS_ENDPOINT_CHANGED, withAuditEntry } from "../store/queries/audit.ts";
import { appendRevision, type EndpointRow, selectEndpoints } from "../store/queries/endpoints.ts";
import { verifyShardCount } from "../store/queries/shard-count.ts";
import { isUuid } from "../store/sql/sql.ts";
import { STALE_READ, writeOptimistically } from "../util/optimistic-write.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { createDuplicateExternalIdError, toUniqueKey } from "./unique-key.ts";

/** An endpoint with its current revision. `now` is the database's time when it was read. */
export type EndpointRecord = Omit<EndpointRow, keyof Revision> & Revision;

export function toRecord(row: EndpointRow): EndpointRecord {
  return { ...row, ...parseRevision(row) };
}

export function getVersion({ version = 1 }: Settings): number {
  return version;
}

/** Returns null if `id` is unknown, deleted or outside `scope`. */
export async function findEndpoint(session: Session, scope: Scope, id: unknown): Promise<EndpointRecord | null> {
  if (!isUuid(id)) return null;
  const [row] = await session.run(selectEndpoints({ id, tenant: scope }, 1));
  return row ? toRecord(row) : null;
}

export function requireFound<Found>(found: Found | null, id: string): Found {
  if (found === null) throw createNotFoundError("endpoint", id);
  return found;
}

export interface EndpointEdit extends Pick<AuditedOperation, "action" | "details"> {
  scope: Scope;
  id: string;
  tx: object | undefined;
  /** Runs again if another change commits first. Returning its argument changes nothing. */
  change(current: EndpointRecord): Revision | Promise<Revision>;
}

export async function reviseEndpoint(
  context: Context,
  { scope, id, tx, change, action, details }: EndpointEdit,
): Promise<EndpointRecord | null> {
  const session = context.db.session(tx);
  return writeOptimistically("endpoint", async () => {
    const current = await findEndpoint(session, scope, id);
    if (!current) {
      // With another number of shards, the endpoint could be in a schema that this process does not read.
      await verifyShardCount(session, context.db.store);
      return null;
    }
    const revision = await change(current);
    if (revision === current) return current;
    const { externalId = null } = revision.settings;
    const hasNewExternalId = externalId !== (current.settings.externalId ?? null);
    const uniqueKey = hasNewExternalId ? (toUniqueKey({ externalId }) ?? null) : undefined;
    // Checked first, because a unique violation would abort the caller's transaction.
    const [owner] = uniqueKey ? await session.run(selectEndpoints({ tenant: current.tenant, uniqueKey }, 1)) : [];
    if (externalId && owner && owner.key !== current.key) throw createDuplicateExternalIdError(externalId);
    const write = appendRevision({ key: current.key, replaces: current.revision, revision, uniqueKey });
    const entry = { action, details, tenant: current.tenant, targetId: current.id };
    const [written] = await session
      .run(withAuditEntry(write, context.actor, entry, IS_ENDPOINT_CHANGED))
      .catch((error) => {
        const isDuplicate = externalId && uniqueKey && isUniqueViolation(error, context.db.store);
        throw isDuplicate ? createDuplicateExternalIdError(externalId) : error;
      });
    if (!written) return STALE_READ;
    context.wakeups.notifyOutboxChanged(tx);
    return { ...current, ...revision, ...written, updatedAt: written.now };
  });
}
