import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matchesGlob } from "../../src/domain/glob.ts";

const assertProperty = (property, numRuns) => fc.assert(property, { seed: 20270102, numRuns });
const createText = (...characters: string[]) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 8 });

test("a glob matches what the equivalent regular expression does", async () => {
  const property = fc.property(createText("a", "b", ".", "*"), createText("a", "b", "."), (glob, text) => {
    const pattern = new RegExp(`^${glob.replaceAll(".", "\\.").replaceAll("*", ".*")}$`);
    expect(matchesGlob(glob, text)).toBe(pattern.test(text));
  });
  await assertProperty(property, 5_000);
  expect(matchesGlob(`${"a*".repeat(120)}b`, "a".repeat(255))).toBe(false);
});
