import { least, NOW } from "../../sql/expressions.ts";
import { type Query, select, writeOnlyQuery } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { join, type Sql, sql } from "../../sql/sql.ts";
import { type Step, updateStep } from "../../sql/steps.ts";

export const RETENTION_PERIODS = ["history", "bodies", "attemptResponses", "deliveryResponses"] as const;

export type RetentionPeriod = (typeof RETENTION_PERIODS)[number];

const CHECKPOINT = {
  /** Rows before this position have been scanned at least once. */
  scannedUntil: "int",
  /** No row before this position was deferred. */
  completedUntil: "int",
  /** When to scan from `completedUntil` again. */
  revisitAt: "int",
  /** When to scan from the beginning again. */
  fullScanAt: "int",
  rewinds: "int",
  now: "int",
} as const;

/** Positions are `created_at` values, or for `revisions` a `seq`. */
export type CheckpointRow = RowOf<typeof CHECKPOINT>;

export type CheckpointName = RetentionPeriod | "revisions";

export function selectCheckpoint(name: CheckpointName): Query<typeof CHECKPOINT> {
  return select(
    CHECKPOINT,
    sql`select scanned_until, completed_until, revisit_at, full_scan_at, rewinds, ${NOW} as now
        from hooklane.retention_checkpoints where name = ${name}`,
  );
}

/** Does not advance `completed_until` if the checkpoint was rewound after `rewinds` was read. */
export function saveCheckpoint(name: CheckpointName, checkpoint: CheckpointRow): Query {
  const { scannedUntil, completedUntil, revisitAt, fullScanAt, rewinds } = checkpoint;
  return writeOnlyQuery([
    updateStep({
      name: "saved",
      table: "retention_checkpoints",
      set: {
        scanned_until: scannedUntil,
        revisit_at: revisitAt,
        full_scan_at: fullScanAt,
        completed_until: sql`case when rewinds = ${rewinds} then ${completedUntil} else ${least(sql`completed_until`, sql`${completedUntil}`)} end`,
      },
      where: sql`name = ${name}`,
    }),
  ]);
}

/**
 * Must be part of every statement that stores removable data under an old `created_at`, as an import or a retry does.
 * `oldest` is the earliest such time, or null if there is none.
 */
export function rewindCheckpoints(oldest: Sql, periods: readonly RetentionPeriod[] = RETENTION_PERIODS): Step {
  return updateStep({
    name: "rewound_checkpoints",
    table: "retention_checkpoints",
    set: { completed_until: least(sql`completed_until`, oldest), rewinds: sql`rewinds + 1` },
    where: sql`name in (${join(periods.map((name) => sql`${name}`))}) and ${oldest} is not null`,
  });
}
