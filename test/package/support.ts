import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { inject } from "vitest";
import { ROOT, runProgram } from "./run.ts";

export { createCleanEnvironment, ROOT } from "./run.ts";

export const { tarball, checkout } = inject("packed");

export interface App {
  directory: string;
  write(files: Record<string, string>): void;
  /** Resolves with stdout. Rejects, with all of the output, unless the program exits with code 0. */
  run(command: string[], env?: NodeJS.ProcessEnv): Promise<string>;
}

export interface AppOptions {
  /** A directory of this repository to start from, such as an example. */
  from?: string;
  /** Additional packages, as `npm install` takes them. */
  packages?: string[];
  /** Keeps better-sqlite3, which is an optional dependency. */
  sqlite?: boolean;
}

/** An app outside the checkout, with nothing installed. It is deleted when the run ends. */
export function createEmptyApp(from?: string): App {
  const directory = mkdtempSync(join(inject("packed").directory, "app-"));
  const app: App = {
    directory,
    write(files) {
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(join(directory, name)), { recursive: true });
        writeFileSync(join(directory, name), text);
      }
    },
    run: (command, env) => runProgram(directory, command, env),
  };
  if (from)
    cpSync(join(ROOT, from), directory, { recursive: true, filter: (path) => basename(path) !== "node_modules" });
  if (!existsSync(join(directory, "package.json"))) app.write({ "package.json": `{ "private": true }` });
  return app;
}

/** An app with the packed tarball installed as `hooklane`. No install scripts run. */
export async function installApp({ from, packages = [], sqlite = false }: AppOptions = {}): Promise<App> {
  const app = createEmptyApp(from);
  await app.run(["npm", "install", "--prefer-offline", "--ignore-scripts", `hooklane@file:${tarball}`, ...packages]);
  if (!sqlite) rmSync(join(app.directory, "node_modules/better-sqlite3"), { recursive: true, force: true });
  return app;
}
