import type { BulkChangeOptions, BulkChangeResult, DeliveriesApi, RetryFailedOptions } from "../api/deliveries.ts";
import { iterateRetryCandidates } from "../history/change-deliveries.ts";
import { deliveryCountQuery, deliveryQuery, retryFailedOptions } from "../history/input.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { type CallRouter, routeMethods } from "./call-router.ts";
import { sumCounts } from "./results.ts";

/** Applies a bulk change to one shard after another. A dry run previews the same range in all of them. */
async function changeEachShard<Result extends BulkChangeResult>(
  shardIndexes: readonly number[],
  change: (shardIndex: number, range: Pick<BulkChangeOptions, "until">) => Promise<Result>,
): Promise<Result> {
  const results: Result[] = [];
  for (const index of shardIndexes) {
    const until = results[0]?.until;
    results.push(await change(index, until ? { until } : {}));
  }
  return sumCounts(results);
}

/** Returns how many of the newest `limit` candidates each shard has. Omits the shards that have none. */
async function splitRetryLimit(
  router: CallRouter,
  input: RetryFailedOptions,
): Promise<Map<number, number> | undefined> {
  const options = parseOrThrow(retryFailedOptions, input, "INVALID_INPUT", "options");
  if (options.limit === undefined) return undefined;
  const streams = await Promise.all(
    router.shardIndexes.map(async (shardIndex) => {
      const times = iterateCandidateTimes(router, shardIndex, options);
      return { shardIndex, times, next: await times.next() };
    }),
  );
  const limits = new Map<number, number>();
  for (let count = 0; count < options.limit; count++) {
    const newest = streams.reduce((left, right) => ((right.next.value ?? -1) > (left.next.value ?? -1) ? right : left));
    if (newest.next.done) return undefined;
    limits.set(newest.shardIndex, (limits.get(newest.shardIndex) ?? 0) + 1);
    newest.next = await newest.times.next();
  }
  return limits;
}

async function* iterateCandidateTimes(
  router: CallRouter,
  shardIndex: number,
  options: Parameters<typeof iterateRetryCandidates>[2],
): AsyncGenerator<number, undefined> {
  for await (const { candidates } of iterateRetryCandidates(router.getContext(shardIndex), undefined, options)) {
    yield* candidates.map(({ createdAt }) => createdAt);
  }
}

export function createShardedDeliveriesApi(router: CallRouter): DeliveriesApi {
  const getApi = (shardIndex: number): DeliveriesApi => router.getApi(shardIndex).deliveries;
  const locate = async (id: string): Promise<DeliveriesApi> =>
    getApi((await router.locateTenant(undefined)) ?? (await router.shards.locator.locateDelivery(id)));
  const selectShards = async (filter: unknown): Promise<readonly number[]> => {
    const shardIndex = await router.locateFilter(filter);
    return shardIndex === undefined ? router.shardIndexes : [shardIndex];
  };
  return {
    ...routeMethods(["get", "attempts", "listAttempts", "retry", "retryNow", "cancel"], locate),

    async list(query = {}) {
      const shardIndex = await router.locateFilter(query);
      if (shardIndex !== undefined) return getApi(shardIndex).list(query);
      return router.mergeNewestFirst(
        {
          readPage: (index, page) => getApi(index).list({ ...query, ...page }),
          getSortKey: ({ createdAt, eventId }) => [createdAt.getTime(), eventId],
        },
        parseOrThrow(deliveryQuery, query, "INVALID_INPUT", "query"),
      );
    },

    async count(query = {}) {
      const { limit } = parseOrThrow(deliveryCountQuery, query, "INVALID_INPUT", "query");
      const counts = await Promise.all((await selectShards(query)).map((index) => getApi(index).count(query)));
      const { count } = sumCounts(counts);
      return { count: Math.min(count, limit), hasMore: count > limit || counts.some(({ hasMore }) => hasMore) };
    },

    async retryFailed(options = {}) {
      const shardIndex = await router.locateFilter(options);
      if (shardIndex !== undefined) return getApi(shardIndex).retryFailed(options);
      const limits = await splitRetryLimit(router, options);
      return changeEachShard(limits ? [...limits.keys()] : router.shardIndexes, (index, range) =>
        getApi(index).retryFailed({ ...options, ...range, limit: limits?.get(index) ?? options.limit }),
      );
    },

    cancelPending: async (options) =>
      changeEachShard(await selectShards(options), (index, range) =>
        getApi(index).cancelPending(range.until ? { ...options, ...range } : options),
      ),
  };
}
