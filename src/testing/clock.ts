import type { Duration } from "../api/common.ts";
import type { Clock } from "../api/options.ts";
import { duration } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";

export interface TestClock extends Clock {
  /** Adds `by` to the offset and wakes the workers. Leases, timeouts and `webhook-timestamp` stay on real time. */
  advance(by: Duration): Promise<void>;
}

/** Creates a value for the `clock` option. It does not stop time: it adds an offset to the real time. */
export function createClock(): TestClock {
  const listeners = new Set<() => void>();
  let offset = 0;
  return {
    offset: () => offset,
    onAdvance(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    async advance(by) {
      offset += parseOrThrow(duration(), by, "INVALID_INPUT", "duration");
      for (const listener of listeners) listener();
    },
  };
}
