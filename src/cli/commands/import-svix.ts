import type { Hooklane } from "../../api/hooklane.ts";
import type { SvixImportReport } from "../../api/importing.ts";
import { importSvix } from "../../importing/index.ts";
import { createOptionError } from "../errors.ts";
import type { Flags } from "../flags.ts";
import { readNonEmptyVariable } from "../setup/environment.ts";
import { runImportCommand } from "./import-report.ts";

/** The token has no flag, since a command line is visible to other users and stays in the shell's history. */
export function runSvixImportCommand(
  hooks: Hooklane,
  flags: Flags<{ from?: string; dryRun?: boolean }>,
): Promise<void> {
  const token = readNonEmptyVariable("SVIX_AUTH_TOKEN");
  if (!token) throw createOptionError("Set SVIX_AUTH_TOKEN to an API token of the Svix environment.");
  const serverUrl = flags.from ?? readNonEmptyVariable("SVIX_SERVER_URL");
  return runImportCommand<SvixImportReport>(flags, {
    kinds: ["applications", "eventTypes", "endpoints"],
    run: (controls) => importSvix(hooks, { token, serverUrl, dryRun: flags.dryRun, ...controls }),
    getProblemIds: ({ applicationId, endpointId, eventType }) => [applicationId, endpointId, eventType],
    summarize: ({ dryRun }) => (dryRun ? "Nothing was written." : "Imported."),
  });
}
