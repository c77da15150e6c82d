import { concat, greatest, inSubquery } from "../sql/expressions.ts";
import { atomicQuery, type Query, routine, select } from "../sql/query.ts";
import { equalsAsRange } from "../sql/scans.ts";
import type { RowOf } from "../sql/shape.ts";
import { sql } from "../sql/sql.ts";
import { DO_NOTHING, deleteStep, insertStep, readStep, updateStep } from "../sql/steps.ts";
import { enqueue, wakeLanes } from "./enqueue.ts";
import { SERVER_IDENTITY } from "./outbox.ts";
import { HAS_LEASE, lockLease } from "./workers.ts";

const ROUTING_CONTENT = {
  seq: "int",
  channels: "text?",
  endpointIds: "text?",
  envelope: "int?",
  body: "text?",
} as const;

export type RoutingContent = RowOf<typeof ROUTING_CONTENT>;

/** The columns of events that are too large for a page of `readOutbox`. */
export const readRoutingContents = routine<{ requested: readonly { seq: number }[] }>("read_routing_contents")((arg) =>
  atomicQuery(
    [arg.input("requested", { seq: "int" })],
    ROUTING_CONTENT,
    sql`select seq, channels, endpoint_ids, envelope, body from hooklane.events
        where ${inSubquery(sql`seq`, sql`select seq from step.requested`)}`,
  ),
);

const OUTBOX_KEY = { rowSeq: "int", rowStream: "text" } as const;

export type OutboxKey = RowOf<typeof OUTBOX_KEY>;

const PLANNED = {
  eventSeq: "int",
  endpointKey: "int",
  revision: "int",
  tenant: "text",
  expiresAt: "int?",
  deliverAt: "int?",
  /** 1 if another outbox row or another piece of the event may have created this delivery. */
  mayExist: "int?",
} as const;

export type PlannedDelivery = RowOf<typeof PLANNED>;

export interface RoutingWrite {
  worker: number;
  /** The server identity that `readOutbox` returned. After a failover, a seq may belong to a different event. */
  serverIdentity: string;
  /** The rows to delete. */
  completed: readonly OutboxKey[];
  /** The rows whose fan-out is now complete up to the endpoint `untilKey`. */
  advanced: readonly (OutboxKey & { untilKey: number })[];
  /** The rows to insert. Each has the seq of a completed or advanced row. */
  copies: readonly OutboxKey[];
  planned: readonly PlannedDelivery[];
  /** `changed` is 1 for an endpoint with a new revision, which may have unblocked its lane. */
  wakes: readonly { laneKey: number; changed: number }[];
}

/** The range and the order keep the planners from using the index by endpoint, which would scan its whole history. */
const EXISTING_DELIVERY_ID = sql`(select id from hooklane.deliveries d
  where d.event_seq = p.event_seq and ${equalsAsRange(sql`d.endpoint_key`, sql`p.endpoint_key`)} and d.replay = 0
  order by d.endpoint_key limit 1)`;

/** `stream` as an expression, so that planners use the primary key instead of the index by stream. */
const STREAM = concat(sql`stream`, sql`''`);

const IS_CURRENT = sql`exists (select 1 from step.fence)`;

/**
 * Creates deliveries and copies only for events whose outbox row it deletes or updates. So it is idempotent, and creates
 * nothing for an event that has been erased since the read. `applied` is 0 if the lease or the server has changed.
 */
export const commitRouting = routine<RoutingWrite>("route")((arg) =>
  atomicQuery(
    [
      arg.input("completed", OUTBOX_KEY),
      arg.input("advanced", { ...OUTBOX_KEY, untilKey: "int" }),
      arg.input("copies", OUTBOX_KEY),
      arg.input("planned", PLANNED),
      arg.input("wakes", { laneKey: "int", changed: "int" }),
      lockLease(arg.int("worker")),
      readStep(
        "fence",
        { passed: "int" },
        sql`select 1 as passed where ${HAS_LEASE} and ${SERVER_IDENTITY} = ${arg.text("serverIdentity")}`,
      ),
      deleteStep({
        name: "removed",
        source: "completed",
        table: "outbox",
        where: sql`${inSubquery(sql`seq`, sql`select row_seq from step.completed`)}
          and ((seq, ${STREAM}) in (select row_seq, row_stream from step.completed)) is true and ${IS_CURRENT}`,
        returning: ["seq"],
      }),
      updateStep({
        name: "updated",
        table: "outbox",
        set: { routed_until_key: greatest(sql`routed_until_key`, sql`until_key`) },
        from: "advanced",
        where: sql`${inSubquery(sql`seq`, sql`select row_seq from step.advanced`)} and seq = row_seq and ${STREAM} = row_stream
          and ${IS_CURRENT}`,
        returning: ["seq"],
      }),
      readStep("routed", { seq: "int" }, sql`select seq from step.removed union all select seq from step.updated`),
      insertStep({
        name: "copied",
        source: "copies",
        table: "outbox",
        columns: ["seq", "stream"],
        select: sql`select row_seq, row_stream from step.copies where (row_seq in (select seq from step.routed)) is true`,
        onConflict: DO_NOTHING,
      }),
      ...wakeLanes(
        sql`select lane_key from step.wakes where ${IS_CURRENT}`,
        sql`endpoint_key in (select lane_key from step.wakes where changed = 1)`,
        undefined,
        "wakes",
      ),
      // "is true" makes it a filter: a join could change the order of the rows. The lanes are locked before ids are
      // allocated, or a replay could commit a higher id first and move an owner's cursor past these.
      ...enqueue({
        kind: "routed",
        input: "planned",
        source: sql`select * from step.planned p where (event_seq in (select seq from step.routed)) is true
          and (may_exist is null or ${EXISTING_DELIVERY_ID} is null)
          and (select count(*) from step.locked_lanes) >= 0`,
      }),
    ],
    { applied: "int" },
    sql`select count(*) as applied from step.fence`,
  ),
);

/** Returns the highest outbox seq and delivery id, and whether any outbox row up to `seq` remains. */
export function selectRoutingProgress(seq: number): Query<{ lastSeq: "int"; lastDeliveryId: "int"; unrouted: "int" }> {
  return select(
    { lastSeq: "int", lastDeliveryId: "int", unrouted: "int" },
    sql`select coalesce((select max(seq) from hooklane.outbox), 0) as last_seq,
          coalesce((select max(id) from hooklane.deliveries), 0) as last_delivery_id,
          case when (select min(seq) from hooklane.outbox) <= ${seq} then 1 else 0 end as unrouted`,
  );
}
