const INITIAL_WINDOW = 2;
const FAST_RESPONSE_MS = 10;
const SLOW_RESPONSE_MS = 50;
/** Each round trip with a small window costs a slow receiver its whole latency, so its window grows in few steps. */
const SLOW_RESPONSE_INCREMENT = 7;
/** Timers fire late, so a request may start up to this early to catch up. The spacing is widened to compensate. */
const CATCH_UP_MS = 20;
const INITIAL_BACKOFF_MS = 25;
const MAX_BACKOFF_MS = 1_000;

function computeSpacingMs(rateLimit: number | null): number {
  return rateLimit ? (1_000 + CATCH_UP_MS) / rateLimit : 0;
}

export interface Success {
  latencyMs: number;
  /** The window was full while the lane had more deliveries. */
  wasFull: boolean;
  /** Requests are waiting for the worker's start budget. */
  isWorkerBusy: boolean;
}

/** A larger window helps only if throughput is limited by the receiver's latency, and not by the worker's CPU. */
function computeWindowDelta({ latencyMs, wasFull, isWorkerBusy }: Success): number {
  if (latencyMs > SLOW_RESPONSE_MS) return wasFull ? SLOW_RESPONSE_INCREMENT : 0;
  if (isWorkerBusy) return latencyMs < FAST_RESPONSE_MS ? -1 : 0;
  return wasFull ? 1 : 0;
}

/** How many requests a lane may have in flight, and when its next one may start. */
export class FlowController {
  nextRequestAt: number;
  #window = INITIAL_WINDOW;
  /** The delay between requests while the receiver reports overload. */
  #backoffMs = 0;

  constructor(nextRequestAt: number) {
    this.nextRequestAt = nextRequestAt;
  }

  get window(): number {
    return this.#window;
  }

  hasCapacity(inFlight: number, maxConcurrency: number): boolean {
    return inFlight < Math.min(maxConcurrency, this.#window);
  }

  /** Spaces requests so that no second contains more than `rateLimit` of them. */
  recordStart(now: number, rateLimit: number | null): void {
    const spacing = Math.max(this.#backoffMs, computeSpacingMs(rateLimit));
    if (spacing > 0) this.nextRequestAt = Math.max(this.nextRequestAt, now - CATCH_UP_MS) + spacing;
  }

  recordSuccess(success: Success, maxConcurrency: number): void {
    this.#window = Math.max(1, Math.min(maxConcurrency, this.#window + computeWindowDelta(success)));
    this.#backoffMs = this.#backoffMs > INITIAL_BACKOFF_MS ? this.#backoffMs / 2 : 0;
  }

  recordFailure({ isOverloaded, hasResponse }: { isOverloaded: boolean; hasResponse: boolean }, now: number): void {
    if (isOverloaded || !hasResponse) this.#window = Math.max(1, this.#window >> 1);
    if (!isOverloaded) return;
    this.#backoffMs = Math.min(MAX_BACKOFF_MS, Math.max(INITIAL_BACKOFF_MS, this.#backoffMs * 2));
    this.waitUntil(now + this.#backoffMs);
  }

  /** Shortens a wait that was computed from an earlier, lower `rateLimit`. */
  limitWait(now: number, rateLimit: number | null): void {
    this.nextRequestAt = Math.min(this.nextRequestAt, now + Math.max(MAX_BACKOFF_MS, computeSpacingMs(rateLimit)));
  }

  waitUntil(time: number): void {
    this.nextRequestAt = Math.max(this.nextRequestAt, time);
  }

  /** Call after an outage. The window restarts at its initial size, so that the backlog is not sent in one burst. */
  resetWindow(): void {
    this.#window = 1;
  }
}
