import { type Command, Option } from "commander";
import type { Hooklane } from "../../api/hooklane.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { EXIT } from "../errors.ts";
import { createAction, createIntegerParser } from "../flags.ts";
import type { Instance } from "../setup/instance.ts";
import { printError, printResult } from "../terminal/output.ts";
import { formatCount } from "../terminal/text.ts";
import { createHooksAction, withHooks } from "../with-hooks.ts";
import type { MigrationRangeFlags } from "./migration-range.ts";

interface MigrateFlags extends MigrationRangeFlags {
  print?: boolean;
  check?: boolean;
}

export function addMigrate(program: Command): void {
  program
    .command("migrate")
    .description("create or update Hooklane's tables")
    .option("--print", "print the SQL without running it")
    .addOption(new Option("--check", "change nothing, and exit with 1 if a migration is needed").conflicts("print"))
    .addOption(
      createRangeOption("--dialect <name>", "print the SQL without a database").choices([
        "postgres",
        "mysql",
        "sqlite",
      ]),
    )
    .addOption(
      createRangeOption("--from <version>", "the schema version to start from (default: 0, empty)").argParser(
        createIntegerParser(0),
      ),
    )
    .addOption(
      createRangeOption("--to <version>", "the schema version to reach (default: the latest)").argParser(
        createIntegerParser(1),
      ),
    )
    .action(
      createAction(async (flags: MigrateFlags) => {
        if ((flags.dialect ?? flags.from ?? flags.to) !== undefined) {
          const sql = await (await import("./migration-range.ts")).renderMigrationRange(flags);
          return printResult(flags, { sql }, () => sql.trimEnd());
        }
        return withHooks(flags, (hooks, instance) => migrate(hooks, instance, flags), {
          schema: flags.print || flags.check ? "preview" : "create",
        });
      }),
    );
}

/** Creates a flag of the version range. It implies --print, because the SQL of a range is never executed. */
function createRangeOption(flags: string, description: string): Option {
  return new Option(flags, description).implies({ print: true }).conflicts("check");
}

async function migrate(hooks: Hooklane, { location }: Instance, flags: MigrateFlags): Promise<void> {
  const sql = await hooks.migrationSql();
  const current = sql === "";
  const schema = `The schema${location ? ` in ${escapeControlCharacters(location.label)}` : ""}`;
  if (flags.print) {
    if (current && !flags.json)
      printError(`${schema} is up to date, so there is no SQL to run. For a migration file, add --dialect and --from.`);
    else printResult(flags, { current, sql }, () => sql.trimEnd());
  } else if (flags.check) {
    printResult(flags, { current }, () => `${schema} ${current ? "is up to date" : 'needs "hooklane migrate"'}.`);
    if (!current) process.exitCode = EXIT.failed;
  } else {
    await hooks.migrate();
    printResult(flags, { migrated: !current }, () => `${schema} ${current ? "was already" : "is now"} up to date.`);
  }
}

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("diagnose delivery problems, and suggest fixes")
    .action(createAction(async (flags) => (await import("../doctor/doctor.ts")).runDoctor(flags)));
}

export function addReseal(program: Command): void {
  program
    .command("reseal")
    .description("re-encrypt every stored secret with the first key")
    .action(
      createHooksAction(async (hooks, flags) => {
        printResult(flags, await hooks.reseal(), ({ resealed, unreadable }) => {
          const left =
            unreadable > 0 ? ` No key decrypts ${formatCount(unreadable, "value")}: keep your old keys.` : "";
          return `Resealed ${formatCount(resealed, "record")}.${left}`;
        });
      }, "encrypt"),
    );
}
