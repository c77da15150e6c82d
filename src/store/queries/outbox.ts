import { BROADCAST_STREAM, CONTROL_STREAM, toStreamLiteral } from "../schema/outbox-stream.ts";
import { byteLength, greatest, leftIndexJoin } from "../sql/expressions.ts";
import { atomicQuery, routine } from "../sql/query.ts";
import { computedLimit, equalsInOrder, joinPage, seekKey, selectDistinct, useIndex } from "../sql/scans.ts";
import type { RowOf } from "../sql/shape.ts";
import { fromDialect, raw, type Sql, sql } from "../sql/sql.ts";
import { readStep } from "../sql/steps.ts";

/** `channels` and `endpointIds` are left out of a page if their combined size exceeds this. */
export const MAX_INLINE_SELECTOR_BYTES = 2_048;

/** What a result row of `readOutbox` describes. */
export const OutboxPart = {
  /** An outbox row. */
  row: 0,
  /** `stream` has unread rows after `seq`. `size` is the row limit of its page, or 0 if no page was read. */
  page: 1,
  /** The scan found `seq` as the first row of `stream`. */
  streamHead: 2,
  /** `stream` is the change cursor for the next read, and `type` the server identity. */
  position: 3,
  /** `seq` and `expiresAt` are the seq and creation time of the latest revision, and of `knownRevision`. */
  latestRevision: 4,
  knownRevision: 5,
} as const;

const OUTBOX_ROW = {
  part: "int",
  stream: "text",
  seq: "int",
  size: "int?",
  type: "text?",
  expiresAt: "int?",
  deliverAt: "int?",
  /** Set if the row is a revision of this endpoint. */
  endpointKey: "int?",
  routedUntilKey: "int",
  /** Null if the event or endpoint no longer exists. */
  broadcast: "int?",
  tenant: "text",
  selectorBytes: "int",
  channels: "text?",
  endpointIds: "text?",
} as const;

export type OutboxRow = RowOf<typeof OUTBOX_ROW>;

export interface OutboxRead {
  /** The change cursor of the previous read. If null, no stream is reported as changed. */
  changeCursor: string | null;
  requested: readonly { name: string; afterSeq: number; hasSkippedRows: number }[];
  /** The number of changed streams whose pages are read although they were not requested. */
  maxUnrequested: number;
  /** The rows to divide among the tenants' pages, each of which gets at least `minPageRows`. */
  tenantRows: number;
  minPageRows: number;
  /** The row limit for the control stream and for the broadcast stream. */
  sharedPageRows: number;
  /** Finds the first row of `scanLimit` streams from `scanFrom` on, without using any cursor. */
  scanFrom: string;
  scanLimit: number;
  knownRevision: number;
}

/** Changes when the server restarts or fails over, and when a restore recreates or truncates the outbox. */
export const SERVER_IDENTITY: Sql = fromDialect((dialect) => dialect.getServerIdentity("outbox"));

const CHANGE_CURSOR: Sql = fromDialect(({ outboxChanges }) => outboxChanges.cursor);

/** The rows that have committed since the read that returned `cursor`, whatever their seq. */
function selectChangedRows(cursor: Sql): Sql {
  return fromDialect(({ outboxChanges }) => outboxChanges.selectRows(cursor));
}

/** If the changed rows include old ones, they must not move a stream back to a row that the router has skipped. */
const PAGE_START: Sql = fromDialect(({ outboxChanges }) =>
  outboxChanges.isExact
    ? sql`min(after_seq)`
    : sql`case when max(has_skipped_rows) = 1 then max(after_seq) else min(after_seq) end`,
);

/** A skip scan: two index lookups for each stream, however many rows it has. */
function selectStreamHeads(from: Sql, limit: Sql): Sql {
  const streams = selectDistinct({ table: "outbox", index: "stream", column: "stream", start: sql`>= ${from}`, limit });
  return sql`select item as name, (select seq from hooklane.outbox ${useIndex("outbox", "stream")}
      where ${equalsInOrder(sql`stream`, sql`item`)} order by stream, seq limit 1) as seq
    from (${streams}) found`;
}

const IS_SHARED = sql`name in (${toStreamLiteral(CONTROL_STREAM)}, ${toStreamLiteral(BROADCAST_STREAM)})`;

const SELECTOR_BYTES = sql`coalesce(${byteLength(sql`e.channels`)}, 0) + coalesce(${byteLength(sql`e.endpoint_ids`)}, 0)`;

function selectPageRows(condition: Sql, limit: Sql): Sql {
  const isInline = sql`${SELECTOR_BYTES} <= ${raw(MAX_INLINE_SELECTOR_BYTES)}`;
  const page = joinPage({
    table: "outbox",
    index: "stream",
    alias: "o",
    key: "seq",
    scope: sql`o.stream = p.name`,
    where: seekKey(["stream", sql`p.name`], ">", ["seq", sql`p.after_seq`]),
    orderBy: sql`stream, seq`,
    limit,
  });
  return sql`select ${raw(OutboxPart.row)} as part, o.stream, o.seq, e.size, e.type, e.expires_at, e.deliver_at, o.endpoint_key,
      o.routed_until_key, e.broadcast,
      coalesce(e.tenant, (select tenant from hooklane.endpoints where key = o.endpoint_key)) as tenant,
      ${SELECTOR_BYTES} as selector_bytes, case when ${isInline} then e.channels end as channels,
      case when ${isInline} then e.endpoint_ids end as endpoint_ids
    from (select * from step.pages where is_read = 1 and ${condition}) p ${page}
    ${leftIndexJoin("events", "e", sql`e.seq = o.seq and o.endpoint_key is null`)}`;
}

/** Pads the columns `stream`, `seq`, `size`, `type` and `expires_at` to a full result row. */
function selectPart(part: keyof typeof OutboxPart, columns: Sql, source: Sql): Sql {
  return sql`select ${raw(OutboxPart[part])}, ${columns}, null, null, null, null, null, null, null, null ${source}`;
}

/**
 * Finds the changed streams and reads the pages in one snapshot. So a row is never returned before the router knows
 * of every row that had committed when it was inserted, which is what keeps each endpoint's events in order.
 */
export const readOutbox = routine<OutboxRead>("read_outbox")((arg) => {
  const tenantLimit = sql`(select page_rows from step.tenant_limit)`;
  const sharedLimit = arg.int("sharedPageRows");
  const revisionColumns = sql`null, seq, null, null, created_at`;
  return atomicQuery(
    [
      arg.input("requested", { name: "text", afterSeq: "int", hasSkippedRows: "int" }),
      readStep(
        "pages",
        { name: "text", afterSeq: "int", isRead: "int" },
        sql`select name, after_seq, case when is_requested = 1 or ${IS_SHARED}
              or row_number() over (partition by is_requested order by after_seq) <= ${arg.int("maxUnrequested")}
              then 1 else 0 end as is_read
            from (select name, ${PAGE_START} as after_seq, max(is_requested) as is_requested
                  from (select name, after_seq, 1 as is_requested, has_skipped_rows from step.requested
                        union all
                        select stream, min(seq) - 1, 0, 0 from (${selectChangedRows(arg.text("changeCursor"))}) c group by stream) u
                  group by name) s`,
      ),
      readStep(
        "tenant_limit",
        { pageRows: "int" },
        sql`select ${greatest(arg.int("minPageRows"), sql`${arg.int("tenantRows")} / (count(*) + 1)`)} as page_rows
            from step.pages where is_read = 1`,
      ),
    ],
    OUTBOX_ROW,
    sql`${selectPageRows(sql`not (${IS_SHARED})`, computedLimit(tenantLimit))}
        union all ${selectPageRows(IS_SHARED, sharedLimit)}
        union all ${selectPart(
          "page",
          sql`name, after_seq, is_read * case when ${IS_SHARED} then ${sharedLimit} else ${tenantLimit} end, null, null`,
          sql`from step.pages`,
        )}
        union all ${selectPart(
          "streamHead",
          sql`name, seq, null, null, null`,
          sql`from (${selectStreamHeads(arg.text("scanFrom"), arg.int("scanLimit"))}) h`,
        )}
        union all ${selectPart("position", sql`${CHANGE_CURSOR}, 0, null, ${SERVER_IDENTITY}, null`, sql``)}
        union all ${selectPart(
          "latestRevision",
          revisionColumns,
          sql`from hooklane.revisions where seq = (select max(seq) from hooklane.revisions)`,
        )}
        union all ${selectPart("knownRevision", revisionColumns, sql`from hooklane.revisions where seq = ${arg.int("knownRevision")}`)}`,
  );
});
