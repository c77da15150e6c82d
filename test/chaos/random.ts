import { createHash } from "node:crypto";

/** Returns a number in [0, 1) that depends only on the seed and the labels, however the run's steps interleave. */
export type SeededRandom = (...labels: (string | number)[]) => number;

export function createSeededRandom(seed: number): SeededRandom {
  return (...labels) =>
    createHash("sha256")
      .update([seed, ...labels].join())
      .digest()
      .readUInt32BE() /
    2 ** 32;
}

export function pickItem<Item>(items: readonly Item[], random: number): Item {
  return items[Math.floor(random * items.length)] as Item;
}
