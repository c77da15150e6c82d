import { greatest, least, NEVER, NOW, REAL_NOW } from "../sql/expressions.ts";
import { atomicQuery, type Query } from "../sql/query.ts";
import { join, raw, type Sql, sql } from "../sql/sql.ts";
import { type Step, updateStep } from "../sql/steps.ts";
import { TIMED, wakeLanes } from "./enqueue.ts";

/** A smaller step back is not corrected: it delays work by no more than its size. */
export const MAX_IGNORED_STEP_MS = 5_000;

/** Returns how far the stored watermark is ahead of the database clock. */
export const advanceClockWatermark: Query<{ aheadMs: "int" }> = atomicQuery(
  [
    updateStep({
      name: "advanced",
      table: "clock_watermark",
      set: { observed_at: greatest(sql`observed_at`, REAL_NOW) },
      returning: ["observed_at"],
    }),
  ],
  { aheadMs: "int" },
  sql`select observed_at - ${REAL_NOW} as ahead_ms from step.advanced`,
);

const LANE_DEADLINE_COLUMNS = ["blocked_until", "next_request_at", "retry_after_until", "probe_at"];
const LANE_START_COLUMNS = ["opened_at", "failing_since"];

function isInFuture(column: string): Sql {
  return sql`(${raw(column)} > ${NOW} and ${raw(column)} < ${raw(NEVER)})`;
}

/**
 * Moves each stored deadline back by `stepMs`, so that its remaining time is the same as before the clock was set back.
 * It returns
 * no row, and changes nothing, unless the watermark is still ahead: another worker may have applied the step, or the
 * statement that reported it may have waited for a lock after reading the clock.
 */
export function applyClockStep(stepMs: number): Query<{ observedAt: "int" }> {
  const isApplying = sql`exists (select 1 from step.watermark)`;
  const shift = (column: string): [string, Sql] => [
    column,
    sql`case when ${isInFuture(column)} then ${greatest(NOW, sql`${raw(column)} - ${stepMs}`)} else ${raw(column)} end`,
  ];
  const clamp = (column: string): [string, Sql] => [
    column,
    sql`case when ${raw(column)} is not null then ${least(raw(column), NOW)} end`,
  ];
  const hasFutureTime = join(["due_at", ...LANE_DEADLINE_COLUMNS, ...LANE_START_COLUMNS].map(isInFuture), " or ");
  return atomicQuery(
    [
      updateStep({
        name: "watermark",
        table: "clock_watermark",
        set: { observed_at: REAL_NOW },
        where: sql`observed_at > ${REAL_NOW} + ${MAX_IGNORED_STEP_MS}`,
        returning: ["observed_at"],
      }),
      updateStep({
        name: "shifted_retries",
        table: "queue",
        set: Object.fromEntries(["due_at", "planned_at"].map(shift)),
        where: sql`kind = ${TIMED} and due_at > ${NOW} and ${isApplying}`,
      }),
      // Waking a lane makes its next or current owner compute its due time from the shifted rows.
      ...wakeLanes(
        sql`select endpoint_key from hooklane.lanes where (owner is not null or ${hasFutureTime}) and ${isApplying}`,
        sql`true`,
        {
          queue_generation: sql`queue_generation + 1`,
          ...Object.fromEntries([...LANE_DEADLINE_COLUMNS.map(shift), ...LANE_START_COLUMNS.map(clamp)]),
        },
      ),
      // After the step, new rows get a `created_at` before the retention checkpoints, so those are reset.
      updateStep({
        name: "rewound_checkpoints",
        table: "retention_checkpoints",
        set: { completed_until: sql`0`, revisit_at: sql`0`, rewinds: sql`rewinds + 1` },
        where: isApplying,
      }),
    ],
    { observedAt: "int" },
    sql`select observed_at from step.watermark`,
  );
}

/**
 * The first step of a heartbeat, since the worker that applies clock steps can itself be dead. It restarts the other
 * workers' leases that were renewed before the clock was set back, and those that expired together with this worker's:
 * a step forward or a database outage expires every lease, including those of workers that are still sending.
 * Later steps read `rebased_leases (id)`.
 */
export function rebaseLeases(worker: Sql): Step {
  const lastSeenIfExpired = sql`select seen_at from hooklane.worker_leases where id = ${worker} and lease_until < ${REAL_NOW}`;
  return updateStep({
    name: "rebased_leases",
    table: "worker_leases",
    set: { lease_until: sql`${REAL_NOW} + (lease_until - seen_at)`, seen_at: REAL_NOW },
    where: sql`id <> ${worker} and (seen_at > ${REAL_NOW} + ${raw(MAX_IGNORED_STEP_MS)}
      or (lease_until < ${REAL_NOW} and lease_until > (${lastSeenIfExpired})))`,
    skipLockedBy: "id",
    returning: ["id"],
  });
}
