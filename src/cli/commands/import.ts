import { Argument, type Command } from "commander";
import type { Hooklane } from "../../api/hooklane.ts";
import type { ImportReport } from "../../api/importing.ts";
import { importNestarc } from "../../importing/index.ts";
import { createOptionError } from "../errors.ts";
import { type Flags, parseNonEmpty, withNetworkFlags } from "../flags.ts";
import { formatCount } from "../terminal/text.ts";
import { createHooksAction } from "../with-hooks.ts";
import { runImportCommand } from "./import-report.ts";
import { runSvixImportCommand } from "./import-svix.ts";

interface ImportFlags {
  from?: string;
  fromSchema?: string;
  plaintext?: boolean;
  dryRun?: boolean;
}

function runNestarcImportCommand(hooks: Hooklane, flags: Flags<ImportFlags>): Promise<void> {
  const { from, fromSchema: schema, dryRun } = flags;
  const vault = flags.plaintext ? "plaintext" : undefined;
  return runImportCommand<ImportReport>(flags, {
    kinds: ["endpoints", "events", "deliveries"],
    run: (controls) => importNestarc(hooks, { from, schema, vault, dryRun, ...controls }),
    getProblemIds: ({ eventId, endpointId }) => [eventId ?? endpointId],
    summarize(report) {
      const pending = formatCount(report.pending, "delivery", "deliveries");
      return report.dryRun ? `Nothing was written. It would queue ${pending}.` : `Queued ${pending}.`;
    },
  });
}

export function addImport(program: Command): void {
  const command = program
    .command("import")
    .description("copy data from @nestarc/webhook, or from Svix (env: SVIX_AUTH_TOKEN)")
    .addArgument(new Argument("[source]").choices(["nestarc", "svix"]).default("nestarc"))
    .option(
      "--from <url>",
      "nestarc: its PostgreSQL database (default: Hooklane's own); svix: its server (env: SVIX_SERVER_URL)",
      parseNonEmpty,
    )
    .option("--from-schema <name>", "nestarc: the schema of its tables (default: the search path)", parseNonEmpty)
    .option("--plaintext", "nestarc: it had no secretVault; with one, use --config")
    .option("--dry-run", "validate without writing");
  withNetworkFlags(command).action(
    createHooksAction(async (hooks, flags: Flags<ImportFlags>, source: string) => {
      if (source === "nestarc") return runNestarcImportCommand(hooks, flags);
      if (flags.fromSchema || flags.plaintext)
        throw createOptionError("--from-schema and --plaintext do not apply to Svix.");
      return runSvixImportCommand(hooks, flags);
    }, "encrypt"),
  );
}
