import * as z from "zod/mini";
import { recordAudit } from "../../access/audit.ts";
import type { Hooklane } from "../../api/hooklane.ts";
import type { SvixImportOptions, SvixImportReport } from "../../api/importing.ts";
import { getContext, getTenantContext } from "../../runtime/context.ts";
import { parseOrThrow } from "../../validation/parse.ts";
import { createZeroCounts, runBatches, runOptionFields } from "../run-batches.ts";
import { getDefaultServerUrl, SvixClient } from "./client.ts";
import { importEndpoints } from "./endpoints.ts";
import type { SvixImportJob } from "./job.ts";
import { importApplication, importEventTypes, sourceApplication } from "./records.ts";

/** Each application has one request to Svix in flight. */
const CONCURRENT_APPLICATIONS = 8;
const APPLICATIONS_PER_BATCH = 50;

const importOptions = z.strictObject({
  token: z.string("must be an API token of Svix").check(
    z.overwrite((text: string) => text.trim().replace(/^Bearer +/i, "")),
    z.regex(/^[!-~]+$/, "must be an API token of Svix, without spaces"),
  ),
  serverUrl: z.optional(
    z.string().check(
      z.trim(),
      z.refine(
        (url) => /^https?:\/\/[^\s?#@]+$/i.test(url) && URL.canParse(url),
        'must be a URL with no login and no query, such as "https://api.eu.svix.com"',
      ),
    ),
  ),
  ...runOptionFields,
});

async function* importApplications(job: SvixImportJob, failure: AbortController): AsyncGenerator<void> {
  for await (const page of job.client.list("/app", sourceApplication)) {
    for (let start = 0; start < page.length; start += APPLICATIONS_PER_BATCH) {
      // The loops share one iterator, so each application is imported once.
      const applications = page.slice(start, start + APPLICATIONS_PER_BATCH).values();
      const runLoop = async (): Promise<void> => {
        for (const application of applications) {
          const outcome = await importApplication(job, application);
          job.report.applications[outcome]++;
          if (outcome === "skipped") continue;
          await importEndpoints({ ...job, context: await getTenantContext(job.context, application.id) }, application);
        }
      };
      // The first error aborts the other loops' requests, and is thrown once no loop is writing.
      const loops = Array.from({ length: CONCURRENT_APPLICATIONS }, () =>
        runLoop().catch((error) => failure.abort(error)),
      );
      await Promise.all(loops);
      failure.signal.throwIfAborted();
      yield;
    }
  }
}

async function* importBatches(job: SvixImportJob, failure: AbortController): AsyncGenerator<void> {
  yield* importEventTypes(job);
  yield* importApplications(job, failure);
}

export async function runSvixImport(hooks: object, options: SvixImportOptions): Promise<SvixImportReport> {
  const context = getContext(hooks);
  const parsedOptions = parseOrThrow(importOptions, options, "INVALID_OPTION", "import options");
  const { token, serverUrl = getDefaultServerUrl(token), dryRun, signal } = parsedOptions;
  await context.db.requireCurrentSchema();
  const counts = { applications: createZeroCounts(), eventTypes: createZeroCounts(), endpoints: createZeroCounts() };
  const report: SvixImportReport = { dryRun, complete: false, ...counts, problems: [] };
  const failure = new AbortController();
  const client = new SvixClient(serverUrl, token, AbortSignal.any([failure.signal, ...(signal ? [signal] : [])]));
  const job = { hooks: hooks as Hooklane, context, client, report, unavailableResources: new Set<string>() };
  if (!dryRun) await recordAudit(context, { action: "data.imported", tenant: "", targetId: null });
  try {
    return await runBatches(importBatches(job, failure), report, Object.values(counts), parsedOptions);
  } catch (error) {
    // `signal` also interrupts a request, or the wait after a 429.
    if (signal?.aborted && (error === signal.reason || (error as Error).name === "AbortError")) return report;
    throw error;
  }
}
