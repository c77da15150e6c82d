import { setTimeout as sleep } from "node:timers/promises";
import type { Notices } from "../../api/notices.ts";
import { createOperatorActor } from "../../domain/actor.ts";
import { findEndpoint } from "../../endpoints/records.ts";
import { deactivate } from "../../endpoints/state.ts";
import type { Context } from "../../runtime/context.ts";
import { IS_ENDPOINT_CHANGED, withAuditEntry } from "../../store/queries/audit.ts";
import { appendRevision } from "../../store/queries/endpoints.ts";
import { advanceLaneRetries } from "../../store/queries/lanes.ts";
import { createMutex } from "../../util/mutex.ts";
import { createNoticeEvents } from "../recording/outcome-notices.ts";
import type { Recorder } from "../recording/recorder.ts";
import type { EndpointConfig } from "../requests/endpoint-config.ts";
import type { DatabaseClock } from "../session/database-clock.ts";

const ADVANCE_RETRIES_BATCH_SIZE = 5_000;
const RETRY_DELAY_MS = 250;

/** The writes that follow from a breaker's changes. Each is retried until it succeeds or `stop` is called. */
export class BreakerWriter {
  readonly #context: Context;
  readonly #worker: number;
  readonly #clock: DatabaseClock;
  readonly #recorder: Recorder;
  /** Serializes the writes, so that thousands of lanes that recover together do not exhaust the connection pool. */
  readonly #runExclusive = createMutex();
  #isStopped = false;

  constructor(context: Context, worker: number, clock: DatabaseClock, recorder: Recorder) {
    this.#context = context;
    this.#worker = worker;
    this.#clock = clock;
    this.#recorder = recorder;
  }

  advanceRetries(laneKey: number): Promise<void> {
    const args = { worker: this.#worker, laneKey, limit: ADVANCE_RETRIES_BATCH_SIZE };
    this.#recorder.flush();
    return this.#repeatUntilDone("bringing retries forward", async () => {
      const [result] = await this.#context.db.run(advanceLaneRetries, { ...args, now: Math.floor(this.#clock.now()) });
      return result?.moved !== ADVANCE_RETRIES_BATCH_SIZE;
    });
  }

  disableEndpoint({ endpointId, settings }: EndpointConfig, notice: Notices["endpoint.disabled"]): Promise<void> {
    const { db, config, wakeups, notices } = this.#context;
    return this.#repeatUntilDone("disabling an endpoint", async () => {
      const current = await findEndpoint(db, undefined, endpointId);
      // A change that a user has made in the meantime takes precedence.
      if (current?.state !== "active" || current.settings.restarts !== settings.restarts) return true;
      const write = appendRevision({
        key: current.key,
        replaces: current.revision,
        revision: deactivate(current, "disabled", { cause: notice.cause, now: current.now }),
        notices: createNoticeEvents(config, "endpoint.disabled", notice),
        worker: this.#worker,
      });
      const details = { cause: notice.cause };
      const entry = { action: "endpoint.disabled", tenant: current.tenant, targetId: endpointId, details } as const;
      const written = await db.run(withAuditEntry(write, createOperatorActor("worker"), entry, IS_ENDPOINT_CHANGED));
      if (written.length === 0) return sleep(RETRY_DELAY_MS, false);
      wakeups.notifyOutboxChanged(undefined);
      notices.emit("endpoint.disabled", notice);
      return true;
    });
  }

  stop(): void {
    this.#isStopped = true;
  }

  async #repeatUntilDone(activity: string, step: () => Promise<boolean>): Promise<void> {
    for (let isDone = false; !isDone && !this.#isStopped;) {
      isDone = await this.#runExclusive(step).catch((error) => {
        this.#context.notices.reportError(activity, error);
        return sleep(RETRY_DELAY_MS, false, { ref: false });
      });
    }
  }
}
