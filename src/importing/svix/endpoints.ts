import { UrlValidationError } from "../../api/errors.ts";
import type { ImportCounts } from "../../api/importing.ts";
import { parseRevision } from "../../domain/revision.ts";
import { deriveEndpointId, SVIX_ID_MEMBER } from "../../domain/svix.ts";
import { createDuplicateExternalIdError } from "../../endpoints/unique-key.ts";
import {
  type ExistingEndpoint,
  selectExistingEndpoints,
  selectImportedEndpointsOfTenant,
} from "../../store/queries/importing/endpoints.ts";
import {
  applyEndpointPlan,
  disableRemovedEndpoint,
  planEndpointSync,
  type Removal,
  SVIX_FINGERPRINT_PREFIX,
} from "../endpoint-sync.ts";
import { SvixStatusError } from "./client.ts";
import { type ConvertedEndpoint, convertEndpoint, toRevision } from "./convert-endpoint.ts";
import { addProblem, type ProblemSubject, type SvixImportJob, skipObject } from "./job.ts";
import { type ListedEndpoint, listedEndpoint, readEndpoint } from "./read-endpoint.ts";
import type { SourceApplication } from "./records.ts";

const REMOVAL: Removal = {
  reason: "Deleted from Svix",
  fingerprint: `${SVIX_FINGERPRINT_PREFIX}removed`,
  clearsExternalId: true,
};

interface ApplicationImport {
  job: SvixImportJob;
  application: SourceApplication;
  listPath: string;
  /** The endpoints that this run found removed. A dry run has not freed their uids. */
  removedIds: Set<string>;
}

async function reportDifferences(
  job: SvixImportJob,
  subject: ProblemSubject,
  converted: ConvertedEndpoint,
): Promise<void> {
  for (const { kind, message, pauses } of converted.omissions) {
    const suffix =
      pauses && !converted.disabled ? " The endpoint is paused, and queues its messages until you resume it." : "";
    addProblem(job, subject, kind, message + suffix);
  }
  try {
    await job.context.destination.validateSettings({ url: converted.changes.url as string });
  } catch (error) {
    if (!(error instanceof UrlValidationError) || error.reason === "parse") throw error;
    addProblem(job, subject, "url_refused", error.message);
  }
}

async function importEndpoint(
  { job, application, listPath, removedIds }: ApplicationImport,
  listed: ListedEndpoint,
  existing: ExistingEndpoint | undefined,
): Promise<keyof ImportCounts> {
  if (existing?.state === "deleted") return "unchanged";
  const subject = { applicationId: application.id, endpointId: listed.id };
  const target = { id: deriveEndpointId(listed.id), tenant: application.id, createdAt: listed.createdAt };
  try {
    const converted = convertEndpoint(application, await readEndpoint(job, listPath, listed));
    const plan = await planEndpointSync(existing, converted.fingerprint, (current) =>
      toRevision(job.context, converted, current),
    );
    if (plan.outcome === "write" && listed.uid) {
      const [owner] = (await job.hooks.endpoints.list({ tenantId: application.id, externalId: listed.uid })).items;
      if (owner && owner.id !== target.id && !removedIds.has(owner.id))
        throw createDuplicateExternalIdError(listed.uid);
    }
    if (plan.outcome === "write" || plan.outcome === "unchanged") await reportDifferences(job, subject, converted);
    if (plan.outcome === "conflict") {
      const message =
        "The endpoint has changed in both Svix and Hooklane. Hooklane's version was kept: compare the two.";
      addProblem(job, subject, "changed_in_both", message);
    }
    return await applyEndpointPlan(job, plan, target, existing);
  } catch (error) {
    if (!(error instanceof SvixStatusError && error.status === 404)) return skipObject(job, subject, error);
    addProblem(job, subject, "skipped", "It was deleted from Svix during the import. Import again.");
    return "skipped";
  }
}

/** Returns the ids of the application's imported endpoints that are not in `listedIds`. */
async function disableRemovedEndpoints(
  job: SvixImportJob,
  applicationId: string,
  listedIds: Set<string>,
): Promise<Set<string>> {
  const { db } = job.context;
  const removedIds = (await db.run(selectImportedEndpointsOfTenant(applicationId)))
    .filter(({ id, fingerprint }) => fingerprint.startsWith(SVIX_FINGERPRINT_PREFIX) && !listedIds.has(id))
    .map(({ id }) => id);
  for (const existing of removedIds.length > 0 ? await db.run(selectExistingEndpoints(removedIds)) : []) {
    if (!(await disableRemovedEndpoint(job, existing, REMOVAL))) continue;
    job.report.endpoints.updated++;
    const endpointId = String(parseRevision(existing).settings.metadata?.[SVIX_ID_MEMBER] ?? existing.id);
    const message =
      "The endpoint was imported earlier and is no longer in Svix, so it is disabled. Delete or enable it.";
    addProblem(job, { applicationId, endpointId }, "removed", message);
  }
  return new Set(removedIds);
}

export async function importEndpoints(job: SvixImportJob, application: SourceApplication): Promise<void> {
  const { context, client, report } = job;
  const listPath = `/app/${encodeURIComponent(application.id)}/endpoint`;
  const listed: ListedEndpoint[] = [];
  try {
    for await (const page of client.list(listPath, listedEndpoint)) listed.push(...page);
  } catch (error) {
    // An application that was deleted during the import has no endpoints.
    if (!(error instanceof SvixStatusError && error.status === 404)) throw error;
  }
  const ids = listed.map(({ id }) => deriveEndpointId(id));
  // Removals come first, because a new endpoint may have the uid of a removed one.
  const removedIds = await disableRemovedEndpoints(job, application.id, new Set(ids));
  const existingRows = ids.length > 0 ? await context.db.run(selectExistingEndpoints(ids)) : [];
  const existingById = new Map(existingRows.map((row) => [row.id, row]));
  // Sequential, so that the endpoints keep their creation order.
  for (const [index, endpoint] of listed.entries()) {
    const existing = existingById.get(ids[index] as string);
    const outcome = await importEndpoint({ job, application, listPath, removedIds }, endpoint, existing);
    report.endpoints[outcome]++;
  }
  if (!report.dryRun) context.wakeups.notifyOutboxChanged(undefined);
}
