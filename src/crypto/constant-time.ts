import { timingSafeEqual } from "node:crypto";

/** Compares the lengths first, because `timingSafeEqual` throws if they differ. */
export function equalsInConstantTime(actual: Buffer, expected: Buffer): boolean {
  return actual.length === expected.length && timingSafeEqual(actual, expected);
}
