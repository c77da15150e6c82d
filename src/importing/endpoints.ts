import { type ErrorCode, getErrorMessage, HooklaneError, UrlValidationError } from "../api/errors.ts";
import { groupByWeight } from "../history/batches.ts";
import {
  type ExistingEndpoint,
  selectExistingEndpoints,
  selectImportedEndpoints,
} from "../store/queries/importing/endpoints.ts";
import {
  type EndpointSortKey,
  type SourceEndpoint,
  selectSourceEndpointOrder,
  selectSourceEndpoints,
} from "../store/queries/importing/nestarc.ts";
import { type DecryptedEndpoint, decryptEndpoint, toRevision } from "./endpoint-revision.ts";
import {
  applyEndpointPlan,
  disableRemovedEndpoint,
  type EndpointPlan,
  planEndpointSync,
  SVIX_FINGERPRINT_PREFIX,
} from "./endpoint-sync.ts";
import { addProblem, type ImportJob, paginate } from "./job.ts";
import { findExistingEndpoints, listShardJobs, locateTenants } from "./shards.ts";

const ID_PAGE_SIZE = 100_000;
/** The vault calls and DNS lookups of one batch run concurrently. */
const ENDPOINT_BATCH_SIZE = 32;
const REMOVAL = { reason: "Deleted from @nestarc/webhook", fingerprint: "removed" };

const VAULT_HINT = 'Pass the old secretVault as vault, or vault: "plaintext" if there was none';
const CORRECT_SOURCE_HINT = "Correct it in the source table";

/** The errors that skip one endpoint. Any other error aborts the import. */
const HINT_BY_ERROR_CODE: Partial<Record<ErrorCode, string>> = {
  INVALID_SECRET: VAULT_HINT,
  UNSEAL_FAILED: VAULT_HINT,
  INVALID_URL: CORRECT_SOURCE_HINT,
  INVALID_INPUT: CORRECT_SOURCE_HINT,
};

async function reportDifferences(job: ImportJob, { sourceRow, droppedTypes }: DecryptedEndpoint): Promise<void> {
  const endpointId = sourceRow.id;
  if (droppedTypes.length > 0) {
    const message = `Omitted ${JSON.stringify(droppedTypes)}, which matched nothing before and would be a pattern here. Add it again to subscribe to the pattern.`;
    addProblem(job, { kind: "pattern_dropped", endpointId, message });
  }
  try {
    await job.context.destination.validateSettings({ url: sourceRow.url });
  } catch (error) {
    if (!(error instanceof UrlValidationError) || error.reason === "parse") throw error;
    addProblem(job, { kind: "url_refused", endpointId, message: error.message });
  }
}

async function planEndpoint(
  job: ImportJob,
  sourceRow: SourceEndpoint,
  existing: ExistingEndpoint | undefined,
): Promise<EndpointPlan> {
  if (existing?.state === "deleted") return { outcome: "unchanged" };
  const decrypted = await decryptEndpoint(job, sourceRow);
  const plan = await planEndpointSync(existing, decrypted.fingerprint, (current) =>
    toRevision(job, decrypted, current),
  );
  if (plan.outcome === "write" || plan.outcome === "unchanged") await reportDifferences(job, decrypted);
  if (plan.outcome === "conflict") {
    const message =
      "The endpoint has changed in both the source tables and Hooklane. Hooklane's version was kept: compare the two.";
    addProblem(job, { kind: "changed_in_both", endpointId: sourceRow.id, message });
  }
  return plan;
}

function skipEndpoint(job: ImportJob, endpointId: string, error: unknown): EndpointPlan {
  const hint = error instanceof HooklaneError && HINT_BY_ERROR_CODE[error.code];
  if (!hint) throw error;
  const cause = getErrorMessage(error).replace(/\.$/, "");
  addProblem(job, { kind: "skipped", endpointId, message: `${cause}. ${hint}, and import again.` });
  job.skipped.add(endpointId);
  return { outcome: "skipped" };
}

export async function* importEndpoints(job: ImportJob): AsyncGenerator<void> {
  const { context, source, layout, report } = job;
  const shardJobs = listShardJobs(job);
  const readOrder = (last?: EndpointSortKey): Promise<EndpointSortKey[]> =>
    source.run(selectSourceEndpointOrder(layout, last, ID_PAGE_SIZE));
  for await (const sortKeys of paginate(readOrder)) {
    for (const batch of groupByWeight(sortKeys, () => 1, ENDPOINT_BATCH_SIZE)) {
      const ids = batch.map(({ id }) => id);
      const existing = await findExistingEndpoints(job, ids);
      const sourceRows = await source.run(selectSourceEndpoints(layout, ids));
      const plans = await Promise.all(
        sourceRows.map(async (sourceRow) => ({
          sourceRow,
          planned: await planEndpoint(job, sourceRow, existing.get(sourceRow.id)).catch((error) =>
            skipEndpoint(job, sourceRow.id, error),
          ),
        })),
      );
      const getShardIndex = await locateTenants(
        context,
        plans.flatMap(({ sourceRow, planned }) => (planned.outcome === "skipped" ? [] : sourceRow.tenant)),
      );
      // Sequential, so that the endpoints keep their creation order.
      for (const { sourceRow, planned } of plans) {
        const stored = existing.get(sourceRow.id);
        const shardIndex = stored?.shardIndex ?? getShardIndex(sourceRow.tenant);
        if (shardIndex > 0) job.endpointShards.set(sourceRow.id, shardIndex);
        report.endpoints[await applyEndpointPlan(shardJobs[shardIndex] as ImportJob, planned, sourceRow, stored)]++;
      }
      if (!report.dryRun) for (const shard of job.shards) shard.context.wakeups.notifyOutboxChanged(undefined);
      yield;
    }
  }
}

export async function* disableRemovedEndpoints(job: ImportJob): AsyncGenerator<void> {
  const { context, source, layout, report } = job;
  const readImported = (last?: { key: number }): Promise<{ key: number; id: string }[]> =>
    context.db.run(selectImportedEndpoints(last?.key ?? 0, 1_000));
  for await (const imported of paginate<{ key: number; id: string }>(readImported)) {
    const removedIds = new Set(imported.map(({ id }) => id));
    for (const { id } of await source.run(selectSourceEndpoints(layout, [...removedIds]))) removedIds.delete(id);
    for (const existing of await context.db.run(selectExistingEndpoints([...removedIds]))) {
      if (existing.fingerprint?.startsWith(SVIX_FINGERPRINT_PREFIX)) continue;
      if (!(await disableRemovedEndpoint(job, existing, REMOVAL))) continue;
      report.endpoints.updated++;
      const message =
        "The endpoint was imported earlier and is no longer in the source tables, so it is disabled. Delete or enable it.";
      addProblem(job, { kind: "removed", endpointId: existing.id, message });
    }
    yield;
  }
}
