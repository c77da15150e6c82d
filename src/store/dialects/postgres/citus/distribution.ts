import { SEQUENCES } from "../../../sql/expressions.ts";
import type { FunctionDefinition } from "../migration-script.ts";
import { PLACEMENT_TABLE, type PostgresNamespace } from "../namespace.ts";
import { LOCK_VARIABLES, renderLockLoop } from "../table-locks.ts";
import { listCitusFunctions } from "./functions.ts";
import { PLACEMENT_SEQUENCE, toNodeName } from "./node-dialect.ts";

function selectTables({ schema }: PostgresNamespace, columns = "oid"): string {
  return `select ${columns} from pg_class where relnamespace = to_regnamespace('"${schema}"') and relkind = 'r'`;
}

/** The name of a function that exists only if the other functions contain the current shard ids. */
export function selectMarkerName(namespace: PostgresNamespace): string {
  return `(select 'shard_ids_' || left(md5(string_agg(shardid::text, ' ' order by shardid)), 12)
    from pg_dist_shard where logicalrelid = any (array(${selectTables(namespace)})))`;
}

/** Citus distributes a new table of a distributed schema only if it is created outside a DO block. */
export function selectLocalTables(namespace: PostgresNamespace): string {
  return `${selectTables(namespace, "quote_ident(relname)")} and not exists (select from pg_dist_partition where logicalrelid = pg_class.oid)`;
}

/** Citus distributes a table that is moved into a distributed schema, even from that same schema. */
export function renderTableDistribution({ schema, prefix }: PostgresNamespace, table: string): string {
  return `alter table if exists ${prefix}${table} set schema "${schema}";\n`;
}

/** Runs `statements` in one transaction if `condition` is still true once no other migration of the schema is running. */
function renderConditionalBlock({ schema }: PostgresNamespace, condition: string, statements: string): string {
  return `do $migration$
${LOCK_VARIABLES}
  previous_lock_timeout text := current_setting('lock_timeout');
begin
perform pg_advisory_xact_lock(hashtext('hooklane migrate'), hashtext('${schema}'));
if ${condition} then
${statements}
end if;
perform set_config('lock_timeout', previous_lock_timeout, true);
end $migration$;\n`;
}

function renderDefinitions(functions: readonly FunctionDefinition[]): string {
  return functions.map(({ definition }) => `${definition};`).join("\n\n");
}

/**
 * Distributes the schema unless it already is, and replaces its functions once it has no local table. The sequences are renamed, so that a
 * statement for a plain schema fails instead of taking ids from the coordinator. Citus creates a sequence on every
 * node, including later ones, only if a column's default uses it.
 */
export function renderDistribution(namespace: PostgresNamespace): string {
  const { schema, prefix } = namespace;
  const placement = `${prefix}${PLACEMENT_TABLE}`;
  const sequenceNames = [...SEQUENCES.map(({ name }) => toNodeName(name)), PLACEMENT_SEQUENCE];
  const sequenceColumns = sequenceNames.map((name) => `${name} bigint default nextval('${prefix}${name}')`);
  const marker = `'${prefix}' || ${selectMarkerName(namespace)}`;
  return renderConditionalBlock(
    namespace,
    `to_regclass('${placement}') is null or to_regproc(${marker}) is null`,
    `${renderLockLoop(`array(${selectTables(namespace)} order by relname <> '${PLACEMENT_TABLE}', relname <> 'worker_leases', relname in ('events', 'outbox'), relname)`)}
perform set_config('lock_timeout', previous_lock_timeout, true);
if to_regclass('${placement}') is null then
  ${SEQUENCES.map(({ name }) => `alter sequence ${prefix}${name} rename to ${toNodeName(name)};`).join("\n  ")}
  create sequence ${prefix}${PLACEMENT_SEQUENCE};
  create table ${placement} (only_row integer primary key, ${sequenceColumns.join(", ")});
end if;
if not exists (select from pg_dist_schema where schemaid = '"${schema}"'::regnamespace) then
  perform citus_schema_distribute('"${schema}"');
end if;
-- Citus keeps the coordinator's copy of the rows, which neither retention nor erasure would reach.
for target in ${selectTables(namespace)} and oid in (select logicalrelid from pg_dist_partition) and pg_relation_size(oid) > 0 loop
  perform truncate_local_data_after_distributing_table(target);
end loop;
if not exists (${selectLocalTables(namespace)}) then
${renderDefinitions(listCitusFunctions(namespace))}
execute 'create or replace function ' || ${marker} || '() returns void language plpgsql as $body$ begin end $body$';
end if;`,
  );
}

/** Makes a schema plain again after `citus_schema_undistribute`, or after a restore on a server without Citus. */
export function renderUndistribution(namespace: PostgresNamespace, functions: readonly FunctionDefinition[]): string {
  const { prefix } = namespace;
  return renderConditionalBlock(
    namespace,
    `to_regclass('${prefix}${PLACEMENT_TABLE}') is not null`,
    `drop table ${prefix}${PLACEMENT_TABLE};
drop sequence ${prefix}${PLACEMENT_SEQUENCE};
${SEQUENCES.map(({ name }) => `alter sequence ${prefix}${toNodeName(name)} rename to ${name};`).join("\n")}
${renderDefinitions(functions)}`,
  );
}
