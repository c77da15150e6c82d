import { getEventStream } from "../schema/outbox-stream.ts";
import { NOW, nextEventSeq } from "../sql/expressions.ts";
import { input } from "../sql/inputs.ts";
import { atomicQuery, type Query, routine } from "../sql/query.ts";
import { selectLatestByUniqueKey } from "../sql/scans.ts";
import type { RowOf } from "../sql/shape.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { type ConflictClause, DO_NOTHING, insertStep, type Step } from "../sql/steps.ts";
import { EVENT_TYPES_VERSION } from "./event-types.ts";

export const NEW_EVENT = {
  id: "uuid",
  tenant: "text",
  broadcast: "int",
  type: "text",
  body: "text",
  size: "int",
  ttl: "int?",
  idempotencyKey: "text?",
  correlationId: "text?",
  subject: "text?",
  channels: "text?",
  endpointIds: "text?",
  trace: "text?",
  envelope: "int?",
  deliverAt: "int?",
  orderingKey: "text?",
} as const;

export type NewEvent = RowOf<typeof NEW_EVENT>;

const EVENT_COLUMNS = `seq, created_at, id, tenant, broadcast, type, body, size, expires_at,
  idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, envelope, deliver_at, ordering_key, via_outbox`;

/** Reads the input `new_events`. `on conflict do nothing` prevents a duplicate key from aborting the transaction. */
export function insertEvents(condition: Sql = sql`true`, viaOutbox = false, onConflict = DO_NOTHING): Step {
  return insertStep({
    name: "stored_events",
    source: "new_events",
    table: "events",
    columns: EVENT_COLUMNS.split(/,\s+/),
    select: sql`select ${nextEventSeq("new_events")}, ${NOW}, id, tenant, broadcast, type, body, size,
        case when deliver_at > ${NOW} then deliver_at else ${NOW} end + ttl,
        idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, envelope, deliver_at, ordering_key,
        ${viaOutbox ? sql`1` : sql`0`}
      from step.new_events where ${condition}`,
    onConflict,
    returning: ["seq", "id", "idempotency_key", "tenant", "broadcast"],
  });
}

export function publishEvents(condition: Sql, onConflict?: ConflictClause): Step[] {
  const outboxInsert = insertStep({
    name: "outboxed_events",
    source: "stored_events",
    when: ({ usesTriggers }) => !usesTriggers,
    table: "outbox",
    columns: ["seq", "stream"],
    select: sql`select seq, ${getEventStream("e")} from step.stored_events e`,
  });
  return [insertEvents(condition, true, onConflict), outboxInsert];
}

interface PublishArguments {
  newEvents: readonly NewEvent[];
  /** The version of the stored event types against which `newEvents` were validated. Null skips the comparison. */
  eventTypesVersion: string | null;
}

export type PublishRoutine = Query<{ id: "uuid?" }, PublishArguments>;

/** `nextEventSeq` reads `revisions`, and a cached plan from when that table was small would scan it. */
const PLANNER_SETTINGS = { plan_cache_mode: "force_generic_plan", enable_seqscan: "off" };

/** The conflict target. Naming it avoids probing the other unique indexes. */
const IDEMPOTENCY_KEY_INDEX: ConflictClause = {
  target: ["idempotency_key", "tenant", "type", "broadcast"],
  targetWhere: sql`idempotency_key is not null`,
};

/**
 * The routine returns the ids of the stored events that have an idempotency key. If `eventTypesVersion` is outdated, it
 * stores nothing and returns one null id.
 */
function createPublishRoutine(
  name: string,
  inputKind: "input" | "singleRowInput",
  settings: Record<string, string> = {},
): PublishRoutine {
  return routine<PublishArguments>(name, { ...PLANNER_SETTINGS, ...settings })((arg) => {
    const isOutdated = sql`(${EVENT_TYPES_VERSION} <> ${arg.text("eventTypesVersion")}) is true`;
    return atomicQuery(
      [arg[inputKind]("newEvents", NEW_EVENT), ...publishEvents(sql`not (${isOutdated})`, IDEMPOTENCY_KEY_INDEX)],
      { id: "uuid?" },
      sql`select id from step.stored_events where idempotency_key is not null
          union all select null where not exists (select 1 from step.stored_events) and ${isOutdated}`,
    );
  });
}

export const publish: PublishRoutine = createPublishRoutine("publish", "input");

/** Most transactions publish one event, for which initializing the plan is most of the cost. */
export const publishOne: PublishRoutine = createPublishRoutine("publish_one", "singleRowInput");

/** Fails with a lock timeout where `publish` would wait for a transaction that has locked one of the idempotency keys. */
export const publishUnlessBlocked: PublishRoutine = createPublishRoutine("publish_unless_blocked", "input", {
  lock_timeout: "20ms",
});

/** A separate statement, because the conflicting insert's snapshot does not include rows that committed after it began. */
export function findOriginals(duplicates: readonly NewEvent[]): Query<{ id: "uuid"; original: "uuid" }> {
  const shape = { id: "uuid", tenant: "text", broadcast: "int", type: "text", idempotencyKey: "text?" } as const;
  const key = Object.fromEntries((IDEMPOTENCY_KEY_INDEX.target ?? []).map((column) => [column, raw(`d.${column}`)]));
  return atomicQuery(
    [input("duplicates", shape, duplicates)],
    { id: "uuid", original: "uuid" },
    selectLatestByUniqueKey({
      columns: sql`d.id, e.id as original`,
      from: sql`step.duplicates d`,
      table: "events",
      alias: "e",
      key,
    }),
  );
}
