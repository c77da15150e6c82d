import { indexJoin, inSubquery, nextEventSeq } from "../../sql/expressions.ts";
import { input, valueList } from "../../sql/inputs.ts";
import { type Query, select, writeOnlyQuery } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { fromDialect, sql } from "../../sql/sql.ts";
import { insertStep, updateStep } from "../../sql/steps.ts";
import { rewindCheckpoints } from "../history/retention-checkpoints.ts";

const EXISTING_EVENT = { id: "uuid", endpoints: "int?", purgeable: "int" } as const;

export type ExistingEvent = RowOf<typeof EXISTING_EVENT>;

const IS_PURGEABLE = sql`body is not null and not exists (select 1 from hooklane.deliveries d
  ${indexJoin("queue", "q", sql`q.id = d.id`)} where d.event_seq = seq)`;

export function selectExistingEvents(ids: readonly string[]): Query<typeof EXISTING_EVENT> {
  const endpointCount = fromDialect((dialect) => dialect.getJsonArrayLength(sql`endpoint_ids`));
  return select(
    EXISTING_EVENT,
    sql`select id, ${endpointCount} as endpoints, case when ${IS_PURGEABLE} then 1 else 0 end as purgeable
        from hooklane.events where ${inSubquery(sql`id`, valueList("uuid", ids))}`,
  );
}

const IMPORTED_EVENT = {
  id: "uuid",
  createdAt: "int",
  tenant: "text",
  broadcast: "int",
  type: "text",
  body: "text?",
  size: "int",
  purgedAt: "int?",
  idempotencyKey: "text?",
  correlationId: "text?",
  endpointIds: "text",
} as const;

export type ImportedEvent = RowOf<typeof IMPORTED_EVENT>;

/** Bypasses the outbox. If Hooklane has already used an idempotency key, the event is stored without its key. */
export function insertImportedEvents(events: readonly ImportedEvent[]): Query {
  const eventWithSameKey = sql`select 1 from hooklane.events e where e.idempotency_key = a.idempotency_key
    and e.tenant = a.tenant and e.type = a.type and e.broadcast = a.broadcast`;
  return writeOnlyQuery([
    input("imported_events", IMPORTED_EVENT, events),
    insertStep({
      name: "stored",
      table: "events",
      columns: [
        "seq",
        "created_at",
        "id",
        "tenant",
        "broadcast",
        "type",
        "body",
        "size",
        "purged_at",
        "idempotency_key",
        "correlation_id",
        "endpoint_ids",
      ],
      select: sql`select ${nextEventSeq("imported_events")}, created_at, id, tenant, broadcast, type, body, size, purged_at,
          case when (${eventWithSameKey}) is null then idempotency_key end, correlation_id, endpoint_ids
        from step.imported_events a where true`,
      onConflict: { target: ["id"] },
    }),
    rewindCheckpoints(sql`(select min(created_at) from step.imported_events)`),
  ]);
}

const IS_CHANGED = sql`id = target and ${inSubquery(sql`id`, sql`select target from step.changes`)}`;

/** Adds the endpoints that a replay in the source tables has reached. */
export function updateImportedEndpointIds(events: readonly ImportedEvent[]): Query {
  const changes = events.map(({ id, endpointIds }) => ({ target: id, newEndpointIds: endpointIds }));
  return writeOnlyQuery([
    input("changes", { target: "uuid", newEndpointIds: "text" }, changes),
    updateStep({
      name: "updated",
      table: "events",
      set: { endpoint_ids: sql`new_endpoint_ids` },
      from: "changes",
      where: IS_CHANGED,
    }),
  ]);
}

/** Applies the source's payload purges, except to events with pending deliveries. */
export function purgeImportedEvents(events: readonly { id: string; purgedAt: number | null }[]): Query {
  const changes = events.flatMap(({ id, purgedAt }) => (purgedAt === null ? [] : { target: id, purged: purgedAt }));
  return writeOnlyQuery([
    input("changes", { target: "uuid", purged: "int" }, changes),
    updateStep({
      name: "purged_events",
      table: "events",
      set: { body: null, purged_at: sql`purged` },
      from: "changes",
      where: sql`${IS_CHANGED} and ${IS_PURGEABLE}`,
    }),
  ]);
}
