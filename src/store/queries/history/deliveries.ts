import { indexJoin, inSubquery, leftIndexJoin, NEVER } from "../../sql/expressions.ts";
import { valueList } from "../../sql/inputs.ts";
import { type Query, select } from "../../sql/query.ts";
import { equalsAsRange } from "../../sql/scans.ts";
import type { RowOf } from "../../sql/shape.ts";
import { join, raw, type Sql, sql, uuid } from "../../sql/sql.ts";
import { limitPageBytes, sumByteLengths } from "../page-bytes.ts";
import { existsRow, hideFromPlanner, residualFilter } from "./index-scan.ts";

export const IS_PENDING: Sql = existsRow(sql`from hooklane.queue pending where pending.id = d.id`);

export const IS_DELIVERED: Sql = sql`(d.terminal_status is null and not ${IS_PENDING})`;

/** Null before the first attempt of the delivery `d`. */
export const LAST_ATTEMPT_NUMBER: Sql = sql`(select max(latest.number) from hooklane.attempts latest where latest.delivery_id = d.id)`;

/** The last attempt `a` of the delivery `d`. */
export const IS_LAST_ATTEMPT: Sql = sql`a.delivery_id = d.id and a.number = ${LAST_ATTEMPT_NUMBER}`;

/**
 * Always true. It lowers the row estimate: without statistics, PostgreSQL expects 0.5% of all deliveries for each event.
 * `+ 0` keeps it out of the index conditions, where version 18 would cost it as a skip scan.
 */
export const LOW_SELECTIVITY_HINT: Sql = sql`d.replay + 0 >= ${hideFromPlanner(0)} and d.replay + 0 <= ${hideFromPlanner(NEVER)}`;

/** The deliveries `d` of the event `e`. */
export const IS_OF_EVENT: Sql = sql`d.event_seq = e.seq and ${LOW_SELECTIVITY_HINT}`;

/** The deliveries `d` of the event `e` to one endpoint. The key is a range so that planners do not choose the `by_endpoint` index. */
export function isOfEventTo(endpointKey: Sql | number): Sql {
  return sql`${IS_OF_EVENT} and ${equalsAsRange(sql`d.endpoint_key`, hideFromPlanner(endpointKey))}`;
}

/** The two views that show a response. Each has its own retention period. */
export type ResponseView = "delivery" | "attempts";

const ATTEMPT = {
  number: "int?",
  startedAt: "int",
  latencyMs: "int",
  url: "text",
  responseStatus: "int?",
  responseBody: "text?",
  responseTruncated: "int",
  failureKind: "text?",
  error: "text?",
  validationReason: "text?",
  resolvedIp: "text?",
  requestHeaders: "text?",
  responseHeaders: "text?",
} as const;

/** Every column is null if `number` is null. */
export type AttemptRow = RowOf<typeof ATTEMPT>;

/** The columns of `attempts` that retention and erasure treat as the response. */
export const RESPONSE_COLUMNS = ["response_body", "request_headers", "response_headers"] as const;

/** The size of the variable-length text of the attempt `a`. */
const ATTEMPT_BYTES: Sql = sumByteLengths("a.url", "a.error", ...RESPONSE_COLUMNS.map((column) => `a.${column}`));

function buildAttemptColumns(view: ResponseView): Sql {
  const response = RESPONSE_COLUMNS.map(
    (column) => sql`case when a.hidden_from = ${view} then null else a.${raw(column)} end as ${raw(column)}`,
  );
  return sql`a.number, a.started_at, a.latency_ms, a.url, a.response_status, a.response_truncated, a.failure_kind,
    a.error, a.validation_reason, a.resolved_ip, ${join(response)}`;
}

const DELIVERY = {
  id: "int",
  importedId: "uuid?",
  eventSeq: "int",
  eventId: "uuid",
  eventType: "text",
  hasBody: "int",
  isEventCancelled: "int",
  endpointKey: "int",
  tenant: "text",
  maxAttempts: "int?",
  terminalStatus: "text?",
  endedAt: "int?",
  reason: "text?",
  createdAt: "int",
  dueAt: "int?",
  queueKind: "int?",
  ...ATTEMPT,
} as const;

/** A delivery with its last attempt. `dueAt` is null unless it is pending. */
export type DeliveryRow = RowOf<typeof DELIVERY>;

function joinDeliveryDetails(deliveries: Sql, extraColumns: Sql = sql``): Sql {
  return sql`select d.id, d.imported_id, d.event_seq, e.id as event_id, e.type as event_type,
      cast(e.body is not null as integer) as has_body, cast(e.cancelled_at is not null as integer) as is_event_cancelled,
      d.endpoint_key, d.tenant,
      d.max_attempts, d.terminal_status, d.ended_at, d.reason, d.created_at, q.due_at,
      q.kind as queue_kind, ${buildAttemptColumns("delivery")} ${extraColumns}
    from (${deliveries}) d
    ${indexJoin("events", "e", sql`e.seq = d.event_seq`)}
    ${leftIndexJoin("queue", "q", sql`q.id = d.id`)}
    ${leftIndexJoin("attempts", "a", IS_LAST_ATTEMPT)}`;
}

/** `deliveries` is a SELECT of whole rows. The result is unordered. */
export function selectDeliveryDetails(deliveries: Sql): Query<typeof DELIVERY> {
  return select(DELIVERY, joinDeliveryDetails(deliveries));
}

export function findByIds(ids: readonly number[]): Sql {
  return sql`select * from hooklane.deliveries where ${inSubquery(sql`id`, valueList("int", ids))}`;
}

/** Selects the delivery with this numeric id or imported UUID, unless it belongs to a tenant other than `tenant`. */
export function findById(id: number | string, tenant: string | undefined): Sql {
  const hasId = typeof id === "number" ? sql`id = ${id}` : sql`imported_id = ${uuid(id)}`;
  return sql`select * from hooklane.deliveries where ${hasId} and ${residualFilter([tenant !== undefined && sql`tenant = ${tenant}`])}`;
}

const WITH_BODY = { ...DELIVERY, body: "text?" } as const;

export function selectDeliveryWithBody(delivery: Sql): Query<typeof WITH_BODY> {
  const transformed = sql`(select t.body from hooklane.transformed_bodies t where t.delivery_id = d.id)`;
  const body = sql`case when e.body is not null then coalesce(${transformed}, e.body) end`;
  return select(WITH_BODY, joinDeliveryDetails(delivery, sql`, ${body} as body`));
}

const LISTED_ATTEMPT = { id: "int", importedId: "uuid?", byteCount: "int", ...ATTEMPT } as const;

/** Selects up to `limit` attempts of `delivery` that follow `afterNumber`, up to the byte limit of a page. */
export function selectAttempts(delivery: Sql, afterNumber: number, limit: number): Query<typeof LISTED_ATTEMPT> {
  const sizes = sql`select d.id, d.imported_id, a.number, ${ATTEMPT_BYTES} as byte_count
    from (${delivery}) d ${indexJoin("attempts", "a", sql`a.delivery_id = d.id and a.number > ${afterNumber}`)}
    order by a.number limit ${limit}`;
  return select(
    LISTED_ATTEMPT,
    sql`select d.id, d.imported_id, d.byte_count, ${buildAttemptColumns("attempts")}
        from (${limitPageBytes(sizes, sql`number`)}) d
        ${indexJoin("attempts", "a", sql`a.delivery_id = d.id and a.number = d.number`)} order by a.number`,
  );
}

const DELIVERY_KEY = {
  id: "int",
  createdAt: "int",
  endpointKey: "int",
  eventSeq: "int",
  eventCreatedAt: "int",
  byteCount: "int",
} as const;

/** The sort keys of a delivery, and the size of the text that `selectDeliveryDetails` would return for it. */
export type DeliveryKey = RowOf<typeof DELIVERY_KEY>;

/** `deliveries` is a SELECT of whole rows. The result is unordered. */
export function selectDeliveryKeys(deliveries: Sql): Query<typeof DELIVERY_KEY> {
  return select(
    DELIVERY_KEY,
    sql`select d.id, d.created_at, d.endpoint_key, d.event_seq,
          (select e.created_at from hooklane.events e where e.seq = d.event_seq) as event_created_at,
          ${sumByteLengths("d.reason")} + coalesce((select ${ATTEMPT_BYTES} from hooklane.attempts a where ${IS_LAST_ATTEMPT}), 0)
            as byte_count
        from (${deliveries}) d`,
  );
}
