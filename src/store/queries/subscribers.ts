import { byteLength, indexJoin } from "../sql/expressions.ts";
import { atomicQuery, routine } from "../sql/query.ts";
import { joinPage, seekKey, useIndex } from "../sql/scans.ts";
import type { RowOf } from "../sql/shape.ts";
import { type Sql, sql } from "../sql/sql.ts";

const SUBSCRIBER = {
  key: "int",
  endpointId: "uuid",
  tenant: "text",
  revision: "int",
  state: "text",
  /** Null if the rows before this one in its page have reached `maxBytes`. */
  subscription: "text?",
} as const;

export type SubscriberRow = RowOf<typeof SUBSCRIBER>;

/**
 * The columns of `SUBSCRIBER` for the endpoint `e` at the revision `r`. Each `partition` of the rows has its own byte
 * limit.
 */
function getSubscriberColumns(partition: Sql, maxBytes: Sql): Sql {
  const size = byteLength(sql`r.subscription`);
  const precedingBytes = sql`sum(${size}) over (${partition} order by e.key) - ${size}`;
  return sql`e.key, e.id as endpoint_id, e.tenant, r.seq as revision, r.state,
    case when ${precedingBytes} < ${maxBytes} then r.subscription end as subscription`;
}

const JOIN_CURRENT_REVISION = indexJoin("revisions", "r", sql`r.seq = e.revision`);

/** The limits of each page. Deleted endpoints are returned and counted, so that they cannot make a read unbounded. */
export interface PageLimits {
  maxRows: number;
  maxBytes: number;
}

/** Reads a page of endpoints for each tenant, in order of `key`. */
export const readSubscribers = routine<PageLimits & { tenants: readonly { name: string; afterKey: number }[] }>(
  "read_subscribers",
)((arg) => {
  const maxRows = arg.int("maxRows");
  const page = joinPage({
    table: "endpoints",
    index: "tenant",
    alias: "e",
    key: "key",
    columns: "key, id, tenant, revision",
    where: seekKey(["tenant", sql`t.name`], ">", ["key", sql`t.after_key`]),
    orderBy: sql`tenant, key`,
    limit: maxRows,
  });
  return atomicQuery(
    [arg.input("tenants", { name: "text", afterKey: "int" })],
    SUBSCRIBER,
    sql`select ${getSubscriberColumns(sql`partition by t.ordinal`, arg.int("maxBytes"))}
        from step.tenants t ${page} ${JOIN_CURRENT_REVISION} order by t.ordinal, e.key`,
  );
});

/** Reads a page of the endpoints of all tenants, in order of `key`. */
export const readAllSubscribers = routine<PageLimits & { afterKey: number }>("read_all_subscribers")((arg) =>
  atomicQuery(
    [],
    SUBSCRIBER,
    sql`select ${getSubscriberColumns(sql``, arg.int("maxBytes"))}
        from (select key, id, tenant, revision from hooklane.endpoints where key > ${arg.int("afterKey")}
              order by key limit ${arg.int("maxRows")}) e
        ${JOIN_CURRENT_REVISION} order by e.key`,
  ),
);

const REVISION_REQUEST = { pageIndex: "int", endpointKey: "int", beforeSeq: "int" } as const;

export type RevisionRequest = RowOf<typeof REVISION_REQUEST>;

/** For each request, the endpoint's last revision before `beforeSeq` if it has one, and the seq of the next revision. */
export const readSubscriberRevisions = routine<{ requests: readonly RevisionRequest[]; maxBytes: number }>(
  "read_subscriber_revisions",
)((arg) => {
  const selectRevision = (comparison: "<" | ">=", direction: Sql): Sql =>
    sql`(select seq from hooklane.revisions ${useIndex("revisions", "endpoint")}
      where ${seekKey(["endpoint_key", sql`q.endpoint_key`], comparison, ["seq", sql`q.before_seq`])}
      order by endpoint_key ${direction}, seq ${direction} limit 1)`;
  return atomicQuery(
    [arg.input("requests", REVISION_REQUEST)],
    { pageIndex: "int", nextRevision: "int?", ...SUBSCRIBER },
    sql`select q.page_index, ${selectRevision(">=", sql`asc`)} as next_revision,
          ${getSubscriberColumns(sql`partition by q.page_index`, arg.int("maxBytes"))}
        from step.requests q ${indexJoin("endpoints", "e", sql`e.key = q.endpoint_key`)}
        ${indexJoin("revisions", "r", sql`r.seq = ${selectRevision("<", sql`desc`)}`)}`,
  );
});
