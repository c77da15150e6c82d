import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { createInitializedShell } from "./support.ts";

const LAZY_PACKAGES = ["better-sqlite3", "pg", "pino", "prom-client", "undici"];

test("a command loads only the packages that it needs", async () => {
  const shell = (await createInitializedShell()).with({ NODE_OPTIONS: "--require ./loaded.cjs" });
  shell.write(
    "loaded.cjs",
    `process.on("exit", () => fs.writeFileSync("loaded", Object.keys(require.cache).join()));
    const fs = require("node:fs");`,
  );
  const listLoadedPackages = () =>
    LAZY_PACKAGES.filter((name) => shell.read("loaded").includes(`node_modules/${name}/`));

  expect(await shell.run("--version")).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
  expect(listLoadedPackages()).toEqual([]);
  await shell.runJson("send", "a", "--data", "{}");
  expect(listLoadedPackages()).toEqual(["better-sqlite3"]);
});
