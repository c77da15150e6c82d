import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { TestProject } from "vitest/node";
import manifest from "../../package.json" with { type: "json" };

declare module "vitest" {
  interface ProvidedContext {
    cliBuildDirectory: string;
  }
}

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * Bundles the command, inside node_modules so that it finds its dependencies. From source, each of the many processes
 * would take seconds to start.
 */
export default async function buildCommand(project: TestProject) {
  mkdirSync(join(ROOT, "node_modules/.cache"), { recursive: true });
  const buildDirectory = mkdtempSync(join(ROOT, "node_modules/.cache/hooklane-cli-"));
  const { dependencies, optionalDependencies, peerDependencies } = manifest;
  const bundle = () =>
    build({
      absWorkingDir: ROOT,
      entryPoints: { cli: "src/cli/main.ts", index: "src/index.ts", sqlite: "src/store/dialects/sqlite/index.ts" },
      outdir: buildDirectory,
      outExtension: { ".js": ".mjs" },
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      external: Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }),
    });
  await bundle();
  project.onTestsRerun(async () => void (await bundle()));
  project.provide("cliBuildDirectory", buildDirectory);
  return () => rmSync(buildDirectory, { recursive: true });
}
