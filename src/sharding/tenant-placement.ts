import DataLoader from "dataloader";
import { LRUCache } from "lru-cache";
import type { Database, Session } from "../store/database.ts";
import { hashTenantToShard } from "../store/dialects/postgres/shard-layout.ts";
import { assertShardCount } from "../store/queries/shard-count.ts";
import { selectAssignments } from "../store/queries/shards.ts";
import { runDetached } from "../util/async-context.ts";

const MAX_CACHED_TENANTS = 100_000;

/**
 * Maps tenants to shards: by their row in `tenant_shards`, or else by a hash. Only adding shards writes that table, so
 * publishing writes nothing here, and a cached result is valid for as long as the process's count is accepted.
 */
export class TenantPlacement {
  readonly #db: Database;
  readonly #shardCount: number;
  readonly #cache = new LRUCache<string, number>({ max: MAX_CACHED_TENANTS });
  /** Batches the lookups outside a caller's transaction. */
  readonly #loader = new DataLoader((tenants: readonly string[]) => runDetached(() => this.#read(tenants, this.#db)), {
    cache: false,
  });
  /** Undefined until the first read, which also verifies the stored count. */
  #hasAssignments: boolean | undefined;

  /** `db` is the first shard. */
  constructor(db: Database, shardCount: number) {
    this.#db = db;
    this.#shardCount = shardCount;
  }

  /** Returns the shard index of each tenant. With `tx`, any lookup runs in it and not on a second connection. */
  async locateAll(tenants: readonly string[], tx?: object): Promise<Map<string, number>> {
    const indexes = new Map<string, number>();
    const uncached: string[] = [];
    for (const tenant of new Set(tenants)) {
      const index = this.#getCached(tenant);
      if (index === undefined) uncached.push(tenant);
      else indexes.set(tenant, index);
    }
    if (uncached.length === 0) return indexes;
    const loaded = await (tx === undefined
      ? Promise.all(uncached.map((tenant) => this.#loader.load(tenant)))
      : this.#read(uncached, this.#db.session(tx)));
    for (const [position, tenant] of uncached.entries()) indexes.set(tenant, loaded[position] as number);
    return indexes;
  }

  async locate(tenant: string, tx?: object): Promise<number> {
    return (await this.locateAll([tenant], tx)).get(tenant) as number;
  }

  /** Throws `SHARD_COUNT_MISMATCH` if the database has another count. Only the first successful call runs a query. */
  async verifyShardCount(tx?: object): Promise<void> {
    await this.locate("", tx);
  }

  #getCached(tenant: string): number | undefined {
    return this.#hasAssignments === false ? hashTenantToShard(tenant, this.#shardCount) : this.#cache.get(tenant);
  }

  async #read(tenants: readonly string[], session: Session): Promise<number[]> {
    const rows = await session.run(selectAssignments(tenants.filter((tenant) => tenant !== "")));
    assertShardCount(rows[0]?.shardCount ?? null, this.#db.store);
    this.#hasAssignments = rows[0]?.hasAssignments === 1;
    const assignments = new Map(rows.map(({ tenant, shardIndex }) => [tenant, shardIndex]));
    return tenants.map((tenant) => {
      const index = assignments.get(tenant) ?? hashTenantToShard(tenant, this.#shardCount);
      this.#cache.set(tenant, index);
      return index;
    });
  }
}
