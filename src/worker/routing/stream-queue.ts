import { BROADCAST_STREAM, CONTROL_STREAM } from "../../store/schema/outbox-stream.ts";
import type { Recipient } from "./subscription-set.ts";

/** The router's state for an outbox stream that may have rows. All of it can be rebuilt from the table. */
export interface Stream {
  readonly name: string;
  /** Every row up to this seq has been routed or skipped. */
  afterSeq: number;
  /** The last seq of the latest page if that was full, otherwise `Infinity`. */
  readUntilSeq: number;
  /** The work beyond its quota that earlier batches spent on the stream, which reduces its next quota. */
  excessWork: number;
  /** The stream is not read before this time on the monotonic clock. */
  retryAt: number;
  /** Whether a row before `afterSeq` has failed, and stays in the outbox for a later scan to find. */
  hasSkippedRows: boolean;
  /** The candidates of the event whose fan-out is incomplete. */
  fanOut: { seq: number; candidates: readonly Recipient[] } | null;
}

/** The control and broadcast streams, whose rows can affect any tenant. */
export function isSharedStream(name: string): boolean {
  return name === CONTROL_STREAM || name === BROADCAST_STREAM;
}

/** Round-robin over the tenants' streams, with priority for a stream that was empty. */
export class StreamQueue {
  readonly #streams = new Map<string, Stream>();
  readonly #priority = new Set<Stream>();
  readonly #backlogged = new Set<Stream>();

  get(name: string): Stream | undefined {
    return this.#streams.get(name);
  }

  get sharedStreams(): Stream[] {
    return [CONTROL_STREAM, BROADCAST_STREAM].flatMap((name) => this.#streams.get(name) ?? []);
  }

  /** Records that the stream may have rows after `afterSeq`. `hasPriority` applies only if the stream is new. */
  rewind(name: string, afterSeq: number, hasPriority: boolean): Stream {
    const stream = this.#streams.getOrInsertComputed(name, () => {
      const created = {
        name,
        afterSeq,
        readUntilSeq: Infinity,
        excessWork: 0,
        retryAt: 0,
        hasSkippedRows: false,
        fanOut: null,
      };
      if (!isSharedStream(name)) (hasPriority ? this.#priority : this.#backlogged).add(created);
      return created;
    });
    stream.afterSeq = Math.min(stream.afterSeq, afterSeq);
    return stream;
  }

  moveToBack(stream: Stream): void {
    if (this.#priority.delete(stream) || this.#backlogged.delete(stream)) this.#backlogged.add(stream);
  }

  delete(stream: Stream): void {
    this.#streams.delete(stream.name);
    this.#priority.delete(stream);
    this.#backlogged.delete(stream);
  }

  /**
   * Returns up to `maxCount` tenants' streams in the order of service. Priority and backlogged streams alternate, so
   * neither kind can starve the other. A stream is left out while the unread rows of a shared stream may precede its own.
   */
  select(maxCount: number, now: number, startsWithPriority: boolean): Stream[] {
    const readUntilSeq = Math.min(...this.sharedStreams.map((stream) => stream.readUntilSeq));
    const isReady = (stream: Stream): boolean => stream.retryAt <= now && stream.afterSeq < readUntilSeq;
    const [priority, backlogged] = [this.#priority, this.#backlogged].map((streams) =>
      streams.values().filter(isReady).take(maxCount).toArray(),
    ) as [Stream[], Stream[]];
    const [first, second] = startsWithPriority ? [priority, backlogged] : [backlogged, priority];
    const selected: Stream[] = [];
    for (let index = 0; index < Math.max(first.length, second.length); index++) {
      for (const stream of [first[index], second[index]]) if (stream) selected.push(stream);
    }
    return selected.slice(0, maxCount);
  }

  /** Returns the milliseconds until a stream can be read, or `Infinity` if there is none. */
  getWaitMs(now: number): number {
    let waitMs = Infinity;
    for (const { retryAt } of this.#streams.values()) {
      if (retryAt <= now) return 0;
      waitMs = Math.min(waitMs, retryAt - now);
    }
    return waitMs;
  }
}
