export const MAX_BATCH_SIZE = 2_000;
/** Small, so that the first deliveries after a start do not wait for a full batch. */
const INITIAL_BATCH_SIZE = 125;
/** After a failure the size grows slowly, so that a `statement_timeout` is rarely reached again. */
const GROWTH_AFTER_FAILURE = 1.05;
const MIN_ROW_BUDGET = 64;

/** Adapts the amount of work in a routing batch. A unit of work is a delivery, a copy, or a row with neither. */
export class BatchSize {
  readonly #maxWork: number;
  #work: number;
  #rows = MAX_BATCH_SIZE;
  #growthFactor = 2;

  constructor(maxWork: number = MAX_BATCH_SIZE) {
    this.#maxWork = maxWork;
    this.#work = Math.min(INITIAL_BATCH_SIZE, maxWork);
  }

  get work(): number {
    return Math.floor(this.#work);
  }

  /** The tenants' rows to read. Lower than `work` while fan-out lets a batch use only part of its rows. */
  get rows(): number {
    return Math.min(this.work, this.#rows);
  }

  recordSuccess(batch: { wasLimitedByRows: boolean; wasLimitedByWork: boolean }): void {
    if (batch.wasLimitedByRows) this.#rows = Math.min(MAX_BATCH_SIZE, this.#rows * 2);
    else if (batch.wasLimitedByWork) this.#rows = Math.max(MIN_ROW_BUDGET, Math.floor(this.#rows / 2));
    this.#work = Math.min(this.#maxWork, this.#work * this.#growthFactor);
    if (this.#work === this.#maxWork) this.#growthFactor = 2;
  }

  recordFailure(): void {
    this.#work = Math.max(1, this.#work / 2);
    this.#growthFactor = GROWTH_AFTER_FAILURE;
  }
}
