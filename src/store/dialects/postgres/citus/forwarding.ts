import { readOutbox } from "../../../queries/outbox.ts";
import type { Namespace } from "../../../sql/render.ts";
import { raw, type Sql, sql } from "../../../sql/sql.ts";
import { type AnyQuery, compileRoutine, type InstalledRoutine } from "../compile.ts";
import { PLACEMENT_TABLE } from "../namespace.ts";
import { toNodeName, toNodeNamespace } from "./node-dialect.ts";

// Citus's planner splits a statement that has an INSERT step into several, each with its own snapshot, and evaluates
// some functions on the coordinator. So it only gets to see the call of a function, which runs on the schema's node
// and names that node's shard tables.

/** The function that runs a query which is not a routine. Its arguments are the SQL and an array of parameters. */
export const RUN_QUERY_NAME = "run_query";

export function isWritingQuery({ steps }: AnyQuery): boolean {
  return steps.some(({ kind }) => kind !== "input" && kind !== "read");
}

/**
 * Evaluates `call` on the schema's node. The DELETE makes Citus treat it as a write: it waits for a schema move, then
 * goes to the new node, and takes part in a two-phase commit.
 */
export function selectOnNode(call: Sql, writes: boolean): Sql {
  const table = raw(`hooklane.${PLACEMENT_TABLE}`);
  return writes
    ? sql`with routed as (delete from ${table}) select ${call} as c0`
    : sql`select ${call} as c0 from (select count(*) from ${table}) routed`;
}

/**
 * A node that misses COMMIT PREPARED hides a committed event until Citus recovers the transaction, and later events
 * would overtake it. So the outbox is not read while it has a prepared transaction whose connection has ended. One that
 * is still connected has not been acknowledged, and may be waiting for another node. Citus puts the id of the
 * coordinating process into the third part of `gid`, and into the last ten digits of `application_name`.
 */
function renderInDoubtCheck(prefix: string): string {
  const inDoubtIds = `array(select transaction from pg_prepared_xact() where not exists (
    select from pg_stat_get_activity(null) where backend_start < prepared
      and application_name like 'citus_internal gpid=%' || lpad(split_part(gid, '_', 3), 10, '0')))`;
  return `if cardinality(${inDoubtIds}) > 0 then
  if exists (
    select from pg_lock_status() where pid is null group by virtualtransaction
    having bool_or(relation = '${prefix}outbox'::regclass and database = (select oid from pg_database where datname = current_database()))
      and bool_or(transactionid = any (${inDoubtIds})))
  then
    raise exception using errcode = 'lock_not_available', message =
      'Routing waits for a prepared transaction that has published events. Citus resolves it within citus.recover_2pc_interval, or when recover_prepared_transactions() is called';
  end if;
end if;
`;
}

/** The function that does a routine's work on the node. Its definition still lacks the shard ids. */
export function compileNodeRoutine(query: AnyQuery, namespace: Namespace): InstalledRoutine {
  const { name = "", settings = {} } = query.routine ?? {};
  const preamble = query === readOutbox ? renderInDoubtCheck(namespace.prefix) : "";
  const nodeQuery = { ...query, routine: { name: toNodeName(name), settings } };
  return compileRoutine(nodeQuery, toNodeNamespace(namespace), preamble);
}
