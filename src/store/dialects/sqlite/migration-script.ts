import * as z from "zod/mini";
import { parseOrThrow } from "../../../validation/parse.ts";
import { finishBackfill, runBackfillBatch } from "../../schema/backfill.ts";
import { findBackfill, listChanges } from "../../schema/migration.ts";
import { CREATE_VERSION_TABLE, insertVersion, MIGRATIONS } from "../../schema/migrations.ts";
import { createEmptyRangeError, type VersionRange, versionRangeFields } from "../../schema/version-range.ts";
import { toText } from "../../sql/render.ts";
import { join, raw } from "../../sql/sql.ts";
import { NAMESPACE } from "./namespace.ts";

/** A trigger up to its `end;`, or else the semicolon that ends a line's SQL, with any comment after it. */
const STATEMENT_END = /^create trigger\b[\s\S]*?\bend;|^(?:(?!--).)*;(?: *--.*)?$/gm;

/** A comment. Drizzle's migrator splits a file at it, since SQLite drivers prepare one statement at a time. */
const BREAKPOINT = "\n--> statement-breakpoint";

export interface ScriptPlan extends Required<VersionRange> {
  /** Whether the migration to version `from` left its backfill unfinished. The script then finishes it first. */
  hasUnfinishedBackfill?: boolean;
  /** If true, the script only starts the backfill of version `to`. */
  defersBackfill?: boolean;
}

/** SQLite has one writer and no concurrent index build, so indexes are built with the other changes. */
export function renderScript({ from, to, hasUnfinishedBackfill, defersBackfill = false }: ScriptPlan): string {
  const backfill = hasUnfinishedBackfill ? findBackfill(MIGRATIONS[from - 1]) : undefined;
  const statements = [
    ...(backfill ? [runBackfillBatch(backfill, null), finishBackfill(backfill)] : []),
    ...MIGRATIONS.slice(from, to).flatMap((migration, index) => [
      ...listChanges(migration, defersBackfill && from + index + 1 === to),
      ...migration.concurrentIndexes.map(({ name, table, definition }) =>
        raw(`create index ${name} on hooklane.${table} ${definition};`),
      ),
      insertVersion(from + index + 1),
    ]),
  ];
  if (statements.length === 0) return "";
  const script = toText(join([CREATE_VERSION_TABLE, ...statements], "\n"), NAMESPACE);
  return `${script.replace(STATEMENT_END, `$&${BREAKPOINT}`).slice(0, -BREAKPOINT.length)}\n`;
}

const optionsSchema = z.strictObject(versionRangeFields);

/** The SQL that migrates a schema between two versions. It needs no database. Run it in one transaction. */
export function renderMigrationSql(options: VersionRange = {}): string {
  const range = parseOrThrow(optionsSchema, options, "INVALID_OPTION", "migration options");
  if (range.from >= range.to) throw createEmptyRangeError(range);
  return renderScript(range);
}
