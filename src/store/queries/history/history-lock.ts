import { atomicQuery, type Query } from "../../sql/query.ts";
import { toColumnName } from "../../sql/shape.ts";
import { join, raw, type Sql, sql } from "../../sql/sql.ts";
import { type Step, updateStep } from "../../sql/steps.ts";

/** Every step passed to `withHistoryLock` must depend on this condition. */
export const HAS_HISTORY_LOCK: Sql = sql`exists (select 1 from step.acquired_lock)`;

/** Returns one row of numbers, or no row if the lock was not acquired and the statement must be run again. */
export type LockedQuery<Name extends string> = Query<Record<Name, "int">>;

/**
 * Serializes the statements that requeue finished deliveries with those that delete what a delivery needs. Each reads
 * its own snapshot, so a purge could miss a retry that commits just after the purge began, and the reverse. The lock is
 * optimistic: if another statement has incremented the counter since the snapshot, this one changes nothing.
 */
export function withHistoryLock<Name extends string>(
  steps: readonly Step[],
  results: Record<Name, Sql>,
): LockedQuery<Name> {
  const acquireLock = updateStep({
    name: "acquired_lock",
    table: "history_lock",
    set: { acquisition_count: sql`acquisition_count + 1` },
    where: sql`acquisition_count = (select acquisition_count from hooklane.history_lock)`,
    returning: ["acquisition_count"],
  });
  const entries = Object.entries<Sql>(results);
  return atomicQuery(
    [acquireLock, ...steps],
    Object.fromEntries(entries.map(([name]) => [name, "int"])) as Record<Name, "int">,
    sql`select ${join(entries.map(([name, value]) => sql`${value} as ${raw(toColumnName(name))}`))} from step.acquired_lock`,
  );
}

export function countStepRows(step: string): Sql {
  return sql`(select count(*) from step.${raw(step)})`;
}
