import { setTimeout as sleep, setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { SendResult } from "../api/events.ts";
import type { Database } from "../store/database.ts";
import { getErrorCode, isDataError, isLockTimeout } from "../store/database-errors.ts";
import type { NewEvent } from "../store/queries/publish.ts";
import type { Program } from "../store/sql/program.ts";
import { runDetached } from "../util/async-context.ts";
import { storeEvents } from "./store-events.ts";

const MAX_GROUP_EVENTS = 1_000;
const MAX_GROUP_BYTES = 4 * 1024 * 1024;
const MAX_RETRY_DELAY_MS = 1_000;

export type StoreEvents = (
  events: readonly NewEvent[],
  eventTypesVersion: string,
  waitForLocks: boolean,
) => Program<SendResult[] | null>;

/** The events of one call, which are stored together or not at all. */
interface PendingCall {
  events: readonly NewEvent[];
  eventTypesVersion: string;
  bytes: number;
  resolve(results: SendResult[] | null): void;
  reject(error: unknown): void;
}

function hasIdempotencyKeys({ events }: PendingCall): boolean {
  return events.some(({ idempotencyKey }) => idempotencyKey !== null);
}

/** Batches the sends that arrive during one commit into the next commit. */
export class GroupCommit {
  readonly #db: Database;
  readonly #store: StoreEvents;
  #queue: PendingCall[] = [];
  #isRunning = false;

  constructor(db: Database, store: StoreEvents = (...args) => storeEvents(db, ...args)) {
    this.#db = db;
    this.#store = store;
  }

  /** Resolves like `storeEvents`. */
  commit(events: readonly NewEvent[], eventTypesVersion: string): Promise<SendResult[] | null> {
    return new Promise<SendResult[] | null>((resolve, reject) => {
      const call = {
        events,
        eventTypesVersion,
        bytes: events.reduce((sum, { size }) => sum + size, 0),
        resolve,
        reject,
      };
      if (events.length > MAX_GROUP_EVENTS || call.bytes > MAX_GROUP_BYTES) {
        // An oversized call bypasses the queue, so that it delays no other call.
        void runDetached(() => this.#writeGroup([call]));
      } else if (this.#queue.push(call) === 1 && !this.#isRunning) {
        // The commit serves several callers, so it must not run in the async context of the first.
        void runDetached(() => this.#processQueue());
      }
    });
  }

  async #processQueue(): Promise<void> {
    this.#isRunning = true;
    // Sends from separate callbacks of one event-loop tick share the first group.
    await yieldToEventLoop();
    while (this.#queue.length > 0) {
      // A synchronous driver would otherwise starve the event loop.
      await Promise.all([this.#writeGroup(this.#takeGroup()), yieldToEventLoop()]);
      // Lets the callers that just resolved enqueue again, without waiting for a tick that is busy with deliveries.
      await new Promise(process.nextTick);
    }
    this.#isRunning = false;
  }

  #takeGroup(): PendingCall[] {
    let eventCount = 0;
    let bytes = 0;
    const end = this.#queue.findIndex((call) => {
      eventCount += call.events.length;
      bytes += call.bytes;
      if (call.eventTypesVersion !== this.#queue[0]?.eventTypesVersion) return true;
      return eventCount > MAX_GROUP_EVENTS || bytes > MAX_GROUP_BYTES;
    });
    return this.#queue.splice(0, end === -1 ? this.#queue.length : end);
  }

  /** Never rejects. Retries run concurrently with the following groups. */
  async #writeGroup(calls: readonly PendingCall[], retryDelayMs = 10): Promise<void> {
    const events = calls.flatMap((call) => call.events);
    const { eventTypesVersion } = calls[0] as PendingCall;
    try {
      const results = await this.#db.execute(
        () => this.#store(events, eventTypesVersion, !calls.some(hasIdempotencyKeys)),
        true,
        events.every(({ idempotencyKey }) => idempotencyKey !== null),
      );
      let offset = 0;
      for (const call of calls) {
        call.resolve(results?.slice(offset, offset + call.events.length) ?? null);
        offset += call.events.length;
      }
    } catch (error) {
      const isBlocked = isLockTimeout(getErrorCode(error, this.#db.store));
      if (calls.length > 1 && (isBlocked || isDataError(error, this.#db.store))) {
        for (const part of splitFailedGroup(calls)) void this.#writeGroup(part);
      } else if (isBlocked) {
        // An open transaction has locked the idempotency key. Polling avoids occupying a connection until it ends.
        void sleep(retryDelayMs).then(() => this.#writeGroup(calls, Math.min(retryDelayMs * 2, MAX_RETRY_DELAY_MS)));
      } else {
        for (const call of calls) call.reject(error);
      }
    }
  }
}

/** Bisects a failed group to isolate the call that caused the error. Calls with idempotency keys are split off first. */
function splitFailedGroup(calls: readonly PendingCall[]): PendingCall[][] {
  const callsWithKeys = calls.filter(hasIdempotencyKeys);
  if (callsWithKeys.length > 0 && callsWithKeys.length < calls.length)
    return [calls.filter((call) => !hasIdempotencyKeys(call)), callsWithKeys];
  const middle = calls.length >> 1;
  return [calls.slice(0, middle), calls.slice(middle)];
}
