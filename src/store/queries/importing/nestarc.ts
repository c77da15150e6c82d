import { inSubquery } from "../../sql/expressions.ts";
import { valueList } from "../../sql/inputs.ts";
import { type Query, select } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { raw, type Sql, sql, uuid } from "../../sql/sql.ts";

export const SOURCE_TABLES = ["endpoints", "events", "deliveries", "delivery_attempts"] as const;

export type SourceTable = (typeof SOURCE_TABLES)[number];

/** The schema of the `@nestarc/webhook` tables, and the columns that the installed release has. */
export interface SourceLayout {
  /** Must not contain `"`. */
  schema: string | undefined;
  /** `table.column` */
  columns: ReadonlySet<string>;
}

function getTableName(schema: string | undefined, table: SourceTable): string {
  return `${schema === undefined ? "" : `"${schema}".`}webhook_${table}`;
}

function tableReference({ schema }: SourceLayout, table: SourceTable): Sql {
  return raw(getTableName(schema, table));
}

/** Selects null if the installed release does not have the column. */
function optionalColumn({ columns }: SourceLayout, table: SourceTable, column: string, type = "text"): Sql {
  return raw(columns.has(`${table}.${column}`) ? column : `null::${type}`);
}

function toEpoch(time: Sql, perSecond = 1_000): Sql {
  return sql`floor(extract(epoch from ${time}) * ${raw(perSecond)})::bigint`;
}

const isInList = (column: Sql, ids: readonly string[]): Sql => inSubquery(column, valueList("uuid", ids));
const isAfter = (id: string | undefined): Sql => (id === undefined ? sql`true` : sql`id > ${uuid(id)}`);

export function selectSourceColumns(schema: string | undefined, table: SourceTable): Query<{ name: "text" }> {
  return select(
    { name: "text" },
    sql`select attname as name from pg_attribute
        where attrelid = to_regclass(${getTableName(schema, table)}) and attnum > 0 and not attisdropped`,
  );
}

const ENDPOINT_SORT_KEY = { id: "uuid", micros: "int" } as const;

export type EndpointSortKey = RowOf<typeof ENDPOINT_SORT_KEY>;

/** Orders by creation time. No index supports that order, so pass a large `limit`. */
export function selectSourceEndpointOrder(
  layout: SourceLayout,
  after: EndpointSortKey | undefined,
  limit: number,
): Query<typeof ENDPOINT_SORT_KEY> {
  return select(
    ENDPOINT_SORT_KEY,
    sql`select * from (select id, ${toEpoch(sql`created_at`, 1_000_000)} as micros from ${tableReference(layout, "endpoints")}) e
        where ${after ? sql`(micros, id) > (${after.micros}, ${uuid(after.id)})` : sql`true`}
        order by micros, id limit ${limit}`,
  );
}

const SOURCE_ENDPOINT = {
  id: "uuid",
  tenant: "text",
  url: "text",
  secret: "text",
  previousSecret: "text?",
  previousUntil: "int?",
  /** JSON */
  events: "text",
  description: "text?",
  /** JSON */
  metadata: "text?",
  active: "int",
  disabledAt: "int?",
  disabledReason: "text?",
  createdAt: "int",
} as const;

export type SourceEndpoint = RowOf<typeof SOURCE_ENDPOINT>;

export function selectSourceEndpoints(layout: SourceLayout, ids: readonly string[]): Query<typeof SOURCE_ENDPOINT> {
  return select(
    SOURCE_ENDPOINT,
    sql`select id, coalesce(tenant_id::text, '') as tenant, url, secret,
          ${optionalColumn(layout, "endpoints", "previous_secret")} as previous_secret,
          ${toEpoch(optionalColumn(layout, "endpoints", "previous_secret_expires_at", "timestamptz"))} as previous_until,
          to_json(array_remove(events, null)) as events, description, metadata, active::int as active,
          ${toEpoch(sql`disabled_at`)} as disabled_at, disabled_reason, ${toEpoch(sql`e.created_at`)} as created_at
        from ${tableReference(layout, "endpoints")} e where ${isInList(sql`id`, ids)} order by e.created_at, id`,
  );
}

const EVENT_SUMMARY = { id: "uuid", tenant: "text?", bytes: "int", endpoints: "int", purgedAt: "int?" } as const;

export type EventSummary = RowOf<typeof EVENT_SUMMARY>;

const purgedAt = (layout: SourceLayout): Sql =>
  toEpoch(optionalColumn(layout, "events", "payload_purged_at", "timestamptz"));

/** Selects only what is needed to detect changes and to estimate the size of a batch. */
export function selectEventSummaries(
  layout: SourceLayout,
  after: string | undefined,
  limit: number,
): Query<typeof EVENT_SUMMARY> {
  return select(
    EVENT_SUMMARY,
    sql`select id, tenant_id as tenant, octet_length(payload::text) as bytes, ${purgedAt(layout)} as purged_at,
          (select count(distinct endpoint_id) from ${tableReference(layout, "deliveries")} d where d.event_id = e.id) as endpoints
        from ${tableReference(layout, "events")} e where ${isAfter(after)} order by id limit ${limit}`,
  );
}

const SOURCE_EVENT = {
  id: "uuid",
  type: "text",
  tenant: "text?",
  /** As text, so that no number passes through a double. */
  payload: "text",
  idempotencyKey: "text?",
  correlationId: "text?",
  createdAt: "int",
  purgedAt: "int?",
  /** A JSON array of the endpoints that the event was queued for. */
  endpointIds: "text",
} as const;

export type SourceEvent = RowOf<typeof SOURCE_EVENT>;

export function selectSourceEvents(layout: SourceLayout, ids: readonly string[]): Query<typeof SOURCE_EVENT> {
  return select(
    SOURCE_EVENT,
    sql`select id, event_type as type, tenant_id as tenant, payload,
          ${optionalColumn(layout, "events", "idempotency_key")} as idempotency_key,
          ${optionalColumn(layout, "events", "correlation_id")} as correlation_id,
          ${toEpoch(sql`created_at`)} as created_at, ${purgedAt(layout)} as purged_at,
          to_json(array(select distinct endpoint_id from ${tableReference(layout, "deliveries")} d where d.event_id = e.id))
            as endpoint_ids
        from ${tableReference(layout, "events")} e where ${isInList(sql`id`, ids)}`,
  );
}

const SOURCE_RESULT = {
  responseStatus: "int?",
  responseBody: "text?",
  latencyMs: "int?",
  lastError: "text?",
  finishedAt: "int?",
} as const;

export type SourceResult = RowOf<typeof SOURCE_RESULT>;

/** Reads `responseChars + 1` characters: the extra one indicates truncation. */
function resultColumns(responseChars: number, finishedAt: Sql): Sql {
  return sql`response_status, left(response_body, ${responseChars + 1}::int) as response_body, latency_ms,
    left(last_error, 1000) as last_error, ${toEpoch(finishedAt)} as finished_at`;
}

const SOURCE_DELIVERY = {
  id: "uuid",
  eventId: "uuid",
  endpointId: "uuid",
  url: "text",
  status: "text",
  attempts: "int",
  maxAttempts: "int",
  nextAttemptAt: "int?",
  completedAt: "int?",
  /** The event's creation time, because source deliveries have none. */
  createdAt: "int",
  purgedAt: "int?",
  ...SOURCE_RESULT,
} as const;

export type SourceDelivery = RowOf<typeof SOURCE_DELIVERY>;

export function selectSourceDeliveries(
  layout: SourceLayout,
  { after, limit, responseChars }: { after: string | undefined; limit: number; responseChars: number },
): Query<typeof SOURCE_DELIVERY> {
  const selectFromEvent = (value: Sql): Sql =>
    sql`(select ${value} from ${tableReference(layout, "events")} e where e.id = d.event_id)`;
  return select(
    SOURCE_DELIVERY,
    sql`select id, event_id, endpoint_id, status, attempts, max_attempts,
          coalesce(${optionalColumn(layout, "deliveries", "endpoint_url_snapshot")},
            (select url from ${tableReference(layout, "endpoints")} p where p.id = d.endpoint_id), '') as url,
          ${toEpoch(sql`next_attempt_at`)} as next_attempt_at, ${toEpoch(sql`completed_at`)} as completed_at,
          ${selectFromEvent(toEpoch(sql`e.created_at`))} as created_at, ${selectFromEvent(purgedAt(layout))} as purged_at,
          ${resultColumns(responseChars, sql`last_attempt_at`)}
        from ${tableReference(layout, "deliveries")} d where ${isAfter(after)} order by id limit ${limit}`,
  );
}

const SOURCE_ATTEMPT = { deliveryId: "uuid", number: "int", truncated: "int", ...SOURCE_RESULT } as const;

export type SourceAttempt = RowOf<typeof SOURCE_ATTEMPT>;

export function selectSourceAttempts(
  layout: SourceLayout,
  deliveryIds: readonly string[],
  responseChars: number,
): Query<typeof SOURCE_ATTEMPT> {
  return select(
    SOURCE_ATTEMPT,
    sql`select a.* from ${valueList("uuid", deliveryIds)} requested cross join lateral (
          select delivery_id, attempt_number as number, response_body_truncated::int as truncated,
            ${resultColumns(responseChars, sql`created_at`)}
          from ${tableReference(layout, "delivery_attempts")} where delivery_id = requested.item offset 0) a`,
  );
}
