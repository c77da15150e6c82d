import { rejectNewerSchema } from "../../schema/migrations.ts";
import type { SchemaStatus } from "../../store.ts";
import {
  createPlainStatement,
  inspectPostgres,
  type MigrationConnection,
  migratePostgres,
  runSteps,
} from "./migrate.ts";
import type { PostgresNamespace } from "./namespace.ts";
import { renderLayoutChange } from "./shard-layout.ts";

export async function inspectShards(
  shards: readonly PostgresNamespace[],
  connection: MigrationConnection,
): Promise<SchemaStatus> {
  const statuses = await Promise.all(shards.map((shard) => connection.execute(() => inspectPostgres(shard))));
  const first = statuses[0] as SchemaStatus;
  const storedCount = first.shardCount ?? 1;
  const needsLayoutChange = storedCount < shards.length;
  const scripts = [...statuses.map(({ script }) => script), needsLayoutChange ? renderLayoutChange(shards) : ""];
  return {
    version: Math.max(...statuses.map(({ version }) => version)),
    shardCount: first.shardCount,
    script: scripts.join(""),
    isCompatible: !needsLayoutChange && statuses.every(({ isCompatible }) => isCompatible),
  };
}

/** The count is stored last, so an interrupted run leaves only empty schemas that no process uses. */
export async function migrateShards(
  shards: readonly PostgresNamespace[],
  connection: MigrationConnection,
): Promise<void> {
  rejectNewerSchema(await inspectShards(shards, connection));
  for (const shard of shards) await migratePostgres(shard, connection);
  await runSteps(connection, function* () {
    const { shardCount: storedCount = 1 } = yield* inspectPostgres(shards[0] as PostgresNamespace);
    if (storedCount < shards.length) yield createPlainStatement(renderLayoutChange(shards), false);
    return "done";
  });
}
