import { setTimeout as sleep } from "node:timers/promises";
import DataLoader from "dataloader";
import type { Context } from "../../runtime/context.ts";
import {
  type Activation,
  type ActivationArgs,
  activateDeliveries,
  readDeferredKeys,
} from "../../store/queries/deferred-deliveries.ts";
import { createMutex } from "../../util/mutex.ts";

const LANES_PER_STATEMENT = 32;
const RETRY_DELAY_MS = 250;

export const KEYS_PER_REQUEST = 256;

export type ActivationRequest = ActivationArgs["laneRequests"][number] & { keys: readonly string[] };

/** Runs the statements for deferred deliveries, batched across lanes and one at a time. */
export class DeliveryActivator {
  readonly #context: Context;
  readonly #runExclusive = createMutex();
  readonly #loader: DataLoader<ActivationRequest, Activation>;

  constructor(context: Context, worker: number) {
    this.#context = context;
    const activateAll = async (laneRequests: readonly ActivationRequest[]): Promise<Activation[]> => {
      const keyRequests = laneRequests.flatMap(({ laneKey, keys }) => keys.map((keyName) => ({ laneKey, keyName })));
      const rows = await context.db.run(activateDeliveries, { worker, laneRequests, keyRequests });
      const byLane = new Map(rows.map((row) => [row.laneKey, row]));
      return laneRequests.map(({ laneKey }) => byLane.get(laneKey) as Activation);
    };
    this.#loader = new DataLoader((requests) => this.#runExclusive(() => activateAll(requests)), {
      cache: false,
      maxBatchSize: LANES_PER_STATEMENT,
      batchScheduleFn: (run) => void setImmediate(run),
    });
  }

  /** Resolves with null, after a delay, if the statement failed. It may still have committed. */
  activate(request: ActivationRequest): Promise<Activation | null> {
    return this.#loader.load(request).catch((error) => this.#reportFailure(error));
  }

  /** Resolves with null, after a delay, if the statement failed. */
  listKeys(laneKey: number, afterKey: string): Promise<string[] | null> {
    return this.#runExclusive(() =>
      this.#context.db.run(readDeferredKeys, { laneKey, afterKey, limit: KEYS_PER_REQUEST }),
    ).then(
      (rows) => rows.map(({ keyName }) => keyName),
      (error) => this.#reportFailure(error),
    );
  }

  #reportFailure(error: unknown): Promise<null> {
    this.#context.notices.reportError("activating deferred deliveries", error);
    return sleep(RETRY_DELAY_MS, null, { ref: false });
  }
}
