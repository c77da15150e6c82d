import { hash } from "node:crypto";
import { listChanges, type Migration } from "../../src/store/schema/migration.ts";
import { MIGRATIONS } from "../../src/store/schema/migrations.ts";
import { toText } from "../../src/store/sql/render.ts";

/** Hashes the SQL that the migration to `version` renders. MySQL derives its tables from the same text. */
export function hashMigration(version: number, dialect: "postgres" | "sqlite"): string {
  const migration = MIGRATIONS[version - 1] as Migration;
  const changes = listChanges(migration, false).map((change) => toText(change, { dialect, prefix: "hooklane." }));
  const indexes = migration.concurrentIndexes.flatMap(Object.values);
  return hash("sha256", [...changes, ...indexes].join("\n").replace(/\s+/g, " ")).slice(0, 16);
}
