import { setTimeout as sleep } from "node:timers/promises";
import type { IdCipher } from "../../crypto/id-cipher.ts";
import type { Context } from "../../runtime/context.ts";
import type { LocalWorker } from "../../runtime/wakeups.ts";
import { type HeartbeatRow, releaseOrphanedLanes } from "../../store/queries/workers.ts";
import { PollingLoop } from "../../util/polling-loop.ts";
import { withTimeout } from "../../util/timeout.ts";
import { createExpiryTask } from "../maintenance/expiry.ts";
import { createMaintenanceTasks, Maintenance, type MaintenanceTask } from "../maintenance/maintenance.ts";
import type { OutcomeCounts } from "../recording/recorder.ts";
import { Router } from "../routing/router.ts";
import { createDeliveryPipeline, type DeliveryPipeline, type WorkerDependencies } from "./delivery-pipeline.ts";
import { drainDueWork } from "./drain.ts";
import { LeaderElection } from "./leader-election.ts";
import { HEARTBEAT_INTERVAL_MS, Lease, SERVER_CHANGED } from "./lease.ts";

/** How long a stopping session waits for the database, after its requests have ended. */
export const CLEANUP_TIMEOUT_MS = 5_000;
/** The part of `CLEANUP_TIMEOUT_MS` for recording results and releasing lanes. The rest is for ending the lease. */
const FLUSH_TIMEOUT_MS = 3_500;
const STOP_POLL_INTERVAL_MS = 2;

/** Called when the session must be replaced. If `kind` is `stale`, the listener must also call `stop`. */
export type SessionEndListener = (kind: "lost" | "stale", cause: string) => void;

/** A worker's activity under one lease. All its cursors and caches end with it. */
export class WorkerSession implements LocalWorker {
  readonly #context: Context;
  readonly #lease: Lease;
  readonly #onEnd: SessionEndListener;
  readonly #selectRouterAction: WorkerDependencies["selectRouterAction"];
  readonly #stopController = new AbortController();
  readonly #pipeline: DeliveryPipeline;
  readonly #tasks: MaintenanceTask[];
  readonly #routing: LeaderElection<Router>;
  readonly #maintenance: LeaderElection<Maintenance>;
  readonly #heartbeats: PollingLoop;
  readonly #heartbeatWaiters: (() => void)[] = [];
  #hasExpiredDeliveries = false;
  #drainCount = 0;
  #isPersistent = false;
  #areComponentsStopped = false;
  #resignation: Promise<unknown> | undefined;
  #stopping: Promise<void> | undefined;
  #abortRequestsAt = Number.POSITIVE_INFINITY;

  static async start(dependencies: WorkerDependencies, onEnd: SessionEndListener): Promise<WorkerSession> {
    const idCipher = await dependencies.context.loadIdCipher();
    const lease = await Lease.acquire(dependencies.context, dependencies.generateLeaseId());
    return new WorkerSession(dependencies, lease, idCipher, onEnd);
  }

  private constructor(dependencies: WorkerDependencies, lease: Lease, idCipher: IdCipher, onEnd: SessionEndListener) {
    const { context } = dependencies;
    const { db, notices } = context;
    const { worker } = lease.identity;
    this.#context = context;
    this.#lease = lease;
    this.#onEnd = onEnd;
    this.#selectRouterAction = dependencies.selectRouterAction;
    this.#pipeline = createDeliveryPipeline(dependencies, {
      lease,
      idCipher,
      stopSignal: this.#stopController.signal,
      onServerChanged: () => this.#markStale(SERVER_CHANGED),
    });
    const { lanes, recorder } = this.#pipeline;
    // A drain can add expired deliveries after the last heartbeat, so it always looks for them.
    this.#tasks = [
      createExpiryTask(context, recorder, () => this.#hasExpiredDeliveries || this.#drainCount > 0),
      ...createMaintenanceTasks(context),
    ];
    this.#routing = new LeaderElection(db, worker, "router", () => new Router(context, worker, lanes));
    this.#maintenance = new LeaderElection(db, worker, "maintenance", () => new Maintenance(this.#tasks, notices));
    this.#heartbeats = new PollingLoop("renewing the lease", notices, () => this.#sendHeartbeat());
  }

  get isRouter(): boolean {
    return this.#routing.service !== null;
  }

  get counts(): OutcomeCounts {
    return this.#pipeline.recorder.counts;
  }

  expectEvents(isCommitted: boolean): void {
    this.#routing.service?.expectEvents(isCommitted);
  }

  syncLanes(): void {
    this.#pipeline.lanes.syncNow();
  }

  /** Resolves once expired leases have been ended, and this worker has taken any vacant role. */
  waitForHeartbeat(): Promise<void> {
    if (this.#areComponentsStopped) return Promise.resolve();
    this.#heartbeats.wake();
    return new Promise((resolve) => this.#heartbeatWaiters.push(resolve));
  }

  /**
   * Makes the session listen for hints and campaign for the maintenance role. A worker that only drains does neither.
   */
  makePersistent(): void {
    const { signal } = this.#stopController;
    if (this.#isPersistent || signal.aborted) return;
    this.#isPersistent = true;
    const { db, config } = this.#context;
    const stopListening = db.store.hints?.listen((hint) =>
      hint === "events" ? this.expectEvents(false) : this.syncLanes(),
    );
    const stopFollowingClock = config.clock?.onAdvance(() => {
      this.syncLanes();
      this.#heartbeats.wake();
      this.#maintenance.service?.runNow();
    });
    signal.addEventListener("abort", () => {
      stopListening?.();
      stopFollowingClock?.();
    });
  }

  /** Returns true if it finished what was due before `signal` aborted or the session ended. */
  async drain(signal: AbortSignal): Promise<boolean> {
    this.#drainCount++;
    await this.waitForHeartbeat();
    return drainDueWork(
      { context: this.#context, pipeline: this.#pipeline, tasks: this.#tasks, getRouter: () => this.#routing.service },
      AbortSignal.any([signal, this.#stopController.signal]),
    ).finally(() => this.#drainCount--);
  }

  /** Releases the session's roles and starts no more requests. Never rejects. */
  async resign(): Promise<void> {
    this.#stopController.abort();
    this.#pipeline.lanes.drainAll(false);
    this.#resignation ??= Promise.all([this.#routing.resign(), this.#maintenance.resign()]).catch((error) =>
      this.#context.notices.reportError("stopping", error),
    );
    await this.#resignation;
  }

  /** Aborts the requests that are still in flight after `timeoutMs`. A further call can shorten that. Never rejects. */
  stop(timeoutMs: number): Promise<void> {
    this.#abortRequestsAt = Math.min(this.#abortRequestsAt, performance.now() + timeoutMs);
    this.#stopping ??= this.#shutDown();
    return this.#stopping;
  }

  async #shutDown(): Promise<void> {
    const { dispatcher } = this.#pipeline;
    const resigned = this.resign();
    await this.#waitUntil(() => dispatcher.inFlightCount === 0 || performance.now() >= this.#abortRequestsAt);
    await withTimeout(this.#cleanUp(resigned), CLEANUP_TIMEOUT_MS, () => {}).catch((error) =>
      this.#context.notices.reportError("stopping", error),
    );
    void this.#stopComponents();
  }

  async #cleanUp(resigned: Promise<void>): Promise<void> {
    const { db, wakeups } = this.#context;
    const { lanes, recorder, senders } = this.#pipeline;
    const flushDeadline = performance.now() + FLUSH_TIMEOUT_MS;
    await Promise.all([senders.close(), resigned]);
    // A batch that the router did not finish leaves its lanes pinned.
    lanes.unpinAll();
    lanes.drainAll(false);
    await this.#waitUntil(() => (lanes.isEmpty && recorder.isEmpty) || performance.now() >= flushDeadline);
    await this.#stopComponents();
    await this.#lease.release();
    if (lanes.isEmpty && !lanes.mayOwnUnknownLanes) return;
    await db.run(releaseOrphanedLanes);
    wakeups.notifyLanesChanged();
  }

  async #waitUntil(isDone: () => boolean): Promise<void> {
    const { dispatcher, recorder } = this.#pipeline;
    while (!isDone() && !this.#areComponentsStopped) {
      if (dispatcher.inFlightCount === 0) recorder.flush();
      await sleep(STOP_POLL_INTERVAL_MS);
    }
  }

  async #sendHeartbeat(): Promise<number> {
    const { lanes, dispatcher } = this.#pipeline;
    const waiterCount = this.#heartbeatWaiters.length;
    const busyLanes = this.#stopController.signal.aborted ? -1 : lanes.countBusyLanes();
    const renewal = await this.#lease.renew({ busyLanes, inFlight: dispatcher.inFlightCount });
    if (renewal.kind === "renewed") await this.#applyHeartbeat(renewal.row, renewal.hadExpired);
    else if (renewal.kind === "stale") this.#markStale(renewal.cause);
    else this.#abandon(renewal.cause);
    for (const resolve of this.#heartbeatWaiters.splice(0, waiterCount)) resolve();
    const intervalMs = busyLanes > 0 ? HEARTBEAT_INTERVAL_MS.busy : HEARTBEAT_INTERVAL_MS.idle;
    return Math.min(this.#context.config.worker.lease / 4, intervalMs);
  }

  async #applyHeartbeat(row: HeartbeatRow, hadLeaseExpired: boolean): Promise<void> {
    const { db, wakeups } = this.#context;
    const { lanes } = this.#pipeline;
    if (hadLeaseExpired) lanes.syncNow();
    if (row.orphanCount > 0) {
      await db.run(releaseOrphanedLanes);
      wakeups.notifyLanesChanged();
    }
    this.#hasExpiredDeliveries = row.hasExpiredDeliveries > 0;
    await this.#updateRouterRole(row);
    if (this.#isPersistent) await this.#maintenance.campaign(row.maintenanceId, row.isMaintenanceAlive > 0);
    if (row.peerCount > 0) lanes.rebalance(row);
  }

  async #updateRouterRole({ routerId, isRouterAlive, peerCount }: HeartbeatRow): Promise<void> {
    // The stored leader is this worker if a statement that took or released the role has failed.
    const isStoredLeader = routerId === this.#lease.identity.worker;
    const isVacant = isRouterAlive === 0 || isStoredLeader;
    const action = this.#selectRouterAction({
      isRouter: this.isRouter || isStoredLeader,
      isVacant,
      isDraining: this.#drainCount > 0,
      peerCount,
    });
    if (action === "skip") return;
    await this.#routing.campaign(routerId, isRouterAlive > 0);
    if (action !== "release") return;
    // A batch that the router did not finish leaves its lanes pinned.
    await this.#routing.release().finally(() => this.#pipeline.lanes.unpinAll());
  }

  #markStale(cause: string): void {
    if (this.#stopController.signal.aborted) return;
    this.#stopController.abort();
    this.#pipeline.lanes.drainAll(true);
    this.#onEnd("stale", cause);
  }

  /** Stops the session after its lease is lost, without sending or storing anything more. */
  #abandon(cause: string): void {
    const wasStopping = this.#stopController.signal.aborted;
    this.#stopController.abort();
    void this.#stopComponents();
    void this.#pipeline.senders.close();
    if (!wasStopping) this.#onEnd("lost", cause);
  }

  async #stopComponents(): Promise<void> {
    const { lanes, recorder, breakerWriter } = this.#pipeline;
    this.#areComponentsStopped = true;
    for (const resolve of this.#heartbeatWaiters.splice(0)) resolve();
    const components = [lanes, recorder, breakerWriter, this.#routing, this.#maintenance, this.#heartbeats];
    await Promise.all(components.map((component) => component.stop()));
  }
}
