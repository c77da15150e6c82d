import { hash } from "node:crypto";
import { toText } from "../../sql/render.ts";
import { sql } from "../../sql/sql.ts";
import { selectDistinctByProbes } from "../../sql/standard-scans.ts";
import type { PostgresNamespace } from "./namespace.ts";
import { LOCK_VARIABLES, renderTableLocks } from "./table-locks.ts";

/** The shard of a tenant that has no row in `tenant_shards`. Stored data depends on it, so it must not change. */
export function hashTenantToShard(tenant: string, shardCount: number): number {
  return tenant === "" ? 0 : Number.parseInt(hash("sha256", tenant).slice(0, 7), 16) % shardCount;
}

/** `hashTenantToShard(tenant, previous_count)` in SQL. */
const PREVIOUS_SHARD = `('x' || left(encode(sha256(convert_to(tenant, 'UTF8')), 'hex'), 7))::bit(28)::integer % previous_count`;

const TENANT_COLUMNS = { endpoints: "tenant", events: "tenant", audit_entries: "tenant", tenants: "id" };

/** Each statement reads or writes one schema, since the schemas may be on different servers. */
function renderTenantAssignments(shard: PostgresNamespace, first: PostgresNamespace): string[] {
  return Object.entries(TENANT_COLUMNS).map(([table, column]) => {
    const tenants = selectDistinctByProbes({ table, column, start: sql`> ''`, limit: sql`2147483647` });
    return `  select array_agg(item) into tenant_ids from (${toText(tenants, shard)}) known;
  insert into ${first.prefix}tenant_shards select tenant, ${PREVIOUS_SHARD} from unnest(tenant_ids) tenant on conflict do nothing;`;
  });
}

/**
 * Raises the stored count to `shards.length` in one transaction, and records the shard of every known tenant. Running
 * it again changes nothing.
 *
 * Publishing reads `event_types_version` and creating an endpoint reads `shard_layout`, so the locks wait for every
 * transaction that could add a tenant, and the new values reject the later ones. TRUNCATE and a column default apply to
 * older snapshots too, which an UPDATE would not.
 */
export function renderLayoutChange(shards: readonly PostgresNamespace[]): string {
  const first = shards[0] as PostgresNamespace;
  const lockedTables = ["shard_layout", "event_types_version"].flatMap((table) =>
    shards.map(({ prefix }) => prefix + table),
  );
  const updates = shards.map(
    ({ prefix }) => `  truncate ${prefix}shard_layout;
  insert into ${prefix}shard_layout values (1, ${shards.length});
  alter table ${prefix}event_types_version drop column version;
  execute format('alter table ${prefix}event_types_version add column version text not null default %L', next_version);`,
  );
  return `do $migration$
${LOCK_VARIABLES}
  previous_lock_timeout text := current_setting('lock_timeout');
  previous_count integer;
  tenant_ids text[];
  next_version text := gen_random_uuid();
begin
-- The tenants must be read with a snapshot that is taken after the locks.
if current_setting('transaction_isolation') in ('repeatable read', 'serializable') then
  commit;
  set transaction isolation level read committed;
end if;
perform pg_advisory_xact_lock(hashtext('hooklane migrate'), hashtext('${first.schema}'));
select shard_count into previous_count from ${first.prefix}shard_layout;
if previous_count > ${shards.length} then
  raise exception 'The database has % shards, and this migration is for ${shards.length}. Shards cannot be removed.', previous_count;
elsif previous_count < ${shards.length} then
${renderTableLocks(lockedTables)}
${shards.flatMap((shard) => renderTenantAssignments(shard, first)).join("\n")}
${updates.join("\n")}
end if;
perform set_config('lock_timeout', previous_lock_timeout, true);
end $migration$;\n`;
}
