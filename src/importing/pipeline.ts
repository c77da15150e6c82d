import { paginate } from "./job.ts";

const READ_AHEAD_PAGES = 2;

/** Writes one shard's part of a page that has been read, and adds it to the report. */
export type WritePage = () => Promise<void>;

/**
 * Reads the next pages while one is written, and yields after each page. The writes stay in sequence, because two
 * deliveries of one event to one endpoint, or two events with one idempotency key, can be in different pages.
 * `preparePage` must change nothing, since its result is discarded if the import stops.
 */
export async function* runPipeline<Row>(
  readPage: (last: Row | undefined) => Promise<Row[]>,
  preparePage: (rows: Row[]) => Promise<WritePage[]>,
): AsyncGenerator<void> {
  const pages = paginate(readPage);
  function prepareNextPage(): Promise<WritePage[] | null> {
    const prepared = pages.next().then(({ done, value }) => (done ? null : preparePage(value)));
    // A rejection is thrown when the page is awaited below.
    prepared.catch(() => {});
    return prepared;
  }
  const queue = Array.from({ length: READ_AHEAD_PAGES }, prepareNextPage);
  try {
    for (let writes = await queue.shift(); writes; writes = await queue.shift()) {
      queue.push(prepareNextPage());
      for (const writePage of writes) await writePage();
      yield;
    }
  } finally {
    await Promise.allSettled(queue);
  }
}

/** Loads the first of `batches` now and each other one when it is reached, which bounds the memory of a large page. */
export async function prefetchFirstBatch<Batch, Loaded>(
  batches: Iterable<Batch>,
  loadBatch: (batch: Batch) => Promise<Loaded>,
): Promise<AsyncIterable<Loaded>> {
  const [first, ...rest] = batches;
  const prefetched = first === undefined ? [] : [await loadBatch(first)];
  return (async function* () {
    yield* prefetched.splice(0);
    for (const batch of rest) yield await loadBatch(batch);
  })();
}
