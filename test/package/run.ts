import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Variables that `npm run` and Vitest set. They would make a child process resolve paths in this repository. */
const INHERITED_VARIABLES = /^(npm_(package|lifecycle|command)|npm_config_(local_)?prefix|VITEST|NODE_ENV$|NODE_PATH$)/;

export function createCleanEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED_VARIABLES.test(name))),
    ...extra,
  };
}

/** Resolves with stdout. Rejects, with all of the output, unless the program exits with code 0. */
export async function runProgram(cwd: string, [program, ...args]: string[], env?: NodeJS.ProcessEnv): Promise<string> {
  const options = { cwd, env: createCleanEnvironment(env), maxBuffer: 64 * 1024 * 1024, timeout: 9 * 60_000 };
  try {
    return (await promisify(execFile)(program as string, args, options)).stdout;
  } catch (error) {
    const { message, stdout } = error as { message: string; stdout?: string };
    throw new Error(`${message}\n${stdout}`);
  }
}
