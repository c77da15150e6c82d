import { HooklaneError } from "../../../../api/errors.ts";
import { withTimeout } from "../../../../util/timeout.ts";

/** The time for which a pool waits for a free connection. */
const WAIT_TIMEOUT_MS = 30_000;

interface ShardUsage {
  inFlight: number;
  waiters: Set<() => void>;
}

/**
 * Divides one pool among shards. The statements of a shard block while its node hangs or its schema moves, and would
 * collect every connection. So a shard gets another only while more connections are free than it already has.
 */
export class ConnectionShares {
  readonly #usages = new Map<string, ShardUsage>();
  readonly #waitTimeoutMs: number;
  #freeCount: number;

  constructor(poolSize: number, waitTimeoutMs = WAIT_TIMEOUT_MS) {
    this.#freeCount = poolSize;
    this.#waitTimeoutMs = waitTimeoutMs;
  }

  async run<Result>(schema: string, operation: () => Promise<Result>): Promise<Result> {
    const usage = this.#usages.getOrInsertComputed(schema, () => ({ inFlight: 0, waiters: new Set() }));
    if (!this.#tryAcquire(usage)) await this.#waitForConnection(schema, usage);
    try {
      return await operation();
    } finally {
      usage.inFlight--;
      this.#freeCount++;
      this.#startWaiters();
    }
  }

  #tryAcquire(usage: ShardUsage): boolean {
    if (usage.inFlight > 0 && usage.inFlight >= this.#freeCount) return false;
    usage.inFlight++;
    this.#freeCount--;
    return true;
  }

  #waitForConnection(schema: string, { waiters }: ShardUsage): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    waiters.add(resolve);
    return withTimeout(promise, this.#waitTimeoutMs, () => {
      if (!waiters.delete(resolve)) return;
      throw new HooklaneError(
        "DATABASE_UNAVAILABLE",
        `The statements of the shard "${schema}" did not finish within ${this.#waitTimeoutMs} ms. Check that its Citus node responds, or raise the pool size.`,
      );
    });
  }

  #startWaiters(): void {
    for (const usage of this.#usages.values()) {
      for (const start of usage.waiters) {
        if (!this.#tryAcquire(usage)) break;
        usage.waiters.delete(start);
        start();
      }
    }
  }
}
