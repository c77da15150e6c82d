import { REVISION_COLUMNS, type Revision } from "../../domain/revision.ts";
import { REVISION_SEARCH_TEXT } from "../schema/version-2/endpoint-lookup.ts";
import type { Dialect } from "../sql/dialect.ts";
import { containsText, indexJoin, inSubquery, NOW, nextEventSeq } from "../sql/expressions.ts";
import { input } from "../sql/inputs.ts";
import { buildKeysetOrder, type SortOrder } from "../sql/keyset-order.ts";
import { atomicQuery, type Query, select, writeOnlyQuery } from "../sql/query.ts";
import type { RowOf } from "../sql/shape.ts";
import { allOf, fromDialect, isUuid, join, type Sql, sql, uuid } from "../sql/sql.ts";
import { type InsertStep, insertStep, lockStep, readStep, type Step, updateStep } from "../sql/steps.ts";
import { enqueue, resetLanes } from "./enqueue.ts";
import { PROBE_SCHEDULE_COLUMNS } from "./first-queue-rows.ts";
import { limitPageBytes, sumByteLengths } from "./page-bytes.ts";
import { insertEvents, NEW_EVENT, type NewEvent, publishEvents } from "./publish.ts";
import { STORED_SHARD_COUNT } from "./shard-count.ts";
import { HAS_LEASE, lockLease } from "./workers.ts";

const ENDPOINT = {
  key: "int",
  id: "uuid",
  tenant: "text",
  revision: "int",
  ...REVISION_COLUMNS,
  createdAt: "int",
  updatedAt: "int",
  restarts: "int",
  failures: "int",
  openedAt: "int?",
  probeAt: "int?",
  failingSince: "int?",
  firstRetryAt: "int?",
  firstScheduledAt: "int?",
  firstFifoId: "int?",
  now: "int",
} as const;

const LISTED_ENDPOINT = { ...ENDPOINT, byteCount: "int" } as const;

export type EndpointRow = RowOf<typeof ENDPOINT>;

export interface EndpointFilter {
  id?: string;
  tenant?: string;
  state?: string;
  failing?: boolean;
  search?: string;
  uniqueKey?: string;
  order?: SortOrder;
  afterKey?: number;
}

function getSearchText({ settings }: Revision): string {
  return `${settings.description ?? ""} ${settings.shownUrl}`.toLowerCase();
}

const SEARCH_TEXT = sql`case when search_revision = revision then search_text
  else (select ${REVISION_SEARCH_TEXT} from hooklane.revisions r where r.seq = revision) end`;

function matchesSearch(search: string, includesTenant: boolean): Sql {
  const lowerCase = sql`${search.toLowerCase()}`;
  const alternatives = [
    containsText(SEARCH_TEXT, lowerCase),
    // Migration 2 filled `search_text` with SQL's lower(), which may leave non-ASCII letters unchanged.
    /\P{ASCII}/u.test(search) && containsText(SEARCH_TEXT, sql`lower(${search})`),
    includesTenant && containsText(sql`lower(tenant)`, sql`lower(${search})`),
    isUuid(search) && sql`id = ${uuid(search)}`,
  ].filter((alternative) => alternative !== false);
  return sql`(${join(alternatives, " or ")})`;
}

/** Selects endpoints that are not deleted, in order of creation, up to the byte limit of a page. */
export function selectEndpoints(filter: EndpointFilter, limit: number): Query<typeof LISTED_ENDPOINT> {
  const { id, tenant, state, failing, search, uniqueKey, order, afterKey } = filter;
  const { orderBy, isAfter } = buildKeysetOrder("key", order, afterKey);
  const failingKeys = sql`select endpoint_key from hooklane.lanes where failing_since is not null`;
  const conditions = allOf([
    sql`state <> 'deleted'`,
    id !== undefined && sql`id = ${uuid(id)}`,
    tenant !== undefined && sql`tenant = ${tenant}`,
    state !== undefined && sql`state = ${state}`,
    failing === true && sql`key in (${failingKeys})`,
    failing === false && sql`not exists (${failingKeys} and endpoint_key = key)`,
    search !== undefined && matchesSearch(search, tenant === undefined),
    uniqueKey !== undefined && sql`unique_key = ${uniqueKey}`,
    isAfter,
  ]);
  const endpoints = sql`select e.*,
      (select ${sumByteLengths("r.subscription", "r.settings")} from hooklane.revisions r where r.seq = e.revision) as byte_count
    from (select * from hooklane.endpoints where ${conditions} order by ${orderBy} limit ${limit}) e`;
  return select(
    LISTED_ENDPOINT,
    sql`select e.key, e.id, e.tenant, e.revision, e.state, r.subscription, r.settings, e.created_at,
          r.created_at as updated_at, l.restarts, l.failures, l.opened_at, l.probe_at, l.failing_since,
          ${PROBE_SCHEDULE_COLUMNS}, ${NOW} as now, e.byte_count
        from (${limitPageBytes(endpoints, orderBy)}) e
        ${indexJoin("revisions", "r", sql`r.seq = e.revision`)}
        ${indexJoin("lanes", "l", sql`l.endpoint_key = e.key`)}
        order by e.${orderBy}`,
  );
}

const WRITTEN = { revision: "int", now: "int" } as const;

const withTriggers = (dialect: Dialect): boolean => dialect.usesTriggers;
/** A step's `when` condition. If `usesTriggers` is true, the trigger on `revisions` makes the step's change instead. */
const withoutTriggers = (dialect: Dialect): boolean => !dialect.usesTriggers;

const CHANGED = { key: "int", revision: "int" } as const;

/** Reads `changed (key, revision)`. The outbox row notifies the router of the change, in order with the events. */
function storeRevision(
  change: Step[],
  { state, subscription, settings }: Revision,
  extraSteps: Step[],
): Query<typeof WRITTEN> {
  const stored = insertStep({
    name: "stored_revision",
    table: "revisions",
    columns: ["seq", "endpoint_key", "created_at", "state", "subscription", "settings"],
    select: sql`select revision, key, ${NOW}, ${state}, ${JSON.stringify(subscription)}, ${JSON.stringify(settings)} from step.changed`,
    returning: ["seq", "created_at"],
  });
  const outboxInsert = insertStep({
    name: "outboxed",
    when: withoutTriggers,
    table: "outbox",
    columns: ["seq", "endpoint_key"],
    select: sql`select revision, key from step.changed`,
  });
  return atomicQuery(
    [...change, stored, outboxInsert, ...extraSteps],
    WRITTEN,
    sql`select seq as revision, created_at as now from step.stored_revision`,
  );
}

export interface EndpointInsertOptions {
  /** Default: the time of the first revision. */
  createdAt?: Sql;
  /** If an endpoint of the tenant has this key, nothing is written and no row is returned. */
  uniqueKey?: string | null;
  /** If the database has another number of shards, nothing is written: the tenant may belong to another schema. */
  shardCount?: number;
}

/**
 * The row of `endpoints` is inserted first, so that its unique index lets only one of several concurrent calls succeed.
 * With triggers
 * it is inserted last: if the caller's commit interrupts the steps, no row refers to the partial result.
 */
export function insertEndpoint(
  id: string,
  tenant: string,
  revision: Revision,
  { createdAt, uniqueKey = null, shardCount = 1 }: EndpointInsertOptions = {},
): Query<typeof WRITTEN> {
  const buildRow = (key: Sql, defaultCreatedAt: Sql, from: Sql): Pick<InsertStep, "table" | "columns" | "select"> => ({
    table: "endpoints",
    columns: ["key", "id", "tenant", "state", "revision", "created_at", "search_text", "search_revision", "unique_key"],
    select: sql`select ${key}, ${uuid(id)}, ${tenant}, ${revision.state}, ${key}, ${createdAt ?? defaultCreatedAt},
      ${getSearchText(revision)}, ${key}, ${uniqueKey} ${from}`,
  });
  const unlessDuplicate = sql`select seq as key, seq as revision from step.next where not exists (
    select 1 from hooklane.endpoints where unique_key = ${uniqueKey} and tenant = ${tenant} and state <> 'deleted')`;
  const change = [
    readStep("next", { seq: "int" }, sql`select ${nextEventSeq()} as seq`),
    insertStep({
      name: "changed",
      when: withoutTriggers,
      ...buildRow(sql`seq`, NOW, sql`from step.next where ${STORED_SHARD_COUNT} = ${shardCount}`),
      onConflict: { target: ["unique_key", "tenant"], targetWhere: sql`unique_key is not null and state <> 'deleted'` },
      returning: ["key", "revision"],
    }),
    readStep("changed", CHANGED, unlessDuplicate, { when: withTriggers }),
  ];
  return storeRevision(change, revision, [
    insertStep({
      name: "lane",
      table: "lanes",
      columns: ["endpoint_key", "tenant"],
      select: sql`select key, ${tenant} from step.changed`,
    }),
    insertStep({
      name: "endpoint",
      when: withTriggers,
      ...buildRow(sql`key`, sql`(select created_at from step.stored_revision)`, sql`from step.changed`),
    }),
  ]);
}

export interface RevisionWrite {
  key: number;
  /** Nothing is written unless this is still the endpoint's revision. */
  replaces: number;
  revision: Revision;
  /** Replaces the stored `unique_key`, unless it is undefined. */
  uniqueKey?: string | null;
  /** Notice events that are published atomically with the change. */
  notices?: readonly NewEvent[];
  /** A worker's write needs its lease, and does not wait for a caller's transaction that is changing the endpoint. */
  worker?: number;
}

/** A deleted endpoint keeps its revisions for `explain`, but none of its credentials. */
function dropCredentials(): Step {
  const noCredentials = JSON.stringify({ secrets: [], login: null, headers: {}, clientCertificate: null });
  // Parsing is safe: settings contain no NUL, and nothing depends on the order of their members.
  const settings = fromDialect((dialect) => dialect.setJsonMember(sql`settings`, "credentials", sql`${noCredentials}`));
  const isOfEndpoint = inSubquery(sql`endpoint_key`, sql`select key from step.changed`);
  return updateStep({
    name: "emptied",
    when: withoutTriggers,
    table: "revisions",
    set: { settings },
    where: isOfEndpoint,
  });
}

export function appendRevision({
  key,
  replaces,
  revision,
  uniqueKey,
  notices = [],
  worker,
}: RevisionWrite): Query<typeof WRITTEN> {
  const extraSteps = revision.state === "deleted" ? [dropCredentials()] : [];
  if (notices.length > 0) {
    extraSteps.push(
      input("new_events", NEW_EVENT, notices),
      ...publishEvents(sql`exists (select 1 from step.changed)`),
    );
  }
  const lookupColumns = {
    search_text: getSearchText(revision),
    ...(uniqueKey !== undefined && { unique_key: uniqueKey }),
  };
  const change = [
    lockStep({
      name: "locked_endpoint",
      table: "endpoints",
      shape: { key: "int" },
      where: allOf([sql`key = ${key} and revision = ${replaces}`, worker !== undefined && HAS_LEASE]),
      strength: "update",
      skipLocked: worker !== undefined,
    }),
    readStep("next", { lockedKey: "int", seq: "int" }, sql`select key, ${nextEventSeq()} from step.locked_endpoint`),
    updateStep({
      name: "changed",
      when: withoutTriggers,
      table: "endpoints",
      set: { revision: sql`seq`, search_revision: sql`seq`, state: revision.state, ...lookupColumns },
      from: "next",
      where: sql`key = locked_key`,
      returning: ["key", "revision"],
    }),
    readStep("changed", CHANGED, sql`select locked_key, seq from step.next`, { when: withTriggers }),
  ];
  extraSteps.push(
    updateStep({
      name: "indexed",
      when: withTriggers,
      table: "endpoints",
      set: { ...lookupColumns, search_revision: sql`revision` },
      where: sql`key in (select key from step.changed)`,
    }),
  );
  return storeRevision(worker ? [lockLease(worker), ...change] : change, revision, extraSteps);
}

/** Bypasses the outbox, since no subscription applies. */
export function enqueueTest(
  { key, revision, tenant }: Pick<EndpointRow, "key" | "revision" | "tenant">,
  event: NewEvent,
): Query {
  return writeOnlyQuery([
    input("new_events", NEW_EVENT, [event]),
    insertEvents(),
    ...enqueue({
      kind: "test",
      source: sql`select seq as event_seq, ${key} as endpoint_key, ${revision} as revision, ${tenant} as tenant,
                    null as expires_at, 1 as ordinal from step.stored_events`,
    }),
    ...resetLanes(sql`select endpoint_key from step.enqueued`),
  ]);
}
