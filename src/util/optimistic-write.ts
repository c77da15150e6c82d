import { HooklaneError } from "../api/errors.ts";

const MAX_ATTEMPTS = 100;

/** The result of an attempt that wrote nothing, because another change committed after its read. */
export const STALE_READ: unique symbol = Symbol("stale read");

/** Repeats `attempt`, which reads a record and writes it if it is unchanged, until it does not return `STALE_READ`. */
export async function writeOptimistically<Result>(
  recordName: string,
  attempt: () => Promise<Result | typeof STALE_READ>,
): Promise<Result> {
  for (let attemptCount = 0; attemptCount < MAX_ATTEMPTS; attemptCount++) {
    const result = await attempt();
    if (result !== STALE_READ) return result;
  }
  throw new HooklaneError(
    "CONFLICT",
    `Concurrent changes to the ${recordName} prevented this one ${MAX_ATTEMPTS} times. Try again.`,
  );
}
