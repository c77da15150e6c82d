import { expect, test } from "vitest";
import { findGrowth } from "./growth.ts";

test.for([
  ["a steady increase", [10, 20, 30, 40, 50, 60, 70, 80, 90], ["heap grew from 50.0 to 80.0"]],
  ["a warm-up", [10, 20, 30, 50, 50, 50, 50, 50, 50], []],
  ["a single spike", [50, 50, 50, 50, 50, 50, 50, 500, 50], []],
  ["an increase within the tolerance", [50, 50, 50, 50, 50, 50, 56, 56, 56], []],
  ["an increase beyond the tolerance", [50, 50, 50, 50, 50, 50, 58, 58, 58], ["heap grew from 50.0 to 58.0"]],
])("findGrowth classifies %s", ([, values, expected]) => {
  const tolerance = { ratio: 1.1, margin: 2 };
  expect(findGrowth(values.map((value) => [{ name: "heap", value, tolerance }]))).toEqual(expected);
});
