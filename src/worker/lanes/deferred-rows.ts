import { MAX_ACTIVATED_PER_LANE } from "../../store/queries/deferred-deliveries.ts";
import type { ClaimedLane } from "../../store/queries/lane-claims.ts";
import { NEVER } from "../../store/sql/expressions.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";
import { type DeliveryActivator, KEYS_PER_REQUEST } from "./delivery-activator.ts";

export type Activator = Pick<DeliveryActivator, "activate" | "listKeys">;

export function isOrderedByKey({ state, settings }: EndpointConfig): boolean {
  return settings.ordered === "key" && state !== "deleted";
}

/** Tracks a lane's scheduled and parked rows, and requests their activation when they are due or unblocked. */
export class DeferredRows {
  readonly #activator: Activator;
  readonly #laneKey: number;
  /** Keys that have no delivery in memory, so their first parked rows may be unblocked. */
  readonly #keysToCheck = new Set<string>();
  #nextScheduledAt: number;
  /** The value of `nextScheduledAt` before the running statement. */
  #activatingFrom = NEVER;
  #isCatchingUp = false;
  #mayHaveParked: boolean;
  #wasParkedDuringRun = false;
  /** The key after which a check of all keys continues. Null if none is needed. */
  #scanCursor: string | null = "";
  #isRunning = false;

  constructor(activator: Activator, { endpointKey, hasParked, nextScheduledAt }: ClaimedLane) {
    this.#activator = activator;
    this.#laneKey = endpointKey;
    this.#nextScheduledAt = nextScheduledAt ?? NEVER;
    this.#mayHaveParked = hasParked === 1;
  }

  get isRunning(): boolean {
    return this.#isRunning;
  }

  get mayHaveParked(): boolean {
    return this.#mayHaveParked;
  }

  /** Every stored row that was scheduled for an earlier time has been activated. */
  get activatedUntil(): number {
    return Math.min(this.#nextScheduledAt, this.#activatingFrom);
  }

  /** True if more scheduled rows were due than the last statement could activate. */
  get isCatchingUp(): boolean {
    return this.#isCatchingUp;
  }

  /** Returns the time from which `run` has work, or `NEVER`. */
  getNextRunAt(config: EndpointConfig): number {
    const hasKeysToCheck = this.#keysToCheck.size > 0 || this.#scanCursor !== null;
    if (this.#isRunning || (this.#mayHaveParked && (hasKeysToCheck || !isOrderedByKey(config)))) return 0;
    return config.state === "deleted" && this.#nextScheduledAt !== NEVER ? 0 : this.#nextScheduledAt;
  }

  markScheduled(dueAt: number): void {
    this.#nextScheduledAt = Math.min(this.#nextScheduledAt, dueAt);
  }

  markParked(): void {
    this.#mayHaveParked = this.#wasParkedDuringRun = true;
  }

  checkKey(key: string): void {
    if (this.#mayHaveParked) this.#keysToCheck.add(key);
  }

  /** Another writer may have removed the delivery that blocked any key. */
  checkAllKeys(): void {
    this.#scanCursor = "";
  }

  /** Activates one batch of rows. Never rejects. */
  async run(config: EndpointConfig, now: number): Promise<void> {
    const isKeyed = isOrderedByKey(config);
    this.#isRunning = true;
    if (isKeyed && this.#mayHaveParked && this.#keysToCheck.size < KEYS_PER_REQUEST) await this.#scanKeys();
    const keys = this.#keysToCheck.values().take(KEYS_PER_REQUEST).toArray();
    for (const key of keys) this.#keysToCheck.delete(key);
    // Reset before the statement, so that rows that are recorded during it still update `#nextScheduledAt`.
    this.#activatingFrom = this.#nextScheduledAt;
    this.#nextScheduledAt = NEVER;
    this.#wasParkedDuringRun = false;
    const result = await this.#activator.activate({
      laneKey: this.#laneKey,
      now: Math.floor(now),
      dueBy: config.state === "deleted" ? NEVER : Math.floor(now),
      unparksAll: Number(!isKeyed),
      keys,
    });
    this.#isRunning = false;
    const isComplete = result !== null && result.activatedCount < MAX_ACTIVATED_PER_LANE;
    const nextScheduledAt = result ? (result.nextScheduledAt ?? NEVER) : this.#activatingFrom;
    this.markScheduled(nextScheduledAt);
    this.#activatingFrom = NEVER;
    this.#isCatchingUp = nextScheduledAt <= now;
    if (!result) for (const key of keys) this.#keysToCheck.add(key);
    if (isComplete && !this.#wasParkedDuringRun && !(isKeyed && result.hasParked)) {
      this.#mayHaveParked = false;
      this.#keysToCheck.clear();
    }
  }

  async #scanKeys(): Promise<void> {
    const cursor = this.#scanCursor;
    if (cursor === null) return;
    this.#scanCursor = null;
    const keys = await this.#activator.listKeys(this.#laneKey, cursor);
    for (const key of keys ?? []) this.#keysToCheck.add(key);
    // `checkAllKeys` may have restarted the scan in the meantime.
    this.#scanCursor ??= keys ? (keys[KEYS_PER_REQUEST - 1] ?? null) : cursor;
  }
}
