import { QueueKind } from "../../domain/queue-kind.ts";
import { greatest, inSubquery, least, NOW, nextDeliveryId } from "../sql/expressions.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { type Assignments, DO_NOTHING, insertStep, lockStep, readStep, type Step, updateStep } from "../sql/steps.ts";

/** `QueueKind` as SQL literals. */
export const FIFO: Sql = raw(QueueKind.fifo);
export const TEST: Sql = raw(QueueKind.test);
export const TIMED: Sql = raw(QueueKind.timed);
export const PARKED: Sql = raw(QueueKind.parked);
export const SCHEDULED: Sql = raw(QueueKind.scheduled);

export interface EnqueueOptions {
  /**
   * `routed`: the first delivery of its event to its endpoint. `recovered`: the same, but skipped if one exists.
   * `replayed`: an additional delivery. `test`: one attempt that is made even if the endpoint is blocked.
   */
  kind: "routed" | "recovered" | "replayed" | "test";
  /**
   * A SELECT of `event_seq`, `endpoint_key`, `revision`, `tenant`, `expires_at` and `ordinal`, ordered by `ordinal`.
   * For `routed` it also has `deliver_at`.
   */
  source: Sql;
  /** The input step that `ordinal` comes from. Without one, `source` has at most one row. */
  input?: string;
  reason?: string | null;
}

export function selectDeliverAt(eventSeq: Sql): Sql {
  return sql`(select deliver_at from hooklane.events where seq = ${eventSeq})`;
}

const NUMBERED = {
  id: "int",
  eventSeq: "int",
  endpointKey: "int",
  revision: "int",
  tenant: "text",
  expiresAt: "int?",
  createdAt: "int",
  deliverAt: "int?",
} as const;

/** Creates deliveries and their queue rows. Later steps read `enqueued (id, endpoint_key)`. */
export function enqueue({ kind, source, input, reason = null }: EnqueueOptions): Step[] {
  const maxAttempts = kind === "test" ? sql`1` : sql`cast(null as integer)`;
  const isRecovery = kind === "recovered";
  return [
    readStep(
      "numbered",
      NUMBERED,
      sql`select ${nextDeliveryId(input, sql`s.ordinal`)} as id, s.event_seq, s.endpoint_key, s.revision, s.tenant,
            cast(s.expires_at as bigint) as expires_at, ${NOW} as created_at,
            cast(${kind === "routed" ? sql`s.deliver_at` : selectDeliverAt(sql`s.event_seq`)} as bigint) as deliver_at
          from (${source}) s`,
      { source: input },
    ),
    insertStep({
      name: "created_deliveries",
      source: "numbered",
      table: "deliveries",
      columns: [
        "id",
        "event_seq",
        "endpoint_key",
        "replay",
        "revision",
        "created_at",
        "tenant",
        "max_attempts",
        "reason",
      ],
      select: sql`select id, event_seq, endpoint_key, ${kind === "replayed" ? sql`id` : sql`0`}, revision, created_at, tenant,
          ${maxAttempts}, ${reason}
        from step.numbered ${isRecovery ? sql`where true` : sql``}`,
      ...(isRecovery && { onConflict: DO_NOTHING, returning: ["id"] }),
    }),
    insertStep({
      name: "enqueued",
      source: "numbered",
      table: "queue",
      columns: [
        "id",
        "endpoint_key",
        "event_seq",
        "revision",
        "kind",
        "max_attempts",
        "expires_at",
        "enqueued_at",
        "deliver_at",
      ],
      select: sql`select id, endpoint_key, event_seq, revision, ${kind === "test" ? TEST : FIFO}, ${maxAttempts}, expires_at,
          created_at, deliver_at
        from step.numbered ${isRecovery ? sql`where id in (select id from step.created_deliveries)` : sql``}`,
      returning: kind === "routed" ? [] : ["id", "endpoint_key"],
    }),
  ];
}

/** Every statement that waits for several lanes locks them in key order, so that none can deadlock with another. */
export function lockLanes(keys: Sql, source?: string): Step {
  return lockStep({
    name: "locked_lanes",
    source,
    table: "lanes",
    shape: { endpointKey: "int", dueAt: "int?" },
    where: inSubquery(sql`endpoint_key`, keys),
    orderBy: "endpoint_key",
    strength: "no key update",
  });
}

export const IS_LOCKED_LANE: Sql = inSubquery(
  sql`hooklane.lanes.endpoint_key`,
  sql`select endpoint_key from step.locked_lanes`,
);

/**
 * Incrementing `version` makes a concurrent release leave the lane due. A lane that is already due has no owner, and
 * cannot be claimed while it is locked, so it is updated only if there are `changes`.
 */
export function wakeLanes(keys: Sql, ignoresBlock: Sql, changes?: Assignments, source?: string): Step[] {
  const lanesNotDue = sql`select endpoint_key from step.locked_lanes where due_at is null or due_at > ${NOW}`;
  const from = sql`case when ${ignoresBlock} then ${NOW} else ${greatest(NOW, sql`blocked_until`)} end`;
  return [
    lockLanes(keys, source),
    updateStep({
      name: "woken_lanes",
      source: "locked_lanes",
      table: "lanes",
      set: {
        version: sql`version + 1`,
        due_at: sql`case when owner is null then coalesce(${least(sql`due_at`, from)}, ${from}) end`,
        ...changes,
      },
      where: changes ? IS_LOCKED_LANE : inSubquery(sql`endpoint_key`, lanesNotDue),
    }),
  ];
}

/**
 * Must end every statement, other than the router's and the owner's, that inserts or deletes queue rows or changes
 * their bodies: the owner then discards its prefetch buffer. `keys` is a SELECT of endpoint keys. Never use it in a
 * caller's transaction.
 */
export function resetLanes(keys: Sql): Step[] {
  return wakeLanes(keys, sql`true`, { queue_generation: sql`queue_generation + 1`, low_watermark_id: sql`0` });
}
