import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Session } from "../../store/database.ts";
import type { OutboxRow } from "../../store/queries/outbox.ts";
import { type RoutingContent, readRoutingContents } from "../../store/queries/routing.ts";
import { BROADCAST_STREAM, CONTROL_STREAM } from "../../store/schema/outbox-stream.ts";
import type { BatchItem, RowFailure } from "./batch.ts";
import type { BroadcastCopies } from "./broadcast-copies.ts";
import { MIN_PAGE_ROWS, type Page } from "./outbox-reader.ts";
import { type EventRow, type Matches, type MissingInput, StreamMatcher } from "./stream-matcher.ts";
import { isSharedStream, type StreamQueue } from "./stream-queue.ts";
import type { SubscriptionCache } from "./subscription-cache.ts";

/** No further stream is started once matching has taken this long. The streams of a batch divide it among them. */
const MAX_MATCH_MS = 8;
const MIN_TIME_SLICE_MS = 1;
/** The bodies that one statement reads, in addition to the first. */
const MAX_CONTENT_BYTES = 2 * 1024 * 1024;
/** How often a batch loads what its streams are missing, and continues matching. */
const MAX_LOAD_COUNT = 3;
/** A fan-out of up to this many deliveries may exceed its stream's quota, which saves storing its progress. */
const MAX_UNSPLIT_FAN_OUT = 32;
/** One tenant gets at most this fraction of a batch's work, which bounds how long the next batch waits for it. */
const MAX_TENANT_SHARE = 1 / 4;
/**
 * The broadcasts' fraction of a batch's work. It is small because a tenant's event then waits for two batches: one
 * copies the broadcast to the tenant's stream, and the next routes both.
 */
const BROADCAST_SHARE = 1 / 8;

export interface PlannerDependencies {
  db: Session;
  streams: StreamQueue;
  cache: SubscriptionCache;
  broadcastCopies: BroadcastCopies;
  /** Returns monotonic milliseconds. */
  readClock(): number;
}

/** The planning state of one stream within the batch. */
interface StreamRun extends Page {
  /** The rows before this index are completed by the batch. */
  rowIndex: number;
  quota: number;
  usedWork: number;
  /** The pending broadcasts before this index have been copied to the stream. */
  broadcastIndex: number;
  matcher?: StreamMatcher;
  missing?: MissingInput;
}

export interface BatchPlan {
  items: BatchItem[];
  failures: RowFailure[];
  /** The pages whose stream has used its quota, or is waiting for another stream or for a load. */
  servedPages: Page[];
  /** The pages whose stream is empty once every item has been committed. */
  exhaustedPages: Page[];
  wasLimitedByRows: boolean;
  wasLimitedByWork: boolean;
}

/**
 * Plans one batch: the control stream, then the broadcasts, then the tenants, each within a quota of work and time.
 *
 * A row is routed only after every earlier row that can affect the same endpoints. A broadcast and a tenant never wait
 * for each other's backlog: the broadcast is copied into the tenant's stream, and routed there in order of seq.
 */
export class BatchPlanner {
  readonly #dependencies: PlannerDependencies;
  readonly #maxWork: number;
  readonly #items: BatchItem[] = [];
  readonly #failures: RowFailure[] = [];
  readonly #served = new Set<StreamRun>();
  readonly #contents = new Map<number, RoutingContent | null>();
  /** For each stream, the lowest seq that this batch copies to it. Its later rows wait for the next batch. */
  readonly #firstCopies = new Map<string, number>();
  /** Rows from this seq on may follow a row of a shared stream that has been neither routed nor read. */
  #barrierSeq = Infinity;
  #pendingBroadcasts: OutboxRow[] = [];

  constructor(dependencies: PlannerDependencies, maxWork: number) {
    this.#dependencies = dependencies;
    this.#maxWork = maxWork;
  }

  async plan(pages: readonly Page[]): Promise<BatchPlan> {
    const tenantCount = pages.filter(({ stream }) => !isSharedStream(stream.name)).length;
    const tenantQuota = Math.max(
      Math.min(MIN_PAGE_ROWS, this.#maxWork),
      Math.floor(Math.min(this.#maxWork * MAX_TENANT_SHARE, this.#maxWork / (tenantCount + 1))),
    );
    const broadcastQuota = Math.ceil(this.#maxWork * BROADCAST_SHARE);
    const runs = pages.map((page): StreamRun => {
      const quota =
        page.stream.name === BROADCAST_STREAM ? broadcastQuota : Math.max(1, tenantQuota - page.stream.excessWork);
      return { ...page, rowIndex: 0, quota, usedWork: 0, broadcastIndex: 0 };
    });
    const [control, broadcast] = [CONTROL_STREAM, BROADCAST_STREAM].map((name) =>
      runs.find(({ stream }) => stream.name === name),
    );
    const tenants = runs.filter((run) => run !== control && run !== broadcast);

    if (control) this.#planControlRows(control);
    this.#barrierSeq = this.#getFirstUnreadSeq(CONTROL_STREAM, control);
    if (broadcast) await this.#planEvents([broadcast]);
    this.#pendingBroadcasts = broadcast?.rows.slice(broadcast.rowIndex) ?? [];
    this.#barrierSeq = Math.min(this.#barrierSeq, this.#getFirstUnreadSeq(BROADCAST_STREAM, broadcast));
    await this.#planEvents(tenants);
    for (const { stream, usedWork } of tenants.filter((run) => this.#served.has(run))) {
      stream.excessWork = Math.min(MAX_UNSPLIT_FAN_OUT, Math.max(0, stream.excessWork + usedWork - tenantQuota));
    }

    const isCompleted = (run: StreamRun): boolean => run.rowIndex === run.rows.length;
    return {
      items: this.#items,
      failures: this.#failures,
      servedPages: [...this.#served],
      exhaustedPages: runs.filter((run) => isCompleted(run) && !run.isFull && !this.#firstCopies.has(run.stream.name)),
      wasLimitedByRows: tenants.some((run) => isCompleted(run) && run.isFull) || tenants.every(isCompleted),
      wasLimitedByWork: tenants.some((run) => !isCompleted(run) && run.usedWork >= run.quota),
    };
  }

  /** Returns a predicate that is true once `durationMs` has elapsed. */
  #startTimer(durationMs: number): () => boolean {
    const { readClock } = this.#dependencies;
    const deadline = readClock() + durationMs;
    return () => readClock() > deadline;
  }

  #getFirstUnreadSeq(name: string, page: Page | undefined): number {
    const stream = this.#dependencies.streams.get(name);
    const lastReadSeq = (page ? stream?.readUntilSeq : stream?.afterSeq) ?? Infinity;
    return Math.min(lastReadSeq + 1, this.#firstCopies.get(name) ?? Infinity);
  }

  /** These rows cost the same small amount each, so the whole page is planned. */
  #planControlRows(run: StreamRun): void {
    for (const row of run.rows) {
      if (row.endpointKey !== null) this.#dependencies.cache.invalidate(row.endpointKey, row.tenant);
      const copies = row.type === null ? [] : [row.broadcast ? BROADCAST_STREAM : row.tenant];
      this.#addItem(run, { row, untilKey: null, recipients: [], copies });
    }
  }

  async #planEvents(runs: readonly StreamRun[]): Promise<void> {
    const names = runs.map(({ stream }) => stream.name);
    const subscriptionsByName = await this.#dependencies.cache.load(names, this.#maxWork);
    const isPastDeadline = this.#startTimer(MAX_MATCH_MS);
    let totalWork = 0;
    for (const run of runs) {
      const subscriptions = subscriptionsByName.get(run.stream.name);
      if (subscriptions) {
        run.matcher = new StreamMatcher(run.stream, subscriptions, this.#contents);
        this.#advance(run, Math.max(MIN_TIME_SLICE_MS, MAX_MATCH_MS / runs.length));
      }
      this.#served.add(run);
      totalWork += run.missing ? Math.max(run.quota, run.usedWork) : run.usedWork;
      // The first stream cannot end the batch by itself, or a slow one would delay a new stream by several batches.
      if (totalWork >= this.#maxWork || (run !== runs[0] && isPastDeadline())) break;
    }
    for (let loadCount = 0; loadCount < MAX_LOAD_COUNT; loadCount++) {
      const waiting = runs.filter(({ missing }) => missing !== undefined);
      if (waiting.length === 0) return;
      await Promise.all([this.#loadContents(waiting), this.#loadPastRevisions(waiting)]);
      let mustYield = this.#startTimer(MAX_MATCH_MS);
      for (const run of waiting) {
        this.#advance(run, MAX_MATCH_MS / waiting.length);
        if (!mustYield()) continue;
        await yieldToEventLoop();
        mustYield = this.#startTimer(MAX_MATCH_MS);
      }
    }
    // A stream whose body did not fit keeps its position in the queue, so that it is first in the next batch.
    for (const run of runs) if (run.missing?.kind === "content" && run.usedWork === 0) this.#served.delete(run);
  }

  /** Plans the stream's next rows until its quota or time slice is used, or a row has to wait. */
  #advance(run: StreamRun, timeSliceMs: number): void {
    const isPastDeadline = this.#startTimer(timeSliceMs);
    run.missing = undefined;
    for (let row = run.rows[run.rowIndex]; row && run.usedWork < run.quota; row = run.rows[run.rowIndex]) {
      if (row.seq >= Math.min(this.#barrierSeq, this.#firstCopies.get(run.stream.name) ?? Infinity)) return;
      if (this.#waitForBroadcasts(run, row.seq)) return;
      const result = this.#match(run, row, isPastDeadline);
      if (result === null) return;
      if (result.kind !== "matches") {
        run.missing = result;
        return;
      }
      this.#addMatches(run, row, result);
      if (result.untilKey !== null || isPastDeadline()) return;
    }
  }

  /** Returns null if the row fails. */
  #match(run: StreamRun, row: OutboxRow, isPastDeadline: () => boolean): Matches | MissingInput | null {
    if (row.type === null) return { kind: "matches", recipients: [], untilKey: null };
    const maxRecipients = Math.max(run.quota - run.usedWork, Math.min(MAX_UNSPLIT_FAN_OUT, this.#maxWork));
    try {
      return (run.matcher as StreamMatcher).match(row as EventRow, { maxRecipients, isPastDeadline });
    } catch (error) {
      this.#failures.push({ owner: run.stream, row, error });
      return null;
    }
  }

  /** Returns whether a broadcast before `seq` has yet to reach the tenant, and copies it to the tenant's stream if so. */
  #waitForBroadcasts(run: StreamRun, seq: number): boolean {
    const { broadcastCopies } = this.#dependencies;
    let isWaiting = false;
    for (; run.broadcastIndex < this.#pendingBroadcasts.length; run.broadcastIndex++) {
      const row = this.#pendingBroadcasts[run.broadcastIndex] as OutboxRow;
      if (row.seq >= seq) break;
      if (broadcastCopies.has(row.seq, run.stream.name)) continue;
      isWaiting = true;
      if (broadcastCopies.isFull || run.usedWork >= run.quota) break;
      this.#addItem(run, { row, untilKey: 0, recipients: [], copies: [run.stream.name] });
    }
    return isWaiting;
  }

  #addMatches(run: StreamRun, row: OutboxRow, { recipients, untilKey }: Matches): void {
    if (row.stream !== BROADCAST_STREAM) {
      this.#addItem(run, { row, untilKey, recipients, copies: [] });
      return;
    }
    const { streams, broadcastCopies } = this.#dependencies;
    const { direct = [], deferred = [] } = Object.groupBy(
      recipients.filter(({ tenant }) => !broadcastCopies.has(row.seq, tenant)),
      ({ tenant }) => ((streams.get(tenant)?.afterSeq ?? Infinity) < row.seq ? "deferred" : "direct"),
    );
    this.#addItem(run, {
      row,
      untilKey,
      recipients: direct,
      copies: [...new Set(deferred.map(({ tenant }) => tenant))],
    });
  }

  #addItem(run: StreamRun, item: Omit<BatchItem, "owner">): void {
    const { row, untilKey, recipients, copies } = item;
    this.#items.push({ owner: run.stream, row, untilKey, recipients, copies });
    run.usedWork += Math.max(1, recipients.length + copies.length);
    if (untilKey === null) run.rowIndex++;
    for (const name of copies) {
      this.#dependencies.streams.rewind(name, row.seq - 1, true);
      this.#firstCopies.set(name, Math.min(row.seq, this.#firstCopies.get(name) ?? Infinity));
    }
  }

  /** A stream that needs one body probably needs the next ones too, so each reads ahead within its share of the bytes. */
  async #loadContents(waiting: readonly StreamRun[]): Promise<void> {
    const runs = waiting.filter(({ missing }) => missing?.kind === "content");
    const requested: OutboxRow[] = [];
    let totalBytes = 0;
    for (const { rows, rowIndex, quota, usedWork } of runs) {
      if (totalBytes >= MAX_CONTENT_BYTES) break;
      const maxBytes = totalBytes + MAX_CONTENT_BYTES / runs.length;
      for (const row of rows.slice(rowIndex, rowIndex + quota - usedWork)) {
        if (totalBytes >= maxBytes) break;
        requested.push(row);
        totalBytes += (row.size ?? 0) + row.selectorBytes;
      }
    }
    if (requested.length === 0) return;
    const contents = await this.#dependencies.db.run(readRoutingContents, { requested });
    for (const { seq } of requested) this.#contents.set(seq, null);
    for (const content of contents) this.#contents.set(content.seq, content);
  }

  async #loadPastRevisions(waiting: readonly StreamRun[]): Promise<void> {
    const loads = waiting.flatMap(({ stream, missing, matcher, rows, rowIndex }) => {
      if (missing?.kind !== "pastRevisions") return [];
      const { subscriptions } = matcher as StreamMatcher;
      return { name: stream.name, subscriptions, keys: missing.keys, beforeSeq: (rows[rowIndex] as OutboxRow).seq };
    });
    await this.#dependencies.cache.loadPast(loads, this.#maxWork);
  }
}
