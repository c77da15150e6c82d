/** The worker's time in one tick is this multiple of the application's, within the bounds below. */
const WORKER_TO_APP_RATIO = 6;
const MIN_WORKER_MS = 1.25;
/** A probe tick includes the worker's own database responses, so this much of it is not counted. */
const IDLE_TICK_MS = 1;
const MAX_WORKER_MS = 120;
const MIN_STARTS = 4;
const INITIAL_START_COST_MS = 0.15;
const COST_SMOOTHING = 0.25;
/** After this many ticks that used their whole budget, the application's time per tick is measured again. */
const TICKS_BETWEEN_PROBES = 16;
/** A tick that takes `factor` times as long as planned suggests a busier application, and counts as `weight` ticks. */
const OVERRUN = { factor: 4, weight: 8 };
/** The first ticks of a probe still process the responses to earlier starts. */
const PROBE_TICKS = 3;

/** Returns the worker's time in one tick, if the application itself takes `appTickMs` in each. */
function computeWorkerMs(appTickMs: number): number {
  return Math.min(MAX_WORKER_MS, Math.max(MIN_WORKER_MS, WORKER_TO_APP_RATIO * (appTickMs - IDLE_TICK_MS)));
}

function computeStartBudget(appTickMs: number, startCostMs: number): number {
  return Math.max(MIN_STARTS, Math.round(computeWorkerMs(appTickMs) / startCostMs));
}

/**
 * Limits the request starts of each tick by time. An idle application keeps short ticks, and one whose own ticks are
 * long still gets full throughput. Much of a request's cost (TLS, parsing, recording) arises outside the call that
 * starts it, so both times are derived from whole ticks: the application's from probe ticks that start nothing.
 */
export class StartBudget {
  #appTickMs = 0;
  #startCostMs = INITIAL_START_COST_MS;
  #limit = computeStartBudget(0, INITIAL_START_COST_MS);
  #startCount = 0;
  #ticksUntilProbe = TICKS_BETWEEN_PROBES;
  #probeDurationsMs: number[] | null = null;

  get isExhausted(): boolean {
    return this.#probeDurationsMs !== null || this.#startCount >= this.#limit;
  }

  recordStart(): void {
    this.#startCount++;
  }

  /** `durationMs` is null if only part of the tick was observed. */
  endTick(durationMs: number | null): void {
    if (durationMs !== null && this.#probeDurationsMs) this.#recordProbe(this.#probeDurationsMs, durationMs);
    else if (durationMs !== null && this.isExhausted) this.#recordFullTick(durationMs);
    this.#startCount = 0;
    this.#limit = computeStartBudget(this.#appTickMs, this.#startCostMs);
  }

  #recordProbe(durationsMs: number[], durationMs: number): void {
    const isAppIdle = durationMs <= IDLE_TICK_MS;
    if (durationsMs.push(durationMs) < PROBE_TICKS && !isAppIdle) return;
    this.#appTickMs = Math.min(...durationsMs);
    this.#probeDurationsMs = null;
    this.#ticksUntilProbe = TICKS_BETWEEN_PROBES;
  }

  #recordFullTick(durationMs: number): void {
    const isOverrun = durationMs > OVERRUN.factor * (this.#appTickMs + computeWorkerMs(this.#appTickMs));
    this.#appTickMs = Math.min(this.#appTickMs, durationMs);
    const costMs = (durationMs - this.#appTickMs) / this.#startCount;
    // Bounded, so that one garbage collection or one empty tick has little effect.
    const boundedCostMs = Math.min(2 * this.#startCostMs, Math.max(this.#startCostMs / 16, costMs, 0.01));
    this.#startCostMs += COST_SMOOTHING * (boundedCostMs - this.#startCostMs);
    this.#ticksUntilProbe -= isOverrun ? OVERRUN.weight : 1;
    if (this.#ticksUntilProbe <= 0) this.#probeDurationsMs = [];
  }
}
