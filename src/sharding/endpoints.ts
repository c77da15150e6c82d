import type { EndpointsApi } from "../api/endpoints.ts";
import { endpointQuery } from "../endpoints/input.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { type CallRouter, getTransaction, routeMethods } from "./call-router.ts";
import { readMergedPage } from "./merge-pages.ts";

export function createShardedEndpointsApi(router: CallRouter): EndpointsApi {
  const locate = async (id: string, options?: unknown): Promise<EndpointsApi> =>
    router.getApi(await router.locateEndpoint(id, getTransaction(options))).endpoints;
  return {
    ...routeMethods(["get", "delete", "pause", "resume", "disable", "enable", "rotateSecret"], locate),
    ...routeMethods(["revealSecret", "sendTest", "verify", "recover", "stats"], (id) => locate(id)),
    ...routeMethods(["update"], (id, _changes, options) => locate(id, options)),

    async create(input, options) {
      const shardIndex = await router.locateTenant(input, getTransaction(options));
      return router.getApi(shardIndex ?? 0).endpoints.create(input, options);
    },

    async list(query = {}) {
      const shardIndex = await router.locateTenant(query);
      if (shardIndex !== undefined) return router.getApi(shardIndex).endpoints.list(query);
      const parsed = parseOrThrow(endpointQuery, query, "INVALID_INPUT", "query");
      return readMergedPage(
        {
          shardIndexes: router.shardIndexes,
          readPage: (index, page) => router.getApi(index).endpoints.list({ ...query, ...page }),
          getSortKey: ({ createdAt }) => [createdAt.getTime()],
          order: parsed.order ?? "asc",
        },
        parsed,
      );
    },
  };
}
