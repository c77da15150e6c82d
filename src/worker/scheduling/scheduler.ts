import type { WorkerLimits } from "../../config/worker-limits.ts";
import type { FairnessKey } from "../../destinations/destination.ts";
import type { MonotonicClock } from "../../util/monotonic-clock.ts";
import { type Account, FairLimiter } from "./fair-limiter.ts";
import { StartBudget } from "./start-budget.ts";

/** Bytes are accounted in units of this size. */
const BYTES_PER_UNIT = 8_192;

export interface Waiter {
  /** Starts one request and returns true, or returns false if it no longer has one to start. */
  start(): boolean;
}

interface BytesRequest {
  units: number;
  grant(release: () => void): void;
}

/** One lane's registration with the scheduler. */
export interface Registration {
  readonly requests: Account<Waiter>;
  /** Opened for the lane's first large body. */
  bytes: Account<BytesRequest[]> | null;
}

/** Shares a worker's request starts, requests in flight and bytes in flight, by tenant and then by endpoint. */
export class Scheduler {
  readonly #clock: MonotonicClock;
  readonly #requests: FairLimiter<Waiter>;
  readonly #bytes: FairLimiter<BytesRequest[]>;
  readonly #budget = new StartBudget();
  #isDispatching = false;
  #isTickScheduled = false;
  /** Null unless `#onTick` also ran in the previous tick. */
  #tickStartedAt: number | null = null;

  constructor({ maxRequests, maxBytes }: Pick<WorkerLimits, "maxRequests" | "maxBytes">, clock: MonotonicClock) {
    this.#clock = clock;
    this.#requests = new FairLimiter(maxRequests);
    this.#bytes = new FairLimiter(Math.ceil(maxBytes / BYTES_PER_UNIT));
  }

  /** True if requests are waiting for the next tick's start budget. */
  get isBusy(): boolean {
    return this.#budget.isExhausted && this.#requests.hasEligibleAccount();
  }

  register(tenant: FairnessKey, waiter: Waiter): Registration {
    return { requests: this.#requests.openAccount(tenant, waiter), bytes: null };
  }

  /** Requests in flight must still be finished. Pending `acquireBytes` calls resolve at once and acquire nothing. */
  unregister({ requests, bytes }: Registration): void {
    this.#requests.closeAccount(requests);
    if (!bytes) return;
    this.#bytes.closeAccount(bytes);
    for (const { grant } of bytes.owner.splice(0)) grant(() => {});
  }

  /** `budget`: it starts in one of the next ticks. `capacity`: it starts only after other requests have finished. */
  getWaitReason({ requests }: Registration): "budget" | "capacity" | null {
    if (!this.#requests.isWaiting(requests)) return null;
    return this.#requests.isThrottled(requests) ? "capacity" : "budget";
  }

  /** Queues one call of `Waiter.start`, which may run before this returns. `isPriority` is for a lane that was idle. */
  requestStart({ requests }: Registration, isPriority: boolean): void {
    this.#requests.enqueue(requests, isPriority);
    this.dispatch();
  }

  /** Releases one request slot. The caller must call `dispatch` afterward, following any `requestStart` of its own. */
  finishRequest({ requests }: Registration): void {
    this.#requests.addUsage(requests, -1);
  }

  dispatch(): void {
    if (this.#isDispatching) return;
    this.#isDispatching = true;
    try {
      while (!this.#budget.isExhausted) {
        const account = this.#requests.select();
        if (!account) break;
        this.#start(account);
      }
    } finally {
      this.#isDispatching = false;
    }
  }

  /** Resolves with an idempotent function that releases the bytes. */
  acquireBytes(registration: Registration, byteCount: number): Promise<() => void> {
    registration.bytes ??= this.#bytes.openAccount(registration.requests.tenant.key, []);
    const { promise, resolve } = Promise.withResolvers<() => void>();
    registration.bytes.owner.push({ units: Math.ceil(byteCount / BYTES_PER_UNIT), grant: resolve });
    this.#bytes.enqueue(registration.bytes, false);
    this.#grantBytes();
    return promise;
  }

  #start(account: Account<Waiter>): void {
    this.#requests.addUsage(account, 1);
    if (account.owner.start()) {
      this.#budget.recordStart();
      this.#scheduleTick();
    } else {
      this.#requests.addUsage(account, -1);
    }
  }

  #scheduleTick(): void {
    if (this.#isTickScheduled) return;
    this.#isTickScheduled = true;
    this.#clock.setImmediate(this.#onTick);
  }

  readonly #onTick = (): void => {
    const now = this.#clock.now();
    this.#isTickScheduled = false;
    this.#budget.endTick(this.#tickStartedAt === null ? null : now - this.#tickStartedAt);
    if (this.#budget.isExhausted) this.#scheduleTick();
    else this.dispatch();
    this.#tickStartedAt = this.#isTickScheduled ? now : null;
  };

  #grantBytes(): void {
    for (let account = this.#bytes.select(); account; account = this.#bytes.select()) {
      const { units, grant } = account.owner.shift() as BytesRequest;
      this.#bytes.addUsage(account, units);
      if (account.owner.length > 0) this.#bytes.enqueue(account, false);
      grant(this.#createRelease(account, units));
    }
  }

  #createRelease(account: Account<BytesRequest[]>, units: number): () => void {
    let isReleased = false;
    return () => {
      if (isReleased) return;
      isReleased = true;
      this.#bytes.addUsage(account, -units);
      this.#grantBytes();
    };
  }
}
