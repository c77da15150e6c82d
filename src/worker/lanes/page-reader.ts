import type { Context } from "../../runtime/context.ts";
import { type PageRequests, type QueuedDelivery, readPages } from "../../store/queries/pages.ts";
import type { Fetch } from "./prefetch-buffer.ts";

const ROWS_PER_STATEMENT = 2_048;
/** Priority lanes may use one further statement. */
const MAX_STATEMENTS = 2;
/** The busy lanes share this many prefetched rows, beyond those that their request windows need. */
const SHARED_PREFETCH_ROWS = 2_048;
/** There are few sizes, because only lanes with the same page size share a statement. */
const PAGE_SIZES = [1_024, 256, 64, 16, 8];
const INITIAL_PAGE_SIZE = 16;
const MIN_PAGE_SIZE = 4;

export interface PageConsumer {
  readonly key: number;
  readonly pageSize: number;
  readonly isBatched: boolean;
  /** Returns null if the lane no longer needs a page. */
  beginFetch(): Fetch | null;
  /** `rows` is null if the statement failed. */
  finishFetch(rows: readonly QueuedDelivery[] | null): void;
}

export type FetchUrgency = "priority" | "urgent" | "deferred";

/** Refills the prefetch buffers of many lanes with one statement. */
export class PageReader {
  busyLaneCount = 0;
  readonly #context: Context;
  readonly #priority = new Set<PageConsumer>();
  readonly #waiting = new Set<PageConsumer>();
  /** The sum of the page sizes requested since `waiting` was last empty. */
  #requestedRowCount = 0;
  #isDue = false;
  #statementCount = 0;
  #isScheduled = false;

  constructor(context: Context) {
    this.#context = context;
  }

  /** `fullPageSize` is the size of the lane's last page if that was full. `window` is how many deliveries it can have in flight. */
  getPageSize(fullPageSize: number | null, window: number): number {
    const share = Math.max(window, SHARED_PREFETCH_ROWS / this.busyLaneCount);
    const maxSize = Math.min(fullPageSize === null ? INITIAL_PAGE_SIZE : fullPageSize * 4, share);
    return Math.min(PAGE_SIZES.find((size) => size <= maxSize) ?? MIN_PAGE_SIZE, this.#context.config.worker.pageSize);
  }

  /** A `deferred` fetch waits until the pending requests total `ROWS_PER_STATEMENT / 2` rows, or one is `urgent`. */
  requestFetch(lane: PageConsumer, urgency: FetchUrgency): void {
    if (urgency === "priority") {
      this.#priority.add(lane);
    } else {
      if (!this.#waiting.has(lane)) this.#requestedRowCount += lane.pageSize;
      this.#waiting.add(lane);
      this.#isDue ||= urgency === "urgent" || this.#requestedRowCount >= ROWS_PER_STATEMENT / 2;
    }
    this.#schedule();
  }

  #getRunnableQueues(): Set<PageConsumer>[] {
    const queues = this.#isDue && this.#statementCount < MAX_STATEMENTS ? [this.#waiting] : [];
    return this.#priority.size > 0 && this.#statementCount <= MAX_STATEMENTS ? [this.#priority, ...queues] : queues;
  }

  #schedule(): void {
    if (this.#isScheduled || this.#getRunnableQueues().length === 0) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      for (const queue of this.#getRunnableQueues()) void this.#read(queue);
      this.#schedule();
    });
  }

  /** Serves the first lane of `queue` and the others with its page size, so that small pages do not wait for large ones. */
  async #read(queue: Set<PageConsumer>): Promise<void> {
    const [first] = queue;
    const requests: PageRequests = {
      limit: first?.pageSize ?? 1,
      fifo: [],
      tests: [],
      timed: [],
      ordered: [],
      batched: [],
    };
    const lanes = new Map<number, PageConsumer>();
    for (const lane of queue) {
      if (lane.pageSize !== requests.limit || lanes.has(lane.key)) continue;
      this.#priority.delete(lane);
      this.#waiting.delete(lane);
      const fetch = lane.beginFetch();
      if (!fetch) continue;
      if (fetch.fifo) requests.fifo.push(fetch.fifo);
      if (fetch.tests) requests.tests.push(fetch.tests);
      if (fetch.timed) requests.timed.push(fetch.timed);
      if (lane.isBatched) requests.batched.push({ laneKey: lane.key });
      if (fetch.ordered) requests.ordered.push(fetch.ordered);
      if (lanes.set(lane.key, lane).size * requests.limit >= ROWS_PER_STATEMENT) break;
    }
    if (this.#waiting.size === 0) [this.#isDue, this.#requestedRowCount] = [false, 0];
    if (lanes.size === 0) return;

    this.#statementCount++;
    const rows = await this.#context.db.run(readPages, requests).catch((error) => {
      this.#context.notices.reportError("reading a queue", error);
      return null;
    });
    this.#statementCount--;
    const pages = Map.groupBy(rows ?? [], ({ endpointKey }) => endpointKey);
    for (const [key, lane] of lanes) lane.finishFetch(rows && (pages.get(key) ?? []));
    this.#schedule();
  }
}
