import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, runProgram } from "../run.ts";

/** The commit that was released as 0.1.0. */
const RELEASE_COMMIT = "87d0ec6";

/** The development dependencies that its build uses. The others, mostly ORMs, take minutes to install. */
const BUILD_DEPENDENCIES =
  /^(tsdown|vite|typescript|zod|ipaddr\.js|lossless-json|lru-cache|yallist|preact|@fontsource.*)$/;

/** Builds 0.1.0 from the git history into `directory`, with the versions in its own lock file. */
export async function buildRelease(directory: string): Promise<void> {
  mkdirSync(directory, { recursive: true });
  await runProgram(ROOT, ["git", "archive", "--output", join(directory, "source.tar"), RELEASE_COMMIT]);
  await runProgram(directory, ["tar", "-xf", "source.tar"]);
  const manifestPath = join(directory, "package.json");
  const { workspaces: _, devDependencies, ...manifest } = JSON.parse(readFileSync(manifestPath, "utf8"));
  const kept = Object.entries(devDependencies).filter(([name]) => BUILD_DEPENDENCIES.test(name));
  writeFileSync(manifestPath, JSON.stringify({ ...manifest, devDependencies: Object.fromEntries(kept) }));
  await runProgram(directory, ["npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]);
  await runProgram(directory, ["npm", "run", "build", "--", "--no-dts"]);
}
