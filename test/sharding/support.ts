import type { Page } from "hooklane";
import { postgres } from "hooklane/postgres";
import { type createTestApi, onPostgres } from "../support/fixtures.ts";
import { listTenantsInShard } from "../support/shards.ts";

export const SCHEMAS = ["hooklane", "hooklane_shard_1", "hooklane_shard_2"];

/** One tenant for each of three shards, in shard order. */
export const TENANTS = SCHEMAS.map((_, index) => listTenantsInShard(index, 1, "tenant-", SCHEMAS.length)[0]);

export const createEvent = (tenantId?: string, fields = {}) => ({
  type: "order.created",
  data: {},
  ...(tenantId && { tenantId }),
  ...fields,
});

function extendTestApi(test: ReturnType<typeof createTestApi>) {
  return test.extend({
    isDatabaseEmpty: true,
    /** Like `open`, with `shards` shards. */
    openSharded: ({ open, database }, use) =>
      use((options = {}, shards = SCHEMAS.length) =>
        open({ store: postgres(database.location, { shards }), ...options }),
      ),
    /** Returns the number of rows of `table` in each schema. */
    countRows: ({ database }, use) =>
      use(async (table: string) => {
        const counts = SCHEMAS.map((schema) => `(select count(*)::int from "${schema}".${table})`);
        return (await database.query(`select array[${counts}] as counts`))[0].counts;
      }),
  });
}

export function onShards(suite: (test: ReturnType<typeof extendTestApi>) => void) {
  onPostgres((test) => suite(extendTestApi(test)));
}

export async function readAllPages<Item>(readPage: (cursor: string | null) => Promise<Page<Item>>) {
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page = await readPage(cursor);
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}
