import type { Dialect, Sequence } from "../../../sql/dialect.ts";
import { SEQUENCES } from "../../../sql/expressions.ts";
import type { Namespace } from "../../../sql/render.ts";
import { join, raw, type Sql, sql } from "../../../sql/sql.ts";
import { POSTGRES } from "../dialect.ts";
import { PLACEMENT_TABLE } from "../namespace.ts";
import { REPAIR_MARGIN, REPAIR_SEQUENCES_NAME } from "../sequences.ts";

// Citus moves tables but not sequences: each node has its own copy of a sequence, in a range that starts at
// (group id << 48) + 1. An id is therefore the low 48 bits of a value, and the first statement that needs one after
// the schema has arrived on a node advances that node's sequences.

/** Its value is the oid of the `PLACEMENT_TABLE` for which this node's sequences were advanced. A move changes that oid. */
export const PLACEMENT_SEQUENCE = "placement_oid";

const ID_MASK = 2 ** 48 - 1;

/** Retention may have deleted the highest ids, so after a move ids also start above this count for each ms since `ID_EPOCH`. */
const IDS_PER_MS = 100;
const ID_EPOCH = Date.UTC(2026, 0, 1);

/** The name of a sequence or a function that must be used only on the schema's node. */
export function toNodeName(name: string): string {
  return `node_${name}`;
}

export const NODE_REPAIR_NAME: string = toNodeName(REPAIR_SEQUENCES_NAME);

function getLastId(sequenceName: string): Sql {
  return raw(`(select coalesce(pg_sequence_last_value('hooklane.${sequenceName}'), 0) & ${ID_MASK})`);
}

function getPlacementOid(): Sql {
  return raw(`'hooklane.${PLACEMENT_TABLE}'::regclass::oid::bigint`);
}

function isPlacementCurrent(): Sql {
  return sql`${getLastId(PLACEMENT_SEQUENCE)} = ${getPlacementOid()}`;
}

function nextSequenceValue({ name, column, tables }: Sequence): Sql {
  const firstKeyAboveSequence = sql`select min(${raw(column)}) from hooklane.${raw(tables[0])}
    where ${raw(column)} > ${getLastId(toNodeName(name))}`;
  return sql`case when (select case when ${isPlacementCurrent()} and (${firstKeyAboveSequence}) is null
      then 0 else hooklane.${raw(NODE_REPAIR_NAME)}() end) >= 0
    then nextval('hooklane.${raw(toNodeName(name))}') & ${raw(ID_MASK)} end`;
}

function selectSequencePositions(sequences: readonly Sequence[]): Sql {
  const positions = sequences.map(({ name, column, tables }) => {
    const maxKeys = tables.toSorted().map((table) => `(select max(${column}) from hooklane.${table})`);
    return sql`select 'hooklane.${raw(toNodeName(name))}'::text as name, ${getLastId(toNodeName(name))} as last_value,
      greatest(${raw(maxKeys.join(", "))}) as max_key`;
  });
  return sql`select name, last_value, max_key from (${join(positions, "\n    union all ")}) sequences`;
}

/** Returns the number of sequences that were behind for another reason than a move. It locks as `repair_sequences` does. */
export function createNodeRepair(): Sql {
  const setId = (sequence: Sql, id: Sql): Sql =>
    sql`perform setval(${sequence}, (nextval(${sequence}) & ~${raw(ID_MASK)}) + ${id});`;
  const clockId = sql`(${POSTGRES.realNow} - ${raw(ID_EPOCH)}) * ${raw(IDS_PER_MS)}`;
  return sql`create or replace function hooklane.${raw(NODE_REPAIR_NAME)}() returns integer
language plpgsql as $body$
declare
  state record;
  has_moved boolean;
  repaired_count integer := 0;
begin
  begin
    perform pg_advisory_xact_lock(hashtext('hooklane repair'), hashtext('hooklane.${raw(PLACEMENT_SEQUENCE)}'));
    has_moved := not ${isPlacementCurrent()};
    for state in ${selectSequencePositions(SEQUENCES)} where has_moved or last_value < max_key loop
      ${setId(sql`state.name`, sql`greatest(state.last_value, state.max_key, ${clockId}) + ${raw(REPAIR_MARGIN)}`)}
      if not has_moved then repaired_count := repaired_count + 1; end if;
    end loop;
    if has_moved then ${setId(raw(`'hooklane.${PLACEMENT_SEQUENCE}'`), getPlacementOid())} end if;
    raise sqlstate 'HL001';
  exception when sqlstate 'HL001' then null;
  end;
  return repaired_count;
end $body$`;
}

const NODE_DIALECT: Dialect = {
  ...POSTGRES,
  nextSequenceValue,
  selectLaggingSequences: (sequences) =>
    sql`${selectSequencePositions(sequences)} where last_value < max_key and ${isPlacementCurrent()}`,
  repairSequences: () => raw(`hooklane.${NODE_REPAIR_NAME}()`),
  // Naming a table of the schema makes the query run on its node.
  durabilitySettings: sql`${POSTGRES.durabilitySettings} and ${getPlacementOid()} > 0`,
};

/** Renders SQL for the schema's node. The node still has to append the shard ids to the table names. */
export function toNodeNamespace({ dialect, prefix }: Namespace): Namespace {
  return { dialect, prefix, variant: NODE_DIALECT };
}
