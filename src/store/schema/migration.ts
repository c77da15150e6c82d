import { Sql } from "../sql/sql.ts";
import { type Backfill, runWholeBackfill, startBackfill } from "./backfill.ts";

/**
 * An index on a table that can be large. PostgreSQL builds it after the migration's transaction, without blocking
 * writes. Workers may start before it exists, so it cannot be unique, and queries must be correct without it.
 */
export interface ConcurrentIndex {
  /** Starts with `hooklane_`. */
  name: string;
  /** Without the `hooklane.` prefix. */
  table: string;
  /** What follows the table name, such as `(tenant, created_at) where subject is not null`. */
  definition: string;
}

export interface Migration {
  /**
   * Run in order. Entries that change `events` or `outbox` block `send`, so list them last and change one table in each:
   * on PostgreSQL each gets a short transaction of its own. The first table changed must be that of the workers' leases.
   * At most one entry is a backfill, and later entries must not use its table.
   */
  changes: readonly (Sql | Backfill)[];
  concurrentIndexes: readonly ConcurrentIndex[];
}

export function findBackfill(migration: Migration | undefined): Backfill | undefined {
  return migration?.changes.find((change): change is Backfill => !(change instanceof Sql));
}

/** If `defersBackfill` is true, the backfill is only started, and its batches remain to be run. */
export function listChanges({ changes }: Migration, defersBackfill: boolean): Sql[] {
  const renderBackfill = defersBackfill ? startBackfill : runWholeBackfill;
  return changes.map((change) => (change instanceof Sql ? change : renderBackfill(change)));
}
