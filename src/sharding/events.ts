import { recordAudit } from "../access/audit.ts";
import type { EventsApi, ReplayOptions, ReplayResult } from "../api/events.ts";
import { eventQuery, explainQuery } from "../history/input.ts";
import { parseOrThrow } from "../validation/parse.ts";
import type { CallRouter } from "./call-router.ts";
import type { EventCopy } from "./id-locator.ts";
import { readMergedPage } from "./merge-pages.ts";
import { sumCounts } from "./results.ts";

/** Returns the shards of the event that a call concerns. `filter` can narrow a broadcast to one tenant or endpoint. */
async function locateEvent(router: CallRouter, id: string, filter?: unknown): Promise<[number, ...number[]]> {
  const filterIndex = await router.locateFilter(filter);
  if (router.scope !== undefined) return [filterIndex as number];
  const copies = await router.shards.locator.locateEvent(id);
  if (filterIndex !== undefined) {
    return [copies.some(({ shardIndex }) => shardIndex === filterIndex) ? filterIndex : copies[0].shardIndex];
  }
  // Retention purges each copy separately. With a purged one first, a replay fails before it has queued anything.
  const compare = (left: EventCopy, right: EventCopy): number => Number(left.hasBody) - Number(right.hasBody);
  return copies.toSorted(compare).map(({ shardIndex }) => shardIndex) as [number, ...number[]];
}

async function replayBroadcast(
  router: CallRouter,
  shardIndexes: readonly number[],
  id: string,
  options?: ReplayOptions,
): Promise<ReplayResult> {
  const results: ReplayResult[] = [];
  for (const index of shardIndexes) results.push(await router.getApi(index, true).events.replay(id, options));
  const result = { ...sumCounts(results), endpointIds: results.flatMap(({ endpointIds }) => endpointIds) };
  if (result.deliveriesCreated === 0) {
    const entry = { action: "event.replayed", tenant: "", targetId: result.eventId, details: { count: 0 } } as const;
    await recordAudit(router.getContext(0), entry);
  }
  return result;
}

export function createShardedEventsApi(router: CallRouter): EventsApi {
  return {
    get: async (id) => router.getApi((await locateEvent(router, id))[0]).events.get(id),

    async list(query = {}) {
      const shardIndex = await router.locateFilter(query);
      if (shardIndex !== undefined) return router.getApi(shardIndex).events.list(query);
      return router.mergeNewestFirst(
        {
          readPage: (index, page) => router.getApi(index).events.list({ ...query, ...page }),
          getSortKey: ({ createdAt, id }) => [createdAt.getTime(), id],
        },
        parseOrThrow(eventQuery, query, "INVALID_INPUT", "query"),
      );
    },

    async replay(id, options) {
      const shardIndexes = await locateEvent(router, id, options);
      if (shardIndexes.length > 1) return replayBroadcast(router, shardIndexes, id, options);
      return router.getApi(shardIndexes[0]).events.replay(id, options);
    },

    async cancel(id, options) {
      const results = [];
      for (const [position, index] of (await locateEvent(router, id)).entries()) {
        results.push(await router.getApi(index, position > 0).events.cancel(id, options));
      }
      return sumCounts(results);
    },

    async explain(id, query = {}) {
      const shardIndexes = await locateEvent(router, id, query);
      if (shardIndexes.length === 1) return router.getApi(shardIndexes[0]).events.explain(id, query);
      return readMergedPage(
        {
          shardIndexes: shardIndexes.toSorted((left, right) => left - right),
          readPage: (index, page) => router.getApi(index).events.explain(id, { ...query, ...page }),
          // An endpoint's id starts with its creation time.
          getSortKey: ({ endpointId }) => [endpointId],
          order: "asc",
        },
        parseOrThrow(explainQuery, query, "INVALID_INPUT", "query"),
      );
    },
  };
}
