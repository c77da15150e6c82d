import { indexJoin, inSubquery, NEVER, NOW } from "../sql/expressions.ts";
import { input } from "../sql/inputs.ts";
import { atomicQuery, type Query, routine } from "../sql/query.ts";
import { type RowOf, toColumnName } from "../sql/shape.ts";
import { raw, sql } from "../sql/sql.ts";
import { updateStep } from "../sql/steps.ts";
import { IS_LOCKED_LANE, lockLanes, TIMED } from "./enqueue.ts";
import { NEW_EVENT, type NewEvent, publishEvents } from "./publish.ts";
import { HAS_LEASE, lockLease, SERVER_IDENTITY, type WorkerIdentity } from "./workers.ts";

/**
 * `fence` is the fencing token, incremented by each claim. `version` is incremented by each wake-up, and
 * `queueGeneration` by each change that invalidates the owner's prefetch buffer.
 */
export const LANE_COUNTERS = { fence: "int", version: "int", queueGeneration: "int" } as const;

const LANE_VERSIONS = { endpointKey: "int", ...LANE_COUNTERS, revision: "int" } as const;

const BREAKER = {
  /** The endpoint's `settings.restarts` that this state belongs to. If the two differ, the breaker has been reset. */
  restarts: "int",
  failures: "int",
  failedDeliveries: "int",
  openedAt: "int?",
  probeAt: "int?",
  probes: "int",
  failingSince: "int?",
  retryAfterUntil: "int",
} as const;

/** The columns that a lane's owner saves unchanged, and that the next owner loads. */
export const LANE_STATE = { ...BREAKER, nextRequestAt: "int", blockedReason: "text?" } as const;

/** The values that other processes can change while a lane is owned. */
export type LaneVersions = RowOf<typeof LANE_VERSIONS>;

export type StoredBreaker = RowOf<typeof BREAKER>;

export interface LaneKey {
  laneKey: number;
}

/** Returns a row for each of `laneKeys` that the worker still owns. */
export const confirmLanes = routine<WorkerIdentity & { laneKeys: readonly LaneKey[] }>("confirm_lanes")((arg) =>
  atomicQuery(
    [arg.input("laneKeys", { laneKey: "int" })],
    { ...LANE_VERSIONS, isSameServer: "int" },
    sql`select l.endpoint_key, l.fence, l.version, l.queue_generation, e.revision,
          case when ${SERVER_IDENTITY} = ${arg.text("serverIdentity")} then 1 else 0 end as is_same_server
        from step.lane_keys k ${indexJoin("lanes", "l", sql`l.endpoint_key = k.lane_key`)}
        ${indexJoin("endpoints", "e", sql`e.key = l.endpoint_key`)}
        where l.owner + 0 = ${arg.int("worker")}`,
  ),
);

const SAVED_LANE = {
  laneKey: "int",
  ...LANE_COUNTERS,
  ...LANE_STATE,
  lowWatermarkId: "int",
  blockedUntil: "int",
  /** Set to release the lane: the time at which it next has work, or `NEVER`. */
  releaseUntil: "int?",
} as const;

export type SavedLane = RowOf<typeof SAVED_LANE>;

export interface SaveLanesArgs extends WorkerIdentity {
  saved: readonly SavedLane[];
  /** The notices of the breakers' changes. */
  newEvents: readonly NewEvent[];
}

/** A released lane stays due if it was woken after its owner last confirmed it, or if the server has changed. */
export const saveLanes = routine<SaveLanesArgs>("save_lanes")((arg) => {
  const worker = arg.int("worker");
  const isSameServer = sql`${SERVER_IDENTITY} = ${arg.text("serverIdentity")}`;
  const assignments = Object.keys(LANE_STATE)
    .map(toColumnName)
    .map((column) => [column, raw(`s.${column}`)]);
  return atomicQuery(
    [
      arg.input("saved", SAVED_LANE),
      arg.input("newEvents", NEW_EVENT),
      lockLease(worker),
      lockLanes(sql`select lane_key from step.saved where ${HAS_LEASE}`),
      updateStep({
        name: "updated",
        table: "lanes",
        set: {
          ...Object.fromEntries(assignments),
          blocked_until: sql`s.blocked_until`,
          low_watermark_id: sql`case when hooklane.lanes.queue_generation = s.queue_generation and ${isSameServer}
            then s.low_watermark_id else 0 end`,
          owner: sql`case when s.release_until is null then owner end`,
          due_at: sql`case when s.release_until is null then null
            when hooklane.lanes.version <> s.version or not (${isSameServer}) then ${NOW}
            else nullif(s.release_until, ${raw(NEVER)}) end`,
        },
        from: "saved s",
        where: sql`${IS_LOCKED_LANE} and endpoint_key = s.lane_key and owner = ${worker} and hooklane.lanes.fence = s.fence`,
      }),
      ...publishEvents(HAS_LEASE),
    ],
    { leased: "int" },
    sql`select count(*) as leased from step.lease`,
  );
});

/** Releases the lanes of `worker` that are not in `known`: their claim committed, but its response was lost. */
export function releaseUnknownLanes(worker: number, known: readonly LaneKey[]): Query<{ endpointKey: "int" }> {
  return atomicQuery(
    [
      input("known_lanes", { laneKey: "int" }, known),
      lockLanes(sql`select endpoint_key from hooklane.lanes
        where owner = ${worker} and endpoint_key not in (select lane_key from step.known_lanes)`),
      updateStep({
        name: "released",
        table: "lanes",
        set: { owner: null, due_at: NOW },
        where: sql`${IS_LOCKED_LANE} and owner = ${worker}`,
        returning: ["endpoint_key"],
      }),
    ],
    { endpointKey: "int" },
    sql`select endpoint_key from step.released`,
  );
}

/** Makes up to `limit` waiting retries due at `now`, each only once, and returns their number. */
export const advanceLaneRetries = routine<{ worker: number; laneKey: number; now: number; limit: number }>(
  "advance_lane_retries",
)((arg) => {
  const now = arg.int("now");
  const futureRetryIds = sql`select id from hooklane.queue
      where endpoint_key = ${arg.int("laneKey")} and kind = ${TIMED} and due_at > ${now}
        and planned_at is null and attempts > 0 and ${HAS_LEASE}
      order by due_at limit ${arg.int("limit")}`;
  return atomicQuery(
    [
      lockLease(arg.int("worker")),
      updateStep({
        name: "moved",
        table: "queue",
        set: { planned_at: sql`due_at`, due_at: now },
        where: inSubquery(sql`id`, futureRetryIds),
        returning: ["id"],
      }),
    ],
    { moved: "int" },
    sql`select count(*) as moved from step.moved`,
  );
});
