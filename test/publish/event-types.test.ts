import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("the compiler enforces strictEvents, and a typed instance is assignable to Hooklane", { timeout: 120_000 }, () => {
  const { stdout, status } = spawnSync("npx", ["tsc", "--project", "test/publish/tsconfig.types.json"], {
    encoding: "utf8",
  });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
