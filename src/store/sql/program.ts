import type { HostRow, Statement } from "../bridges/bridge.ts";

/** A sequence of statements. It is a generator, so that the same code serves asynchronous and synchronous callers. */
export type Program<Result> = Generator<Statement, Result, readonly HostRow[]>;

type Run<Rows> = (statement: Statement) => Rows;

export function runSync<Result>(program: Program<Result>, run: Run<readonly HostRow[]>): Result {
  let state = program.next();
  while (!state.done) state = program.next(run(state.value));
  return state.value;
}

/** Awaits only if `run` returns a promise, so a synchronous driver runs the whole program before this returns. */
export async function runAsync<Result>(
  program: Program<Result>,
  run: Run<readonly HostRow[] | Promise<readonly HostRow[]>>,
): Promise<Result> {
  let state = program.next();
  while (!state.done) {
    const rows = run(state.value);
    state = program.next(Array.isArray(rows) ? rows : await rows);
  }
  return state.value;
}
