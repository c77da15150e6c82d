import {
  type ClaimCapacity,
  type ClaimLimits,
  computeClaimCapacity,
  getNextWorkAt,
  getReleaseDecision,
  isBusy,
  isStarting,
  type LaneSnapshot,
  MAX_IDLE_LANES,
  type Times,
} from "./claim-policy.ts";
import type { Lane } from "./lane.ts";

/** The lanes that a worker owns, indexed so that a claim or a save need not visit all of them. */
export class OwnedLanes {
  readonly #byKey = new Map<number, Lane>();
  readonly #changed = new Set<Lane>();
  /** Least recently used first. A lane that a timer has woken stays here until it is next collected. */
  readonly #idle = new Set<Lane>();
  /** The lanes for which `isStarting` may still be true. */
  readonly #starting = new Set<Lane>();
  /** The local router is inserting deliveries for these lanes, so they must not be released. */
  readonly #pinned = new Set<Lane>();

  get size(): number {
    return this.#byKey.size;
  }

  get busyCount(): number {
    return this.#byKey.size - this.#idle.size;
  }

  get(key: number): Lane | undefined {
    return this.#byKey.get(key);
  }

  values(): MapIterator<Lane> {
    return this.#byKey.values();
  }

  add(lane: Lane): void {
    const previous = this.#byKey.get(lane.key);
    if (previous) this.delete(previous);
    this.#byKey.set(lane.key, lane);
    this.#starting.add(lane);
  }

  delete(lane: Lane): void {
    lane.release();
    if (this.#byKey.get(lane.key) === lane) this.#byKey.delete(lane.key);
    for (const set of [this.#changed, this.#idle, this.#starting]) set.delete(lane);
  }

  markChanged(lane: Lane): void {
    if (lane.state.kind !== "released") this.#changed.add(lane);
  }

  /** Marks every lane that may have to be saved, released or removed from the idle lanes. */
  markForReview(): void {
    for (const lane of this.values()) {
      if (!lane.hasRequestsInFlight || lane.needsSave || this.#idle.has(lane)) this.markChanged(lane);
    }
  }

  pin(key: number): boolean {
    const lane = this.#byKey.get(key);
    if (!lane?.beginRouting()) return false;
    this.#pinned.add(lane);
    this.#idle.delete(lane);
    return true;
  }

  unpinAll(): void {
    const lanes = [...this.#pinned];
    this.#pinned.clear();
    for (const lane of lanes) lane.endRouting();
  }

  /** `getStatus` is skipped where possible, since thousands of lanes may be waiting for responses. */
  countBusyLanes(now: Times): number {
    let count = 0;
    for (const lane of this.values()) if (lane.hasRequestsInFlight || isBusy(lane.getStatus(), now)) count++;
    return count;
  }

  getBusyLanes(now: Times): LaneSnapshot<Lane>[] {
    const snapshots = this.values().map((lane) => ({ lane, tenant: lane.tenant, status: lane.getStatus() }));
    return snapshots.filter(({ status }) => isBusy(status, now)).toArray();
  }

  getClaimCapacity(limits: ClaimLimits, now: Times): ClaimCapacity {
    let startingCount = 0;
    for (const lane of this.#starting) {
      const status = lane.getStatus();
      if (isStarting(status, now)) startingCount++;
      else if (status.isInitialized || status.lastActiveAt !== null) this.#starting.delete(lane);
    }
    return computeClaimCapacity(limits, { busyCount: this.busyCount, startingCount });
  }

  /** Returns the changed lanes that are to be released, and those that are to be saved and kept. */
  collectChanged(now: Times): { released: Lane[]; kept: Lane[] } {
    const released = new Set<Lane>();
    const changed = [...this.#changed];
    this.#changed.clear();
    const classify = (lane: Lane): string =>
      this.#pinned.has(lane) ? "keep" : getReleaseDecision(lane.getStatus(), now);
    for (const lane of changed) {
      let releaseDecision = classify(lane);
      // The lanes of a large fan-out would otherwise evict the idle lanes of every other tenant.
      const wouldEvict = this.#idle.size >= MAX_IDLE_LANES && !this.#idle.has(lane);
      if (releaseDecision === "idle" && lane.isBulk && wouldEvict) releaseDecision = "release";
      if (releaseDecision === "idle") this.#idle.add(lane);
      else this.#idle.delete(lane);
      if (releaseDecision === "release") released.add(lane);
    }
    for (const lane of this.#idle) {
      if (this.#idle.size <= MAX_IDLE_LANES) break;
      this.#idle.delete(lane);
      if (classify(lane) !== "keep") released.add(lane);
    }
    return { released: [...released], kept: changed.filter((lane) => lane.needsSave && !released.has(lane)) };
  }

  /** True if no lane has a due delivery with an id up to `lastId`, or state that is not yet stored. */
  isDrained(lastId: number, now: Times): boolean {
    return this.values().every((lane) => {
      const status = lane.getStatus();
      if (lane.needsSave || !status.isInitialized) return false;
      return lane.hasPassed(lastId, now.database) || (status.isIdle && getNextWorkAt(status, now) > now.database);
    });
  }
}
