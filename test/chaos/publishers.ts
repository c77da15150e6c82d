import { setTimeout as sleep } from "node:timers/promises";
import type { EventInput, Hooklane } from "../../src/index.ts";
import type { ChaosDatabase } from "./databases.ts";
import { pickItem, type SeededRandom } from "./random.ts";
import { getCurrentTime, type PublishedEvent } from "./run-log.ts";

export const TENANTS: readonly string[] = Array.from({ length: 36 }, (_, index) => `tenant-${index}`);
export const TYPES = ["order.created", "invoice.paid"] as const;

const PUBLISHER_COUNT = 24;
const RETRY_MS = 200;
const ORDERING_KEYS = ["a", "b", "c", undefined];
const MAX_SCHEDULE_DELAY_MS = 3000;

export interface PublisherOptions {
  hooks: Hooklane;
  database: ChaosDatabase;
  random: SeededRandom;
  /** Each event is appended before it is sent. */
  events: PublishedEvent[];
  /** Publishing continues until this many commits are acknowledged. */
  count: number;
  perSecond: number;
  /** The share of the events that have a `deliverAt`. */
  scheduledShare: number;
}

/** Publishes from many callers at once: with and without a transaction, rolling some back and committing some late. */
export function startPublishers({
  hooks,
  database,
  random,
  events,
  count,
  perSecond,
  scheduledShare,
}: PublisherOptions): {
  /** From 0 to 1. */
  getProgress(): number;
  /** Resolves when all are sent, and each event's `committed` is certain. */
  done: Promise<void>;
  /** The events whose transaction failed without a known outcome. */
  inDoubt: ReadonlySet<number>;
} {
  const inDoubt = new Set<number>();
  let confirmedCount = 0;
  let nextSendAt = getCurrentTime();

  function createEvent(): number {
    const [tenantId, type] = [
      pickItem(TENANTS, random("tenant", events.length)),
      pickItem(TYPES, random("type", events.length)),
    ];
    const calledAt = getCurrentTime();
    const orderingKey = pickItem(ORDERING_KEYS, random("key", events.length));
    const isScheduled = random("scheduled", events.length) < scheduledShare;
    const deliverAt = isScheduled
      ? Math.ceil(calledAt + MAX_SCHEDULE_DELAY_MS * random("deliverAt", events.length))
      : undefined;
    return (
      events.push({ tenantId, type, orderingKey, deliverAt, committed: false, calledAt, confirmedAt: Infinity }) - 1
    );
  }

  function toEventInput(number: number): EventInput {
    const { tenantId, type, orderingKey, deliverAt } = events[number] as PublishedEvent;
    return { tenantId, type, orderingKey, deliverAt, data: { number } };
  }

  function markCommitted(number: number, id: string | undefined): void {
    Object.assign(events[number] as PublishedEvent, { id, committed: true, confirmedAt: getCurrentTime() });
    confirmedCount++;
  }

  /** A failed call may have committed; the idempotency key makes the retry safe. */
  async function sendWithoutTransaction(): Promise<void> {
    const number = createEvent();
    for (;;) {
      const sent = await hooks.send({ ...toEventInput(number), idempotencyKey: String(number) }).catch(() => null);
      if (sent) return markCommitted(number, sent.id);
      await sleep(RETRY_MS);
    }
  }

  async function sendInTransaction(iteration: number, size: number): Promise<void> {
    const numbers = Array.from({ length: size }, createEvent);
    const commit = random("commit", iteration) > 0.1;
    const commitDelayMs = random("late", iteration) < 0.03 ? 1500 * random("commit delay", iteration) : 0;
    try {
      const ids = await database.runTransaction(hooks, {
        numbers,
        events: numbers.map(toEventInput),
        commitDelayMs,
        commit,
      });
      if (commit) for (const [index, number] of numbers.entries()) markCommitted(number, ids[index]);
    } catch {
      for (const number of numbers) inDoubt.add(number);
      await sleep(RETRY_MS);
    }
  }

  let iterationCount = 0;
  async function runPublisher(): Promise<void> {
    while (confirmedCount < count) {
      const iteration = iterationCount++;
      const isStandalone = random("standalone", iteration) < 0.5;
      const size = isStandalone ? 1 : 1 + Math.floor(8 * random("size", iteration));
      nextSendAt = Math.max(nextSendAt, getCurrentTime()) + (1000 * size) / perSecond;
      await sleep(Math.max(0, nextSendAt - getCurrentTime()));
      await (isStandalone ? sendWithoutTransaction() : sendInTransaction(iteration, size));
    }
  }

  async function publishAll(): Promise<void> {
    await Promise.all(Array.from({ length: PUBLISHER_COUNT }, runPublisher));
    for (const number of await retryUntilResolved(database.readCommittedNumbers)) {
      if (inDoubt.has(number)) (events[number] as PublishedEvent).committed = true;
    }
  }

  return { getProgress: () => confirmedCount / count, done: publishAll(), inDoubt };
}

async function retryUntilResolved<Result>(operation: () => Promise<Result>): Promise<Result> {
  for (;;) {
    const result = await operation().catch(() => sleep(RETRY_MS, null));
    if (result !== null) return result;
  }
}
