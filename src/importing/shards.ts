import type { Context } from "../runtime/context.ts";
import { type ExistingEndpoint, selectExistingEndpoints } from "../store/queries/importing/endpoints.ts";
import type { ImportJob } from "./job.ts";

/** Returns `job` with the context and import history of each shard. Without shards, that is one job. */
export function listShardJobs(job: ImportJob): ImportJob[] {
  return job.shards.map((shard) => ({ ...job, ...shard }));
}

export async function locateTenants(
  { loadShards }: Context,
  tenants: readonly string[],
): Promise<(tenant: string) => number> {
  const indexes = await (await loadShards?.())?.placement.locateAll(tenants);
  return (tenant) => indexes?.get(tenant) ?? 0;
}

/** Searches every shard, because an endpoint stays with its first tenant even if the source has changed that. */
export async function findExistingEndpoints(
  { shards }: ImportJob,
  ids: readonly string[],
): Promise<Map<string, ExistingEndpoint & { shardIndex: number }>> {
  const rowsByShard = await Promise.all(shards.map(({ context }) => context.db.run(selectExistingEndpoints(ids))));
  return new Map(rowsByShard.flatMap((rows, shardIndex) => rows.map((row) => [row.id, { ...row, shardIndex }])));
}
