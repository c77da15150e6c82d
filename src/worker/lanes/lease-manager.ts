import type { Context } from "../../runtime/context.ts";
import { confirmLanes, releaseUnknownLanes } from "../../store/queries/lanes.ts";
import type { WorkerIdentity } from "../../store/queries/workers.ts";
import { PollingLoop } from "../../util/polling-loop.ts";
import {
  type ClaimCapacity,
  type ClaimLimits,
  computeClaimLimits,
  getNextWorkAt,
  type PeerLoad,
  type Preemption,
  selectLanesToPreempt,
  selectLanesToRebalance,
  type Times,
} from "./claim-policy.ts";
import { Lane, type LaneDependencies, type LaneOwner } from "./lane.ts";
import { LaneClaimer, type LaneReference } from "./lane-claimer.ts";
import { LaneSaver } from "./lane-saver.ts";
import { OwnedLanes } from "./owned-lanes.ts";
import type { PageReader } from "./page-reader.ts";

/** While any lane is busy, all are reviewed and confirmed this often. An idle worker uses `worker.poll`. */
const REVIEW_INTERVAL_MS = 300;
const FULL_WORKER_INTERVAL_MS = 100;
const SAVE_DELAY_MS = 20;
/** Lanes that only await responses are confirmed at this age, and at most this many at a time. */
const STALLED_CONFIRMATION = { ageMs: 2_000, maxLanes: 1_000 };
/** How long a lane that was released for rebalancing is left to the other workers. */
const REBALANCE_DELAY_MS = 1_500;

export interface LeaseManagerDependencies extends LaneDependencies {
  context: Context;
  identity: WorkerIdentity;
  pageReader: PageReader;
  maxRequests: number;
  onServerChanged(): void;
}

/** Claims lanes, confirms them and releases them. One loop does all three, so they never race each other. */
export class LaneLeaseManager implements LaneOwner {
  readonly #dependencies: LeaseManagerDependencies;
  readonly #limits: ClaimLimits;
  readonly #lanes = new OwnedLanes();
  readonly #claimer: LaneClaimer;
  readonly #saver: LaneSaver;
  readonly #loop: PollingLoop;
  readonly #unconfirmed = new Set<Lane>();
  readonly #rebalanced = new WeakSet<Lane>();
  readonly #drainChecks: { lastId: number; resolve(isDrained: boolean): void }[] = [];
  /** `stale`: it is stopping because the database was replaced or its clock stepped back. */
  #phase: "running" | "stopping" | "stale" | "stopped" = "running";
  #saturatedTenants: Preemption<Lane>["saturatedTenants"] | null = null;
  /** Set permanently once a claim has failed, since it may still commit. */
  #mayOwnUnknownLanes = false;
  #needsConfirmation = false;
  /** Monotonic times. */
  #reviewAt = 0;
  #claimAt = 0;
  /** The database time by which the lanes that were preempted during a short wait are due again. */
  #preemptedDueAt = 0;

  constructor(dependencies: LeaseManagerDependencies) {
    const { context, identity, maxRequests } = dependencies;
    this.#dependencies = dependencies;
    this.#limits = computeClaimLimits(maxRequests);
    this.#claimer = new LaneClaimer(context.db, identity);
    this.#saver = new LaneSaver(context, identity);
    this.#loop = new PollingLoop("leasing lanes", context.notices, () => this.#sync());
  }

  get isEmpty(): boolean {
    return this.#lanes.size === 0 && this.#saver.isEmpty;
  }

  get mayOwnUnknownLanes(): boolean {
    return this.#mayOwnUnknownLanes;
  }

  countBusyLanes(): number {
    return this.#lanes.countBusyLanes(this.#getTimes());
  }

  requestConfirmation(lane: Lane): void {
    this.#unconfirmed.add(lane);
    this.#loop.wake();
  }

  onLaneChanged(lane: Lane): void {
    this.#lanes.markChanged(lane);
    this.#loop.wake(this.#phase === "running" ? SAVE_DELAY_MS : 0);
  }

  /** Confirms the owned lanes and claims due ones at once. */
  syncNow(): void {
    this.#needsConfirmation = true;
    this.#claimAt = 0;
    this.#loop.wake();
  }

  updateAll(): void {
    for (const lane of this.#lanes.values()) lane.update();
  }

  pin(key: number): boolean {
    return this.#lanes.pin(key);
  }

  unpinAll(): void {
    this.#lanes.unpinAll();
  }

  notifyLanesReady(lanes: Iterable<LaneReference>): void {
    const references = [...lanes];
    for (const { key } of references) this.#lanes.get(key)?.notifyRowsAdded();
    this.#claimer.prioritize(references);
    this.#claimAt = 0;
    this.#loop.wake();
  }

  rebalance(peers: PeerLoad): void {
    for (const lane of selectLanesToRebalance(this.#lanes.getBusyLanes(this.#getTimes()), peers)) {
      this.#rebalanced.add(lane);
      lane.drain();
    }
  }

  /** Resolves with true if every due delivery up to `lastId` is done, or cannot be served by this worker. */
  async isDrained(lastId: number): Promise<boolean> {
    if (this.#phase !== "running" || !this.#lanes.isDrained(lastId, this.#getTimes())) return false;
    for (const lane of this.#lanes.values()) this.#unconfirmed.add(lane);
    this.syncNow();
    return new Promise((resolve) => this.#drainChecks.push({ lastId, resolve }));
  }

  /** Stops claiming lanes and starting requests, and releases each lane once its results are recorded. */
  drainAll(isStale: boolean): void {
    if (this.#phase === "running") this.#phase = isStale ? "stale" : "stopping";
    this.#mayOwnUnknownLanes ||= isStale;
    this.#reviewAt = 0;
    for (const lane of this.#lanes.values()) lane.drain();
    this.#loop.wake();
  }

  /** Discards the lanes' local state without saving or releasing them in the database. */
  stop(): Promise<void> {
    this.#phase = "stopped";
    for (const lane of this.#lanes.values()) lane.release();
    for (const { resolve } of this.#drainChecks.splice(0)) resolve(false);
    return this.#loop.stop();
  }

  #getTimes(): Times {
    return { database: this.#dependencies.clock.now(), monotonic: this.#dependencies.timers.now() };
  }

  async #sync(): Promise<number> {
    const { timers, clock } = this.#dependencies;
    const drainCheckCount = this.#drainChecks.length;
    // Until a failed save is stored, it is unknown who owns its lanes, so nothing else may run.
    await this.#saver.flush(clock.now());
    const isReviewDue = timers.now() >= this.#reviewAt;
    if (isReviewDue) this.#review();
    await this.#claimPriorityLanes();
    await this.#saveChangedLanes();
    await this.#claimPriorityLanes();
    await this.#confirm();
    await this.#claimPriorityLanes();
    if (isReviewDue && this.#mayOwnUnknownLanes) await this.#releaseUnknownLanes();
    const arePreemptedLanesDue = clock.now() >= this.#preemptedDueAt;
    const hasClaimedAll = this.#phase === "running" && timers.now() >= this.#claimAt && (await this.#claim());

    for (const { lastId, resolve } of this.#drainChecks.splice(0, drainCheckCount)) {
      resolve(hasClaimedAll && arePreemptedLanesDue && this.#lanes.isDrained(lastId, this.#getTimes()));
    }
    return Math.min(this.#reviewAt, this.#phase === "running" ? this.#claimAt : Infinity) - timers.now();
  }

  #review(): void {
    const now = this.#getTimes();
    const busyCount = this.#lanes.countBusyLanes(now);
    const isFull = busyCount >= this.#limits.maxBusyLanes;
    const preemption = isFull ? selectLanesToPreempt(this.#lanes.getBusyLanes(now), this.#limits, now) : null;
    this.#saturatedTenants = preemption?.saturatedTenants ?? null;
    for (const lane of preemption?.lanes ?? []) lane.drain();
    this.#lanes.markForReview();
    this.#needsConfirmation = true;
    this.#reviewAt =
      now.monotonic + (busyCount > 0 ? REVIEW_INTERVAL_MS : this.#dependencies.context.config.worker.poll);
  }

  #scheduleReview(withinMs: number): void {
    this.#reviewAt = Math.min(this.#reviewAt, this.#dependencies.timers.now() + withinMs);
  }

  async #saveChangedLanes(): Promise<void> {
    const now = this.#getTimes();
    const { released, kept } = this.#lanes.collectChanged(now);
    for (const lane of kept) this.#saver.add(lane.takeChanges(null));
    for (const lane of released) {
      this.#saver.add(lane.takeChanges(this.#planRelease(lane, now)));
      this.#lanes.delete(lane);
    }
    this.#dependencies.pageReader.busyLaneCount = this.#lanes.busyCount;
    await this.#saver.flush(now.database);
  }

  /** Returns the time from which `lane` can be claimed again. */
  #planRelease(lane: Lane, now: Times): number {
    const { state } = lane;
    if (state.kind === "blocked") {
      // It stays due, so that a worker with the missing key or function takes it over at once.
      const retryAt = now.database + state.retryDelayMs;
      return this.#claimer.avoid(lane.key, retryAt) ? now.database : retryAt;
    }
    if (this.#rebalanced.has(lane)) this.#claimer.avoid(lane.key, now.database + REBALANCE_DELAY_MS);
    const status = lane.getStatus();
    if (!status.isInitialized || this.#phase === "stale") return now.database;
    const workAt = Math.max(getNextWorkAt(status, now), now.database);
    // After a stop a short wait is not stored in `due_at`, so that the next `drain` finds the lane.
    if (this.#phase !== "running") return workAt;
    if (workAt === now.database) this.#preemptedDueAt = Math.max(this.#preemptedDueAt, status.nextRequestAt);
    return Math.max(workAt, status.nextRequestAt);
  }

  async #confirm(): Promise<void> {
    const { context, identity, timers, onServerChanged } = this.#dependencies;
    const readAt = timers.now();
    if (this.#unconfirmed.size > 0) this.#scheduleReview(REVIEW_INTERVAL_MS);
    if (this.#needsConfirmation) this.#addLanesToConfirm(readAt);
    this.#needsConfirmation = false;
    const lanes = [...this.#unconfirmed].filter(({ state }) => state.kind !== "released");
    const rows =
      lanes.length > 0 ? await context.db.run(confirmLanes, { ...identity, laneKeys: lanes.map(toLaneKey) }) : [];
    // A lane that called `requestConfirmation` during the statement, and was not part of it, calls it again when it is
    // updated below.
    const requested = [...this.#unconfirmed];
    this.#unconfirmed.clear();
    if (rows.some(({ isSameServer }) => !isSameServer)) return onServerChanged();
    const versionsByKey = new Map(rows.map((row) => [row.endpointKey, row]));
    for (const lane of lanes) {
      const versions = versionsByKey.get(lane.key);
      if (versions) lane.confirm(versions, readAt);
      else this.#lanes.delete(lane);
    }
    for (const lane of requested) if (!versionsByKey.has(lane.key)) lane.update();
  }

  #addLanesToConfirm(now: number): void {
    let stalledCount = 0;
    for (const lane of this.#lanes.values()) {
      const ageMs = lane.getStalledConfirmationAge(now);
      const isDue =
        ageMs === null || (ageMs > STALLED_CONFIRMATION.ageMs && stalledCount++ < STALLED_CONFIRMATION.maxLanes);
      if (isDue) this.#unconfirmed.add(lane);
    }
  }

  async #releaseUnknownLanes(): Promise<void> {
    const { context, identity } = this.#dependencies;
    const knownKeys = this.#lanes.values().map(toLaneKey).toArray();
    const released = await context.db.run(releaseUnknownLanes(identity.worker, knownKeys));
    if (released.length > 0) context.wakeups.notifyLanesChanged();
  }

  /** Returns true if no further lane was due. */
  async #claim(): Promise<boolean> {
    const now = this.#getTimes();
    const capacity = this.#lanes.getClaimCapacity(this.#limits, now);
    const isFull = this.#lanes.busyCount >= this.#limits.maxBusyLanes;
    const retryMs = isFull ? FULL_WORKER_INTERVAL_MS : SAVE_DELAY_MS;
    this.#claimAt = now.monotonic + (capacity.oldest > 0 ? this.#dependencies.context.config.worker.poll : retryMs);
    if (isFull) this.#scheduleReview(FULL_WORKER_INTERVAL_MS);
    const isComplete = await this.#addClaimedLanes(capacity, isFull ? (this.#saturatedTenants ?? "all") : null, now);
    if (capacity.oldest > 0 && !isComplete) this.#claimAt = 0;
    return isComplete;
  }

  /** Runs between the other statements, which are slow while thousands of lanes are due. */
  async #claimPriorityLanes(): Promise<void> {
    if (this.#phase !== "running" || !this.#claimer.needsPriorityClaim) return;
    const now = this.#getTimes();
    const { priority } = this.#lanes.getClaimCapacity(this.#limits, now);
    await this.#addClaimedLanes({ oldest: 0, byTenant: 0, priority }, null, now);
  }

  async #addClaimedLanes(
    capacity: ClaimCapacity,
    saturatedTenants: Preemption<Lane>["saturatedTenants"] | null,
    now: Times,
  ): Promise<boolean> {
    const { lanes, isComplete } = await this.#claimer.claim(capacity, saturatedTenants, now.database).catch((error) => {
      this.#mayOwnUnknownLanes = true;
      this.#reviewAt = 0;
      throw error;
    });
    if (this.#phase === "stopped") return false;
    this.#dependencies.pageReader.busyLaneCount = this.#lanes.busyCount + lanes.length;
    for (const { row, isPriority } of lanes) {
      const lane = new Lane(this.#dependencies, this, row, { claimedAt: now.monotonic, isPriority });
      this.#lanes.add(lane);
      if (this.#phase !== "running") lane.drain();
    }
    if (lanes.length > 0) this.#scheduleReview(REVIEW_INTERVAL_MS);
    return isComplete;
  }
}

function toLaneKey({ key }: Lane): { laneKey: number } {
  return { laneKey: key };
}
