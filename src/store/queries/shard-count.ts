import { HooklaneError } from "../../api/errors.ts";
import type { Session } from "../database.ts";
import { type Query, select } from "../sql/query.ts";
import { type Sql, sql } from "../sql/sql.ts";
import type { Store } from "../store.ts";

/** Null in a transaction whose snapshot is older than the last change of the count. */
export const STORED_SHARD_COUNT: Sql = sql`(select shard_count from hooklane.shard_layout where only_row = 1)`;

const selectShardCount: Query<{ shardCount: "int?" }> = select(
  { shardCount: "int?" },
  sql`select ${STORED_SHARD_COUNT} as shard_count`,
);

export function assertShardCount(storedCount: number | null, { shardCount = 1 }: Pick<Store, "shardCount">): void {
  if (storedCount === shardCount) return;
  if (storedCount === null) {
    throw new HooklaneError(
      "SHARD_COUNT_MISMATCH",
      `The number of shards changed after this transaction began. This process has shards: ${shardCount}. Retry in a new transaction.`,
    );
  }
  const hint =
    storedCount < shardCount
      ? 'or add the shards with migrate() or "hooklane migrate"'
      : "since shards cannot be removed";
  throw new HooklaneError(
    "SHARD_COUNT_MISMATCH",
    `The database has ${storedCount} shard(s), and this process has shards: ${shardCount}. Set shards (--shards, HOOKLANE_SHARDS) to ${storedCount}, ${hint}.`,
  );
}

/** Throws `SHARD_COUNT_MISMATCH` unless the count that `session` sees is that of `store`. */
export async function verifyShardCount(session: Session, store: Store): Promise<void> {
  // The other databases cannot be sharded.
  if (store.shardCount === undefined) return;
  const [row] = await session.run(selectShardCount);
  assertShardCount(row?.shardCount ?? null, store);
}
