import { writeFileSync } from "node:fs";
import { Session } from "node:inspector/promises";
import type pg from "pg";

/** Starts a CPU profile of this process. The returned function stops it and writes `file`. */
export async function startProfile(file: string): Promise<() => Promise<void>> {
  const session = new Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.start");
  return async () => writeFileSync(file, JSON.stringify((await session.post("Profiler.stop")).profile));
}

export interface StatementCost {
  nested: boolean;
  calls: number;
  rows: number;
  runMs: number;
  planMs: number;
  buffers: number;
  walKib: number;
  query: string;
}

const SELECT_SLOWEST_STATEMENTS = `
  select not toplevel as nested, calls::float8, rows::float8, total_exec_time as "runMs", total_plan_time as "planMs",
    (shared_blks_hit + shared_blks_read)::float8 as buffers, wal_bytes::float8 / 1024 as "walKib", query
  from pg_stat_statements
  where query not like '%pg_stat_statements%'
  order by total_exec_time + total_plan_time desc
  limit 20`;

/** Resets pg_stat_statements. The returned function reads the statements with the most total time since. */
export async function trackStatements(db: pg.Pool): Promise<() => Promise<StatementCost[]>> {
  await db.query("create extension if not exists pg_stat_statements; select pg_stat_statements_reset()");
  return async () => (await db.query<StatementCost>(SELECT_SLOWEST_STATEMENTS)).rows;
}
