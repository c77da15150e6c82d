import type { Database } from "../../store/database.ts";
import { type ClaimedLane, claimLanes, readDueTenants } from "../../store/queries/lane-claims.ts";
import type { WorkerIdentity } from "../../store/queries/workers.ts";
import type { ClaimCapacity, Preemption } from "./claim-policy.ts";

const TENANTS_PER_CLAIM = 32;
/** The maximum number of lanes of one routing batch that get priority. A larger number indicates a backlog. */
const MAX_PRIORITY_LANES = 64;
const MAX_PRIORITY_LANES_PER_STREAM = 16;
/** Each claim filters out the avoided lanes, so their number is bounded. */
const MAX_AVOIDED_LANES = 1_000;

export interface LaneReference {
  key: number;
  /** The outbox stream that the lane's deliveries came from. A broadcast is one stream, however many tenants it reaches. */
  stream: string;
}

export interface ClaimResult {
  lanes: { row: ClaimedLane; isPriority: boolean }[];
  /** True if no further lane was due. */
  isComplete: boolean;
}

/** Chooses which due lanes to claim: those that were idle, then by tenant in round-robin order, then the oldest. */
export class LaneClaimer {
  readonly #db: Database;
  readonly #identity: WorkerIdentity;
  readonly #priorityKeys = new Set<number>();
  /** By lane key, the database time until which the lane is left to other workers. */
  readonly #avoidedUntil = new Map<number, number>();
  #tenantCursor = "";
  /** True if the last claim left due lanes unclaimed. Otherwise the order of claiming does not matter. */
  #hasBacklog = false;

  constructor(db: Database, identity: WorkerIdentity) {
    this.#db = db;
    this.#identity = identity;
  }

  /** True if priority lanes would otherwise share a claim with hundreds of others. */
  get needsPriorityClaim(): boolean {
    return this.#hasBacklog && this.#priorityKeys.size > 0;
  }

  /** Marks for priority claiming the `lanes` to which one routing batch has just added deliveries. */
  prioritize(lanes: readonly LaneReference[]): void {
    const groups = Map.groupBy(lanes, ({ stream }) => stream).values();
    const selected = [...groups].filter((group) => group.length <= MAX_PRIORITY_LANES_PER_STREAM).flat();
    if (selected.length > MAX_PRIORITY_LANES) return;
    for (const { key } of selected) this.#priorityKeys.add(key);
  }

  /** Returns false if too many lanes are avoided already. */
  avoid(key: number, until: number): boolean {
    if (this.#avoidedUntil.size >= MAX_AVOIDED_LANES && !this.#avoidedUntil.has(key)) return false;
    this.#avoidedUntil.set(key, until);
    return true;
  }

  /** `saturatedTenants` is null unless the worker is full. */
  async claim(
    capacity: ClaimCapacity,
    saturatedTenants: Preemption<unknown>["saturatedTenants"] | null,
    now: number,
  ): Promise<ClaimResult> {
    const needsFairness = (this.#hasBacklog || saturatedTenants) && capacity.byTenant > 0 && saturatedTenants !== "all";
    const { tenants, lanesPerTenant } = needsFairness
      ? await this.#selectTenants(capacity.byTenant, saturatedTenants as ReadonlySet<string> | null)
      : { tenants: [], lanesPerTenant: 0 };
    const priorityKeys = new Set(this.#priorityKeys.values().take(capacity.priority));
    this.#priorityKeys.clear();
    // Claim at least as many normal lanes as priority lanes, so that priority traffic cannot starve them.
    const limit = Math.max(capacity.oldest, priorityKeys.size);
    if (limit === 0 && tenants.length === 0) return { lanes: [], isComplete: false };
    for (const [key, until] of this.#avoidedUntil) if (until <= now) this.#avoidedUntil.delete(key);
    const rows = await this.#db.run(claimLanes, {
      ...this.#identity,
      limit,
      lanesPerTenant,
      tenants: tenants.map((name) => ({ name, isListed: 1 })),
      priorityLanes: [...priorityKeys].map((laneKey) => ({ laneKey })),
      avoidedLanes: [...this.#avoidedUntil.keys()].map((laneKey) => ({ laneKey })),
    });
    const isComplete = rows.length < limit;
    this.#hasBacklog = !isComplete;
    const isPriority = ({ endpointKey }: ClaimedLane): boolean =>
      this.#priorityKeys.delete(endpointKey) || priorityKeys.has(endpointKey) || isComplete;
    return { lanes: rows.map((row) => ({ row, isPriority: isPriority(row) })), isComplete };
  }

  async #selectTenants(
    laneCount: number,
    excluded: ReadonlySet<string> | null,
  ): Promise<{ tenants: string[]; lanesPerTenant: number }> {
    const limit = Math.min(TENANTS_PER_CLAIM, Math.ceil(laneCount / 2) + 1);
    const rows = await this.#db.run(readDueTenants, { from: this.#tenantCursor, limit });
    const hasAllTenants = this.#tenantCursor === "" && rows.length < limit;
    this.#tenantCursor = rows[limit - 1]?.name ?? "";
    const tenants = rows.filter(({ name, isDue }) => isDue && !excluded?.has(name)).map(({ name }) => name);
    // Unless every tenant is in this page, half of the claim is left to the oldest lanes.
    const sharedCount = hasAllTenants ? laneCount : laneCount / 2;
    return { tenants, lanesPerTenant: Math.max(1, Math.floor(sharedCount / Math.max(1, tenants.length))) };
  }
}
