import { LRUCache } from "lru-cache";
import type { SendResult } from "../api/events.ts";
import type { EventTypesSnapshot } from "../event-types/snapshot.ts";
import { GroupCommit, type StoreEvents } from "../publish/group-commit.ts";
import type { ThrowInvalid } from "../publish/publisher.ts";
import { storeEvents } from "../publish/store-events.ts";
import type { Context } from "../runtime/context.ts";
import type { NewEvent } from "../store/queries/publish.ts";
import { selectEventTypesVersion } from "../store/queries/shards.ts";
import { runDetached } from "../util/async-context.ts";
import { storeEventsInShards } from "./store-events.ts";
import type { TenantPlacement } from "./tenant-placement.ts";

const MAX_WRITERS = 1_000;

interface EventWriter {
  store: StoreEvents;
  groupCommit: GroupCommit;
}

/** Stores prepared events in their tenants' shards, and a broadcast in every shard. */
export class ShardedPublisher {
  readonly #root: Context;
  readonly #contexts: readonly Context[];
  readonly #placement: TenantPlacement;
  /** One for each set of shards, so that a call shares no commit with a shard that it does not need. */
  readonly #writers = new LRUCache<string, EventWriter>({ max: MAX_WRITERS });

  constructor(root: Context, contexts: readonly Context[], placement: TenantPlacement) {
    this.#root = root;
    this.#contexts = contexts;
    this.#placement = placement;
  }

  async store(events: readonly NewEvent[], tx: object | undefined, throwInvalid: ThrowInvalid): Promise<SendResult[]> {
    const shardIndexes = await this.#placement.locateAll(
      events.map(({ tenant }) => tenant),
      tx,
    );
    const usedIndexes = new Set(shardIndexes.values());
    const hasBroadcast = events.some(({ broadcast }) => broadcast === 1);
    const targets = this.#contexts.filter(({ shardIndex }) => hasBroadcast || usedIndexes.has(shardIndex));
    const placedEvents =
      targets.length === 1 ? events : events.map((event) => ({ ...event, shardIndex: shardIndexes.get(event.tenant) }));
    const results = await this.#validateAndStore(placedEvents, targets, tx, throwInvalid);
    runDetached(() => {
      for (const { wakeups } of targets) wakeups.notifyOutboxChanged(tx);
    });
    return results;
  }

  /** The first of `targets` compares the version of the event types. Only the first shard has the types themselves. */
  async #validateAndStore(
    events: readonly NewEvent[],
    targets: readonly Context[],
    tx: object | undefined,
    throwInvalid: ThrowInvalid,
  ): Promise<SendResult[]> {
    const { db } = targets[0] as Context;
    let { snapshot } = this.#root.eventTypes;
    let shardVersion: string | undefined;
    for (let attempt = 0; ; attempt++) {
      const invalid = snapshot.findInvalidEvent(events);
      const validEvents = invalid ? [] : events;
      const { store, groupCommit } = this.#getWriter(invalid ? targets.slice(0, 1) : targets);
      const version = shardVersion ?? snapshot.version;
      const results = await (tx === undefined
        ? groupCommit.commit(validEvents, version)
        : db.executeIn(tx, store(validEvents, version, true)));
      if (results) return invalid ? throwInvalid(invalid) : results;
      // A change reaches this shard's version after the first shard's. Types that are read after it are at least as new.
      if (attempt > 0) shardVersion = (await db.session(tx).run(selectEventTypesVersion))[0]?.version;
      snapshot = await this.#refreshEventTypes(tx, attempt === 0);
    }
  }

  #getWriter(targets: readonly Context[]): EventWriter {
    const key = targets.map(({ shardIndex }) => shardIndex).join();
    let writer = this.#writers.get(key);
    if (!writer) {
      const { db } = targets[0] as Context;
      const databases = this.#contexts.map((context) => context.db);
      const store: StoreEvents = (...args) =>
        targets.length === 1 ? storeEvents(db, ...args) : storeEventsInShards(databases, ...args);
      writer = { store, groupCommit: new GroupCommit(db, store) };
      this.#writers.set(key, writer);
    }
    return writer;
  }

  #refreshEventTypes(tx: object | undefined, mayJoinRefresh: boolean): Promise<EventTypesSnapshot> {
    const { db, eventTypes } = this.#root;
    return tx === undefined && mayJoinRefresh ? eventTypes.refreshShared() : eventTypes.refresh(db.session(tx));
  }
}
