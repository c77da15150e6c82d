import type { FairnessKey } from "../../destinations/destination.ts";
import type { Database } from "../../store/database.ts";
import {
  readContents,
  type StoredContent,
  type StoredTransformedBody,
  selectTransformed,
  storeTransformed,
  type TransformedBody,
} from "../../store/queries/contents.ts";
import type { QueuedDelivery } from "../../store/queries/pages.ts";
import { BatchLoader } from "./batch-loader.ts";

/** Larger bodies have batches of their own, so that small ones do not wait behind them. */
const LARGE_BODY_BYTES = 256 * 1024;
/** The first read of a transformed body returns only its size if it is larger than this. */
const INLINE_TRANSFORMED_BYTES = 8_192;

/** A driver needs several times the size of a result to decode it, so `maxBatchBytes` is small. */
const SMALL_BATCHES = { maxBatchSize: 500, maxBatchBytes: 4 * 1024 * 1024, maxConcurrentBatches: 2 };
const LARGE_BATCHES = { ...SMALL_BATCHES, maxConcurrentBatches: 1 };

type DeliveryRef = Pick<QueuedDelivery, "id" | "eventSeq" | "eventId" | "size">;
type Loaders<Input, Output> = Record<"small" | "large", BatchLoader<Input, Output>>;

function createLoaders<Input, Output>(
  runBatch: (inputs: readonly Input[]) => Promise<Output[]>,
): Loaders<Input, Output> {
  return {
    small: new BatchLoader({ ...SMALL_BATCHES, runBatch }),
    large: new BatchLoader({ ...LARGE_BATCHES, runBatch }),
  };
}

function getSizeClass(bytes: number): "small" | "large" {
  return bytes > LARGE_BODY_BYTES ? "large" : "small";
}

/**
 * Reads event bodies, and reads and writes transformed bodies, in batches that are fair between tenants.
 * After a failover the database can reuse an event's `seq` and a delivery's id, so rows are also matched by event id.
 */
export class BodyStore {
  readonly #contentReaders: Loaders<number, StoredContent | undefined>;
  readonly #inlineTransformedReader: BatchLoader<number, StoredTransformedBody | undefined>;
  readonly #transformedReaders: Loaders<number, StoredTransformedBody | undefined>;
  readonly #transformedWriters: Loaders<TransformedBody, boolean>;

  constructor(db: Database, worker: number) {
    this.#contentReaders = createLoaders(async (seqs) => {
      const rows = await db.run(readContents, { requested: seqs.map((seq) => ({ seq })) });
      const bySeq = new Map(rows.map((row) => [row.seq, row]));
      return seqs.map((seq) => bySeq.get(seq));
    });
    const readTransformed = async (
      ids: readonly number[],
      maxBytes?: number,
    ): Promise<(StoredTransformedBody | undefined)[]> => {
      const rows = await db.run(selectTransformed(ids, maxBytes));
      const byId = new Map(rows.map((row) => [row.deliveryId, row]));
      return ids.map((id) => byId.get(id));
    };
    this.#inlineTransformedReader = new BatchLoader({
      ...SMALL_BATCHES,
      runBatch: (ids) => readTransformed(ids, INLINE_TRANSFORMED_BYTES),
    });
    this.#transformedReaders = createLoaders((ids) => readTransformed(ids));
    this.#transformedWriters = createLoaders(async (bodies) => {
      const storedIds = new Set((await db.run(storeTransformed(worker, bodies))).map(({ deliveryId }) => deliveryId));
      return bodies.map(({ deliveryId }) => storedIds.has(deliveryId));
    });
  }

  /** Returns undefined if no event has `eventSeq`, and `"replaced"` if a different event has it. */
  async readContent(
    { eventSeq, eventId, size }: DeliveryRef,
    tenant: FairnessKey,
  ): Promise<StoredContent | "replaced" | undefined> {
    const bytes = size ?? 0;
    const content = await this.#contentReaders[getSizeClass(bytes)].load(eventSeq, { tenant, bytes, key: eventSeq });
    return content && content.eventId !== eventId ? "replaced" : content;
  }

  /** Returns undefined if the delivery has no transformed body. */
  async readTransformed({ id, eventId }: DeliveryRef, tenant: FairnessKey): Promise<string | undefined> {
    let row = await this.#inlineTransformedReader.load(id, { tenant, bytes: INLINE_TRANSFORMED_BYTES });
    if (row?.body === null)
      row = await this.#transformedReaders[getSizeClass(row.size)].load(id, { tenant, bytes: row.size });
    return row?.eventId === eventId ? (row.body ?? undefined) : undefined;
  }

  /** Returns false if the delivery already has a transformed body, or is no longer queued. */
  writeTransformed({ id, eventId }: DeliveryRef, body: string, tenant: FairnessKey): Promise<boolean> {
    const bytes = Buffer.byteLength(body);
    return this.#transformedWriters[getSizeClass(bytes)].load({ deliveryId: id, eventId, body }, { tenant, bytes });
  }
}
