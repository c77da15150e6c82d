import { setImmediate as nextTick } from "node:timers/promises";
import type { Database } from "../store/database.ts";
import type { LockedQuery } from "../store/queries/history/history-lock.ts";
import type { KeysetRange } from "../store/queries/history/index-scan.ts";
import { createMutex, type RunExclusive } from "../util/mutex.ts";

export const PAGE_SIZE = 500;

/** Reads every page of a keyset range. It yields to the event loop between pages, because SQLite's driver is synchronous. */
export async function* iteratePages<Row extends { createdAt: number }>(
  read: (keyset: Pick<KeysetRange, "after" | "limit" | "oldestFirst">) => Promise<Row[]>,
  getKey: (row: Row) => number,
): AsyncGenerator<Row[]> {
  for (let after: number[] | null = null; ; await nextTick()) {
    const rows = await read({ after, limit: PAGE_SIZE, oldestFirst: true });
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    if (rows.length < PAGE_SIZE) return;
    after = [last.createdAt, getKey(last)];
  }
}

/** Splits `rows` into consecutive groups of at most `maxWeight`, or of one heavier row. Rows of weight 0 are dropped. */
export function groupByWeight<Row>(rows: readonly Row[], getWeight: (row: Row) => number, maxWeight: number): Row[][] {
  const groups: Row[][] = [];
  let total = Number.POSITIVE_INFINITY;
  for (const row of rows) {
    const weight = getWeight(row);
    if (weight === 0) continue;
    if (total + weight > maxWeight) {
      groups.push([]);
      total = 0;
    }
    groups.at(-1)?.push(row);
    total += weight;
  }
  return groups;
}

const mutexes = new WeakMap<Database, RunExclusive>();

/** Repeats `query` until it acquires the history lock. A mutex keeps the statements of one instance from conflicting. */
export function runWithHistoryLock<Name extends string>(
  db: Database,
  query: LockedQuery<Name>,
): Promise<Record<Name, number>> {
  const runExclusive = mutexes.get(db) ?? createMutex();
  mutexes.set(db, runExclusive);
  return runExclusive(async () => {
    for (;;) {
      const [row] = await db.run(query);
      if (row) return row;
    }
  });
}
