import { PLACEMENT_TABLE } from "./namespace.ts";

/** The tables that `send` writes, in the order in which it locks them. */
const PUBLISH_TABLES = ["events", "outbox"];

const LOCK_ATTEMPTS = 10;

const CHANGED_TABLE = /\b(?:alter table|drop table|update|delete from|on) hooklane\.(\w+)/g;

/** The variables that the PL/pgSQL of `renderTableLocks` uses. */
export const LOCK_VARIABLES = `declare
  tables regclass[];
  target regclass;
  deadline timestamptz;`;

/**
 * PL/pgSQL that locks all of the schema-qualified `tables` or none. In a schema that Citus has distributed, statements
 * lock the tables only on their node, where no timeout would apply, but all of them lock `PLACEMENT_TABLE` here.
 */
export function renderTableLocks(tables: readonly string[]): string {
  if (tables.length === 0) return "";
  const placements = new Set(tables.map((table) => table.replace(/\w+$/, PLACEMENT_TABLE)));
  const names = [...placements, ...tables].map((table) => `to_regclass('${table}')`).join(", ");
  return renderLockLoop(`array_remove(array[${names}], null)`);
}

/**
 * Locks the tables of the expression `tableArray`. A waiting lock blocks every later statement on its table, so each
 * attempt has a short timeout. That timeout stays below `deadlock_timeout`, so that in a deadlock the migration
 * releases its locks before PostgreSQL would abort the app's transaction.
 */
export function renderLockLoop(tableArray: string): string {
  return `tables := ${tableArray};
for attempt in 1..${LOCK_ATTEMPTS} loop
  begin
    -- This mode blocks no reads or writes, and waiting for it longer than deadlock_timeout cancels an autovacuum.
    perform set_config('lock_timeout', (2000 * extract(epoch from current_setting('deadlock_timeout')::interval))::bigint::text, true);
    foreach target in array tables loop execute format('lock table %s in share update exclusive mode', target); end loop;
    deadline := clock_timestamp() + least(attempt * interval '150 ms', current_setting('deadlock_timeout')::interval * 0.7);
    foreach target in array tables loop
      perform set_config('lock_timeout', greatest(1, 1000 * extract(epoch from deadline - clock_timestamp()))::bigint::text, true);
      execute format('lock table %s in access exclusive mode', target);
      -- Workers start every write with the first table. Their running statements finish, and later ones wait without a lock.
      if target = tables[1] and cardinality(tables) > 1 then perform pg_sleep(extract(epoch from deadline - clock_timestamp()) / 3); end if;
    end loop;
    exit;
  exception when lock_not_available then
    if attempt = ${LOCK_ATTEMPTS} then
      raise exception using errcode = 'lock_not_available', message = format(
        'Table %s is locked by the transactions of PostgreSQL processes %s', target,
        (select string_agg(distinct pid::text, ', ') from pg_locks where relation = target and granted));
    end if;
    perform pg_sleep(attempt * 0.1);
  end;
end loop;
perform set_config('lock_timeout', '100ms', true);
`;
}

function listChangedTables(changes: string): string[] {
  return [...new Set(changes.matchAll(CHANGED_TABLE).map(([, table]) => String(table)))];
}

export function changesPublishTable(changes: string): boolean {
  return listChangedTables(changes).some((table) => PUBLISH_TABLES.includes(table));
}

/** Precedes SQL, in which tables are still written `hooklane.name`, with the locks of the tables that it changes. */
export function withTableLocks(changes: string): string {
  const changed = listChangedTables(changes);
  const otherTables = changed.filter((table) => !PUBLISH_TABLES.includes(table));
  const tables = [...otherTables, ...PUBLISH_TABLES.filter((table) => changed.includes(table))];
  return renderTableLocks(tables.map((table) => `hooklane.${table}`)) + changes;
}
