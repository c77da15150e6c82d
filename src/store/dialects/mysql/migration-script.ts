import * as z from "zod/mini";
import { HooklaneError } from "../../../api/errors.ts";
import { parseOrThrow } from "../../../validation/parse.ts";
import { SCHEMA_VERSION } from "../../schema/migrations.ts";
import { type VersionRange, versionRangeFields } from "../../schema/version-range.ts";
import { EPOCH_MS } from "./dialect.ts";
import { PROCEDURES } from "./procedure.ts";
import { PREFIX } from "./spelling.ts";
import { listSeedStatements, listTableStatements } from "./tables.ts";

/**
 * MySQL commits each DDL statement. Each of these does nothing when it is repeated, and the version is stored last, so an
 * interrupted or concurrent run can simply run them all again.
 */
export function listMigrationStatements(hasTables: boolean, installedProcedures: readonly unknown[] = []): string[] {
  const procedures = PROCEDURES.filter(({ name }) => !installedProcedures.includes(name)).map(
    ({ definition }) => definition,
  );
  if (hasTables) return procedures;
  const version = `insert ignore into ${PREFIX}migrations values (${SCHEMA_VERSION}, ${EPOCH_MS})`;
  return [...listTableStatements(), ...listSeedStatements(), ...procedures, version];
}

/** A procedure contains semicolons, so it needs the DELIMITER command of the `mysql` client. */
export function renderScript(statements: readonly string[]): string {
  return statements
    .map((text) => (text.startsWith("create procedure") ? `DELIMITER //\n${text}//\nDELIMITER ;\n` : `${text};\n`))
    .join("\n");
}

const optionsSchema = z.strictObject(versionRangeFields);

/**
 * The SQL that creates the schema, for the `mysql` client or a tool that supports DELIMITER. It needs no database. If
 * `from` is this release's version, it only installs this release's procedures.
 */
export function renderMigrationSql(options: VersionRange = {}): string {
  const { from, to } = parseOrThrow(optionsSchema, options, "INVALID_OPTION", "migration options");
  if (to !== SCHEMA_VERSION || (from !== 0 && from !== to)) {
    throw new HooklaneError(
      "INVALID_OPTION",
      `On MySQL the schema starts at version ${SCHEMA_VERSION}, so there is no migration from version ${from} to version ${to}.`,
    );
  }
  return renderScript(listMigrationStatements(from > 0));
}
