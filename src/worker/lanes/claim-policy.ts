import type { LaneStatus } from "./lane-state.ts";

/** A lane that must wait longer than this is released, and `drain` does not wait for it. */
const MAX_OWNED_WAIT_MS = 2_000;

/** A lane without work is kept this long, so that its next event needs no claim. */
const IDLE_TIMEOUT_MS = 5_000;
export const MAX_IDLE_LANES = 1_000;
/** How long a lane is served before a full worker, one with at least `maxBusyLanes` busy lanes, may preempt it. */
const TIME_SLICE_MS = 2_000;
/** A full worker preempts a lane at once if it must wait longer than this for its rate limit. */
const MAX_WAIT_IN_TIME_SLICE_MS = 100;
/** A new lane counts as starting for at most this long while its first page is read. */
const FIRST_FETCH_GRACE_MS = 100;
const MIN_CLAIM_SIZE = 8;
const MAX_CLAIM_SIZE = 256;
/** Lanes move to peers only above this multiple of the fair share, or they would move back and forth. */
const REBALANCE_THRESHOLD = 1.2;

/** The current time on the database's clock and on the monotonic one. */
export interface Times {
  database: number;
  monotonic: number;
}

export interface LaneSnapshot<Lane> {
  lane: Lane;
  tenant: string;
  status: LaneStatus;
}

export interface ClaimLimits {
  claimSize: number;
  /** Above the limit of requests in flight, so that a full worker always has lanes that it can release at once. */
  maxBusyLanes: number;
}

export function computeClaimLimits(maxRequests: number): ClaimLimits {
  const requestCount = Math.max(MIN_CLAIM_SIZE, maxRequests);
  const claimSize = Math.min(MAX_CLAIM_SIZE, requestCount);
  return { claimSize, maxBusyLanes: requestCount + 2 * claimSize };
}

/** How many lanes of each class the next claim may take. */
export interface ClaimCapacity {
  oldest: number;
  /** Round-robin among the tenants that have due lanes. */
  byTenant: number;
  priority: number;
}

/** Claims by tenant and by priority may exceed `maxBusyLanes`. `selectLanesToPreempt` then restores that limit. */
export function computeClaimCapacity(
  { claimSize, maxBusyLanes }: ClaimLimits,
  { busyCount, startingCount }: { busyCount: number; startingCount: number },
): ClaimCapacity {
  const getFreeCapacity = (extraClaims: number): number =>
    Math.max(0, Math.min(claimSize, maxBusyLanes + extraClaims * claimSize - busyCount));
  const isSaturated = startingCount > claimSize;
  return {
    oldest: isSaturated ? 0 : getFreeCapacity(0),
    byTenant: isSaturated ? 0 : getFreeCapacity(1),
    priority: getFreeCapacity(2),
  };
}

export function isBusy({ kind, inFlightCount, isInitialized, dueAt }: LaneStatus, now: Times): boolean {
  return inFlightCount > 0 || (kind !== "blocked" && (!isInitialized || dueAt <= now.database));
}

/**
 * True for a new lane that waits for its first page or for the worker's CPU time: claiming more would not help.
 * A lane that waits for its receiver or for capacity must not keep other lanes from being claimed.
 */
export function isStarting(status: LaneStatus, now: Times): boolean {
  if (status.lastActiveAt !== null || status.kind === "released") return false;
  const isFetching = !status.isInitialized && now.monotonic - status.claimedAt < FIRST_FETCH_GRACE_MS;
  return isFetching || status.waitReason === "budget";
}

/** Returns when the lane next has work. A wait for its rate limit counts only if it exceeds `MAX_OWNED_WAIT_MS`. */
export function getNextWorkAt({ dueAt, nextRequestAt }: LaneStatus, now: Times): number {
  return Math.max(dueAt, nextRequestAt > now.database + MAX_OWNED_WAIT_MS ? nextRequestAt : 0);
}

/** `idle`: it has no work, and may be kept for its next event. */
export function getReleaseDecision(status: LaneStatus, now: Times): "keep" | "idle" | "release" {
  if (!status.isIdle) return "keep";
  if (status.kind === "draining" || status.kind === "blocked") return "release";
  const maxWaitUntil = now.database + MAX_OWNED_WAIT_MS;
  if (!status.isInitialized || getNextWorkAt(status, now) <= maxWaitUntil) return "keep";
  // A blocked lane is released at once, because maintenance expires only the deliveries of lanes without an owner.
  const hasTimedOut = now.monotonic - (status.lastActiveAt ?? status.claimedAt) > IDLE_TIMEOUT_MS;
  return status.blockedUntil > maxWaitUntil || hasTimedOut ? "release" : "idle";
}

export interface Preemption<Lane> {
  lanes: Lane[];
  /** No lanes are claimed by tenant for these while the worker is full. `all` if no tenant has more than one lane. */
  saturatedTenants: ReadonlySet<string> | "all";
}

/** Selects the lanes that a full worker releases, from the tenants that own at least an equal share of `busy`. */
export function selectLanesToPreempt<Lane>(
  busy: readonly LaneSnapshot<Lane>[],
  { maxBusyLanes }: ClaimLimits,
  now: Times,
): Preemption<Lane> {
  const byTenant = Map.groupBy(busy, ({ tenant }) => tenant);
  const share = Math.floor(busy.length / byTenant.size);
  const saturated = [...byTenant].filter(([, lanes]) => lanes.length >= share);
  let excessCount = busy.length - maxBusyLanes;
  const shouldPreempt = ({ status }: LaneSnapshot<Lane>): boolean => {
    if (status.kind !== "active" || status.isPriority) return false;
    if (status.lastActiveAt !== null && now.monotonic - status.claimedAt > TIME_SLICE_MS) return true;
    if (status.isInitialized && status.nextRequestAt > now.database + MAX_WAIT_IN_TIME_SLICE_MS) return true;
    return status.waitReason === "capacity" && status.inFlightCount === 0 && excessCount-- > 0;
  };
  // The largest tenants and their newest lanes come first, so that the excess is taken from them.
  const candidates = saturated.sort(([, a], [, b]) => b.length - a.length).flatMap(([, lanes]) => lanes.reverse());
  return {
    lanes: candidates.filter(shouldPreempt).map(({ lane }) => lane),
    saturatedTenants: byTenant.size === busy.length ? "all" : new Set(saturated.map(([tenant]) => tenant)),
  };
}

export interface PeerLoad {
  peerCount: number;
  peerLaneCount: number;
}

/** Returns the lanes with a backlog that this worker owns beyond its share of all workers' busy lanes. */
export function selectLanesToRebalance<Lane>(busy: readonly LaneSnapshot<Lane>[], peers: PeerLoad): Lane[] {
  const share = Math.ceil((busy.length + peers.peerLaneCount) / (peers.peerCount + 1));
  if (busy.length <= share * REBALANCE_THRESHOLD) return [];
  const backlogged = busy.filter(({ status }) => status.hasBacklog);
  return backlogged.slice(0, busy.length - share).map(({ lane }) => lane);
}
