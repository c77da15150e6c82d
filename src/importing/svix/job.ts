import type { ErrorCode, HooklaneError } from "../../api/errors.ts";
import type { Hooklane } from "../../api/hooklane.ts";
import type { SvixImportProblem, SvixImportReport } from "../../api/importing.ts";
import type { Context } from "../../runtime/context.ts";
import type { SvixClient } from "./client.ts";

/** The state shared by the stages of one import. */
export interface SvixImportJob {
  readonly hooks: Hooklane;
  readonly context: Context;
  readonly client: SvixClient;
  readonly report: SvixImportReport;
  /** The optional endpoint resources, such as `transformation`, that this server does not have. */
  readonly unavailableResources: Set<string>;
}

export type ProblemSubject = Partial<Pick<SvixImportProblem, "applicationId" | "endpointId" | "eventType">>;

export function addProblem(
  { report }: SvixImportJob,
  subject: ProblemSubject,
  kind: SvixImportProblem["kind"],
  message: string,
): void {
  report.problems.push({ kind, applicationId: null, endpointId: null, eventType: null, ...subject, message });
}

/** The errors that skip one object. Any other error aborts the import. */
const SKIPPING_CODES: readonly ErrorCode[] = [
  "INVALID_INPUT",
  "INVALID_URL",
  "INVALID_SECRET",
  "LIMIT_EXCEEDED",
  "CONFLICT",
];

export function skipObject(job: SvixImportJob, subject: ProblemSubject, error: unknown): "skipped" {
  const { code, message } = error as HooklaneError;
  if (!SKIPPING_CODES.includes(code)) throw error;
  addProblem(job, subject, "skipped", `${message.replace(/\.$/, "")}. Correct it, and import again.`);
  return "skipped";
}
