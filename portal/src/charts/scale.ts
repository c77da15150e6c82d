/** Returns an axis maximum of at least `maxValue` whose midpoint is a round integer. */
export function computeAxisMax(maxValue: number): number {
  const half = Math.max(maxValue / 2, 1);
  const magnitude = 10 ** Math.floor(Math.log10(half));
  const steps = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].map((step) => step * magnitude);
  return 2 * (steps.find((step) => step >= half && Number.isInteger(step)) ?? half);
}

export const toPercent = (fraction: number): string => `${fraction * 100}%`;
