/**
 * Shadows `statement_timestamp()` for the later connections to a PostgreSQL database, so that a test can step the clock
 * that Hooklane reads without changing the machine's.
 */
export const INSTALL_STEPPABLE_CLOCK = `
create schema test_clock;
create table test_clock.state (id integer primary key, offset_ms bigint not null);
insert into test_clock.state values (1, 0);
create function test_clock.statement_timestamp() returns timestamptz language plpgsql stable as $$ begin
  return pg_catalog.statement_timestamp() + (select offset_ms from test_clock.state where id = 1) * interval '1 ms';
end $$;
do $$ begin
  execute format('alter database %I set search_path = public, test_clock, pg_catalog', current_database());
end $$;`;

export function renderClockStep(stepMs: number): string {
  return `update test_clock.state set offset_ms = offset_ms + ${stepMs}`;
}
