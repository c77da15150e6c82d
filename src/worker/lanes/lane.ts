import type { EndpointConfigRow } from "../../domain/revision.ts";
import type { ClaimedLane } from "../../store/queries/lane-claims.ts";
import type { LaneVersions, SavedLane } from "../../store/queries/lanes.ts";
import type { QueuedDelivery } from "../../store/queries/pages.ts";
import type { MonotonicClock } from "../../util/monotonic-clock.ts";
import { computeTransitionWithoutRequest, isRetry, type Outcome } from "../recording/outcome.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";
import type { Registration, Waiter } from "../scheduling/scheduler.ts";
import type { Activator } from "./deferred-rows.ts";
import { type BreakerDependencies, type BreakerNotice, LaneBreaker } from "./lane-breaker.ts";
import { LaneQueue } from "./lane-queue.ts";
import { LaneSender, type SenderDependencies, type SenderOwner } from "./lane-sender.ts";
import type { ActiveState, BlockedState, LaneState, LaneStatus } from "./lane-state.ts";
import type { PageConsumer, PageReader } from "./page-reader.ts";
import type { Fetch, PrefetchBuffer } from "./prefetch-buffer.ts";
import { WakeupTimer } from "./wakeup-timer.ts";

/** A request may start for this long after the lane's versions were read, so a change takes effect within a second. */
const CONFIRMATION_TTL_MS = 900;
/** A lane rereads its whole queue this often, in case a restore has put rows behind its cursor. */
const RESCAN_INTERVAL_MS = 60_000;
const FETCH_ERROR_DELAY_MS = 250;

export interface LaneDependencies extends SenderDependencies, BreakerDependencies {
  timers: MonotonicClock;
  lease: { readonly isValid: boolean };
  pageReader: Pick<PageReader, "requestFetch" | "getPageSize">;
  activator: Activator;
  loadState(revision: number, row?: EndpointConfigRow): Promise<ActiveState | BlockedState>;
}

export interface LaneOwner {
  /** Asks the lease manager to read the lane's versions and call `confirm`. */
  requestConfirmation(lane: Lane): void;
  /** The lane may need to be saved or released. */
  onLaneChanged(lane: Lane): void;
}

/** One endpoint's queue, while this worker owns it. */
export class Lane implements Waiter, PageConsumer, SenderOwner {
  readonly key: number;
  readonly tenant: string;
  /** True if the lane was claimed as part of a backlog of due lanes. */
  readonly isBulk: boolean;
  readonly #dependencies: LaneDependencies;
  readonly #owner: LaneOwner;
  readonly #queue: LaneQueue;
  readonly #buffer: PrefetchBuffer;
  readonly #breaker: LaneBreaker;
  readonly #sender: LaneSender;
  readonly #registration: Registration;
  readonly #timer: WakeupTimer;
  readonly #claimedAt: number;
  #state: LaneState = { kind: "loading" };
  #versions: LaneVersions;
  #storedBlockedReason: string | null;
  /** Incremented by each change that invalidates the deliveries that are being prepared. */
  #generation = 0;
  #confirmedAt: number;
  #rescannedAt: number;
  #lastActiveAt: number | null = null;
  #pausedUntil = 0;
  #pageSize: number;
  /** The size of the last page, if that was full. */
  #fullPageSize: number | null = null;
  #isUpdateScheduled = false;
  /** Set when an idle lane gets work, and cleared by its next delivery. */
  #isPriority: boolean;

  /** `claimedAt` is the monotonic time at which the claim's statement began. */
  constructor(
    dependencies: LaneDependencies,
    owner: LaneOwner,
    claimed: ClaimedLane,
    { claimedAt, isPriority }: { claimedAt: number; isPriority: boolean },
  ) {
    const { endpointKey, tenant, fence, version, queueGeneration, revision } = claimed;
    this.key = endpointKey;
    this.tenant = tenant;
    this.#dependencies = dependencies;
    this.#owner = owner;
    this.#versions = { endpointKey, fence, version, queueGeneration, revision };
    this.#storedBlockedReason = claimed.blockedReason;
    this.#claimedAt = this.#confirmedAt = this.#rescannedAt = claimedAt;
    this.#isPriority = isPriority;
    this.isBulk = !isPriority;
    this.#timer = new WakeupTimer(dependencies.timers, () => this.update());
    this.#breaker = new LaneBreaker(dependencies, claimed, dependencies.clock.now(), () => this.#refetch());
    this.#queue = new LaneQueue(claimed, this.#breaker, dependencies.activator);
    this.#buffer = this.#queue.buffer;
    // Endpoints without a tenant are unrelated, so each is scheduled as a tenant of its own.
    this.#registration = dependencies.scheduler.register(tenant || endpointKey, this);
    const parts = { claimed, breaker: this.#breaker, queue: this.#queue, registration: this.#registration };
    this.#sender = new LaneSender(dependencies, this, parts);
    this.#pageSize = dependencies.pageReader.getPageSize(null, 0);
    void this.#load(revision, claimed);
  }

  get pageSize(): number {
    return this.#pageSize;
  }

  get isBatched(): boolean {
    return Boolean(this.#getConfig()?.settings.batch);
  }

  get state(): LaneState {
    return this.#state;
  }

  get hasRequestsInFlight(): boolean {
    return this.#sender.inFlightCount > 0;
  }

  /** True if the lane has state that differs from its row and may be stored now. */
  get needsSave(): boolean {
    const isUnblocked = this.#storedBlockedReason !== null && this.#state.kind === "active";
    return (this.#breaker.isDirty || isUnblocked) && !this.#breaker.hasPendingWrites;
  }

  getStatus(): LaneStatus {
    const config = this.#getConfig();
    return {
      kind: this.#state.kind,
      isIdle: this.#sender.isIdle && !this.#breaker.hasPendingWrites && !this.#queue.deferred.isRunning,
      isInitialized: config !== null && !this.#buffer.mayHaveTests,
      inFlightCount: this.#sender.inFlightCount,
      blockedUntil: config ? this.#queue.getBlockedUntil(config) : 0,
      dueAt: config ? this.#queue.getDueAt(config, this.#dependencies.clock.now()) : 0,
      nextRequestAt: this.#sender.flow.nextRequestAt,
      waitReason: this.#dependencies.scheduler.getWaitReason(this.#registration),
      hasBacklog: this.#buffer.hasBacklog,
      isPriority: this.#isPriority,
      claimedAt: this.#claimedAt,
      lastActiveAt: this.#lastActiveAt,
    };
  }

  /** True if every delivery up to `id` that is due has been recorded, though later ones may be in progress. */
  hasPassed(id: number, now: number): boolean {
    const config = this.#getConfig();
    if (!config || config.state === "deleted" || this.#breaker.hasPendingWrites) return false;
    return this.#queue.deferred.getNextRunAt(config) > now && this.#buffer.hasPassed(id, now);
  }

  /** `dueAt` is null to keep the lane. Otherwise it is the time from which the released lane can be claimed. */
  takeChanges(dueAt: number | null): { saved: SavedLane; notices: BreakerNotice[] } {
    const { fence, version, queueGeneration } = this.#versions;
    const { stored, notices } = this.#breaker.takeChanges();
    const state = this.#state;
    const config = this.#getConfig();
    if (state.kind === "blocked") this.#storedBlockedReason = state.reason;
    else if (config) this.#storedBlockedReason = null;
    const saved = {
      ...stored,
      laneKey: this.key,
      fence,
      version,
      queueGeneration,
      lowWatermarkId: this.#buffer.lowWatermarkId,
      nextRequestAt: Math.ceil(this.#sender.flow.nextRequestAt),
      blockedReason: this.#storedBlockedReason,
      blockedUntil: config ? Math.ceil(this.#queue.getBlockedUntil(config)) : 0,
      releaseUntil: dueAt === null ? null : Math.floor(dueAt),
    };
    return { saved, notices };
  }

  /** Returns the age of the last confirmation if the lane has only awaited responses for a second, and otherwise null. */
  getStalledConfirmationAge(now: number): number | null {
    const isStalled = this.#sender.inFlightCount > 0 && !this.#sender.isPreparing;
    return isStalled && now - (this.#lastActiveAt ?? now) > 1_000 ? now - this.#confirmedAt : null;
  }

  /** `readAt` is the monotonic time at which the statement that read `versions` began. */
  confirm(versions: LaneVersions, readAt: number): void {
    const previous = this.#versions;
    this.#versions = versions;
    this.#confirmedAt = readAt;
    if (versions.version !== previous.version) this.#markRowsAdded();
    const isQueueChanged = versions.queueGeneration !== previous.queueGeneration;
    if (isQueueChanged) this.#generation++;
    if (isQueueChanged || readAt - this.#rescannedAt >= RESCAN_INTERVAL_MS) {
      this.#rescannedAt = readAt;
      this.#buffer.reset();
      this.#queue.deferred.checkAllKeys();
    }
    if (versions.revision !== previous.revision) {
      this.#generation++;
      void this.#load(versions.revision);
    }
    this.update();
  }

  /** Returns false if the lane is about to be released. Otherwise `endRouting` must follow. */
  beginRouting(): boolean {
    if (this.#state.kind !== "active" && this.#state.kind !== "loading") return false;
    this.#buffer.beginRouting();
    return true;
  }

  endRouting(): void {
    this.#buffer.endRouting();
    this.notifyRowsAdded();
  }

  notifyRowsAdded(): void {
    this.#markRowsAdded();
    this.update();
  }

  /** Stops the lane from starting further requests. */
  drain(): void {
    const { kind } = this.#state;
    if (kind === "loading" || kind === "active") this.#state = { kind: "draining", config: this.#getConfig() };
    this.#owner.onLaneChanged(this);
  }

  /** Marks the lane as no longer owned by this worker. Responses that arrive later are discarded. */
  release(): void {
    if (this.#state.kind === "released") return;
    this.#state = { kind: "released" };
    this.#timer.clear();
    this.#sender.close();
    this.#dependencies.scheduler.unregister(this.#registration);
  }

  /** Schedules the lane's next action: a request start, a fetch or a timer. */
  update(): void {
    const state = this.#state;
    const { clock, scheduler, pageReader, recorder, lease } = this.#dependencies;
    if (state.kind !== "active" || !recorder.hasCapacity || !lease.isValid) return;
    const { config } = state;
    const now = clock.now();
    if (now >= this.#pausedUntil) {
      if (this.#countStartable(config, now) > 0) scheduler.requestStart(this.#registration, this.#isPriority);
      const hasWindowCapacity = this.#sender.flow.hasCapacity(this.#sender.inFlightCount, config.maxConcurrency);
      const minReadyCount = this.#queue.getMinReadyCount(config, now, hasWindowCapacity);
      const urgency = this.#buffer.getFetchUrgency(
        this.#queue.getFetchMode(config, now),
        now,
        this.#pageSize,
        minReadyCount,
      );
      if (urgency) pageReader.requestFetch(this, this.#isPriority ? "priority" : urgency);
      const { deferred } = this.#queue;
      if (!deferred.isRunning && deferred.getNextRunAt(config) <= now) void this.#activateDeferredRows(config, now);
    }
    const nextStartAt = Math.max(this.#queue.getDueAt(config, now), this.#sender.flow.nextRequestAt);
    this.#timer.set(Math.max(this.#pausedUntil, this.#buffer.mayHaveTests ? 0 : nextStartAt), now);
  }

  start(): boolean {
    const state = this.#state;
    const { clock, recorder, lease, timers } = this.#dependencies;
    if (state.kind !== "active" || !state.client || !recorder.hasCapacity || !lease.isValid) return false;
    const count = this.#countStartable(state.config, clock.now());
    if (count > 0) {
      const deliveries = this.#queue.getNextList(state.config).splice(0, count);
      this.#isPriority = false;
      this.#lastActiveAt = timers.now();
      this.#sender.start(deliveries, state.config, state.client, this.#generation);
    }
    this.update();
    return count > 0;
  }

  beginFetch(): Fetch | null {
    if (this.#state.kind !== "active" || this.#buffer.isFetching) return null;
    const now = this.#dependencies.clock.now();
    const mode = this.#queue.getFetchMode(this.#state.config, now);
    return this.#buffer.beginFetch(mode, now, this.#pageSize, this.#queue.deferred.activatedUntil);
  }

  finishFetch(rows: readonly QueuedDelivery[] | null): void {
    const { clock } = this.#dependencies;
    if (rows) this.#buffer.finishFetch(rows);
    else {
      this.#buffer.failFetch();
      this.#pausedUntil = clock.now() + FETCH_ERROR_DELAY_MS;
    }
    this.#fullPageSize = this.#buffer.lastPageWasFull ? this.#pageSize : null;
    this.#updatePageSize();
    this.update();
    if (this.#sender.isIdle) this.#owner.onLaneChanged(this);
  }

  maySend(generation: number): boolean {
    const isOwned = this.#state.kind !== "released" && this.#dependencies.lease.isValid;
    return isOwned && generation === this.#generation && this.#isConfirmed();
  }

  onRequestDone(unsent: readonly QueuedDelivery[], isLocalError: boolean): void {
    this.#lastActiveAt = this.#dependencies.timers.now();
    if (unsent.length > 0) this.#buffer.rewind(unsent);
    if (this.#sender.flow.window > this.#pageSize && !this.#buffer.isFetching) this.#updatePageSize();
    if (isLocalError) this.#pausedUntil = this.#dependencies.clock.now() + FETCH_ERROR_DELAY_MS;
    if (unsent.length > 0 || this.#breaker.isDirty) this.#owner.onLaneChanged(this);
    this.update();
  }

  scheduleUpdate(): void {
    if (this.#isUpdateScheduled) return;
    this.#isUpdateScheduled = true;
    queueMicrotask(() => {
      this.#isUpdateScheduled = false;
      this.update();
    });
  }

  onRecorded({ delivery, transition }: Outcome): void {
    const mayHaveMore = this.#queue.markRecorded(delivery as QueuedDelivery, transition);
    // The oldest delivery of an ordered lane, or the least-tried one for a probe, may no longer be in the buffer.
    if (isRetry(transition) && (this.#getConfig()?.settings.ordered === true || this.#breaker.isOpen))
      this.#buffer.rewind();
    if (this.#sender.isIdle) this.#owner.onLaneChanged(this);
    // Deferred, so that the rest of the recorder's batch is marked first.
    if (mayHaveMore) this.scheduleUpdate();
  }

  async #load(revision: number, row?: EndpointConfigRow): Promise<void> {
    if (this.#state.kind === "draining") this.#state = { kind: "draining", config: null };
    if (this.#state.kind === "draining" || this.#state.kind === "released") return;
    const loading: LaneState = { kind: "loading" };
    this.#state = loading;
    const loaded = await this.#dependencies.loadState(revision, row);
    if (this.#state !== loading) return;
    this.#state = loaded;
    if (loaded.kind === "active") {
      this.#breaker.applyConfig(loaded.config);
      this.#sender.flow.limitWait(this.#dependencies.clock.now(), loaded.config.settings.rateLimit);
    }
    this.#refetch();
  }

  #updatePageSize(): void {
    const windowSize = this.#sender.flow.window * (this.#getConfig()?.settings.batch?.maxEvents ?? 1);
    this.#pageSize = this.#dependencies.pageReader.getPageSize(this.#fullPageSize, windowSize);
  }

  #refetch(): void {
    this.#buffer.rewind();
    this.update();
    if (this.#state.kind !== "active" || this.needsSave) this.#owner.onLaneChanged(this);
  }

  #markRowsAdded(): void {
    const buffer = this.#buffer;
    const wasIdle = this.#sender.inFlightCount === 0 && !buffer.hasBacklog;
    this.#isPriority ||= wasIdle;
    buffer.markRowsAdded();
  }

  #getConfig(): EndpointConfig | null {
    return "config" in this.#state ? this.#state.config : null;
  }

  #isConfirmed(): boolean {
    if (this.#dependencies.timers.now() < this.#confirmedAt + CONFIRMATION_TTL_MS) return true;
    this.#owner.requestConfirmation(this);
    return false;
  }

  async #activateDeferredRows(config: EndpointConfig, now: number): Promise<void> {
    const { mayHaveParked } = this.#queue.deferred;
    await this.#queue.deferred.run(config, now);
    // An unparked row precedes the buffered ones of an ordered lane. A fetch follows even if nothing was activated: an
    // earlier statement may have activated a row that the fetch after it skipped as unrecorded.
    if (mayHaveParked && this.#getConfig()?.settings.ordered === true) this.#buffer.rewind();
    else this.#buffer.markTimedRowsAdded();
    this.update();
    this.#owner.onLaneChanged(this);
  }

  /** Ends the leading deliveries that need no request. Returns how many of the next list may start now. */
  #countStartable(config: EndpointConfig, now: number): number {
    const { recorder, timers } = this.#dependencies;
    for (let list = this.#queue.getNextList(config); list[0]; list = list.length > 0 ? list : this.#buffer.ready) {
      const transition = computeTransitionWithoutRequest(list[0], config, now);
      if (!transition) {
        const isTest = list === this.#buffer.tests;
        const mayStart = isTest
          ? this.#sender.inFlightCount < config.maxConcurrency
          : this.#sender.mayStart(config, now);
        const count = mayStart && !isTest ? this.#queue.countStartable(config, now) : Number(mayStart);
        return count > 0 && this.#isConfirmed() ? count : 0;
      }
      if (!recorder.hasSpareCapacity || !this.#isConfirmed()) return 0;
      this.#isPriority = false;
      this.#lastActiveAt = timers.now();
      this.#sender.enqueueOutcome(list.shift() as QueuedDelivery, config, transition);
    }
    return 0;
  }
}
