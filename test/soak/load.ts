import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { EndpointInput, EventInput, Hooklane } from "../../src/index.ts";
import type { Ledger } from "./ledger.ts";

export const HANGING_TENANT = "hanging";

const PUBLISH_INTERVAL_MS = 100;
const CHANGE_INTERVAL_MS = 2_000;
const READ_INTERVAL_MS = 1_000;
const SCHEDULE_DELAY_MS = 20_000;
const ORDERING_KEY_COUNT = 50;
const TRANSACTION_EVENT_INTERVAL = 3;
const PADDING = "x".repeat(500);

interface TenantPlan {
  tenantId: string;
  /** The events published in each `PUBLISH_INTERVAL_MS`. All tenants together publish 200 per second. */
  eventCount: number;
  /** Selects the receiver's behaviour. */
  behaviour: string;
  endpointCount?: number;
  endpoint?: Partial<EndpointInput>;
  getEventFields?(eventNumber: number): Partial<EventInput>;
}

const TENANTS: readonly TenantPlan[] = [
  ...["a", "b", "c"].map((name) => ({ tenantId: `plain-${name}`, eventCount: 3, behaviour: "fast" })),
  { tenantId: "fan-out", eventCount: 1, behaviour: "fast", endpointCount: 10 },
  { tenantId: "retried", eventCount: 2, behaviour: "flaky" },
  { tenantId: "slow", eventCount: 1, behaviour: "slow" },
  // Its breaker opens, and without a `ttl` the held deliveries would accumulate for days.
  { tenantId: HANGING_TENANT, eventCount: 1, behaviour: "hanging", getEventFields: () => ({ ttl: "20s" }) },
  {
    tenantId: "keyed",
    eventCount: 2,
    behaviour: "keyed",
    endpoint: { ordered: "key" },
    getEventFields: (number) => ({ orderingKey: `key-${number % ORDERING_KEY_COUNT}`, idempotencyKey: `${number}` }),
  },
  { tenantId: "batched", eventCount: 2, behaviour: "batched", endpoint: { batch: { maxEvents: 50, maxWait: "1s" } } },
  {
    tenantId: "scheduled",
    eventCount: 1,
    behaviour: "scheduled",
    getEventFields: () => ({ deliverAt: new Date(Date.now() + SCHEDULE_DELAY_MS) }),
  },
  { tenantId: "changing", eventCount: 1, behaviour: "changing" },
];

function listPaths({ tenantId, behaviour, endpointCount = 1 }: TenantPlan): string[] {
  return Array.from({ length: endpointCount }, (_, index) => `/${behaviour}/${tenantId}/${index}`);
}

/** Calls `action` at a fixed rate until `signal` is aborted. After a slow call, it catches up. */
async function repeatUntilAborted(
  intervalMs: number,
  signal: AbortSignal,
  action: (iteration: number) => Promise<unknown>,
): Promise<void> {
  const startedAt = performance.now();
  for (let iteration = 0; !signal.aborted; iteration++) {
    await action(iteration);
    await sleep(Math.max(0, startedAt + (iteration + 1) * intervalMs - performance.now()));
  }
}

/** Publishes, changes endpoints and reads the history, as an application and its customers do. */
export class MixedLoad {
  publishedCount = 0;
  hangingEventCount = 0;
  readonly #hooks: Hooklane;
  readonly #pool: pg.Pool;
  readonly #ledger: Ledger;
  readonly #origin: string;
  readonly #endpointIds = new Map<string, string>();
  #temporaryEndpointId: string | undefined;

  constructor(hooks: Hooklane, pool: pg.Pool, ledger: Ledger, receiverOrigin: string) {
    this.#hooks = hooks;
    this.#pool = pool;
    this.#ledger = ledger;
    this.#origin = receiverOrigin;
  }

  async createEndpoints(): Promise<void> {
    for (const plan of TENANTS) {
      for (const path of listPaths(plan)) {
        const { tenantId, endpoint } = plan;
        const { id } = await this.#hooks.endpoints.create({ tenantId, url: this.#origin + path, ...endpoint });
        this.#endpointIds.set(tenantId, id);
      }
    }
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([
      repeatUntilAborted(PUBLISH_INTERVAL_MS, signal, () => Promise.all(TENANTS.map((plan) => this.#publish(plan)))),
      repeatUntilAborted(CHANGE_INTERVAL_MS, signal, (iteration) => this.#changeEndpoints(iteration)),
      repeatUntilAborted(READ_INTERVAL_MS, signal, (iteration) => this.#readHistory(iteration)),
    ]);
  }

  #publish(plan: TenantPlan): Promise<unknown> {
    const { tenantId, eventCount, getEventFields } = plan;
    const sends = Array.from({ length: eventCount }, () => {
      const number = ++this.publishedCount;
      const event = {
        tenantId,
        type: "order.created",
        data: { number, padding: PADDING },
        ...getEventFields?.(number),
      };
      if (tenantId === HANGING_TENANT) this.hangingEventCount++;
      else this.#ledger.expect(number, listPaths(plan), performance.now());
      return number % TRANSACTION_EVENT_INTERVAL === 0 ? this.#sendInTransaction(event) : this.#hooks.send(event);
    });
    return Promise.all(sends);
  }

  async #sendInTransaction(event: EventInput): Promise<void> {
    const tx = await this.#pool.connect();
    try {
      await tx.query("begin");
      await this.#hooks.send(event, { tx });
      await tx.query("commit");
    } finally {
      tx.release();
    }
  }

  async #changeEndpoints(iteration: number): Promise<void> {
    const { endpoints } = this.#hooks;
    const id = this.#endpointIds.get("changing") as string;
    await endpoints.update(id, { headers: { "x-iteration": `${iteration}` } });
    await endpoints.rotateSecret(id, { revoke: true });
    await endpoints.pause(id);
    await sleep(CHANGE_INTERVAL_MS / 2);
    await endpoints.resume(id);
    // The ledger does not expect this endpoint's deliveries, because deleting it cancels the pending ones.
    if (this.#temporaryEndpointId) await endpoints.delete(this.#temporaryEndpointId);
    const url = `${this.#origin}/temporary/${iteration}`;
    this.#temporaryEndpointId = (await endpoints.create({ tenantId: "changing", url })).id;
  }

  async #readHistory(iteration: number): Promise<void> {
    const { tenantId } = TENANTS[iteration % TENANTS.length] as TenantPlan;
    const { deliveries, events, endpoints } = this.#hooks.tenant(tenantId);
    const [latest] = (await deliveries.list({ limit: 50 })).items;
    if (latest) await Promise.all([deliveries.attempts(latest.id), events.explain(latest.eventId)]);
    await deliveries.list({ status: "failed" });
    await events.list({ limit: 50 });
    await endpoints.stats(this.#endpointIds.get(tenantId) as string);
    await this.#hooks.health();
  }
}
