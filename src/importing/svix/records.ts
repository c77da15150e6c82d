import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { HooklaneError } from "../../api/errors.ts";
import type { ImportCounts } from "../../api/importing.ts";
import { toEventTypeInput } from "../../domain/svix.ts";
import { eventTypeInput } from "../../event-types/input.ts";
import { tenantInput } from "../../tenants/input.ts";
import { instant } from "../../validation/fields.ts";
import { parseOrThrow } from "../../validation/parse.ts";
import { addProblem, type ProblemSubject, type SvixImportJob, skipObject } from "./job.ts";

// Imports applications as tenant records, and event types.

export const sourceApplication = z.object({
  id: z.string(),
  uid: z.nullish(z.string()),
  name: z.string(),
  metadata: z.nullish(z.record(z.string(), z.unknown())),
  throttleRate: z.nullish(z.number()),
  rateLimit: z.nullish(z.number()),
  updatedAt: instant,
});

export type SourceApplication = z.output<typeof sourceApplication>;

const sourceEventType = z.object({
  name: z.string(),
  description: z._default(z.string(), ""),
  archived: z._default(z.boolean(), false),
  deprecated: z._default(z.boolean(), false),
  groupName: z._default(z.nullable(z.string()), null),
  schemas: z._default(z.nullable(z.record(z.string(), z.record(z.string(), z.unknown()))), null),
  featureFlag: z.nullish(z.string()),
  featureFlags: z.nullish(z.array(z.string())),
  featureFlagsQuery: z.nullish(z.string()),
  descriptionTranslations: z.nullish(z.record(z.string(), z.unknown())),
  updatedAt: instant,
});

interface RecordSync {
  subject: ProblemSubject;
  input: object;
  sourceUpdatedAt: number;
  existing: { updatedAt: Date } | null;
  save(): Promise<unknown>;
}

/** Records have no revisions, so where the two sides differ, the one that changed last is kept. */
async function syncRecord(job: SvixImportJob, sync: RecordSync): Promise<keyof ImportCounts> {
  const { subject, input, sourceUpdatedAt, existing } = sync;
  if (existing) {
    const storedFields: Record<string, unknown> = existing;
    if (Object.entries(input).every(([name, value]) => isDeepStrictEqual(value, storedFields[name])))
      return "unchanged";
    if (existing.updatedAt.getTime() > sourceUpdatedAt) {
      const message = "It differs from Svix, and Hooklane's version is newer, so that was kept. Compare the two.";
      addProblem(job, subject, "changed_in_both", message);
      return "unchanged";
    }
  }
  if (!job.report.dryRun) await sync.save();
  return existing ? "updated" : "added";
}

export async function importApplication(job: SvixImportJob, source: SourceApplication): Promise<keyof ImportCounts> {
  const { tenants } = job.hooks;
  const subject = { applicationId: source.id };
  const metadata = Object.keys(source.metadata ?? {}).length > 0 ? source.metadata : null;
  const input = { id: source.id, name: source.name.trim() || null, externalId: source.uid ?? null, metadata };
  try {
    parseOrThrow(tenantInput, input, "INVALID_INPUT", "application");
    const uidOwner = source.uid ? await tenants.get({ externalId: source.uid }) : null;
    if (uidOwner && uidOwner.id !== source.id) {
      throw new HooklaneError("CONFLICT", `The tenant ${uidOwner.id} already has the uid "${source.uid}".`);
    }
    const existing = uidOwner ?? (await tenants.get(source.id));
    const save = (): Promise<unknown> => tenants.upsert(input);
    return await syncRecord(job, { subject, input, sourceUpdatedAt: source.updatedAt, existing, save });
  } catch (error) {
    return skipObject(job, subject, error);
  }
}

async function importEventType(
  job: SvixImportJob,
  source: z.output<typeof sourceEventType>,
): Promise<keyof ImportCounts> {
  const { eventTypes } = job.hooks;
  const subject = { eventType: source.name };
  const hasFeatureFlag = Boolean(source.featureFlag || source.featureFlags?.length || source.featureFlagsQuery);
  if (hasFeatureFlag && !source.archived) {
    const message =
      "It has a feature flag, which Hooklane lacks. It is imported as archived, so that tenants do not see it.";
    addProblem(job, subject, "setting_dropped", message);
  }
  if (Object.keys(source.descriptionTranslations ?? {}).length > 0) {
    addProblem(job, subject, "setting_dropped", "Its descriptionTranslations are not imported.");
  }
  const input = toEventTypeInput({ ...source, archived: source.archived || hasFeatureFlag });
  try {
    parseOrThrow(eventTypeInput, input, "INVALID_INPUT", "event type");
    const existing = await eventTypes.get(source.name);
    const save = (): Promise<unknown> => eventTypes.upsert(input);
    return await syncRecord(job, { subject, input, sourceUpdatedAt: source.updatedAt, existing, save });
  } catch (error) {
    return skipObject(job, subject, error);
  }
}

export async function* importEventTypes(job: SvixImportJob): AsyncGenerator<void> {
  const query = { include_archived: "true", with_content: "true" };
  for await (const page of job.client.list("/event-type", sourceEventType, query)) {
    for (const source of page) job.report.eventTypes[await importEventType(job, source)]++;
    yield;
  }
}
