import { RoundRobinQueue } from "../util/round-robin-queue.ts";
import type { FairnessKey } from "./destination.ts";

/** Runs one task at a time, round-robin between tenants: a task waits for at most one task of each other tenant. */
export class FairMutex {
  readonly #waiters = new RoundRobinQueue<FairnessKey | undefined, () => void>();
  #isLocked = false;

  async runExclusive<Result>(tenant: FairnessKey | undefined, task: () => Promise<Result>): Promise<Result> {
    if (this.#isLocked) await new Promise<void>((resolve) => this.#waiters.push(tenant, resolve));
    this.#isLocked = true;
    try {
      return await task();
    } finally {
      const resolveNextWaiter = this.#waiters.shift();
      if (resolveNextWaiter) resolveNextWaiter();
      else this.#isLocked = false;
    }
  }
}
