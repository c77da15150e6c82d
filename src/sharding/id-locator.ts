import { LRUCache } from "lru-cache";
import type { Context } from "../runtime/context.ts";
import { selectEndpointKey } from "../store/queries/history/endpoint-lookups.ts";
import { selectEventSummary, selectImportedDelivery } from "../store/queries/shards.ts";
import { isUuid } from "../store/sql/sql.ts";

const MAX_CACHED_ENDPOINTS = 50_000;

export interface EventCopy {
  shardIndex: number;
  broadcast: boolean;
  hasBody: boolean;
}

/**
 * Finds the shard that has an id. For an unknown or malformed id it returns the first shard, whose API then gives the
 * same result as without shards.
 */
export class IdLocator {
  readonly #contexts: readonly Context[];
  readonly #endpointShards = new LRUCache<string, number>({ max: MAX_CACHED_ENDPOINTS });

  constructor(contexts: readonly Context[]) {
    this.#contexts = contexts;
  }

  async locateEndpoint(id: unknown, tx?: object): Promise<number> {
    if (!isUuid(id)) return 0;
    const hasEndpoint = async ({ db }: Context): Promise<boolean> =>
      (await db.session(tx).run(selectEndpointKey(id, undefined))).length > 0;
    const index = this.#endpointShards.get(id) ?? (await this.#findShard(hasEndpoint, tx !== undefined));
    if (index !== undefined) this.#endpointShards.set(id, index);
    return index ?? 0;
  }

  /** Each shard has its own key, and only that one decrypts its ids. An imported delivery keeps the source's id. */
  async locateDelivery(id: unknown): Promise<number> {
    if (!isUuid(id)) return 0;
    const isEncrypted = async ({ loadIdCipher }: Context): Promise<boolean> =>
      (await loadIdCipher()).fromUuid(id) !== undefined;
    const isImported = async ({ db }: Context): Promise<boolean> =>
      (await db.run(selectImportedDelivery(id))).length > 0;
    return (await this.#findShard(isEncrypted)) ?? (await this.#findShard(isImported)) ?? 0;
  }

  /** Returns the copies in shard order: several for a broadcast, and otherwise one. */
  async locateEvent(id: unknown): Promise<[EventCopy, ...EventCopy[]]> {
    const unknownEvent = { shardIndex: 0, broadcast: false, hasBody: false };
    if (!isUuid(id)) return [unknownEvent];
    const reads = this.#contexts.map(async ({ db, shardIndex }): Promise<EventCopy[]> => {
      const rows = await db.run(selectEventSummary(id));
      return rows.map((row) => ({ shardIndex, broadcast: row.broadcast === 1, hasBody: row.hasBody === 1 }));
    });
    const index = await this.#findShard(async ({ shardIndex }) => (await reads[shardIndex])?.[0]?.broadcast === false);
    const [first = unknownEvent, ...others] = (
      await Promise.all(index === undefined ? reads : reads.slice(index, index + 1))
    ).flat();
    return [first, ...others];
  }

  /** An unavailable shard fails the search only if no other shard matches. A transaction runs one query at a time. */
  async #findShard(isMatch: (context: Context) => Promise<boolean>, isSequential = false): Promise<number | undefined> {
    if (isSequential) {
      for (const context of this.#contexts) if (await isMatch(context)) return context.shardIndex;
      return undefined;
    }
    const { promise, resolve, reject } = Promise.withResolvers<number | undefined>();
    const probes = this.#contexts.map(async (context) => {
      if (await isMatch(context)) resolve(context.shardIndex);
    });
    void Promise.allSettled(probes).then(() => Promise.all(probes).then(() => resolve(undefined), reject));
    return promise;
  }
}
