import { auditQuery } from "../access/input.ts";
import type { AuditApi } from "../api/access.ts";
import type { EraseOptions, EraseResult } from "../api/hooklane.ts";
import { statsQuery } from "../history/input.ts";
import { readStats } from "../history/stats.ts";
import type { RecordsApi } from "../records-api.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { CallRouter } from "./call-router.ts";
import { createShardedDeliveriesApi } from "./deliveries.ts";
import { createShardedEndpointsApi } from "./endpoints.ts";
import { createShardedEventsApi } from "./events.ts";
import { sumCounts } from "./results.ts";

/** The entries about a tenant's record, API keys and tokens are in the first shard, and its others in its own. */
function createShardedAuditApi(router: CallRouter): AuditApi {
  return {
    async list(query = {}) {
      const shardIndex = await router.locateTenant(query);
      if (shardIndex === 0) return router.getApi(0).audit.list(query);
      const parsed = parseOrThrow(auditQuery, query, "INVALID_INPUT", "query");
      const shardIndexes = shardIndex === undefined ? router.shardIndexes : [0, shardIndex];
      const idCiphers = new Map(
        await Promise.all(
          shardIndexes.map(async (index) => [index, await router.getContext(index).loadIdCipher()] as const),
        ),
      );
      return router.mergeNewestFirst(
        {
          shardIndexes,
          readPage: (index, page) => router.getApi(index).audit.list({ ...query, ...page }),
          // An entry's id is its encrypted time and ordinal.
          getSortKey: ({ id }, index) => idCiphers.get(index)?.fromText(id, 2) ?? [],
        },
        parsed,
      );
    },
  };
}

/** Every shard has a copy of each broadcast, which belongs to no tenant. Only the first shard's copy is counted. */
async function erase(router: CallRouter, options: Partial<EraseOptions> | undefined): Promise<EraseResult> {
  const result = await router.getApi((await router.locateTenant(options)) ?? 0).erase(options);
  if (options?.tenantId !== null) return result;
  const results = [result];
  for (const index of router.shardIndexes.slice(1)) results.push(await router.getApi(index, true).erase(options));
  return { ...sumCounts(results), eventsErased: result.eventsErased };
}

export function createShardedRecordsApi(router: CallRouter): RecordsApi {
  return {
    endpoints: createShardedEndpointsApi(router),
    events: createShardedEventsApi(router),
    deliveries: createShardedDeliveriesApi(router),
    audit: createShardedAuditApi(router),
    erase: (options) => erase(router, options),

    async stats(query = {}) {
      const shardIndex = await router.locateTenant(query);
      if (shardIndex !== undefined) return router.getApi(shardIndex).stats(query);
      const databases = router.shards.contexts.map(({ db }) => db);
      return readStats(databases, {}, parseOrThrow(statsQuery, query, "INVALID_INPUT", "query"));
    },
  };
}
