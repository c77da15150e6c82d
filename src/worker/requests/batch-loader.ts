import { HooklaneError } from "../../api/errors.ts";
import type { FairnessKey } from "../../destinations/destination.ts";
import { RoundRobinQueue } from "../../util/round-robin-queue.ts";

export interface BatchLoaderOptions<Input, Output> {
  /** Runs one statement, and returns one output for each input, in order. */
  runBatch(inputs: readonly Input[]): Promise<Output[]>;
  maxBatchSize: number;
  /** An input that exceeds this alone is run in a batch of its own. */
  maxBatchBytes: number;
  maxConcurrentBatches: number;
}

export interface LoadOptions {
  tenant: FairnessKey;
  /** The size of the data that the input reads or writes. */
  bytes: number;
  /** Queued inputs of one tenant with the same key share one output. */
  key?: number;
}

interface Job<Input, Output> extends PromiseWithResolvers<Output> {
  input: Input;
  bytes: number;
  sharingKey: string | undefined;
}

/**
 * Combines inputs into statements that are limited in rows and bytes. Batches are filled round-robin by tenant, and a
 * batch that fails is bisected, so that only the input that causes the error is rejected.
 */
export class BatchLoader<Input, Output> {
  readonly #options: BatchLoaderOptions<Input, Output>;
  readonly #queue = new RoundRobinQueue<FairnessKey, Job<Input, Output>>();
  readonly #queuedOutputs = new Map<string, Promise<Output>>();
  #runningCount = 0;
  #isScheduled = false;

  constructor(options: BatchLoaderOptions<Input, Output>) {
    this.#options = options;
  }

  load(input: Input, { tenant, bytes, key }: LoadOptions): Promise<Output> {
    const sharingKey = key === undefined ? undefined : `${key} ${tenant}`;
    const shared = sharingKey && this.#queuedOutputs.get(sharingKey);
    if (shared) return shared;
    const job = { ...Promise.withResolvers<Output>(), input, bytes, sharingKey };
    if (sharingKey) this.#queuedOutputs.set(sharingKey, job.promise);
    this.#queue.push(tenant, job);
    this.#scheduleBatch();
    return job.promise;
  }

  /** Starts at most one batch in each tick, after the inputs of that tick have been queued. */
  #scheduleBatch(): void {
    if (this.#isScheduled || this.#runningCount >= this.#options.maxConcurrentBatches || !this.#queue.peek()) return;
    this.#isScheduled = true;
    setImmediate(async () => {
      this.#isScheduled = false;
      this.#runningCount++;
      const batch = this.#takeBatch();
      this.#scheduleBatch();
      await this.#runBatch(batch);
      this.#runningCount--;
      this.#scheduleBatch();
    });
  }

  #takeBatch(): Job<Input, Output>[] {
    const { maxBatchSize, maxBatchBytes } = this.#options;
    const batch: Job<Input, Output>[] = [];
    let batchBytes = 0;
    for (let job = this.#queue.peek(); job && batch.length < maxBatchSize; job = this.#queue.peek()) {
      batchBytes += job.bytes;
      if (batchBytes > maxBatchBytes && batch.length > 0) break;
      this.#queue.shift();
      if (job.sharingKey) this.#queuedOutputs.delete(job.sharingKey);
      batch.push(job);
    }
    return batch;
  }

  /** Never rejects. */
  async #runBatch(batch: readonly Job<Input, Output>[]): Promise<void> {
    try {
      const outputs = await this.#options.runBatch(batch.map(({ input }) => input));
      for (const [index, job] of batch.entries()) job.resolve(outputs[index] as Output);
    } catch (error) {
      // A `HooklaneError`, such as DATABASE_UNAVAILABLE, does not depend on the inputs.
      if (batch.length === 1 || error instanceof HooklaneError) {
        for (const job of batch) job.reject(error);
        return;
      }
      const middleIndex = batch.length >> 1;
      await this.#runBatch(batch.slice(0, middleIndex));
      await this.#runBatch(batch.slice(middleIndex));
    }
  }
}
