import { createHash } from "node:crypto";
import type { OrderEvent, Sender } from "../contenders/contender.ts";
import { runConcurrently } from "../harness/parallel.ts";

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const TENANTS = 100;
export const EVENT_TYPE = "order.created";

const ENVELOPE_BYTES = JSON.stringify({ type: EVENT_TYPE, timestamp: new Date(), data: { number: 100_000 } }).length;
const VARIANTS = 8;
const BATCH_BYTES = 4 * MIB;
const BATCH_EVENTS = 1000;

/** Creates an order of `bodyBytes`. The hashes keep it from compressing better than real data does. */
function createOrderData(bodyBytes: number, variant: number): Record<string, unknown> {
  const items: object[] = [];
  const order = { currency: "EUR", items, note: "" };
  let remainingBytes = bodyBytes - ENVELOPE_BYTES - JSON.stringify(order).length;
  for (let line = 0; ; line++) {
    const hash = createHash("sha256").update(`${variant}.${line}`).digest("base64url");
    const item = { sku: hash.slice(0, 12), name: hash.slice(12), quantity: 1 + (line % 5), cents: 199 + line };
    const bytes = JSON.stringify(item).length + 1;
    if (bytes > remainingBytes) return { ...order, note: hash.repeat(3).slice(0, remainingBytes) };
    items.push(item);
    remainingBytes -= bytes;
  }
}

export interface EventOptions {
  tenants?: number;
  bytes?: number;
  group?: string;
  /** The number of ordering keys, which are assigned round-robin. Default: none. */
  keys?: number;
}

/** Returns a function that creates the event with an index. Tenants are assigned round-robin. */
export function createEventSource(options: EventOptions = {}): (index: number) => OrderEvent {
  const { tenants = TENANTS, bytes = KIB, group = "tenant", keys } = options;
  const orders = Array.from({ length: VARIANTS }, (_, variant) => createOrderData(bytes, variant));
  return (index) => ({
    tenantId: `${group}-${index % tenants}`,
    type: EVENT_TYPE,
    data: { number: 100_000 + index, ...orders[index % VARIANTS] },
    ...(keys && { orderingKey: `key-${index % keys}` }),
  });
}

/** Publishes in batches, `concurrency` of them at a time. */
export async function publishBacklog(
  sender: Pick<Sender, "sendMany">,
  count: number,
  options: EventOptions = {},
  concurrency = 2,
): Promise<void> {
  const createEvent = createEventSource(options);
  const batch = Math.min(BATCH_EVENTS, Math.ceil(BATCH_BYTES / (options.bytes ?? KIB)));
  await runConcurrently(concurrency, Math.ceil(count / batch), (batchIndex) => {
    const first = batchIndex * batch;
    return sender.sendMany(
      Array.from({ length: Math.min(batch, count - first) }, (_, offset) => createEvent(first + offset)),
    );
  });
}
