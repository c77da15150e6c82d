import { setImmediate as nextTick } from "node:timers/promises";
import type { Session } from "./database.ts";
import type { Query } from "./sql/query.ts";

const BATCH_SIZE = 1_000;

/** Repeats a query that deletes up to `limit` rows until it deletes fewer, or until `signal` is aborted. */
export async function deleteInBatches(
  db: Session,
  buildQuery: (limit: number) => Query<{ deleted: "int" }>,
  signal?: AbortSignal,
): Promise<void> {
  for (let hasMore = true; hasMore && !signal?.aborted; await nextTick()) {
    hasMore = (await db.run(buildQuery(BATCH_SIZE)))[0]?.deleted === BATCH_SIZE;
  }
}
