const sortAscending = (values: readonly number[]): number[] => values.toSorted((a, b) => a - b);

const GOLDEN_RATIO_FRACTION = (Math.sqrt(5) - 1) / 2;

/** Maps 0, 1, 2, … to a low-discrepancy sequence in [0, 1), which is the same in every run. */
export function spreadUniformly(index: number): number {
  return (index * GOLDEN_RATIO_FRACTION) % 1;
}

/** Uses the nearest rank, so the result is always one of `values`. */
export function computePercentile(values: readonly number[], percent: number): number {
  return sortAscending(values)[Math.ceil((values.length * percent) / 100) - 1] as number;
}

export function computeMedian(values: readonly number[]): number {
  const sorted = sortAscending(values);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}
