import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { DrainResult } from "../api/hooklane.ts";
import type { Config } from "../config/config.ts";
import { getWorkerLimits } from "../config/worker-limits.ts";
import { ConnectionUsage } from "../destinations/http/connection-usage.ts";
import type { Context } from "../runtime/context.ts";
import { runDetached } from "../util/async-context.ts";
import { SYSTEM_CLOCK } from "../util/monotonic-clock.ts";
import { createMutex } from "../util/mutex.ts";
import { withTimeout } from "../util/timeout.ts";
import type { OutcomeCounts } from "./recording/recorder.ts";
import { Scheduler } from "./scheduling/scheduler.ts";
import type { WorkerDependencies, WorkerResources } from "./session/delivery-pipeline.ts";
import { CLEANUP_TIMEOUT_MS, WorkerSession } from "./session/worker-session.ts";

const DEFAULT_STOP_TIMEOUT_MS = 30_000;
const RESTART_DELAY_MS = 1_000;

export type WorkerControl = Pick<Worker, "isStarted" | "start" | "stop" | "drain">;

export function createWorkerResources(config: Config): WorkerResources {
  const limits = getWorkerLimits(config);
  return {
    limits,
    scheduler: new Scheduler(limits, SYSTEM_CLOCK),
    connectionUsage: new ConnectionUsage(),
    generateLeaseId: () => randomInt(1, 2 ** 48 - 1),
    selectRouterAction: () => "campaign",
  };
}

/** Keeps a session running while the worker is started or draining. */
export class Worker {
  readonly #dependencies: WorkerDependencies;
  readonly #mutex = createMutex();
  /** Sessions that have been replaced and are still finishing their requests. */
  readonly #staleSessions = new Set<WorkerSession>();
  #session: WorkerSession | null = null;
  #isStarted = false;
  #drainCount = 0;

  constructor(context: Context, resources: WorkerResources = createWorkerResources(context.config)) {
    this.#dependencies = { ...resources, context };
  }

  get isStarted(): boolean {
    return this.#isStarted;
  }

  start(): Promise<void> {
    return this.#runExclusive(async () => {
      const session = await this.#ensureSession();
      this.#isStarted = true;
      session.makePersistent();
      await withTimeout(session.waitForHeartbeat(), CLEANUP_TIMEOUT_MS, () => {});
    });
  }

  stop(timeoutMs = DEFAULT_STOP_TIMEOUT_MS): Promise<void> {
    return this.#runExclusive(() => {
      this.#isStarted = false;
      return this.#stopSessions(timeoutMs);
    });
  }

  /** Reserves part of `timeoutMs` for requests to finish, and for recording results and releasing lanes. */
  async drain(timeoutMs: number): Promise<DrainResult> {
    const deadline = performance.now() + timeoutMs;
    const cleanupMs = Math.min(timeoutMs / 4, 1_000);
    const requestMs = Math.min(timeoutMs / 4, this.#dependencies.context.config.timeout);
    const getRemainingMs = (): number => deadline - performance.now();
    const controller = new AbortController();
    const counters: { counts: OutcomeCounts; initial: OutcomeCounts }[] = [];
    const drainSessions = async (): Promise<boolean> => {
      for (;;) {
        const session = await this.#runExclusive(() => this.#ensureSession());
        counters.push({ counts: session.counts, initial: { ...session.counts } });
        const isComplete = await session.drain(controller.signal);
        // A session that became stale is replaced, and the drain continues with its successor.
        if (isComplete || controller.signal.aborted || !this.#staleSessions.has(session)) return isComplete;
        await session.stop(DEFAULT_STOP_TIMEOUT_MS);
        if (controller.signal.aborted) return false;
      }
    };
    let complete = false;
    this.#drainCount++;
    try {
      const workMs = getRemainingMs() - requestMs - cleanupMs;
      if (timeoutMs > 0) complete = await withTimeout(runDetached(drainSessions), workMs, () => false);
    } finally {
      controller.abort();
      this.#drainCount--;
      const stopTimeoutMs = Math.min(DEFAULT_STOP_TIMEOUT_MS, getRemainingMs() - cleanupMs);
      const stopped = this.#runExclusive(async () => {
        if (!this.#isStarted && this.#drainCount === 0) await this.#stopSessions(stopTimeoutMs);
      });
      await withTimeout(stopped, getRemainingMs() - cleanupMs / 10, () => {});
    }
    const sum = (name: keyof OutcomeCounts): number =>
      counters.reduce((total, { counts, initial }) => total + counts[name] - initial[name], 0);
    return { complete, delivered: sum("delivered"), retried: sum("retried"), failed: sum("failed") };
  }

  #runExclusive<Result>(operation: () => Promise<Result>): Promise<Result> {
    return this.#mutex(() => runDetached(operation));
  }

  async #ensureSession(): Promise<WorkerSession> {
    if (this.#session) return this.#session;
    await this.#dependencies.context.db.requireCurrentSchema();
    const session: WorkerSession = await WorkerSession.start(
      this.#dependencies,
      (kind, cause) => void this.#replaceSession(session, kind, cause),
    );
    this.#setSession(session);
    return session;
  }

  async #stopSessions(timeoutMs: number): Promise<void> {
    const sessions = [this.#session, ...this.#staleSessions];
    this.#setSession(null);
    await Promise.all(sessions.map((session) => session?.stop(timeoutMs)));
  }

  async #replaceSession(session: WorkerSession, kind: "lost" | "stale", cause: string): Promise<void> {
    const { notices, config } = this.#dependencies.context;
    const message = `${cause} The worker is acquiring a new lease.`;
    this.#setSession(null);
    if (kind === "lost") {
      notices.reportError("renewing the lease", new Error(message));
    } else {
      config.logger.warn({}, message);
      this.#staleSessions.add(session);
      void session.stop(DEFAULT_STOP_TIMEOUT_MS).then(() => this.#staleSessions.delete(session));
      await withTimeout(session.resign(), RESTART_DELAY_MS, () => {});
    }
    while (this.#isStarted) {
      try {
        return await this.#runExclusive(async () => {
          if (this.#isStarted) (await this.#ensureSession()).makePersistent();
        });
      } catch (error) {
        notices.reportError("acquiring a lease", error);
        await sleep(RESTART_DELAY_MS);
      }
    }
  }

  #setSession(session: WorkerSession | null): void {
    this.#session = this.#dependencies.context.wakeups.worker = session;
  }
}
