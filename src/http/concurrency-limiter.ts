import { RateLimitError } from "./rate-limits.ts";

/** Releases a request's slot. Further calls have no effect. */
export type ReleaseSlot = () => void;

export interface ConcurrencyLimits {
  /** Active requests of one tenant. */
  perTenant: number;
  /** At this many active requests of all tenants, only a tenant with no active request may start one. */
  shared: number;
  /** Active requests of all tenants. With the size limit of a response, this bounds the API's memory. */
  total: number;
  maxWaitingPerTenant: number;
  waitTimeoutMs: number;
}

export const DEFAULT_CONCURRENCY_LIMITS: ConcurrencyLimits = {
  perTenant: 8,
  shared: 32,
  total: 128,
  maxWaitingPerTenant: 100,
  waitTimeoutMs: 10_000,
};

interface TenantState {
  id: string;
  activeCount: number;
  /** The callbacks that start the waiting requests, in order of arrival. */
  waiters: Set<() => void>;
}

/** Limits the tenants' concurrent requests. A free slot goes to the waiting tenant with the fewest active requests. */
export class ConcurrencyLimiter {
  readonly #limits: ConcurrencyLimits;
  readonly #tenants = new Map<string, TenantState>();
  /** Least recently served first, which breaks ties round-robin. */
  readonly #waitingTenants = new Set<TenantState>();
  #activeCount = 0;

  constructor(limits: ConcurrencyLimits) {
    this.#limits = limits;
  }

  /** Rejects with `RATE_LIMITED` if the tenant's wait queue is full, or after `waitTimeoutMs`. */
  async acquire(tenantId: string): Promise<ReleaseSlot> {
    const tenant = this.#tenants.getOrInsertComputed(tenantId, (id) => ({ id, activeCount: 0, waiters: new Set() }));
    if (this.#canStart(tenant)) return this.#start(tenant);
    if (tenant.waiters.size >= this.#limits.maxWaitingPerTenant) throw this.#createLimitError();
    return new Promise((resolve, reject) => {
      const leaveQueue = (): void => {
        clearTimeout(timer);
        tenant.waiters.delete(startRequest);
        this.#waitingTenants.delete(tenant);
        if (tenant.waiters.size > 0) this.#waitingTenants.add(tenant);
      };
      const startRequest = (): void => {
        leaveQueue();
        resolve(this.#start(tenant));
      };
      const timer = setTimeout(() => {
        leaveQueue();
        this.#deleteIfIdle(tenant);
        reject(this.#createLimitError());
      }, this.#limits.waitTimeoutMs);
      tenant.waiters.add(startRequest);
      this.#waitingTenants.add(tenant);
    });
  }

  #canStart({ activeCount }: TenantState): boolean {
    const { perTenant, shared, total } = this.#limits;
    return activeCount < perTenant && this.#activeCount < (activeCount === 0 ? total : shared);
  }

  #start(tenant: TenantState): ReleaseSlot {
    tenant.activeCount++;
    this.#activeCount++;
    let isReleased = false;
    return () => {
      if (isReleased) return;
      isReleased = true;
      tenant.activeCount--;
      this.#activeCount--;
      this.#startWaiters();
      this.#deleteIfIdle(tenant);
    };
  }

  #startWaiters(): void {
    while (this.#waitingTenants.size > 0) {
      const next = this.#waitingTenants.values().reduce((a, b) => (b.activeCount < a.activeCount ? b : a));
      if (!this.#canStart(next)) return;
      next.waiters.values().next().value?.();
    }
  }

  #deleteIfIdle({ id, activeCount, waiters }: TenantState): void {
    if (activeCount === 0 && waiters.size === 0) this.#tenants.delete(id);
  }

  #createLimitError(): RateLimitError {
    const limit = `tenants.maxConcurrentRequests is ${this.#limits.perTenant}, and less while the server is busy`;
    return new RateLimitError(`Too many concurrent requests (${limit}).`, 1);
  }
}
