import * as z from "zod/mini";
import { HooklaneError } from "../../../api/errors.ts";
import { parseOrThrow } from "../../../validation/parse.ts";
import type { Migration } from "../../schema/migration.ts";
import { CREATE_VERSION_TABLE, MIGRATIONS, SCHEMA_VERSION } from "../../schema/migrations.ts";
import { ROUTINES } from "../../schema/routines.ts";
import { createEmptyRangeError, type VersionRange, versionRangeFields } from "../../schema/version-range.ts";
import { toText } from "../../sql/render.ts";
import { raw } from "../../sql/sql.ts";
import { compileRoutine } from "./compile.ts";
import {
  renderMigrationRest,
  renderMigrationStart,
  renderMissingIndexes,
  renderWholeMigration,
} from "./migration-steps.ts";
import {
  createShardNamespaces,
  PLACEMENT_TABLE,
  type PostgresNamespace,
  schemaNameOption,
  shardCountOption,
} from "./namespace.ts";
import { CREATE_REPAIR_SEQUENCES, REPAIR_SEQUENCES_NAME } from "./sequences.ts";
import { renderLayoutChange } from "./shard-layout.ts";
import { LOCK_VARIABLES } from "./table-locks.ts";

export const ENCODING_HINT =
  "Create a database with ENCODING UTF8 TEMPLATE template0, and copy any data into it with pg_dump.";

export interface FunctionDefinition {
  name: string;
  /** A second function that `definition` creates. */
  forwarderName?: string;
  definition: string;
}

/** The functions that this release calls. */
export function listFunctions(namespace: PostgresNamespace): FunctionDefinition[] {
  return [
    { name: REPAIR_SEQUENCES_NAME, definition: toText(CREATE_REPAIR_SEQUENCES, namespace) },
    ...ROUTINES.map((query) => compileRoutine(query, namespace)),
  ];
}

export interface TransactionPlan extends Required<VersionRange> {
  migrations: readonly Migration[];
  functions: readonly FunctionDefinition[];
  /** If set, and `from` is not 0, the transaction runs only the next step of the migration to version `to`. */
  backfillBatchSize?: number;
  /** Makes the transaction fail in a schema that Citus has distributed, whose functions differ from `functions`. */
  rejectsDistribution?: boolean;
}

/**
 * One statement, so that every driver and migration tool can run it, an interruption undoes all of it, and its locks
 * end with it. Running it again changes nothing.
 */
export function renderTransaction(plan: TransactionPlan, namespace: PostgresNamespace): string {
  const { from, to, migrations, functions, backfillBatchSize, rejectsDistribution } = plan;
  const { schema, prefix } = namespace;
  const isBatched = backfillBatchSize !== undefined && from > 0;
  // Migration 1 always runs in one transaction, so only a later one can be unfinished.
  const current = from > 1 ? migrations[from - 1] : undefined;
  const blocks = [
    ...(current ? [renderMigrationRest(current, from, isBatched && from === to ? backfillBatchSize : null)] : []),
    ...(current && !isBatched ? renderMissingIndexes(current, from) : []),
    ...migrations.slice(from, to).map((migration, index) => {
      const version = from + index + 1;
      return (isBatched && version === to ? renderMigrationStart : renderWholeMigration)(migration, version);
    }),
  ].map((block) => toText(raw(block), namespace));
  const versionCheck = `if not exists (select from ${prefix}migrations where version = ${from}) then
  raise exception 'This migration needs schema version ${from} in ${prefix}migrations. Apply the earlier ones first.';
end if;`;
  const distributionCheck = `if to_regclass('${prefix}${PLACEMENT_TABLE}') is not null then
  raise exception 'Citus distributes the schema ${schema}, so this SQL does not apply. Use migrate, or migrate --print with the database.';
end if;`;
  const checks = [...(rejectsDistribution ? [distributionCheck] : []), ...(from > 0 ? [versionCheck] : [])];
  return `do $migration$
${LOCK_VARIABLES}
  previous_lock_timeout text := current_setting('lock_timeout');
begin
if current_setting('server_encoding') <> 'UTF8' then
  raise exception 'The database encoding is %; expected UTF8. ${ENCODING_HINT}', current_setting('server_encoding');
end if;
perform pg_advisory_xact_lock(hashtext('hooklane migrate'), hashtext('${schema}'));
if not exists (select from pg_namespace where nspname = '${schema}') then create schema "${schema}"; end if;
${toText(CREATE_VERSION_TABLE, namespace)}
${[...checks, ...blocks, ...functions.map(({ definition }) => `${definition};`)].join("\n\n")}
perform set_config('lock_timeout', previous_lock_timeout, true);
end $migration$;\n`;
}

const FIRST_SHARDED_VERSION = 2;

const optionsSchema = z.strictObject({ ...versionRangeFields, schema: schemaNameOption, shards: shardCountOption });

/**
 * The SQL that migrates a schema between two versions. It needs no database. When `to` is this release's version, the
 * SQL also installs this release's functions, so `from` may then equal `to`. With `shards`, it has a statement for
 * each shard, and one that stores their number.
 */
export function renderMigrationSql(options: VersionRange & { schema?: string; shards?: number } = {}): string {
  const { from, to, schema, shards } = parseOrThrow(optionsSchema, options, "INVALID_OPTION", "migration options");
  if (from >= to && to < SCHEMA_VERSION) throw createEmptyRangeError({ from, to });
  if (shards > 1 && to < FIRST_SHARDED_VERSION) {
    throw new HooklaneError(
      "INVALID_OPTION",
      `shards needs schema version ${FIRST_SHARDED_VERSION} or later, and to is ${to}.`,
    );
  }
  const namespaces = createShardNamespaces(schema, shards);
  const transactions = namespaces.map((namespace, index) => {
    const functions = to === SCHEMA_VERSION ? listFunctions(namespace) : [];
    // Any shard but the first may be new, and a version that is already applied is skipped.
    const range = { from: index === 0 ? from : 0, to };
    return renderTransaction({ ...range, migrations: MIGRATIONS, functions, rejectsDistribution: true }, namespace);
  });
  return transactions.join("") + (shards > 1 ? renderLayoutChange(namespaces) : "");
}
