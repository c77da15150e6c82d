import { getMonotonicTime } from "./time.ts";

/** Calls `work` for 0, 1, … until `count` or `deadline`, `concurrency` calls at a time. Returns the call count. */
export async function runConcurrently(
  concurrency: number,
  count: number,
  work: (index: number) => Promise<unknown>,
  deadline: number = Number.POSITIVE_INFINITY,
): Promise<number> {
  let nextIndex = 0;
  async function runWorker(): Promise<void> {
    while (nextIndex < count && getMonotonicTime() < deadline) await work(nextIndex++);
  }
  await Promise.all(Array.from({ length: concurrency }, runWorker));
  return nextIndex;
}
