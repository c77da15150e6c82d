import type { EventTypesApi } from "../api/event-types.ts";
import { setEventTypesVersion } from "../store/queries/shards.ts";
import { awaitAll } from "./results.ts";
import type { ShardSet } from "./shard-set.ts";

/**
 * Copies the version of the event types from the first shard to the others, whose publish statements compare it. It
 * repeats if the version has changed meanwhile, since it may then have overwritten a newer copy.
 */
export async function copyEventTypesVersion({ root, contexts }: ShardSet): Promise<void> {
  for (let copiedVersion: string | undefined; ;) {
    const { version } = await root.eventTypes.refresh();
    if (version === copiedVersion) return;
    await awaitAll(contexts.slice(1).map(({ db }) => db.run(setEventTypesVersion(version, contexts.length))));
    copiedVersion = version;
  }
}

/** Makes each change of `api` apply to every shard's sends before it resolves. */
export function createShardedEventTypesApi(shards: ShardSet, api: EventTypesApi): EventTypesApi {
  function withVersionCopy<Input, Result>(change: (input: Input) => Promise<Result>): typeof change {
    return async (input) => {
      await shards.placement.verifyShardCount();
      const result = await change(input);
      await copyEventTypesVersion(shards);
      return result;
    };
  }
  return {
    ...api,
    upsert: withVersionCopy(api.upsert),
    archive: withVersionCopy(api.archive),
    delete: withVersionCopy(api.delete),
  };
}
