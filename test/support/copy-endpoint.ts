import type { TestDatabase } from "./fixtures.ts";
import { NUMBERED_UUID, renderSequenceUpdate } from "./seed-sql.ts";

/**
 * Copies the only endpoint until there are `endpointCount`. `tenantExpression` is SQL over the index `n`. In a sharded run,
 * pass the tenants to `assignToFirstShard` first.
 */
export async function copyEndpoint({ query, dialect }: TestDatabase, endpointCount: number, tenantExpression: string) {
  const numbers = `with recursive numbers (n) as (select 2 union all select n + 1 from numbers where n < ${endpointCount})`;
  for (const statement of [
    `${numbers} insert into hooklane.revisions
     select n, n, created_at, state, subscription, settings from hooklane.revisions, numbers`,
    `${numbers} insert into hooklane.endpoints (key, id, tenant, state, revision, created_at)
     select n, ${NUMBERED_UUID[dialect]}, ${tenantExpression}, state, n, created_at from hooklane.endpoints, numbers`,
    "insert into hooklane.lanes (endpoint_key, tenant) select key, tenant from hooklane.endpoints where key > 1",
    ...renderSequenceUpdate(dialect, "event_seqs", endpointCount),
  ]) {
    await query(statement, "");
  }
  const [{ n }] = await query("select count(*) as n from hooklane.endpoints", "");
  if (Number(n) !== endpointCount) throw new Error(`The first shard has ${n} endpoints; expected ${endpointCount}.`);
}
