import type { Actor } from "../domain/actor.ts";
import { reseal } from "../endpoints/secrets.ts";
import { purge } from "../history/index.ts";
import type { OperatorApi, RecordsApi } from "../records-api.ts";
import type { Context } from "../runtime/context.ts";
import { nameSchema } from "../validation/fields.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { CallRouter } from "./call-router.ts";
import { createShardedEventTypesApi } from "./event-types.ts";
import { createShardedRecordsApi } from "./records-api.ts";
import { sumCounts } from "./results.ts";
import type { ShardSet } from "./shard-set.ts";

export { readShardedHealthState } from "./health.ts";
export { ShardSet } from "./shard-set.ts";

export function shardRecordsApi(shards: ShardSet, actor: Actor, scope: Scope): RecordsApi {
  return createShardedRecordsApi(new CallRouter(shards, actor, scope));
}

/** `api` runs on the first shard, which has the tenant records, the event types and the API keys. */
export function shardOperatorApi(shards: ShardSet, actor: Actor, api: OperatorApi): OperatorApi {
  async function runOnEachShard<Result extends object>(run: (context: Context) => Promise<Result>): Promise<Result> {
    await shards.placement.verifyShardCount();
    const results: Result[] = [];
    for (const context of shards.listContexts(actor)) results.push(await run(context));
    return sumCounts(results);
  }

  /** The tenant's own shard is first, because it produces the notice events that another shard may have about it. */
  const deleteTenant: OperatorApi["tenants"]["delete"] = async (id) => {
    const ownIndex = await shards.placement.locate(nameSchema.safeParse(id).data ?? "");
    const contexts = shards.listContexts(actor);
    const { deleteTenant } = await import("../tenants/deletion.ts");
    return deleteTenant([...contexts.splice(ownIndex, 1), ...contexts], id);
  };

  return {
    ...api,
    tenants: { ...api.tenants, delete: deleteTenant },
    eventTypes: createShardedEventTypesApi(shards, api.eventTypes),
    purge: (periods) => runOnEachShard((context) => purge(context, periods)),
    reseal: () => runOnEachShard(reseal),
  };
}
