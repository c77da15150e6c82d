import { ROUTINES } from "../../../schema/routines.ts";
import { toText } from "../../../sql/render.ts";
import { raw } from "../../../sql/sql.ts";
import { compileRoutine } from "../compile.ts";
import type { FunctionDefinition } from "../migration-script.ts";
import { PLACEMENT_TABLE, type PostgresNamespace } from "../namespace.ts";
import { REPAIR_SEQUENCES_NAME } from "../sequences.ts";
import { compileNodeRoutine, isWritingQuery, RUN_QUERY_NAME, selectOnNode } from "./forwarding.ts";
import { createNodeRepair, NODE_REPAIR_NAME, toNodeName } from "./node-dialect.ts";

const ADD_SHARD_IDS_NAME = "add_shard_ids";

/** Returns SQL with each distributed table of the schema replaced by its shard. A move keeps the shard ids. */
function defineAddShardIds({ prefix }: PostgresNamespace): string {
  return `create or replace function ${prefix}${ADD_SHARD_IDS_NAME}(text) returns text
language plpgsql stable as $body$ begin
return (select string_agg(coalesce(name || '_' || shard_id || substr(part, length(name) + 1), part), '${prefix}' order by position)
  from string_to_table($1, '${prefix}') with ordinality parts (part, position),
    lateral (select substring(left(part, 64) from '^[a-z0-9_]+') as name offset 0) names,
    lateral (select (select shardid from pg_dist_shard where position > 1 and logicalrelid = to_regclass('${prefix}' || name)) as shard_id offset 0) shards);
end $body$`;
}

interface Forwarder {
  name: string;
  nodeName: string;
  parameterTypes: readonly string[];
  writes: boolean;
}

/**
 * Citus commits a write to one node in one phase, even if the transaction has also changed the coordinator's own
 * tables, so a crash could keep an event without the caller's rows. An INSERT from a SELECT forces two phases.
 */
function defineForwarder({ name, nodeName, parameterTypes, writes }: Forwarder, namespace: PostgresNamespace): string {
  const { prefix } = namespace;
  const call = raw(`hooklane.${nodeName}(${parameterTypes.map((_, index) => `$${index + 1}`).join(", ")})`);
  return `create or replace function ${prefix}${name}(${parameterTypes.join(", ")}) returns setof text
language plpgsql as $body$ begin
${writes ? `insert into ${prefix}${PLACEMENT_TABLE} (only_row) select 1 where false;` : ""}
return query ${toText(selectOnNode(call, writes), namespace)};
end $body$`;
}

/**
 * The functions of a distributed schema. A routine's usual name forwards to its node, so `send` needs no knowledge of
 * Citus. Each definition is PL/pgSQL.
 */
export function listCitusFunctions(namespace: PostgresNamespace): FunctionDefinition[] {
  const { prefix } = namespace;
  const withShardIds = (definition: string): string =>
    `execute ${prefix}${ADD_SHARD_IDS_NAME}($node$${definition}$node$)`;
  const nodeRunName = toNodeName(RUN_QUERY_NAME);
  const runForwarder = {
    name: RUN_QUERY_NAME,
    nodeName: nodeRunName,
    parameterTypes: ["text", "text[]"],
    writes: true,
  };
  return [
    { name: ADD_SHARD_IDS_NAME, definition: defineAddShardIds(namespace) },
    {
      name: nodeRunName,
      forwarderName: RUN_QUERY_NAME,
      definition: `create or replace function ${prefix}${nodeRunName}(text, text[]) returns setof text
language plpgsql as $body$ begin return query execute ${prefix}${ADD_SHARD_IDS_NAME}($1) using $2; end $body$;
${defineForwarder(runForwarder, namespace)}`,
    },
    {
      name: NODE_REPAIR_NAME,
      forwarderName: REPAIR_SEQUENCES_NAME,
      definition: `${withShardIds(toText(createNodeRepair(), namespace))};
create or replace function ${prefix}${REPAIR_SEQUENCES_NAME}() returns integer language plpgsql as $body$ begin
return (${toText(selectOnNode(raw(`hooklane.${NODE_REPAIR_NAME}()`), false), namespace)});
end $body$`,
    },
    ...ROUTINES.map((query) => {
      const { name: nodeName, definition, args } = compileNodeRoutine(query, namespace);
      const { name } = compileRoutine(query, namespace);
      const forwarder = { name, nodeName, parameterTypes: args.map(() => "text"), writes: isWritingQuery(query) };
      return {
        name: nodeName,
        forwarderName: name,
        definition: `${withShardIds(definition)};\n${defineForwarder(forwarder, namespace)}`,
      };
    }),
  ];
}
