import type { Bridge, HostRow, Statement } from "../bridges/bridge.ts";
import { getErrorCode, isConnectionLostError, isContention, isReadOnlyError } from "../database-errors.ts";
import { type Program, runAsync } from "../sql/program.ts";

const MAX_CONTENTION_RETRIES = 5;

export type Executor = <Result>(start: () => Program<Result>, isIdempotent: boolean) => Promise<Result>;

/** Runs programs on a server's pool, and repeats them after a deadlock, a failover or, if that is safe, a lost connection. */
export function createRetryingExecutor(
  run: (statement: Statement) => Promise<readonly HostRow[]>,
  bridges: readonly Bridge[],
  maxReconnects: number,
): Executor {
  /** A read-only server has not run the statement, so it can be repeated on a connection to the new primary. */
  async function runOnPrimary(statement: Statement): Promise<readonly HostRow[]> {
    for (let reconnects = 0; ; reconnects++) {
      try {
        return await run(statement);
      } catch (error) {
        if (reconnects === maxReconnects || !isReadOnlyError(getErrorCode(error, { bridges }))) throw error;
      }
    }
  }

  return async (start, isIdempotent) => {
    for (let contentionRetries = 0, reconnects = 0; ;) {
      try {
        return await runAsync(start(), runOnPrimary);
      } catch (error) {
        const canRetry = isContention(getErrorCode(error, { bridges }))
          ? contentionRetries++ < MAX_CONTENTION_RETRIES
          : isIdempotent && isConnectionLostError(error, { bridges }) && reconnects++ < maxReconnects;
        if (!canRetry) throw error;
      }
    }
  };
}
