import { byDialect, join, raw, type Sql } from "../../sql/sql.ts";

/** Every write of a format 1 worker reads `workers`, so renaming that table fences those workers out. */
const TABLE_RENAMES: readonly (readonly [from: string, to: string])[] = [
  ["workers", "worker_leases"],
  ["turns", "history_lock"],
  ["mask", "id_cipher_key"],
  ["sweeps", "retention_checkpoints"],
];

const COLUMN_RENAMES: readonly (readonly [table: string, from: string, to: string])[] = [
  ["lanes", "hold", "blocked_reason"],
  ["lanes", "held_until", "blocked_until"],
  ["lanes", "head", "low_watermark_id"],
  ["lanes", "resets", "queue_generation"],
  ["queue", "spent", "counted_attempts"],
  ["deliveries", "ending", "terminal_status"],
  ["history_lock", "taken", "acquisition_count"],
  ["retention_checkpoints", "swept_until", "scanned_until"],
  ["retention_checkpoints", "clean_until", "completed_until"],
];

function renameTable([from, to]: readonly [string, string]): Sql {
  return byDialect({
    postgres: raw(`alter table hooklane.${from} rename to ${to};`),
    sqlite: raw(`alter table hooklane.${from} rename to hooklane.${to};`),
    mysql: raw(`alter table hooklane.${from} rename to ${to};`),
  });
}

export const RENAMES: Sql = join(
  [
    ...TABLE_RENAMES.map(renameTable),
    ...COLUMN_RENAMES.map(([table, from, to]) => raw(`alter table hooklane.${table} rename column ${from} to ${to};`)),
  ],
  "\n",
);
