import { indexJoin, inSubquery, NOW } from "../../sql/expressions.ts";
import { type Query, select, writeOnlyQuery } from "../../sql/query.ts";
import { equalsAsRange } from "../../sql/scans.ts";
import type { RowOf } from "../../sql/shape.ts";
import { allOf, fromDialect, isUuid, join, type Sql, sql, uuid } from "../../sql/sql.ts";
import { updateStep } from "../../sql/steps.ts";
import { limitPageBytes, sumByteLengths } from "../page-bytes.ts";
import { isOfEventTo } from "./deliveries.ts";
import {
  buildRangeConditions,
  type Condition,
  existsRow,
  hideFromPlanner,
  type KeysetRange,
  mergeScans,
  residualFilter,
  scanByTime,
} from "./index-scan.ts";

const EVENT = {
  seq: "int",
  id: "uuid",
  type: "text",
  tenant: "text",
  broadcast: "int",
  idempotencyKey: "text?",
  correlationId: "text?",
  subject: "text?",
  channels: "text?",
  endpointIds: "text?",
  createdAt: "int",
  expiresAt: "int?",
  deliverAt: "int?",
  orderingKey: "text?",
  cancelledAt: "int?",
  purgedAt: "int?",
} as const;

export type EventRow = RowOf<typeof EVENT>;

export const IS_UNROUTED: Sql = existsRow(sql`from hooklane.outbox o where o.seq = e.seq`);

/** The FROM clause of the endpoints of `tenant`, as `targeted`, that are in the `endpoint_ids` of the event `e`. */
function joinTargetedEndpoints(tenant: string): Sql {
  return fromDialect((dialect) => {
    const { source, value } = dialect.listJsonUuids(sql`e.endpoint_ids`, "listed");
    return sql`from ${source} ${indexJoin("endpoints", "targeted", sql`targeted.id = ${value}`)}
      where ${residualFilter([sql`targeted.tenant = ${tenant}`])}`;
  });
}

/** A broadcast with `endpoint_ids` is visible only to the tenants of those endpoints. */
function isVisibleTo(scope: string | undefined): Condition {
  if (scope === undefined) return undefined;
  return sql`(e.tenant = ${scope} or e.broadcast = 1 and (e.endpoint_ids is null or ${existsRow(joinTargetedEndpoints(scope))}))`;
}

function buildEventColumns(scope: string | undefined): Sql {
  const list = fromDialect((dialect) => dialect.aggregateJsonArray(sql`targeted.id`));
  const endpointIds =
    scope === undefined
      ? sql`e.endpoint_ids`
      : sql`case when e.endpoint_ids is not null then (select ${list} ${joinTargetedEndpoints(scope)}) end`;
  return sql`e.seq, e.id, e.type, e.tenant, e.broadcast, e.idempotency_key, e.correlation_id, e.subject, e.channels,
    ${endpointIds} as endpoint_ids, e.created_at, e.expires_at, e.deliver_at, e.ordering_key,
    e.cancelled_at, e.purged_at`;
}

const EVENT_WITH_BODY = { ...EVENT, envelope: "int?", body: "text?", unrouted: "int" } as const;

export type EventWithBodyRow = RowOf<typeof EVENT_WITH_BODY>;

export function selectEvent(id: string, scope: string | undefined): Query<typeof EVENT_WITH_BODY> {
  return select(
    EVENT_WITH_BODY,
    sql`select ${buildEventColumns(scope)}, e.envelope, e.body, cast(${IS_UNROUTED} as integer) as unrouted
        from hooklane.events e where e.id = ${uuid(id)} and ${residualFilter([isVisibleTo(scope)])}`,
  );
}

/** Later steps read `cancelled (seq)`, which is empty if the event was already cancelled. */
export function markEventCancelled(seq: number): Query {
  return writeOnlyQuery([
    updateStep({
      name: "cancelled",
      table: "events",
      set: { cancelled_at: NOW },
      where: sql`seq = ${seq} and cancelled_at is null`,
      returning: ["seq"],
    }),
  ]);
}

export interface EventFilter {
  scope: string | undefined;
  seq?: number;
  id?: string;
  type?: string;
  correlationId?: string;
  idempotencyKey?: string;
  /** Matches the id, the idempotency key or the correlation id. */
  anyKey?: string;
  /** Matches any of those, or the type. No index serves it. */
  anyKeyOrType?: string;
}

/** One indexed condition for each key that `text` could be. */
function listKeyConditions(text: string, scope: string | undefined): Sql[] {
  const isSearchable = residualFilter([scope !== undefined && sql`e.broadcast = 0`]);
  return [
    ...(isUuid(text) ? [sql`e.id = ${uuid(text)}`] : []),
    sql`e.idempotency_key = ${text} and ${isSearchable}`,
    sql`e.correlation_id = ${text} and ${isSearchable}`,
  ];
}

/** Most selective first. A tenant's search by key excludes broadcasts, whose keys it could otherwise discover by guessing. */
export function buildEventConditions(filter: EventFilter): Sql[] {
  const { scope, seq, id, type, correlationId, idempotencyKey, anyKey, anyKeyOrType } = filter;
  const matchesAnyKey = (text: string): Sql => join(listKeyConditions(text, scope), " or ");
  return [
    seq !== undefined && sql`e.seq = ${seq}`,
    id !== undefined && sql`e.id = ${uuid(id)}`,
    idempotencyKey !== undefined && sql`e.idempotency_key = ${idempotencyKey}`,
    correlationId !== undefined && sql`e.correlation_id = ${correlationId}`,
    anyKey !== undefined && sql`(${matchesAnyKey(anyKey)})`,
    anyKeyOrType !== undefined && sql`(e.type = ${anyKeyOrType} or ${matchesAnyKey(anyKeyOrType)})`,
    type !== undefined && sql`e.type = ${type}`,
    scope !== undefined && (idempotencyKey ?? correlationId) !== undefined && sql`e.broadcast = 0`,
  ].filter((condition) => condition !== false);
}

/** Returns a condition that selects the matching events through an index, or undefined if `filter` has no key. */
export function buildKeyCondition(filter: EventFilter): Sql | undefined {
  const conditions = buildEventConditions(filter);
  const hasExactKey = (filter.seq ?? filter.id ?? filter.idempotencyKey ?? filter.correlationId) !== undefined;
  const indexed = hasExactKey
    ? conditions.slice(0, 1)
    : filter.anyKey !== undefined && listKeyConditions(filter.anyKey, filter.scope);
  if (!indexed) return undefined;
  const lookups = indexed.map(
    (condition) => sql`select seq from hooklane.events e where ${allOf([condition, residualFilter(conditions)])}`,
  );
  return inSubquery(sql`e.seq`, join(lookups, " union all "));
}

function scanOwnEvents(tenant: string, keysetRange: KeysetRange, where: readonly Condition[], type?: string): Sql {
  const prefix = { tenant: sql`${tenant}`, ...(type !== undefined && { type: sql`${type}` }) };
  return scanByTime("events", keysetRange, { index: Object.keys(prefix).join("_"), prefix, where });
}

/** Scans the events that reach `tenant`: its own, and broadcasts, which are stored without a tenant. */
export function scanTenantEvents(
  tenant: string,
  keysetRange: KeysetRange,
  where: readonly Condition[] = [],
  type?: string,
): Sql {
  const own = scanOwnEvents(tenant, keysetRange, where, type);
  if (tenant === "") return own;
  const broadcasts = scanByTime("events", keysetRange, { index: "broadcast", bounds: [sql`e.broadcast = 1`], where });
  return mergeScans("events", [own, broadcasts], keysetRange);
}

export interface EventSearch extends EventFilter {
  /** Set only when `scope` is undefined. */
  tenant?: string;
  endpointKey?: number;
  omitsBroadcasts?: boolean;
}

const LISTED_EVENT = { ...EVENT, sortTime: "int", sortKey: "int", byteCount: "int" } as const;

function buildSearchConditions(search: EventSearch): Condition[] {
  const { scope, tenant, omitsBroadcasts } = search;
  return [
    isVisibleTo(scope),
    tenant !== undefined && sql`e.tenant = ${tenant}`,
    omitsBroadcasts && sql`e.broadcast = 0`,
    ...buildEventConditions(search),
  ];
}

function findEvents(search: EventSearch, keysetRange: KeysetRange): Sql {
  const { scope, tenant, type, endpointKey } = search;
  const where = buildSearchConditions(search);
  const key = buildKeyCondition(search);
  if (key) {
    const [time = 0, seq = 0] = keysetRange.after ?? [];
    where.push(
      ...buildRangeConditions(sql`e.created_at`, keysetRange),
      keysetRange.after ? sql`(e.created_at, e.seq) < (${time}, ${seq})` : undefined,
      endpointKey !== undefined && existsRow(sql`from hooklane.deliveries d where ${isOfEventTo(endpointKey)}`),
    );
    return sql`select * from hooklane.events e where ${key} and ${residualFilter(where)}
      order by e.created_at + 0 desc, e.seq desc limit ${keysetRange.limit}`;
  }
  if (scope !== undefined) return scanTenantEvents(scope, keysetRange, where, type);
  if (tenant !== undefined) return scanOwnEvents(tenant, keysetRange, where, type);
  if (type !== undefined)
    return scanByTime("events", keysetRange, { index: "type", prefix: { type: sql`${type}` }, where });
  return scanByTime("events", keysetRange, { where });
}

/** Ordered by each event's first delivery to the endpoint, which is the only order that an index provides. */
function findEventsOfEndpoint(endpointKey: number, search: EventSearch, keysetRange: KeysetRange): Sql {
  const matchesFilter = residualFilter([
    ...buildSearchConditions(search),
    ...buildRangeConditions(sql`e.created_at`, keysetRange),
  ]);
  const hasEarlierDelivery = existsRow(sql`from hooklane.deliveries earlier
    where earlier.event_seq = d.event_seq and earlier.replay >= ${hideFromPlanner(0)} and earlier.replay < d.replay
      and ${equalsAsRange(sql`earlier.endpoint_key`, sql`d.endpoint_key`)}`);
  const deliveries = scanByTime(
    "deliveries",
    { ...keysetRange, until: undefined },
    {
      index: "endpoint",
      prefix: { endpoint_key: sql`${endpointKey}` },
      where: [
        sql`(d.replay = 0 or not ${hasEarlierDelivery})`,
        existsRow(sql`from hooklane.events e where e.seq = d.event_seq and ${matchesFilter}`),
      ],
    },
  );
  return sql`d.created_at as sort_time, d.id as sort_key from (${deliveries}) d ${indexJoin("events", "e", sql`e.seq = d.event_seq`)}`;
}

/** Newest first, up to the byte limit of a page. */
export function selectEvents(search: EventSearch, keysetRange: KeysetRange): Query<typeof LISTED_EVENT> {
  const sortKeysAndSource =
    search.endpointKey === undefined || buildKeyCondition(search)
      ? sql`e.created_at as sort_time, e.seq as sort_key from (${findEvents(search, keysetRange)}) e`
      : findEventsOfEndpoint(search.endpointKey, search, keysetRange);
  const sizes = sql`select e.seq, ${sumByteLengths("e.channels", "e.endpoint_ids")} as byte_count, ${sortKeysAndSource}`;
  const order = sql`sort_time desc, sort_key desc`;
  return select(
    LISTED_EVENT,
    sql`select ${buildEventColumns(search.scope)}, sort_time, sort_key, byte_count
        from (${limitPageBytes(sizes, order)}) page ${indexJoin("events", "e", sql`e.seq = page.seq`)} order by ${order}`,
  );
}
