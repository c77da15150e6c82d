/** Like `Promise.all`, but rejects only after every promise has settled, so that no shard's work outlives the call. */
export async function awaitAll<Result>(promises: readonly Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Returns the first of `results`, with each of its numeric members replaced by the sum over all of them. */
export function sumCounts<Result extends object>(results: readonly Result[]): Result {
  const entries = Object.entries(results[0] as Result).map(([key, value]) => [
    key,
    typeof value === "number"
      ? results.reduce((sum, result) => sum + (result[key as keyof Result] as number), 0)
      : value,
  ]);
  return Object.fromEntries(entries);
}
