import { cpSync, existsSync, mkdtempSync, readdirSync, symlinkSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { ROOT, runProgram } from "./run.ts";

declare module "vitest" {
  interface ProvidedContext {
    packed: { directory: string; checkout: string; tarball: string };
  }
}

/** Packs a copy of the working tree, so that ignored files cannot hide an error and `dist` is not modified. */
export default async function packRepository(project: TestProject) {
  const directory = mkdtempSync(join(tmpdir(), "hooklane-package-"));
  const checkout = join(directory, "checkout");
  const files = await runProgram(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(checkout, file));
  }
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Copy"]]) await runProgram(checkout, [...git, ...args]);
  symlinkSync(join(ROOT, "node_modules"), join(checkout, "node_modules"));
  await runProgram(checkout, ["npm", "pack", "--pack-destination", directory]);
  const tarball = join(directory, readdirSync(directory).find((name) => name.endsWith(".tgz")) as string);
  project.provide("packed", { directory, checkout, tarball });
  return () => rm(directory, { recursive: true, force: true });
}
