import { setTimeout as sleep } from "node:timers/promises";
import { getErrorMessage, HooklaneError } from "../../../api/errors.ts";
import type { Bridge, HostRow, Statement } from "../../bridges/bridge.ts";
import { getErrorCode, isLockTimeout } from "../../database-errors.ts";
import { assertShardCount, STORED_SHARD_COUNT } from "../../queries/shard-count.ts";
import { BACKFILL_BATCH_SIZE, PROGRESS_TABLE } from "../../schema/backfill.ts";
import type { Migration } from "../../schema/migration.ts";
import { MIGRATIONS, READ_VERSION, rejectNewerSchema } from "../../schema/migrations.ts";
import type { Program } from "../../sql/program.ts";
import { toText } from "../../sql/render.ts";
import { sql } from "../../sql/sql.ts";
import type { SchemaStatus } from "../../store.ts";
import { planDistribution, renderCitusStateQuery } from "./citus/planning.ts";
import { ENCODING_HINT, renderTransaction } from "./migration-script.ts";
import { PENDING_CHANGES_TABLE, renderConcurrentIndex } from "./migration-steps.ts";
import type { PostgresNamespace } from "./namespace.ts";
import { REPAIR_SEQUENCES_NAME } from "./sequences.ts";

/** How long `migrate` keeps retrying one step while other transactions lock the tables. */
const LOCK_RETRY_TIMEOUT_MS = 120_000;
const POLL_INTERVAL_MS = 250;
const MAX_CONFLICT_RETRIES = 10;

/**
 * Errors caused by a concurrent migration: above READ COMMITTED its committed work is invisible (an object already
 * exists, or has been renamed), and two builds of one index deadlock.
 */
const CONFLICT_CODES = /^(42P0[167]|4270[134]|42710|42723|23505|40001|40P01)$/;

const READ_VERSION_AND_SHARD_COUNT = sql`select version, ${STORED_SHARD_COUNT}::text as shard_count from (${READ_VERSION}) v`;

export function createPlainStatement(text: string, returnsRows = true): Statement {
  return { text, fragments: [text], params: [], returnsRows };
}

interface MigrationPlan extends SchemaStatus {
  /** What remains to be run, each statement in a transaction of its own. */
  statements: string[];
  /** Whether another session is building an index of the schema, which is invalid until it has finished. */
  isBuildingIndex: boolean;
  /** Whether the connection leads to a node of a Citus cluster other than its coordinator. */
  isCitusNode: boolean;
}

/** A role sees no `relid` for the index builds of other roles, so it counts them all. */
function renderCatalogQuery(schema: string): string {
  const inSchema = `= (select oid from pg_namespace where nspname = '${schema}')`;
  return `select 'function' as kind, proname::text as name from pg_proc where pronamespace ${inSchema}
    union all select case when indisvalid is false then 'invalid' else 'relation' end, relname::text
      from pg_class left join pg_index on indexrelid = oid where relnamespace ${inSchema}
    union all select 'build', pid::text from pg_stat_progress_create_index left join pg_class on oid = relid
      where datname = current_database() and (relid is null or relnamespace ${inSchema})
    union all select 'citus', extversion from pg_extension where extname = 'citus'
    union all select 'encoding', current_setting('server_encoding')`;
}

export function* inspectPostgres(
  namespace: PostgresNamespace,
  migrations: readonly Migration[] = MIGRATIONS,
  backfillBatchSize?: number,
): Program<MigrationPlan> {
  const catalog: readonly HostRow[] = yield createPlainStatement(renderCatalogQuery(namespace.schema));
  const getNames = (kind: string): unknown[] => catalog.filter((row) => row.kind === kind).map(({ name }) => name);
  const [encoding] = getNames("encoding");
  if (encoding !== "UTF8") {
    // In another encoding, one character that it lacks fails the statement that stores a whole batch.
    throw new HooklaneError("INVALID_OPTION", `The database encoding is ${encoding}; expected UTF8. ${ENCODING_HINT}`);
  }
  const relations = getNames("relation");
  const installed = getNames("function");
  const [citus] = getNames("citus").length > 0 ? yield createPlainStatement(renderCitusStateQuery(namespace)) : [];
  const distribution = planDistribution(namespace, citus && JSON.parse(String(citus.state)), relations, installed);
  const readState = relations.includes("shard_layout") ? READ_VERSION_AND_SHARD_COUNT : READ_VERSION;
  const [row] = relations.includes("migrations") ? yield createPlainStatement(toText(readState, namespace)) : [];
  const version = Number(row?.version ?? 0);
  const shardCount = row?.shard_count ? Number(row.shard_count) : undefined;
  if (shardCount !== undefined && shardCount > namespace.shardCount) assertShardCount(shardCount, namespace);
  const functions = distribution.functions.filter(
    ({ name, forwarderName = name }) => !installed.includes(name) || !installed.includes(forwarderName),
  );
  const isUnfinished = relations.includes(PENDING_CHANGES_TABLE) || relations.includes(PROGRESS_TABLE);
  const isMigrated = version >= migrations.length && functions.length === 0 && !isUnfinished;
  const migrationStatements = isMigrated
    ? migrations
        .flatMap(({ concurrentIndexes }) => concurrentIndexes)
        .filter(({ name }) => !relations.includes(name))
        .flatMap((index) => [
          // An interrupted build leaves an invalid index.
          ...(getNames("invalid").includes(index.name)
            ? [`drop index concurrently if exists ${namespace.prefix}${index.name};\n`]
            : []),
          `${renderConcurrentIndex(index, namespace.prefix)}\n`,
        ])
    : [
        renderTransaction(
          { from: version, to: migrations.length, migrations, functions, backfillBatchSize },
          namespace,
        ),
      ];
  const statements = [...migrationStatements, ...distribution.statements];
  const isCompatible = isMigrated && distribution.isCompatible;
  const isBuildingIndex = getNames("build").length > 0;
  return {
    version,
    shardCount,
    isCompatible,
    script: statements.join(""),
    statements,
    isBuildingIndex,
    isCitusNode: distribution.isCitusNode,
  };
}

export interface MigrationConnection {
  execute<Result>(start: () => Program<Result>): Promise<Result>;
  bridges: readonly Bridge[];
}

type MigrationStep = Program<"done" | "progressed" | "waiting">;

/** Each step is chosen from the catalog, so a run resumes an interrupted or concurrent one. */
export async function migratePostgres(
  namespace: PostgresNamespace,
  connection: MigrationConnection,
  { migrations = MIGRATIONS, lockRetryTimeoutMs = LOCK_RETRY_TIMEOUT_MS, backfillBatchSize = BACKFILL_BATCH_SIZE } = {},
): Promise<void> {
  function* runNextStep(): MigrationStep {
    const plan = yield* inspectPostgres(namespace, migrations, backfillBatchSize);
    rejectNewerSchema(plan, migrations.length);
    const [statement] = plan.statements;
    if (statement === undefined) {
      yield createPlainStatement(`select ${namespace.prefix}${REPAIR_SEQUENCES_NAME}()::text as repaired`);
      return "done";
    }
    if (plan.isCitusNode) {
      const hint = "Run it with the URL of the coordinator.";
      throw new HooklaneError(
        "INVALID_OPTION",
        `migrate cannot change the schema through a Citus worker node. ${hint}`,
      );
    }
    if (plan.isCompatible && plan.isBuildingIndex) return "waiting";
    yield createPlainStatement(statement, false);
    return "progressed";
  }

  await runSteps(connection, runNextStep, lockRetryTimeoutMs);
}

/** Repeats `runNextStep` until it is done, also after a lock timeout or a conflict with a concurrent migration. */
export async function runSteps(
  connection: MigrationConnection,
  runNextStep: () => MigrationStep,
  lockRetryTimeoutMs = LOCK_RETRY_TIMEOUT_MS,
): Promise<void> {
  let lockDeadline = performance.now() + lockRetryTimeoutMs;
  for (let conflictCount = 0; ;) {
    try {
      const state = await connection.execute(runNextStep);
      if (state === "done") return;
      lockDeadline = performance.now() + lockRetryTimeoutMs;
      if (state === "progressed") continue;
    } catch (cause) {
      const code = getErrorCode(cause, connection);
      if (isLockTimeout(code) && performance.now() >= lockDeadline) {
        const hint = "End those transactions, and run migrate again.";
        throw new HooklaneError("DATABASE_UNAVAILABLE", `Cannot migrate (${getErrorMessage(cause)}). ${hint}`, {
          cause,
        });
      }
      const isConflict = CONFLICT_CODES.test(code) && ++conflictCount <= MAX_CONFLICT_RETRIES;
      if (!isLockTimeout(code) && !isConflict) throw cause;
    }
    await sleep(POLL_INTERVAL_MS * (0.5 + Math.random()));
  }
}
