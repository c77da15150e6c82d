import type { ImportCounts } from "../api/importing.ts";
import { parseRevision, type Revision } from "../domain/revision.ts";
import { DEFAULT_REVISION } from "../endpoints/apply-changes.ts";
import { disable } from "../endpoints/state.ts";
import { toUniqueKey } from "../endpoints/unique-key.ts";
import type { Context } from "../runtime/context.ts";
import { IS_ENDPOINT_CHANGED, withAuditEntry } from "../store/queries/audit.ts";
import { appendRevision, insertEndpoint } from "../store/queries/endpoints.ts";
import { type ExistingEndpoint, withImportFingerprint } from "../store/queries/importing/endpoints.ts";
import { sql } from "../store/sql/sql.ts";

// Makes an endpoint import repeatable, for every source. Each write stores a fingerprint of the source's fields beside
// the revision that it created, so a later run knows which side has changed.

export interface SyncJob {
  readonly context: Context;
  readonly report: { readonly dryRun: boolean };
}

/** Starts the fingerprints of Svix endpoints, so that neither importer treats the other's endpoints as removed. */
export const SVIX_FINGERPRINT_PREFIX = "svix:";

export type EndpointPlan =
  /** `kept`: only Hooklane's version has changed. `conflict`: both have, and Hooklane's is kept. */
  | { outcome: "unchanged" | "kept" | "conflict" | "skipped" }
  | { outcome: "write"; revision: Revision; fingerprint: string };

export async function planEndpointSync(
  existing: ExistingEndpoint | undefined,
  fingerprint: string,
  toRevision: (current: Revision) => Promise<Revision>,
): Promise<EndpointPlan> {
  const isSourceChanged = fingerprint !== existing?.fingerprint;
  if (existing && existing.revision !== existing.importedRevision) {
    return { outcome: isSourceChanged ? "conflict" : "kept" };
  }
  if (!isSourceChanged) return { outcome: "unchanged" };
  const revision = await toRevision(existing ? parseRevision(existing) : DEFAULT_REVISION);
  return { outcome: "write", revision, fingerprint };
}

/** Runs `query` with its fingerprint and audit entry. Returns whether it wrote a revision. */
async function writeEndpoint(
  { db, actor }: Context,
  query: ReturnType<typeof insertEndpoint>,
  { id, tenant }: { id: string; tenant: string },
  fingerprint: string,
): Promise<boolean> {
  const entry = { action: "endpoint.imported", tenant, targetId: id } as const;
  const rows = await db.run(
    withAuditEntry(withImportFingerprint(query, fingerprint), actor, entry, IS_ENDPOINT_CHANGED),
  );
  return rows.length > 0;
}

/** Returns false if the endpoint changed after it was read. */
async function appendImportedRevision(
  { context, report }: SyncJob,
  existing: ExistingEndpoint,
  revision: Revision,
  fingerprint: string,
): Promise<boolean> {
  if (report.dryRun) return true;
  const { externalId = null } = revision.settings;
  const hasNewExternalId = externalId !== (parseRevision(existing).settings.externalId ?? null);
  const uniqueKey = hasNewExternalId ? (toUniqueKey({ externalId }) ?? null) : undefined;
  const query = appendRevision({ key: existing.key, replaces: existing.revision, revision, uniqueKey });
  return writeEndpoint(context, query, existing, fingerprint);
}

/** The caller must notify the workers afterward. */
export async function applyEndpointPlan(
  job: SyncJob,
  plan: EndpointPlan,
  { id, tenant, createdAt }: { id: string; tenant: string; createdAt: number },
  existing: ExistingEndpoint | undefined,
): Promise<keyof ImportCounts> {
  if (plan.outcome !== "write") return plan.outcome === "skipped" ? "skipped" : "unchanged";
  const { revision, fingerprint } = plan;
  if (existing) return (await appendImportedRevision(job, existing, revision, fingerprint)) ? "updated" : "unchanged";
  if (job.report.dryRun) return "added";
  const uniqueKey = toUniqueKey(revision.settings);
  const { shardCount } = job.context.db.store;
  const insert = insertEndpoint(id, tenant, revision, { createdAt: sql`${createdAt}`, uniqueKey, shardCount });
  return (await writeEndpoint(job.context, insert, { id, tenant }, fingerprint)) ? "added" : "skipped";
}

export interface Removal {
  reason: string;
  /** Marks the endpoint as removed, so that a later run does not disable it again. */
  fingerprint: string;
  /** Frees the `externalId`, which the source may have assigned to a new endpoint. */
  clearsExternalId?: boolean;
}

/** Disables instead of deleting, so that an import from the wrong source can be undone. Returns whether it did. */
export async function disableRemovedEndpoint(
  job: SyncJob,
  existing: ExistingEndpoint,
  { reason, fingerprint, clearsExternalId }: Removal,
): Promise<boolean> {
  if (existing.state === "deleted" || existing.fingerprint === fingerprint) return false;
  const revision = disable(parseRevision(existing), Date.now(), reason);
  if (clearsExternalId) revision.settings.externalId = null;
  if (!(await appendImportedRevision(job, existing, revision, fingerprint))) return false;
  if (!job.report.dryRun) job.context.wakeups.notifyOutboxChanged(undefined);
  return true;
}
