import { hostname } from "node:os";
import type { Context } from "../../runtime/context.ts";
import {
  endLease,
  type HeartbeatRow,
  heartbeat,
  registerWorker,
  type WorkerIdentity,
} from "../../store/queries/workers.ts";
import { DatabaseClock } from "./database-clock.ts";

export const HEARTBEAT_INTERVAL_MS = { busy: 1_000, idle: 2_000 };
/** A statement counts as hung after the longer of this and `worker.lease`. */
const MIN_STATEMENT_TIMEOUT_MS = 5_000;
const MAX_BACKWARD_CLOCK_STEP_MS = 5_000;

export const SERVER_CHANGED = "The database was restarted, restored or failed over.";

/** `lost`: nothing more may be sent or stored. `stale`: the lease is valid, but cursors and cached times are not. */
export type Renewal =
  { kind: "renewed"; row: HeartbeatRow; hadExpired: boolean } | { kind: "lost" | "stale"; cause: string };

/** A worker's row in `worker_leases`, which covers all its lanes and roles. */
export class Lease {
  readonly identity: WorkerIdentity;
  readonly clock: DatabaseClock;
  readonly #context: Context;
  /** Monotonic times. */
  readonly #acquiredAt: number;
  #expiresAt: number;

  static async acquire(context: Context, worker: number): Promise<Lease> {
    const readAt = performance.now();
    const [row] = await context.db.run(
      registerWorker(worker, `${hostname()}:${process.pid}`, context.config.worker.lease),
    );
    const { now, serverIdentity } = row as NonNullable<typeof row>;
    const lease = new Lease(context, { worker, serverIdentity }, readAt);
    lease.clock.synchronize(now, readAt);
    return lease;
  }

  private constructor(context: Context, identity: WorkerIdentity, acquiredAt: number) {
    this.identity = identity;
    this.clock = new DatabaseClock(context.config.clock);
    this.#context = context;
    this.#acquiredAt = acquiredAt;
    this.#expiresAt = acquiredAt + context.config.worker.lease;
  }

  get isValid(): boolean {
    return performance.now() < this.#expiresAt;
  }

  /** `busyLanes` is -1 for a worker that takes no more lanes. */
  async renew(load: { busyLanes: number; inFlight: number }): Promise<Renewal> {
    const { db, config, notices } = this.#context;
    const leaseMs = config.worker.lease;
    const readAt = performance.now();
    const [row] = await db.run(heartbeat, {
      ...load,
      worker: this.identity.worker,
      leaseMs,
      peerTimeoutMs: 2 * HEARTBEAT_INTERVAL_MS.idle,
      problem: notices.getRecentErrors().join("\n") || null,
    });
    if (!row?.renewed) return { kind: "lost", cause: "The lease expired and another worker took over." };
    // Otherwise one hung connection would stall its work for as long as the other connections renew the lease.
    if (db.hasPendingRoutine(this.#acquiredAt, readAt - Math.max(leaseMs, MIN_STATEMENT_TIMEOUT_MS))) {
      this.release().catch(() => {});
      return { kind: "lost", cause: "The database has not responded to a statement for longer than the lease." };
    }
    const hadExpired = !this.isValid;
    this.#expiresAt = readAt + leaseMs;
    const correctionMs = this.clock.synchronize(row.now, readAt);
    if (row.serverIdentity !== this.identity.serverIdentity) return { kind: "stale", cause: SERVER_CHANGED };
    if (correctionMs < -MAX_BACKWARD_CLOCK_STEP_MS) {
      return { kind: "stale", cause: `The database's clock stepped back by ${Math.round(-correctionMs)} ms.` };
    }
    return { kind: "renewed", row, hadExpired };
  }

  async release(): Promise<void> {
    await this.#context.db.run(endLease(this.identity.worker));
  }
}
