import type { HooklaneError } from "../api/errors.ts";
import type { DrainResult } from "../api/hooklane.ts";
import { runDetached } from "../util/async-context.ts";
import { createMutex } from "../util/mutex.ts";
import { PollingLoop } from "../util/polling-loop.ts";
import { withTimeout } from "../util/timeout.ts";
import { createWorkerResources, Worker, type WorkerControl } from "../worker/worker.ts";
import { copyEventTypesVersion } from "./event-types.ts";
import { createLeaseIdGenerator } from "./lease-ids.ts";
import { moveNoticeEvents } from "./notice-events.ts";
import { awaitAll, sumCounts } from "./results.ts";
import { RouterBalancer } from "./router-balancer.ts";
import type { ShardSet } from "./shard-set.ts";

const NOTICE_INTERVAL_MS = 1_000;
/** The call that changes an event type copies its version. This repairs a copy that was interrupted. */
const EVENT_TYPES_INTERVAL_MS = 10_000;

/** Runs a worker in each shard. They share one scheduler and one set of limits, and fail independently. */
export class ShardedWorker implements WorkerControl {
  readonly #shards: ShardSet;
  readonly #workers: readonly Worker[];
  readonly #mutex = createMutex();
  #loops: PollingLoop[] = [];

  constructor(shards: ShardSet) {
    const resources = { ...createWorkerResources(shards.root.config), generateLeaseId: createLeaseIdGenerator() };
    const balancer = new RouterBalancer(shards.contexts.length);
    this.#shards = shards;
    this.#workers = shards.contexts.map(
      (context) =>
        new Worker(context, {
          ...resources,
          selectRouterAction: (state) => balancer.selectAction(context.shardIndex, state, performance.now()),
        }),
    );
  }

  get isStarted(): boolean {
    return this.#loops.length > 0;
  }

  /** If only some shards are unavailable, it resolves and keeps trying to start those. Any other error starts nothing. */
  start(): Promise<void> {
    return this.#mutex(async () => {
      if (this.isStarted) return;
      const starts = await Promise.allSettled(this.#workers.map((worker) => worker.start()));
      const errors = starts.flatMap((start) => (start.status === "rejected" ? start.reason : []));
      const permanentError = errors.find((error) => (error as HooklaneError).code !== "DATABASE_UNAVAILABLE");
      if (permanentError || errors.length === starts.length) {
        await Promise.all(this.#workers.map((worker) => worker.stop(0)));
        throw permanentError ?? errors[0];
      }
      this.#loops = this.#startLoops();
    });
  }

  stop(timeoutMs?: number): Promise<void> {
    return this.#mutex(async () => {
      // A step that is running is idempotent, and is not awaited because its database may not respond.
      for (const loop of this.#loops.splice(0)) void loop.stop();
      await awaitAll(this.#workers.map((worker) => worker.stop(timeoutMs)));
    });
  }

  async drain(timeoutMs: number): Promise<DrainResult> {
    const deadline = performance.now() + timeoutMs;
    const results = await awaitAll(this.#workers.map((worker) => worker.drain(timeoutMs)));
    const remainingMs = deadline - performance.now();
    if (remainingMs > 0)
      await withTimeout(
        runDetached(() => this.#moveAllNoticeEvents()),
        remainingMs,
        () => {},
      );
    return { ...sumCounts(results), complete: results.every(({ complete }) => complete) };
  }

  async #moveAllNoticeEvents(): Promise<void> {
    const tenant = this.#shards.root.config.notices?.tenantId;
    for (let hasMore = tenant !== undefined; hasMore;) hasMore = await moveNoticeEvents(this.#shards, tenant ?? "");
  }

  #startLoops(): PollingLoop[] {
    const { notices, config } = this.#shards.root;
    const copyVersion = (): Promise<number> => copyEventTypesVersion(this.#shards).then(() => EVENT_TYPES_INTERVAL_MS);
    const moveNotices = (): Promise<number> => this.#moveAllNoticeEvents().then(() => NOTICE_INTERVAL_MS);
    const startLater = (worker: Worker): PollingLoop =>
      new PollingLoop("acquiring a lease", notices, () => worker.start().then(() => Number.POSITIVE_INFINITY));
    return [
      ...this.#workers.filter(({ isStarted }) => !isStarted).map(startLater),
      new PollingLoop("copying the version of the event types", notices, copyVersion),
      ...(config.notices ? [new PollingLoop("moving notice events", notices, moveNotices)] : []),
    ];
  }
}
