import { LRUCache } from "lru-cache";
import type { StoredState, Subscription } from "../../domain/revision.ts";
import type { Session } from "../../store/database.ts";
import {
  readAllSubscribers,
  readSubscriberRevisions,
  readSubscribers,
  type SubscriberRow,
} from "../../store/queries/subscribers.ts";
import { BROADCAST_STREAM } from "../../store/schema/outbox-stream.ts";
import { NEVER } from "../../store/sql/expressions.ts";
import { type Recipient, SubscriptionSet } from "./subscription-set.ts";

const MAX_CACHE_BYTES = 128 * 1024 * 1024;
/** Estimates of heap use. */
const BYTES = { perTenant: 2_000, perEndpoint: 400, perSubscriptionCharacter: 4 };
/** The subscription JSON that one statement loads, in addition to the first row of each page. */
const MAX_LOAD_BYTES = 512 * 1024;
const MIN_PAGE_ROWS = 8;

/** The revision that applied to the seqs between `fromSeq` and `untilSeq`, both exclusive. */
interface PastRevision {
  recipient: Recipient | undefined;
  fromSeq: number;
  untilSeq: number;
}

/** The subscriptions for one stream: those of its tenant, or of every tenant for broadcasts. */
export interface StreamSubscriptions {
  readonly current: SubscriptionSet;
  /** At most one for each endpoint, however often it has been updated. */
  readonly past: Map<number, PastRevision>;
  /** The endpoints whose stored subscription cannot be parsed. Routing without them would drop their events. */
  readonly invalidKeys: Set<number>;
  /** The endpoints with a revision that `current` may lack. */
  readonly staleKeys: Set<number>;
  /** The endpoints up to this key have been loaded. `Infinity` once all have. */
  loadedUntilKey: number;
}

export interface RevisionLoad {
  subscriptions: StreamSubscriptions;
  keys: Iterable<number>;
  beforeSeq: number;
}

type RevisionRow = SubscriberRow & { nextRevision: number | null };

function estimateBytes({ current, past }: StreamSubscriptions): number {
  const currentBytes = current.size * BYTES.perEndpoint + current.subscriptionLength * BYTES.perSubscriptionCharacter;
  // A set that exceeds the cache is still kept, or it would be loaded again for every event.
  return Math.min(BYTES.perTenant + currentBytes * (past.size > 0 ? 2 : 1), MAX_CACHE_BYTES / 2);
}

function isReady({ loadedUntilKey, staleKeys }: StreamSubscriptions): boolean {
  return loadedUntilKey === Infinity && staleKeys.size === 0;
}

/** Divides one statement's limits among `pageCount` pages. */
function getPageLimits(pageCount: number, totalRows: number): { maxRows: number; maxBytes: number } {
  const maxRows = Math.max(Math.min(MIN_PAGE_ROWS, totalRows), Math.ceil(totalRows / pageCount));
  return { maxRows, maxBytes: Math.ceil(MAX_LOAD_BYTES / pageCount) };
}

/**
 * The router's copy of the subscriptions. Each revision passes through the control stream before the events that it
 * affects, and invalidates its endpoint here. Every load is one bounded page, so a large tenant takes several batches.
 */
export class SubscriptionCache {
  readonly #db: Session;
  readonly #recent = new LRUCache<string, StreamSubscriptions>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: estimateBytes,
  });
  /** Sets that need more than one page. They cannot be evicted while their stream has rows, so loading always ends. */
  readonly #retained = new Map<string, StreamSubscriptions>();
  /** Most endpoints share a few subscriptions. */
  readonly #parsed = new LRUCache<string, Subscription>({
    maxSize: MAX_LOAD_BYTES,
    sizeCalculation: (_subscription, json) => json.length,
    memoMethod: (json) => JSON.parse(json),
  });

  constructor(db: Session) {
    this.#db = db;
  }

  invalidate(endpointKey: number, tenant: string): void {
    for (const name of [tenant, BROADCAST_STREAM]) {
      const subscriptions = this.#retained.get(name) ?? this.#recent.peek(name);
      if (!subscriptions || endpointKey > subscriptions.loadedUntilKey) continue;
      subscriptions.staleKeys.add(endpointKey);
      // An unused set would otherwise collect the key of every endpoint that is created.
      if (subscriptions.staleKeys.size > subscriptions.current.size + MIN_PAGE_ROWS) this.#recent.delete(name);
    }
  }

  /** Lets the sets of streams that are no longer active be evicted. */
  releaseInactive(isActive: (name: string) => boolean): void {
    for (const [name, subscriptions] of this.#retained) {
      if (isActive(name)) continue;
      this.#retained.delete(name);
      subscriptions.past.clear();
      this.#recent.set(name, subscriptions);
    }
  }

  /** Loads about `totalRows` endpoints for these streams, and returns the sets that are now complete and current. */
  async load(names: readonly string[], totalRows: number): Promise<Map<string, StreamSubscriptions>> {
    const all = names.map((name) => ({ name, subscriptions: this.#getOrCreate(name) }));
    const unready = all.filter(({ subscriptions }) => !isReady(subscriptions));
    for (const { name, subscriptions } of unready) this.#retain(name, subscriptions);
    await this.#loadPages(unready, totalRows);
    await this.#refresh(unready, totalRows);
    for (const { name, subscriptions } of unready) {
      if (!isReady(subscriptions) || subscriptions.current.size > totalRows) continue;
      this.#retained.delete(name);
      this.#recent.set(name, subscriptions);
    }
    return new Map(all.flatMap(({ name, subscriptions }) => (isReady(subscriptions) ? [[name, subscriptions]] : [])));
  }

  /** Loads into `past`, for a page of each load's keys, the last revision before its `beforeSeq`. */
  async loadPast(loads: readonly (RevisionLoad & { name: string })[], totalRows: number): Promise<void> {
    for (const { name, subscriptions } of loads) this.#retain(name, subscriptions);
    await this.#readRevisions(loads, totalRows, ({ subscriptions, beforeSeq }, key, row) => {
      const [fromSeq, untilSeq] = [row?.revision ?? beforeSeq - 1, row?.nextRevision ?? beforeSeq + 1];
      subscriptions.past.set(key, { recipient: row && this.#toRecipient(subscriptions, row), fromSeq, untilSeq });
    });
  }

  #getOrCreate(name: string): StreamSubscriptions {
    return (
      this.#retained.get(name) ??
      this.#recent.get(name) ?? {
        current: new SubscriptionSet(),
        past: new Map(),
        invalidKeys: new Set(),
        staleKeys: new Set(),
        loadedUntilKey: 0,
      }
    );
  }

  #retain(name: string, subscriptions: StreamSubscriptions): void {
    this.#recent.delete(name);
    this.#retained.set(name, subscriptions);
  }

  async #loadPages(sets: { name: string; subscriptions: StreamSubscriptions }[], totalRows: number): Promise<void> {
    const incomplete = sets.filter(({ subscriptions }) => subscriptions.loadedUntilKey !== Infinity);
    if (incomplete.length === 0) return;
    const limits = getPageLimits(incomplete.length, totalRows);
    const pages = incomplete.map(({ name, subscriptions }) => ({ name, afterKey: subscriptions.loadedUntilKey }));
    const broadcastPage = pages.find(({ name }) => name === BROADCAST_STREAM);
    const tenants = pages.filter((page) => page !== broadcastPage);
    const tenantRows = tenants.length > 0 ? await this.#db.run(readSubscribers, { ...limits, tenants }) : [];
    const rowsByName = Map.groupBy(tenantRows, ({ tenant }) => tenant);
    if (broadcastPage) {
      rowsByName.set(BROADCAST_STREAM, await this.#db.run(readAllSubscribers, { ...limits, ...broadcastPage }));
    }
    for (const { name, subscriptions } of incomplete) {
      const rows = rowsByName.get(name) ?? [];
      const loaded = rows.filter(({ subscription }) => subscription !== null);
      for (const row of loaded) this.#setCurrent(subscriptions, row.key, row);
      const isLastPage = loaded.length === rows.length && rows.length < limits.maxRows;
      subscriptions.loadedUntilKey = isLastPage ? Infinity : Math.max(...loaded.map(({ key }) => key));
    }
  }

  async #refresh(sets: { subscriptions: StreamSubscriptions }[], totalRows: number): Promise<void> {
    const loads = sets
      .filter(({ subscriptions }) => subscriptions.staleKeys.size > 0)
      .map(({ subscriptions }) => ({ subscriptions, keys: subscriptions.staleKeys, beforeSeq: NEVER }));
    await this.#readRevisions(loads, totalRows, ({ subscriptions }, key, row) => {
      subscriptions.staleKeys.delete(key);
      this.#setCurrent(subscriptions, key, row);
    });
  }

  /** Calls `onRevision` for each key that fits in the page, without a row if the endpoint has no such revision. */
  async #readRevisions(
    loads: readonly RevisionLoad[],
    totalRows: number,
    onRevision: (load: RevisionLoad, key: number, row: RevisionRow | undefined) => void,
  ): Promise<void> {
    if (loads.length === 0) return;
    const { maxRows, maxBytes } = getPageLimits(loads.length, totalRows);
    const requests = loads.flatMap(({ keys, beforeSeq }, pageIndex) =>
      Array.from(Iterator.from(keys).take(maxRows), (endpointKey) => ({ pageIndex, endpointKey, beforeSeq })),
    );
    const rows = await this.#db.run(readSubscriberRevisions, { requests, maxBytes });
    const rowsByRequest = new Map(rows.map((row) => [`${row.pageIndex}/${row.key}`, row]));
    for (const { pageIndex, endpointKey } of requests) {
      const row = rowsByRequest.get(`${pageIndex}/${endpointKey}`);
      if (row?.subscription !== null) onRevision(loads[pageIndex] as RevisionLoad, endpointKey, row);
    }
  }

  #setCurrent(subscriptions: StreamSubscriptions, key: number, row: SubscriberRow | undefined): void {
    subscriptions.invalidKeys.delete(key);
    subscriptions.past.delete(key);
    subscriptions.current.set(key, row && row.state !== "deleted" ? this.#toRecipient(subscriptions, row) : undefined);
  }

  #toRecipient({ invalidKeys }: StreamSubscriptions, row: SubscriberRow): Recipient | undefined {
    const { key, endpointId, tenant, revision } = row;
    const [state, json] = [row.state as StoredState, row.subscription as string];
    try {
      const subscription = this.#parsed.memo(json);
      return { key, endpointId, tenant, revision, state, subscription, subscriptionLength: json.length };
    } catch {
      invalidKeys.add(key);
      return undefined;
    }
  }
}
