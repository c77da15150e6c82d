import { inSubquery } from "../sql/expressions.ts";
import { input, valueList } from "../sql/inputs.ts";
import { type Query, select, writeOnlyQuery } from "../sql/query.ts";
import { sql, uuid } from "../sql/sql.ts";
import { updateStep } from "../sql/steps.ts";
import { EVENT_TYPES_VERSION } from "./event-types.ts";
import { scanByTime } from "./history/index-scan.ts";
import { countIf } from "./history/stats-counters.ts";
import { NEW_EVENT, type NewEvent, publishEvents } from "./publish.ts";
import { STORED_SHARD_COUNT } from "./shard-count.ts";

const ASSIGNMENT = { shardCount: "int?", hasAssignments: "int", tenant: "text?", shardIndex: "int?" } as const;

/** Selects the stored shards of `tenants`, and the count that the same snapshot sees. Returns at least one row. */
export function selectAssignments(tenants: readonly string[]): Query<typeof ASSIGNMENT> {
  return select(
    ASSIGNMENT,
    sql`select layout.shard_count, layout.has_assignments, t.tenant, t.shard_index
        from (select ${STORED_SHARD_COUNT} as shard_count,
          ${countIf(sql`exists (select 1 from hooklane.tenant_shards)`)} as has_assignments) layout
        left join hooklane.tenant_shards t on ${inSubquery(sql`t.tenant`, valueList("text", tenants))}`,
  );
}

export function selectEventSummary(id: string): Query<{ broadcast: "int"; hasBody: "int" }> {
  return select(
    { broadcast: "int", hasBody: "int" },
    sql`select broadcast, ${countIf(sql`body is not null`)} as has_body from hooklane.events where id = ${uuid(id)}`,
  );
}

export function selectImportedDelivery(id: string): Query<{ id: "int" }> {
  return select({ id: "int" }, sql`select id from hooklane.deliveries where imported_id = ${uuid(id)}`);
}

export const selectEventTypesVersion: Query<{ version: "text" }> = select(
  { version: "text" },
  sql`select ${EVENT_TYPES_VERSION} as version`,
);

/** The condition on `shardCount` keeps a late write from restoring the version that adding shards has replaced. */
export function setEventTypesVersion(version: string, shardCount: number): Query {
  const where = sql`version <> ${version} and ${STORED_SHARD_COUNT} = ${shardCount}`;
  return writeOnlyQuery([updateStep({ name: "versioned", table: "event_types_version", set: { version }, where })]);
}

const NOTICE_EVENT = { key: "int", ...NEW_EVENT, body: "text?" } as const;

/** Selects the oldest notice events of `tenant`. `body` is null if it was erased. */
export function selectNoticeEventsOf(tenant: string, limit: number): Query<typeof NOTICE_EVENT> {
  const events = scanByTime(
    "events",
    { limit, oldestFirst: true },
    { index: "tenant", prefix: { tenant: sql`${tenant}` }, where: [sql`e.type like ${"hooklane.%"}`] },
  );
  return select(
    NOTICE_EVENT,
    sql`select e.*, e.seq as key, null as ttl from (${events}) e order by e.created_at, e.seq`,
  );
}

/** Skips the events whose ids are already stored. */
export function publishOnce(events: readonly NewEvent[]): Query {
  return writeOnlyQuery([input("new_events", NEW_EVENT, events), ...publishEvents(sql`true`)]);
}
