import { build } from "esbuild";
import { expect, test } from "vitest";

test("the receiver loads no database driver and no HTTP client", async () => {
  const { metafile } = await build({
    entryPoints: ["src/receiver/index.ts"],
    bundle: true,
    platform: "node",
    packages: "external",
    metafile: true,
    write: false,
  });
  const imported = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  expect(imported).toContain("node:crypto");
  expect(imported.filter((path) => !/^(node:(crypto|util|timers)|zod|lru-cache)\b/.test(path))).toEqual([]);
});
