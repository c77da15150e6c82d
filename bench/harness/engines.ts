import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { launchRemote, type Remote } from "../../test/support/remote.ts";
import type { Setup } from "../contenders/contender.ts";
import type { EngineApi } from "./engine-process.ts";
import { startProfile } from "./profiling.ts";

const launchedEngines: Remote<EngineApi>[] = [];

const ENGINE_BUNDLE_URL = new URL("../node_modules/.cache/engine-process.mjs", import.meta.url);

/** Compiles ahead of time, as an application would: Node's TypeScript loader would count towards the worker's memory. */
function compileEngine(): void {
  const entryPoints = [fileURLToPath(new URL("./engine-process.ts", import.meta.url))];
  const outfile = fileURLToPath(ENGINE_BUNDLE_URL);
  buildSync({
    entryPoints,
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    tsconfigRaw: {},
  });
}

/** Opens Hooklane in a child process, without starting its worker. */
export async function launchEngine(setup: Setup): Promise<Remote<EngineApi>> {
  if (launchedEngines.length === 0) compileEngine();
  const engine = await launchRemote<EngineApi>(ENGINE_BUNDLE_URL);
  launchedEngines.push(engine);
  await engine.call("open", setup);
  return engine;
}

/** Profiles the child processes if Hooklane runs in any, and otherwise this process. */
export async function profileAll(pathPrefix: string): Promise<() => Promise<unknown>> {
  if (launchedEngines.length === 0) return startProfile(`${pathPrefix}.cpuprofile`);
  await Promise.all(
    launchedEngines.map((engine, index) => engine.call("startProfile", `${pathPrefix}-${index + 1}.cpuprofile`)),
  );
  return () => Promise.all(launchedEngines.map((engine) => engine.call("stopProfile")));
}
