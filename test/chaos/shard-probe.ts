import type { Hooklane } from "../../src/index.ts";
import { hashTenantToShard } from "../../src/store/dialects/postgres/shard-layout.ts";
import { startReceiver } from "./receiver.ts";
import type { ReceivedRequest } from "./run-log.ts";
import { waitUntil } from "./wait.ts";

const DELIVERY_TIMEOUT_MS = 10_000;

export interface ShardProbe {
  /** Sends an event in each of the shards, and waits for their deliveries. */
  run(shardIndexes: readonly number[]): Promise<void>;
  /** One message for each event that was not delivered in time. */
  readonly failures: string[];
  getDeliveredCount(): number;
}

function findTenantInShard(shardIndex: number, shardCount: number): string {
  for (let number = 0; ; number++) {
    if (hashTenantToShard(`probe-${number}`, shardCount) === shardIndex) return `probe-${number}`;
  }
}

/** Tests single shards during a fault. The publishers cannot, since each soon waits for a shard that is down. */
export async function createShardProbe(hooks: Hooklane, shardCount: number): Promise<ShardProbe> {
  const requests: ReceivedRequest[] = [];
  const getEndpointUrl = await startReceiver(requests, () => ({ status: 204, delayMs: 0 }));
  const tenants = Array.from({ length: shardCount }, (_, index) => findTenantInShard(index, shardCount));
  for (const [index, tenantId] of tenants.entries())
    await hooks.endpoints.create({ tenantId, url: getEndpointUrl(index) });
  const failures: string[] = [];
  let sentCount = 0;

  async function probeShard(shardIndex: number): Promise<void> {
    const number = sentCount++;
    let cause = `no request within ${DELIVERY_TIMEOUT_MS} ms`;
    hooks
      .send({ tenantId: tenants[shardIndex], type: "probe", data: { number } })
      .catch((error) => (cause = error.message));
    const isDelivered = await waitUntil(DELIVERY_TIMEOUT_MS, () => requests.some(({ event }) => event === number));
    if (!isDelivered) failures.push(`shard ${shardIndex}: ${cause}`);
  }

  return {
    run: async (shardIndexes) => void (await Promise.all(shardIndexes.map(probeShard))),
    failures,
    getDeliveredCount: () => sentCount - failures.length,
  };
}
