import { type Context, createContext, Script } from "node:vm";

export const TIMED_OUT: unique symbol = Symbol("timed out");

let runner: { script: Script; context: Context } | undefined;

/**
 * Runs a synchronous function, and terminates it after `timeoutMs`, even inside a regular expression. No `finally`
 * block runs on termination, so `run` must not leave shared state inconsistent. Each call starts a watchdog thread.
 */
export function runWithTimeLimit<Result>(timeoutMs: number, run: () => Result): Result | typeof TIMED_OUT {
  runner ??= { script: new Script("run()"), context: createContext({}) };
  runner.context.run = run;
  try {
    return runner.script.runInContext(runner.context, { timeout: Math.ceil(timeoutMs), displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return TIMED_OUT;
    throw error;
  } finally {
    runner.context.run = undefined;
  }
}
