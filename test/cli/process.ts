import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";

export interface ProcessResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningProcess {
  child: ChildProcessWithoutNullStreams;
  /** The output so far. */
  output: Omit<ProcessResult, "code">;
  exited: Promise<ProcessResult>;
  /** Resolves with the first group of the match, or the whole match. */
  waitForOutput(pattern: RegExp, stream?: "stdout" | "stderr"): Promise<string>;
  /** Signals the whole process group, as a terminal does. */
  stop(signal?: NodeJS.Signals): Promise<ProcessResult>;
}

/** Variables that would point a command at the database or keys of the user who runs the tests. */
const HOOKLANE_VARIABLES = /^(HOOKLANE_|DATABASE_URL(_FILE)?$|NODE_ENV$|FORCE_COLOR$|NO_COLOR$)/;

export function omitHooklaneVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !HOOKLANE_VARIABLES.test(name)));
}

/** Starts a process that is killed when the test finishes. */
export function startProcess([program, ...args]: string[], cwd: string, env: NodeJS.ProcessEnv): RunningProcess {
  const child = spawn(program as string, args, { cwd, env, detached: true });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => (output[stream] += text));
  }
  child.stdin.on("error", () => {});
  let hasExited = false;
  const exited = once(child, "close").then(([code]) => {
    hasExited = true;
    return { code, ...output };
  });
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-(child.pid as number), signal);
    return exited;
  };
  onTestFinished(async () => void (await stop("SIGKILL")));
  return {
    child,
    output,
    exited,
    stop,
    async waitForOutput(pattern, stream = "stdout") {
      await expect.poll(() => hasExited || pattern.test(output[stream]), { timeout: 50_000 }).toBe(true);
      const match = pattern.exec(output[stream]);
      if (!match)
        throw new Error(`The process exited without printing ${pattern}:\n${output.stdout}\n${output.stderr}`);
      return match[1] ?? match[0];
    },
  };
}
