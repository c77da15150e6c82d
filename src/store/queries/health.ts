import { greatest, indexJoin, least, NEVER, NOW, REAL_NOW } from "../sql/expressions.ts";
import { select } from "../sql/query.ts";
import { raw, type Sql, sql } from "../sql/sql.ts";
import { PARKED, SCHEDULED, TIMED } from "./enqueue.ts";
import { scanIndex } from "./history/index-scan.ts";
import { STATS_PERIOD_MS } from "./history/stats-counters.ts";

const IS_ALIVE = sql`lease_until > ${REAL_NOW}`;

export const selectLiveWorkers = select(
  {
    id: "int",
    name: "text",
    routing: "int",
    busyLanes: "int",
    inFlight: "int",
    startedAt: "int",
    seenAt: "int",
    problem: "text?",
  },
  sql`select id, name, (select count(*) from hooklane.leaders where role = 'router' and worker_id = id) as routing,
        busy_lanes, in_flight, started_at, seen_at, problem
      from hooklane.worker_leases where ${IS_ALIVE} order by started_at`,
);

/** Only this many unrouted events are checked for `deliver_at`, so that a large outbox is cheap to count. */
const MAX_UNROUTED_CHECKED = 10_000;

const UNROUTED_SEQS = sql`select distinct seq from hooklane.outbox where endpoint_key is null`;

const UNROUTED_EVENTS = sql`select total_count - scheduled_count as due_count, scheduled_count, due_since
  from (select (select count(*) from (${UNROUTED_SEQS}) seqs) as total_count,
          count(case when e.deliver_at > ${NOW} then 1 end) as scheduled_count,
          min(case when coalesce(e.deliver_at, 0) <= ${NOW} then ${greatest(sql`e.created_at`, sql`coalesce(e.deliver_at, 0)`)} end) as due_since
        from (${UNROUTED_SEQS} order by seq limit ${raw(MAX_UNROUTED_CHECKED)}) o
        ${indexJoin("events", "e", sql`e.seq = o.seq`)}) counts`;

/** Returns a row if no worker is alive and the outbox has an event that is not scheduled for later. */
export const selectOutboxWithoutWorker = select(
  { seq: "int" },
  sql`select o.seq from (select seq from hooklane.outbox
        where not exists (select 1 from hooklane.worker_leases where ${IS_ALIVE})
        order by seq desc limit ${raw(MAX_UNROUTED_CHECKED)}) o
      where coalesce((select deliver_at from hooklane.events where seq = o.seq), 0) <= ${NOW} limit 1`,
);

/** A lane with due deliveries is stalled if no worker has claimed it for this long. */
const MAX_UNCLAIMED_MS = 60_000;
/** An owned lane with due deliveries is stalled if it stores no result for this long. It exceeds the maximum request timeout. */
const MAX_OWNED_IDLE_MS = 360_000;

const IS_SCHEDULED = sql`(coalesce(deliver_at, 0) > ${NOW} or (kind = ${SCHEDULED} and due_at > ${NOW}))`;

/** The age of a delivery with `deliver_at` counts from then. */
const SCHEDULED_SINCE = greatest(sql`deliver_at`, sql`enqueued_at`);

/** Returns the earlier of a delivery's creation and `time`, or null if both are null. */
function selectEarlierTime(deliveryId: Sql, time: Sql): Sql {
  const createdAt = sql`(select created_at from hooklane.deliveries where id = ${deliveryId})`;
  return sql`case when ${deliveryId} is null then ${time} else ${least(createdAt, sql`coalesce(${time}, ${raw(NEVER)})`)} end`;
}

const QUEUE_BY_LANE = sql`select endpoint_key, count(*) as pending, count(case when kind = ${PARKED} then 1 end) as parked,
    count(case when due_at <= ${NOW} and kind <> ${PARKED} then 1 end) as due,
    min(id) as first_id, min(case when deliver_at is null then id end) as first_unscheduled_id,
    min(case when kind < ${TIMED} and deliver_at is null then id end) as first_fifo_id,
    min(case when deliver_at is not null then ${SCHEDULED_SINCE} end) as scheduled_since,
    min(case when kind < ${TIMED} and deliver_at is not null then ${SCHEDULED_SINCE} end) as scheduled_fifo_since,
    min(case when kind in (${TIMED}, ${SCHEDULED}) and due_at <= ${NOW} then due_at end) as first_due_at
  from hooklane.queue where not ${IS_SCHEDULED} group by endpoint_key`;

/** `waiting_until` is the latest time until which the lane had a valid reason to send nothing. */
const LANE_BACKLOGS = sql`select q.endpoint_key, q.pending, q.parked, q.due, d.created_at as first_created_at,
    ${selectEarlierTime(sql`q.first_unscheduled_id`, sql`q.scheduled_since`)} as pending_since,
    coalesce(${selectEarlierTime(sql`q.first_fifo_id`, sql`q.scheduled_fifo_since`)}, q.first_due_at) as due_since,
    case when e.state in ('paused', 'disabled') then 'held' when l.blocked_reason is not null then 'blocked'
      when l.opened_at is not null or l.retry_after_until > ${NOW} then 'held' else 'active' end as status,
    l.blocked_reason,
    ${[sql`coalesce(l.due_at, 0)`, sql`l.blocked_until`, sql`l.next_request_at`, sql`l.retry_after_until`, sql`r.created_at`].reduce((left, right) => greatest(left, right))} as waiting_until,
    ${NOW} - case when l.owner is null then ${raw(MAX_UNCLAIMED_MS)} else ${raw(MAX_OWNED_IDLE_MS)} end as idle_cutoff
  from (${QUEUE_BY_LANE}) q
  ${indexJoin("deliveries", "d", sql`d.id = q.first_id`)}
  ${indexJoin("lanes", "l", sql`l.endpoint_key = q.endpoint_key`)}
  ${indexJoin("endpoints", "e", sql`e.key = q.endpoint_key`)}
  ${indexJoin("revisions", "r", sql`r.seq = e.revision`)}`;

/** Storing any result updates the `delivery_stats` row of its delivery, so those rows show when the lane last progressed. */
const IS_STALLED = sql`case when status = 'active' and due_since < idle_cutoff and waiting_until < idle_cutoff then (
    select 1 from hooklane.delivery_stats t
    where t.scope = 'endpoint' and t.scope_id = cast(lane.endpoint_key as text)
      and t.period_start > lane.first_created_at - ${raw(2 * STATS_PERIOD_MS)} and t.updated_at >= lane.idle_cutoff limit 1
  ) is null else false end`;

const FAILING_LANES = scanIndex({
  table: "lanes",
  alias: "l",
  index: "failing_since",
  order: ["endpoint_key"],
  bounds: [sql`l.failing_since is not null`],
});

export const selectBacklog = select(
  {
    now: "int",
    unrouted: "int",
    unroutedSince: "int?",
    scheduled: "int",
    pending: "int",
    pendingSince: "int?",
    due: "int",
    dueSince: "int?",
    held: "int",
    blocked: "int",
    blockedEndpoints: "int",
    /** The reason of one blocked lane. */
    blockedReason: "text?",
    /** Due deliveries of stalled lanes. */
    stalled: "int",
    failingEndpoints: "int",
  },
  sql`select ${NOW} as now, u.due_count as unrouted, u.due_since as unrouted_since,
        u.scheduled_count + (select count(*) from hooklane.queue where ${IS_SCHEDULED}) as scheduled, totals.*
      from (${UNROUTED_EVENTS}) u cross join (select
        coalesce(sum(pending), 0) as pending, min(pending_since) as pending_since,
        coalesce(sum(case when status = 'active' then due end), 0) as due,
        min(case when status <> 'held' then due_since end) as due_since,
        coalesce(sum(case when status = 'active' then parked else pending end), 0) as held,
        coalesce(sum(case when status = 'blocked' then pending end), 0) as blocked,
        count(case when status = 'blocked' then 1 end) as blocked_endpoints,
        min(case when status = 'blocked' then blocked_reason end) as blocked_reason,
        coalesce(sum(case when ${IS_STALLED} then due end), 0) as stalled,
        (select count(*) from (${FAILING_LANES}) l ${indexJoin("endpoints", "e", sql`e.key = l.endpoint_key`)}
         where e.state <> 'deleted') as failing_endpoints
      from (${LANE_BACKLOGS}) lane) totals`,
);
