import { addAbortListener } from "node:events";
import { overrideRetry } from "../../config/retry-options.ts";
import type { Settings } from "../../domain/revision.ts";
import type { Context } from "../../runtime/context.ts";
import { selectExpired } from "../../store/queries/outcomes.ts";
import type { Outcome } from "../recording/outcome.ts";
import type { Recorder } from "../recording/recorder.ts";
import type { MaintenanceTask } from "./maintenance.ts";

const BATCH_SIZE = 500;
const INTERVAL_MS = 1_000;
/** The longest time that a request can be in flight. */
const MAX_REQUEST_MS = 300_000;

/** Ends the expired deliveries that no lane will fetch soon: those of a blocked endpoint, or far back in a queue. */
export function createExpiryTask(context: Context, recorder: Recorder, hasExpired: () => boolean): MaintenanceTask {
  return {
    activity: "expiring deliveries",
    intervalMs: INTERVAL_MS,
    async run(signal) {
      // The recorder stops with the session, so a batch may never be recorded.
      const { promise: aborted, resolve } = Promise.withResolvers<number>();
      const listener = addAbortListener(signal, () => resolve(0));
      try {
        for (let count = BATCH_SIZE; count === BATCH_SIZE && hasExpired() && !signal.aborted;) {
          count = await Promise.race([expireBatch(context, recorder), aborted]);
        }
      } finally {
        listener[Symbol.dispose]();
      }
    },
  };
}

/** Resolves with the number of deliveries once all are recorded. */
async function expireBatch({ db, config }: Context, recorder: Recorder): Promise<number> {
  const rows = await db.run(selectExpired(MAX_REQUEST_MS, BATCH_SIZE));
  const recorded = rows.map(
    ({ endpointId, tenant, settings, maxAttempts, ...delivery }) =>
      new Promise<Outcome>((resolve) => {
        const policy = overrideRetry(config.retry, (JSON.parse(settings) as Settings).retry);
        recorder.add({
          delivery: { ...delivery, trace: null },
          endpointId,
          tenant,
          maxAttempts: maxAttempts ?? policy.maxAttempts,
          transition: { kind: "expired" },
          attempt: null,
          lane: { onRecorded: resolve },
        });
      }),
  );
  recorder.flush();
  await Promise.all(recorded);
  return rows.length;
}
