import { HooklaneError } from "../../../api/errors.ts";
import { rejectNewerSchema } from "../../schema/migrations.ts";
import type { Program } from "../../sql/program.ts";
import type { SchemaStatus } from "../../store.ts";
import { listMigrationStatements, renderScript } from "./migration-script.ts";
import { PREFIX } from "./spelling.ts";
import { createStatement, toText } from "./statement.ts";

const MIN_VERSION = { major: 8, minor: 4 };

const READ_SERVER = `select cast(version() as char) as version, cast(database() as char) as database_name,
  cast((select count(*) from information_schema.tables
    where table_schema = database() and table_name = '${PREFIX}migrations') as char) as table_count`;

const READ_VERSION = `select cast(coalesce(max(version), 0) as char) as version from ${PREFIX}migrations`;

const LIST_PROCEDURES =
  "select cast(routine_name as char) as name from information_schema.routines where routine_schema = database()";

function assertSupportedServer(version: string): void {
  const expected = `expected MySQL ${MIN_VERSION.major}.${MIN_VERSION.minor} or later`;
  if (/mariadb/i.test(version)) {
    const reason = "MariaDB lacks lateral joins and other features that Hooklane's queries use.";
    throw new HooklaneError("INVALID_OPTION", `The server is MariaDB (${version}); ${expected}. ${reason}`);
  }
  const [major = 0, minor = 0] = version.split(".").map((part) => Number.parseInt(part, 10));
  if (major < MIN_VERSION.major || (major === MIN_VERSION.major && minor < MIN_VERSION.minor)) {
    throw new HooklaneError("INVALID_OPTION", `The server's version is ${version}; ${expected}.`);
  }
}

export function* inspectMysql(): Program<SchemaStatus & { statements: string[] }> {
  const [server] = yield createStatement(READ_SERVER);
  assertSupportedServer(toText(server?.version) ?? "");
  if (toText(server?.database_name) === null) {
    throw new HooklaneError(
      "INVALID_OPTION",
      "The MySQL connection has no database. Add its name to the end of the URL.",
    );
  }
  const [row] = toText(server?.table_count) === "0" ? [] : yield createStatement(READ_VERSION);
  const version = Number(toText(row?.version));
  const procedures = (yield createStatement(LIST_PROCEDURES)).map(({ name }) => toText(name));
  const statements = listMigrationStatements(version > 0, procedures);
  return { version, statements, script: renderScript(statements), isCompatible: statements.length === 0 };
}

export function* migrateMysql(): Program<void> {
  const status = yield* inspectMysql();
  rejectNewerSchema(status);
  for (const statement of status.statements) yield createStatement(statement, [], false);
}
