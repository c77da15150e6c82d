import { HooklaneError } from "../../../../api/errors.ts";
import { type FunctionDefinition, listFunctions } from "../migration-script.ts";
import { PLACEMENT_TABLE, type PostgresNamespace } from "../namespace.ts";
import {
  renderDistribution,
  renderTableDistribution,
  renderUndistribution,
  selectLocalTables,
  selectMarkerName,
} from "./distribution.ts";
import { listCitusFunctions } from "./functions.ts";

/** Citus blocks writes while it copies a schema to a node, so `migrate` leaves a larger one on the coordinator. */
const MAX_AUTOMATIC_DISTRIBUTION_BYTES = 64 * 1024 * 1024;

/** Migration 2, which renames this table, has statements that Citus rejects on distributed tables. */
const FORMAT_1_TABLE = "workers";

interface CitusState {
  isCoordinator: boolean;
  isDistributed: boolean;
  /** Whether the cluster has a node for the schema, and the schema is small enough to be copied there. */
  canDistribute: boolean;
  localTables: readonly string[];
  markerName: string | null;
  /** Whether reads go to standbys. */
  usesSecondaries: boolean;
  recoversTransactions: boolean;
}

/** Selects a `CitusState` as JSON. The database must have the extension. */
export function renderCitusStateQuery(namespace: PostgresNamespace): string {
  const { schema } = namespace;
  return `select json_build_object(
    'isCoordinator', (select groupid = 0 from pg_dist_local_group),
    'isDistributed', exists (select from pg_dist_schema where schemaid = to_regnamespace('"${schema}"')),
    'canDistribute', exists (select from pg_dist_node where groupid <> 0 and isactive and shouldhaveshards and noderole = 'primary')
      and (select coalesce(sum(pg_total_relation_size(oid)), 0) from pg_class
        where relnamespace = to_regnamespace('"${schema}"') and relkind = 'r') <= ${MAX_AUTOMATIC_DISTRIBUTION_BYTES},
    'localTables', array(${selectLocalTables(namespace)}),
    'markerName', ${selectMarkerName(namespace)},
    'usesSecondaries', current_setting('citus.use_secondary_nodes') <> 'never',
    'recoversTransactions', current_setting('citus.recover_2pc_interval') <> '-1')::text as state`;
}

function findUnsafeSetting(state: CitusState, { detectsCitus }: PostgresNamespace): string | undefined {
  if (!detectsCitus)
    return "Set the option shards of postgres(), or --shards, to the number of shards, even if it is 1.";
  if (state.usesSecondaries) {
    return "This connection has citus.use_secondary_nodes = always, so it would read outdated rows. Set it to never.";
  }
  if (!state.recoversTransactions) {
    return "With citus.recover_2pc_interval = -1, an event that commits while its node fails would never be delivered. Set it to 5s, for example.";
  }
  return undefined;
}

function rejectUnsafeConnection(state: CitusState, namespace: PostgresNamespace): void {
  const problem = findUnsafeSetting(state, namespace);
  if (problem)
    throw new HooklaneError("INVALID_OPTION", `Citus distributes the schema "${namespace.schema}". ${problem}`);
}

export interface DistributionPlan {
  /** The functions that the migration's own transaction must install if they are missing. */
  functions: readonly FunctionDefinition[];
  /** What must run after the migration. */
  statements: readonly string[];
  /** Whether queries work before `statements` have run. */
  isCompatible: boolean;
  isCitusNode: boolean;
}

/** `state` is undefined without the extension. `relations` and `functionNames` are those of the schema. */
export function planDistribution(
  namespace: PostgresNamespace,
  state: CitusState | undefined,
  relations: readonly unknown[],
  functionNames: readonly unknown[],
): DistributionPlan {
  const isCitusNode = state?.isCoordinator === false;
  if (state?.isDistributed) {
    rejectUnsafeConnection(state, namespace);
    if (relations.includes(FORMAT_1_TABLE) && !state.localTables.includes(FORMAT_1_TABLE)) {
      const hint = `Run "select citus_schema_undistribute('${namespace.schema}')", and then migrate.`;
      throw new HooklaneError(
        "SCHEMA_OUTDATED",
        `A schema at version 1 cannot be upgraded while it is distributed. ${hint}`,
      );
    }
    const hasPlacement = relations.includes(PLACEMENT_TABLE);
    const hasCurrentShardIds = hasPlacement && functionNames.includes(state.markerName);
    const localTables = hasPlacement ? state.localTables : [...state.localTables, PLACEMENT_TABLE];
    const statements = [
      ...(hasPlacement ? [] : [renderDistribution(namespace)]),
      ...localTables.map((table) => renderTableDistribution(namespace, table)),
      ...(hasCurrentShardIds && localTables.length === 0 ? [] : [renderDistribution(namespace)]),
    ];
    const functions = hasCurrentShardIds ? listCitusFunctions(namespace) : [];
    return { functions, statements, isCompatible: statements.length === 0, isCitusNode };
  }
  const functions = listFunctions(namespace);
  if (relations.includes(PLACEMENT_TABLE)) {
    return {
      functions: [],
      statements: [renderUndistribution(namespace, functions)],
      isCompatible: false,
      isCitusNode,
    };
  }
  const distributes = state?.canDistribute === true && namespace.shardCount > 1;
  if (distributes) rejectUnsafeConnection(state, namespace);
  return { functions, statements: distributes ? [renderDistribution(namespace)] : [], isCompatible: true, isCitusNode };
}
