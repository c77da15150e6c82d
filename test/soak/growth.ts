/** A metric has grown if it exceeds its baseline multiplied by `ratio`, plus `margin`. */
export interface Tolerance {
  ratio: number;
  margin: number;
}

export interface Measurement {
  name: string;
  value: number;
  tolerance: Tolerance;
}

function computeMedian(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] as number;
}

/**
 * Describes each metric whose median in the last third of `samples` has grown against the middle third. The first third
 * is the warm-up.
 */
export function findGrowth(samples: readonly (readonly Measurement[])[]): string[] {
  const thirdLength = Math.floor(samples.length / 3);
  const thirds = [samples.slice(-2 * thirdLength, -thirdLength), samples.slice(-thirdLength)];
  return (samples.at(-1) ?? []).flatMap(({ name, tolerance }) => {
    const [middle = 0, last = 0] = thirds.map((third) =>
      computeMedian(third.map((sample) => sample.find((measurement) => measurement.name === name)?.value ?? 0)),
    );
    const hasGrown = last > middle * tolerance.ratio + tolerance.margin;
    return hasGrown ? `${name} grew from ${middle.toFixed(1)} to ${last.toFixed(1)}` : [];
  });
}
