import { Node, Yallist } from "yallist";
import { DispatchError } from "./dispatch-error.ts";

/**
 * Thousands of requests can time out together, and closing and reopening their sockets in one tick would delay all
 * others. At this rate their cost is less than the elapsed time, so a long tick is followed by a shorter one.
 */
const EXPIRIES_PER_MS = 1.3;
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface TimedRequest {
  /** A `performance.now()` time. */
  readonly startedAt: number;
  readonly timeoutMs: number;
  /** Managed by `RequestTimeouts`. */
  timeoutNode?: Node<TimedRequest>;
  /** Must call `RequestTimeouts.delete`. */
  expire(): void;
  /** Must call `RequestTimeouts.delete`. */
  abort(reason: DispatchError): void;
}

/** Requests with the same `timeoutMs` expire in the order in which they started, so they share one timer. */
interface TimeoutBucket {
  readonly requests: Yallist<TimedRequest>;
  timer: NodeJS.Timeout;
  /** How late `timer` last fired. */
  lastDelayMs: number;
}

/** Enforces the timeouts of the requests in flight. Its timers keep the process alive only while there are any. */
export class RequestTimeouts {
  readonly #buckets = new Map<number, TimeoutBucket>();
  #closeError: DispatchError | undefined;

  /** After `close`, aborts `request` and returns false. */
  add(request: TimedRequest): boolean {
    if (this.#closeError) {
      request.abort(this.#closeError);
      return false;
    }
    const { timeoutMs } = request;
    const { requests, timer } = this.#buckets.get(timeoutMs) ?? this.#createBucket(timeoutMs);
    request.timeoutNode = new Node(request);
    requests.pushNode(request.timeoutNode);
    if (requests.length === 1) timer.ref();
    return true;
  }

  delete({ timeoutNode, timeoutMs }: TimedRequest): void {
    const bucket = this.#buckets.get(timeoutMs);
    if (!bucket || !timeoutNode?.list) return;
    bucket.requests.removeNode(timeoutNode);
    if (bucket.requests.length === 0) bucket.timer.unref();
  }

  close(): void {
    this.#closeError = new DispatchError("The sender stopped before a response arrived", true);
    for (const { requests, timer } of this.#buckets.values()) {
      for (const request of requests.toArray()) request.abort(this.#closeError);
      clearTimeout(timer);
    }
    this.#buckets.clear();
  }

  #createBucket(timeoutMs: number): TimeoutBucket {
    const timer = this.#scheduleExpiry(timeoutMs, timeoutMs);
    const bucket = { requests: new Yallist<TimedRequest>(), timer, lastDelayMs: 0 };
    this.#buckets.set(timeoutMs, bucket);
    return bucket;
  }

  /** `setImmediate` runs after I/O polling, so responses that arrived while the event loop was blocked are read first. */
  #scheduleExpiry(timeoutMs: number, delayMs: number): NodeJS.Timeout {
    const dueAt = performance.now() + delayMs;
    return setTimeout(() => setImmediate(() => this.#expire(timeoutMs, dueAt)), Math.min(delayMs, MAX_TIMER_MS));
  }

  /**
   * The quota grows with the time since `dueAt`, so that long ticks in the application do not postpone timeouts. It uses
   * the shorter of the last two delays: otherwise one pause, such as a garbage collection, would cause a second.
   */
  #expire(timeoutMs: number, dueAt: number): void {
    const bucket = this.#buckets.get(timeoutMs);
    if (!bucket) return;
    const now = performance.now();
    let quota = EXPIRIES_PER_MS * Math.max(1, Math.min(now - dueAt, bucket.lastDelayMs));
    bucket.lastDelayMs = now - dueAt;
    for (let oldest = bucket.requests.head; oldest; oldest = bucket.requests.head) {
      const remainingMs = oldest.value.startedAt + timeoutMs - now;
      if (remainingMs > 0 || quota-- <= 0) {
        bucket.timer = this.#scheduleExpiry(timeoutMs, Math.max(0, Math.ceil(remainingMs)));
        return;
      }
      oldest.value.expire();
    }
    this.#buckets.delete(timeoutMs);
  }
}
