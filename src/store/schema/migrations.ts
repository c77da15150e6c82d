import { HooklaneError } from "../../api/errors.ts";
import { REAL_NOW } from "../sql/expressions.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import type { SchemaStatus } from "../store.ts";
import { BIGINT } from "./column-types.ts";
import { HISTORY_TABLES } from "./history-tables.ts";
import type { Migration } from "./migration.ts";
import { VERSION_2 } from "./version-2/index.ts";
import { WORK_TABLES } from "./work-tables.ts";

/** Version n is entry n - 1. A released entry is never changed. */
export const MIGRATIONS: readonly Migration[] = [
  { changes: [sql`${WORK_TABLES}${HISTORY_TABLES}`], concurrentIndexes: [] },
  VERSION_2,
];

export const SCHEMA_VERSION: number = MIGRATIONS.length;

export const CREATE_VERSION_TABLE: Sql = sql`create table if not exists hooklane.migrations (
  version integer primary key,
  applied_at ${BIGINT} not null
);`;

export const READ_VERSION: Sql = sql`select cast(coalesce(max(version), 0) as text) as version from hooklane.migrations`;

export function insertVersion(version: number): Sql {
  return sql`insert into hooklane.migrations values (${raw(version)}, ${REAL_NOW});`;
}

export function rejectNewerSchema({ version }: Pick<SchemaStatus, "version">, knownVersion = SCHEMA_VERSION): void {
  if (version <= knownVersion) return;
  throw new HooklaneError(
    "SCHEMA_TOO_NEW",
    `The schema is at version ${version}, and this release knows only ${knownVersion}. Run "npm install hooklane@latest".`,
  );
}

export function requireCurrentSchema(status: SchemaStatus): void {
  rejectNewerSchema(status);
  if (status.isCompatible) return;
  const cause =
    status.version < SCHEMA_VERSION
      ? `The schema is at version ${status.version}, and ${SCHEMA_VERSION} is needed.`
      : "The migration is unfinished, or the database lacks this release's functions.";
  throw new HooklaneError("SCHEMA_OUTDATED", `${cause} Call migrate(), or run "hooklane migrate".`);
}
