import { finishBackfill, PROGRESS_TABLE, runBackfillBatch, SELECT_LAST_BATCH } from "../../schema/backfill.ts";
import { type ConcurrentIndex, findBackfill, listChanges, type Migration } from "../../schema/migration.ts";
import { insertVersion } from "../../schema/migrations.ts";
import { toText } from "../../sql/render.ts";
import type { Sql } from "../../sql/sql.ts";
import { changesPublishTable, withTableLocks } from "./table-locks.ts";

// The PL/pgSQL blocks of a migration. Tables are still written `hooklane.name` in them.

/** Exists only while a migration has deferred changes. It has a row for each that has not run. */
export const PENDING_CHANGES_TABLE = "pending_changes";

const PENDING_CHANGES = `hooklane.${PENDING_CHANGES_TABLE}`;

/** Up to this size a table is indexed inside the transaction, which takes milliseconds. */
const MAX_INLINE_INDEX_TABLE_BYTES = 1_048_576;

function render(source: Sql): string {
  return toText(source, { dialect: "postgres", prefix: "hooklane." });
}

export function renderConcurrentIndex({ name, table, definition }: ConcurrentIndex, prefix: string): string {
  return `create index concurrently if not exists ${name} on ${prefix}${table} ${definition};`;
}

/** `create index concurrently` cannot run in a transaction, so the index of a large or busy table is left for later. */
function renderInlineIndex(index: ConcurrentIndex): string {
  const { name, table, definition } = index;
  const statement = renderConcurrentIndex(index, "hooklane.").replaceAll("'", "''");
  return `begin
  if pg_relation_size('hooklane.${table}') > ${MAX_INLINE_INDEX_TABLE_BYTES} then raise lock_not_available; end if;
  create index ${name} on hooklane.${table} ${definition};
exception when lock_not_available then
  raise warning using message = 'After this transaction, run: ${statement}';
end;`;
}

/** Builds the indexes that an interrupted run of `migration` has not reached, unless a later version is installed. */
export function renderMissingIndexes(migration: Migration, version: number): string[] {
  return migration.concurrentIndexes.map(
    (
      index,
    ) => `if to_regclass('hooklane.${index.name}') is null and (select max(version) from hooklane.migrations) = ${version} then
${renderInlineIndex(index)}
end if;`,
  );
}

/**
 * From the first change to a table of `send`, each change gets its own transaction. Locking those tables with the
 * others would block `send` during the slow changes. Locking them later in the same transaction would never succeed:
 * a statement that reads them and an already locked table keeps its lock on them while it waits.
 */
function splitChanges(migration: Migration): { immediate: string[]; deferred: string[] } {
  const changes = listChanges(migration, true).map(render);
  const index = changes.findIndex(changesPublishTable);
  return index < 0
    ? { immediate: changes, deferred: [] }
    : { immediate: changes.slice(0, index), deferred: changes.slice(index) };
}

function renderUnlessApplied(version: number, statements: readonly string[]): string {
  return `if not exists (select from hooklane.migrations where version = ${version}) then
${statements.join("\n")}
${render(insertVersion(version))}
end if;`;
}

export function renderWholeMigration(migration: Migration, version: number): string {
  const changes = listChanges(migration, false).map(render).join("\n");
  return renderUnlessApplied(version, [
    version === 1 ? changes : withTableLocks(changes),
    ...migration.concurrentIndexes.map(renderInlineIndex),
  ]);
}

/** The first transaction of a migration. It leaves the deferred changes, the backfill and the indexes for later ones. */
export function renderMigrationStart(migration: Migration, version: number): string {
  const { immediate, deferred } = splitChanges(migration);
  const createPendingTable = `create table ${PENDING_CHANGES} as select generate_series(0, ${deferred.length - 1}) as ordinal;`;
  return renderUnlessApplied(version, [
    withTableLocks(immediate.join("\n")),
    ...(deferred.length > 0 ? [createPendingTable] : []),
  ]);
}

/**
 * Continues a migration that `renderMigrationStart` began, and otherwise does nothing. It runs the next deferred change
 * or the next `batchSize` rows of the backfill, or everything that remains if `batchSize` is null.
 */
export function renderMigrationRest(migration: Migration, version: number, batchSize: number | null): string {
  const { deferred } = splitChanges(migration);
  const backfill = findBackfill(migration);
  const endStep = batchSize === null ? "" : "\n  exit unfinished;";
  const deferredBlocks = deferred.map(
    (change, ordinal) => `if exists (select from ${PENDING_CHANGES} where ordinal = ${ordinal}) then
${withTableLocks(change)}
  ${ordinal === deferred.length - 1 ? `drop table ${PENDING_CHANGES}` : `delete from ${PENDING_CHANGES} where ordinal = ${ordinal}`};${endStep}
end if;`,
  );
  const blocks = [
    deferred.length > 0 &&
      `if to_regclass('${PENDING_CHANGES}') is not null then\n${deferredBlocks.join("\n")}\nend if;`,
    backfill &&
      `if to_regclass('hooklane.${PROGRESS_TABLE}') is not null then
${render(runBackfillBatch(backfill, batchSize))}
if exists (${render(SELECT_LAST_BATCH)}) then
${render(finishBackfill(backfill))}
end if;
end if;`,
  ].filter(Boolean);
  if (blocks.length === 0) return "";
  return `<<unfinished>> begin
exit unfinished when (select max(version) from hooklane.migrations) <> ${version};
${blocks.join("\n")}
end;`;
}
