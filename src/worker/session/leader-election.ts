import type { Database } from "../../store/database.ts";
import { acquireRole, type Role, releaseRole } from "../../store/queries/workers.ts";

/** Runs a service while this worker is the leader for `role`. */
export class LeaderElection<Service extends { stop(): Promise<void> }> {
  readonly #db: Database;
  readonly #worker: number;
  readonly #role: Role;
  readonly #createService: () => Service;
  #service: Service | null = null;
  #isClosed = false;

  constructor(db: Database, worker: number, role: Role, createService: () => Service) {
    this.#db = db;
    this.#worker = worker;
    this.#role = role;
    this.#createService = createService;
  }

  /** Null unless this worker is the leader. */
  get service(): Service | null {
    return this.#service;
  }

  /** Takes the role if its leader has no lease, or if an earlier attempt committed without a response. */
  async campaign(leaderId: number | null, isLeaderAlive: boolean): Promise<void> {
    if (this.#service || this.#isClosed || (isLeaderAlive && leaderId !== this.#worker)) return;
    const acquired = await this.#db.run(acquireRole(this.#role, this.#worker, leaderId));
    if (acquired.length > 0 && !this.#isClosed) this.#service = this.#createService();
  }

  /** Stops the service, and lets another worker take the role at once. This worker may campaign again. */
  async release(): Promise<void> {
    if (await this.#stopService()) await this.#db.run(releaseRole(this.#role, this.#worker));
  }

  /** Like `release`, but ends campaigning. */
  resign(): Promise<void> {
    this.#isClosed = true;
    return this.release();
  }

  async stop(): Promise<void> {
    this.#isClosed = true;
    await this.#stopService();
  }

  /** Returns whether it was running. */
  async #stopService(): Promise<boolean> {
    const service = this.#service;
    this.#service = null;
    await service?.stop();
    return service !== null;
  }
}
