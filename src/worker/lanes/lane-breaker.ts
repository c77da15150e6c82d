import type { EndpointNotice } from "../../api/notices.ts";
import type { Config } from "../../config/config.ts";
import { type Breaker, CLOSED_BREAKER, type Observation, updateBreaker } from "../../domain/breaker.ts";
import { MAX_RETRY_AFTER_MS } from "../../domain/retry.ts";
import type { ClaimedLane } from "../../store/queries/lane-claims.ts";
import type { StoredBreaker } from "../../store/queries/lanes.ts";
import { NEVER } from "../../store/sql/expressions.ts";
import { toPublicTenant } from "../../validation/tenant-scope.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";
import type { BreakerWriter } from "./breaker-writer.ts";

export interface BreakerNotice {
  name: "endpoint.degraded" | "endpoint.opened" | "endpoint.recovered";
  notice: EndpointNotice;
}

export interface BreakerDependencies {
  breakerPolicy: Config["breaker"];
  breakerWriter: Pick<BreakerWriter, "advanceRetries" | "disableEndpoint">;
}

/**
 * The lane state that an endpoint's responses determine: the circuit breaker, `Retry-After`, and whether it is failing.
 */
export class LaneBreaker {
  readonly #dependencies: BreakerDependencies;
  readonly #laneKey: number;
  readonly #tenant: string;
  readonly #onWriteDone: () => void;
  /** Emitted once the breaker is stored. */
  readonly #notices: BreakerNotice[] = [];
  #breaker: Breaker;
  #restarts: number;
  #failingSince: number | null;
  #retryAfterUntil: number;
  #isDirty = false;
  #isDisabling = false;
  #pendingWriteCount = 0;

  constructor(dependencies: BreakerDependencies, lane: ClaimedLane, now: number, onWriteDone: () => void) {
    const { failures, failedDeliveries, openedAt, probes } = lane;
    this.#dependencies = dependencies;
    this.#laneKey = lane.endpointKey;
    this.#tenant = lane.tenant;
    this.#onWriteDone = onWriteDone;
    this.#restarts = lane.restarts;
    this.#failingSince = lane.failingSince;
    // The stored times exceed these bounds only if the database's clock has stepped back.
    this.#retryAfterUntil = Math.min(lane.retryAfterUntil, Math.ceil(now + MAX_RETRY_AFTER_MS));
    const maxProbeAt = Math.max(this.#retryAfterUntil, Math.ceil(now + dependencies.breakerPolicy.cooldown));
    const probeAt = lane.probeAt === null ? null : Math.min(lane.probeAt, maxProbeAt);
    this.#breaker = { failures, failedDeliveries, openedAt, probeAt, probes };
  }

  get isOpen(): boolean {
    return this.#breaker.openedAt !== null;
  }

  /** No request other than a test may start before this time. */
  get blockedUntil(): number {
    return this.#isDisabling ? NEVER : Math.max(this.#breaker.probeAt ?? 0, this.#retryAfterUntil);
  }

  get isDirty(): boolean {
    return this.#isDirty;
  }

  /** The breaker must not be stored while this is true, so that the lane's next owner would repeat the writes. */
  get hasPendingWrites(): boolean {
    return this.#pendingWriteCount > 0;
  }

  /** Returns the state to store, and the notices to emit once it is stored. */
  takeChanges(): { stored: StoredBreaker; notices: BreakerNotice[] } {
    this.#isDirty = false;
    const stored = {
      ...this.#breaker,
      restarts: this.#restarts,
      failingSince: this.#failingSince,
      retryAfterUntil: this.#retryAfterUntil,
    };
    return { stored, notices: this.#notices.splice(0) };
  }

  /** A new URL, `resume` and `enable` increment `settings.restarts`, which resets the breaker. */
  applyConfig({ settings }: EndpointConfig): void {
    this.#isDisabling = false;
    if (settings.restarts === this.#restarts) return;
    this.#restarts = settings.restarts;
    this.#breaker = CLOSED_BREAKER;
    this.#failingSince = null;
    this.#retryAfterUntil = 0;
    this.#isDirty = true;
    this.#trackWrite(this.#dependencies.breakerWriter.advanceRetries(this.#laneKey));
  }

  /** False for a request that started before the breaker was last reset. */
  appliesTo({ settings }: EndpointConfig): boolean {
    return settings.restarts === this.#restarts;
  }

  recordResponse(config: EndpointConfig, observation: Observation, retryAfterMs: number | null): void {
    const { responseClass, now } = observation;
    const previous = this.#breaker;
    const { breaker, change } = updateBreaker(this.#dependencies.breakerPolicy, previous, observation);
    const failingSince = responseClass === "accepted" ? null : (this.#failingSince ?? now);
    this.#isDirty ||= breaker !== previous || failingSince !== this.#failingSince;
    this.#breaker = breaker;
    this.#failingSince = failingSince;
    if (retryAfterMs && responseClass === "retryable")
      this.#blockUntil(now + Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));

    if (responseClass === "gone") this.#disable(config, "gone");
    else if (change === "exhausted") this.#disable(config, "failing");
    else if (change) this.#notices.push({ name: `endpoint.${change}`, notice: this.#createNotice(config) });
    if (change === "recovered" && previous.openedAt !== null) {
      this.#trackWrite(this.#dependencies.breakerWriter.advanceRetries(this.#laneKey));
    }
  }

  #blockUntil(time: number): void {
    this.#retryAfterUntil = Math.max(this.#retryAfterUntil, Math.ceil(time));
    const { probeAt } = this.#breaker;
    if (probeAt !== null) this.#breaker = { ...this.#breaker, probeAt: Math.max(probeAt, this.#retryAfterUntil) };
    this.#isDirty = true;
  }

  #createNotice({ endpointId, settings }: EndpointConfig): EndpointNotice {
    const { failures } = this.#breaker;
    return { endpointId, tenantId: toPublicTenant(this.#tenant), url: settings.shownUrl, failures };
  }

  #disable(config: EndpointConfig, cause: "gone" | "failing"): void {
    if (this.#isDisabling || config.state !== "active") return;
    this.#isDisabling = true;
    this.#trackWrite(
      this.#dependencies.breakerWriter.disableEndpoint(config, { ...this.#createNotice(config), cause }),
    );
  }

  #trackWrite(write: Promise<void>): void {
    this.#pendingWriteCount++;
    void write.then(() => {
      this.#pendingWriteCount--;
      this.#onWriteDone();
    });
  }
}
