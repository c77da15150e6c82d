import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installApp, ROOT } from "./support.ts";

test("the tests that docs/testing.md shows pass, on SQLite and with Drizzle on PGlite", async () => {
  const page = readFileSync(join(ROOT, "docs/testing.md"), "utf8");
  const samples = [...page.matchAll(/^```ts\n(.*?)^```/gms)]
    .map(([, code]) => code)
    .filter((code) => code.includes("node:test"));
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const packages = ["drizzle-orm", "@electric-sql/pglite"].map((name) => `${name}@${devDependencies[name]}`);
  const app = await installApp({ packages, sqlite: true });
  app.write(Object.fromEntries(samples.map((code, index) => [`sample-${index}.test.mts`, code])));
  expect(await app.run(["node", "--test", "--test-reporter=tap"])).toContain("# pass 2\n# fail 0");
});
