import type { Sequence } from "../../sql/dialect.ts";
import { SEQUENCES } from "../../sql/expressions.ts";
import { join, raw, type Sql, sql } from "../../sql/sql.ts";

/** The last value that a sequence returned, as `pg_sequences` reads it, or 0 if it has returned none. */
function getLastValue(sequence: string): Sql {
  return sql`(select coalesce(pg_sequence_last_value('hooklane.${raw(sequence)}'), 0))`;
}

/**
 * A logical copy of the database can leave a sequence behind its table, so each statement compares them once, and
 * repairs the sequence before using it.
 */
export function nextSequenceValue({ name, column, tables }: Sequence): Sql {
  const key = raw(column);
  const firstKeyAboveSequence = sql`select min(${key}) from hooklane.${raw(tables[0])} where ${key} > ${getLastValue(name)}`;
  return sql`case when (select case when (${firstKeyAboveSequence}) is null then 0 else hooklane.repair_sequences() end) >= 0
      then nextval('hooklane.${raw(name)}') end`;
}

/** Larger than the number of values that other sessions can take between the comparison and `setval`. */
export const REPAIR_MARGIN = 1_000_000;

export function selectLaggingSequences(sequences: readonly Sequence[]): Sql {
  const positions = sequences.map(({ name, column, tables }) => {
    const maxKeys = tables.toSorted().map((table) => `(select max(${column}) from hooklane.${table})`);
    return sql`select 'hooklane.${raw(name)}'::text as name, ${getLastValue(name)} as last_value,
      greatest(${raw(maxKeys.join(", "))}) as max_key`;
  });
  return sql`select name, last_value, max_key from (${join(positions, "\n    union all ")}) sequences where last_value < max_key`;
}

export const REPAIR_SEQUENCES_NAME = "repair_sequences";

/**
 * Returns the number of sequences that it advanced. It can run inside a caller's transaction: the advisory lock is
 * taken in a subtransaction whose rollback releases it, while `setval` is not undone. `migrate` installs a function only
 * when its name is missing, so a changed definition needs a new name.
 */
export const CREATE_REPAIR_SEQUENCES: Sql = sql`create or replace function hooklane.${raw(REPAIR_SEQUENCES_NAME)}() returns integer
language plpgsql as $body$
declare
  lagging record;
  repaired_count integer := 0;
begin
  for lagging in ${selectLaggingSequences(SEQUENCES)} loop
    if not has_sequence_privilege(lagging.name, 'update') then
      raise exception using errcode = 'object_not_in_prerequisite_state', message = format(
        'Sequence %s is at %s, behind the stored value %s, and role %I may not update it. As its owner, run: select setval(%L, %s)',
        lagging.name, lagging.last_value, lagging.max_key, current_user, lagging.name, lagging.max_key + ${raw(REPAIR_MARGIN)});
    end if;
    begin
      perform pg_advisory_xact_lock(hashtext('hooklane repair'), hashtext(lagging.name));
      if nextval(lagging.name) <= lagging.max_key then
        perform setval(lagging.name, lagging.max_key + ${raw(REPAIR_MARGIN)});
        repaired_count := repaired_count + 1;
      end if;
      raise sqlstate 'HL001';
    exception when sqlstate 'HL001' then null;
    end;
  end loop;
  return repaired_count;
end $body$`;
