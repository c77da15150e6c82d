import type { RouterAction, RouterState } from "../worker/session/delivery-pipeline.ts";

/** A role that no worker has taken for this long is taken in spite of the fair share. It exceeds two idle heartbeats. */
const MAX_VACANCY_MS = 5_000;

/**
 * Limits one worker to its share of the shards' routers: their number divided by the number of workers, rounded up. The
 * shares add up to at least the number of shards, so another worker takes a role that this one releases.
 */
export class RouterBalancer {
  readonly #shardCount: number;
  /** The shards that this worker routes, or is about to. */
  readonly #routedShards = new Set<number>();
  readonly #vacantSince = new Map<number, number>();

  constructor(shardCount: number) {
    this.#shardCount = shardCount;
  }

  /** Called at each heartbeat of a shard. `now` is monotonic. */
  selectAction(
    shardIndex: number,
    { isRouter, isVacant, isDraining, peerCount }: RouterState,
    now: number,
  ): RouterAction {
    this.#routedShards.delete(shardIndex);
    if (isRouter || !isVacant) this.#vacantSince.delete(shardIndex);
    if (!isRouter && !isVacant) return "skip";
    const isOverdue = !isRouter && now - this.#vacantSince.getOrInsert(shardIndex, now) >= MAX_VACANCY_MS;
    const isBelowShare = this.#routedShards.size < Math.ceil(this.#shardCount / (peerCount + 1));
    if (!isBelowShare && !isOverdue && !isDraining) return isRouter ? "release" : "skip";
    this.#routedShards.add(shardIndex);
    return "campaign";
  }
}
