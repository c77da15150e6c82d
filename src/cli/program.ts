import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addApiKeys } from "./commands/api-keys.ts";
import { addAudit } from "./commands/audit.ts";
import { addDeliveries } from "./commands/deliveries.ts";
import { addEndpoints } from "./commands/endpoints.ts";
import { addEventTypes } from "./commands/event-types.ts";
import { addEvents, addExplain } from "./commands/events.ts";
import { addImport } from "./commands/import.ts";
import { addDoctor, addMigrate, addReseal } from "./commands/maintenance.ts";
import { addRecover } from "./commands/recover.ts";
import { addSend } from "./commands/send.ts";
import { addListen, addPortal, addServe, addWorker } from "./commands/service.ts";
import { addTenants } from "./commands/tenants.ts";
import { addTokens } from "./commands/tokens.ts";
import { createIntegerParser, parseNonEmpty } from "./flags.ts";
import { readNonEmptyVariable } from "./setup/environment.ts";

const GROUPS = {
  "Run:": [addServe, addWorker, addListen, addPortal],
  "Publish and manage:": [addSend, addEndpoints, addTenants, addEventTypes],
  "Inspect and repair:": [addEvents, addDeliveries, addExplain, addRecover],
  "Access:": [addApiKeys, addTokens, addAudit],
  "Maintenance:": [addMigrate, addDoctor, addReseal, addImport],
};

/** Defining the commands does not import the engine. Each action imports what it needs. */
export function createProgram(): Command {
  const program = new Command("hooklane")
    .description("Signed webhooks, delivered and retried from your own database.")
    // No -V: Commander matches the program's flags even in a command's values, such as "-Vx3".
    .version(manifest.version, "--version")
    .option("--database <url|path>", "a PostgreSQL or MySQL URL, or a SQLite file (env: DATABASE_URL)", parseNonEmpty)
    .option("--schema <name>", "the PostgreSQL schema, if not hooklane (env: HOOKLANE_SCHEMA)", parseNonEmpty)
    .option(
      "--shards <count>",
      "the number of PostgreSQL shards, if not 1 (env: HOOKLANE_SHARDS)",
      createIntegerParser(1),
    )
    .option(
      "--config <file>",
      "a module that exports the app's Hooklane instance (env: HOOKLANE_CONFIG)",
      parseNonEmpty,
    )
    .addOption(
      new Option("--dir <directory>", "the data directory of serve")
        .env("HOOKLANE_DIR")
        .default(".hooklane")
        .argParser(parseNonEmpty),
    )
    .option("--json", "print JSON, for programs")
    .configureHelp({ showGlobalOptions: true })
    // Commander's errors quote the arguments, so `reportError` prints them, redacted and escaped.
    .configureOutput({ outputError: () => {} })
    .hook("preAction", (command) => {
      // Rejects an empty HOOKLANE_DIR, with which `serve` would create a database in the default directory.
      if (command.getOptionValueSource("dir") !== "cli") readNonEmptyVariable("HOOKLANE_DIR");
    })
    .exitOverride();
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
  return program.helpCommand(true);
}
