import { EventValidationError, HooklaneError } from "../api/errors.ts";
import type { SendResult } from "../api/events.ts";
import type { InvalidEvent } from "../event-types/snapshot.ts";
import type { Context } from "../runtime/context.ts";
import type { NewEvent } from "../store/queries/publish.ts";
import type { Program } from "../store/sql/program.ts";
import { tracePublish } from "../telemetry/tracing.ts";
import { runDetached } from "../util/async-context.ts";
import { withTimeout } from "../util/timeout.ts";
import { toPublicTenant } from "../validation/tenant-scope.ts";
import { parseTransactionOption } from "../validation/transaction.ts";
import { GroupCommit } from "./group-commit.ts";
import { MissingWorkerMonitor } from "./missing-worker-monitor.ts";
import { type PublishScope, prepareEvent } from "./prepare.ts";
import { storeEvents } from "./store-events.ts";

const SETTLE_TIMEOUT_MS = 3_000;
const MAX_BATCH_EVENTS = 100_000;
const MAX_BATCH_BYTES = 256 * 1024 * 1024;

function createBatchLimitError(): HooklaneError {
  return new HooklaneError(
    "LIMIT_EXCEEDED",
    `sendMany takes at most ${MAX_BATCH_EVENTS} events and ${MAX_BATCH_BYTES} bytes. Split the list, and pass the same { tx } to keep it atomic.`,
  );
}

/** Adds the index of the invalid event to the error. */
function rethrowWithIndex(index: number, error: unknown): never {
  if (error instanceof EventValidationError) {
    throw new EventValidationError(
      error.issues.map((issue) => ({ ...issue, path: `${index}${issue.path && "."}${issue.path}` })),
    );
  }
  throw error instanceof HooklaneError ? new HooklaneError(error.code, `Event ${index}: ${error.message}`) : error;
}

export type ThrowInvalid = (invalid: InvalidEvent) => never;

function throwError({ error }: InvalidEvent): never {
  throw error;
}

function throwWithIndex({ index, error }: InvalidEvent): never {
  rethrowWithIndex(index, error);
}

export class Publisher {
  readonly missingWorkerMonitor: MissingWorkerMonitor;
  readonly #context: Context;
  readonly #groupCommit: GroupCommit;
  /** The sends outside a caller's transaction. */
  readonly #pendingSends = new Set<Promise<unknown>>();

  constructor(context: Context) {
    this.#context = context;
    this.#groupCommit = new GroupCommit(context.db);
    this.missingWorkerMonitor = new MissingWorkerMonitor(context);
  }

  /** Awaits nothing before the insert unless the schema is asynchronous: a synchronous transaction ends at the first await. */
  async send(publishScope: PublishScope, event: unknown, options: unknown): Promise<SendResult> {
    const tx = parseTransactionOption(options);
    const prepared = prepareEvent(event, publishScope, this.#context.config);
    const [result] = await this.store([prepared instanceof Promise ? await prepared : prepared], tx);
    return result as SendResult;
  }

  async sendMany(publishScope: PublishScope, events: unknown, options: unknown): Promise<SendResult[]> {
    const tx = parseTransactionOption(options);
    if (!Array.isArray(events)) throw new HooklaneError("INVALID_INPUT", "sendMany takes an array of events.");
    if (events.length > MAX_BATCH_EVENTS) throw createBatchLimitError();
    const rows: NewEvent[] = [];
    let bytes = 0;
    for (const event of events) {
      try {
        const prepared = prepareEvent(event, publishScope, this.#context.config);
        rows.push(prepared instanceof Promise ? await prepared : prepared);
      } catch (error) {
        rethrowWithIndex(rows.length, error);
      }
      bytes += rows.at(-1)?.size ?? 0;
      if (bytes > MAX_BATCH_BYTES) throw createBatchLimitError();
    }
    return this.store(rows, tx, throwWithIndex);
  }

  sendSync(publishScope: PublishScope, event: unknown, options: unknown): SendResult {
    const { db, config } = this.#context;
    const tx = parseTransactionOption(options);
    if (tx === undefined)
      throw new HooklaneError("INVALID_TRANSACTION", "sendSync needs { tx }. Without one, use send.");
    const prepared = prepareEvent(event, publishScope, config);
    if (prepared instanceof Promise) {
      prepared.catch(() => {});
      throw new HooklaneError(
        "INVALID_INPUT",
        "This event's schema is asynchronous, so sendSync cannot validate it. Use send.",
      );
    }
    const finish = this.#beginPublish([prepared], tx);
    try {
      const [result] = db.executeSyncIn(tx, this.#storeOnSqlite([prepared], throwError));
      finish();
      return result as SendResult;
    } catch (error) {
      finish(error);
      throw error;
    }
  }

  /** Waits up to `SETTLE_TIMEOUT_MS` for pending sends, then cancels the background check for a missing worker. */
  async settle(): Promise<void> {
    await withTimeout(Promise.allSettled(this.#pendingSends), SETTLE_TIMEOUT_MS, () => []);
    this.missingWorkerMonitor.cancel();
  }

  /** Checks rows returned by `prepareEvent` against the stored event types, and inserts them. */
  async store(events: NewEvent[], tx?: object, throwInvalid: ThrowInvalid = throwError): Promise<SendResult[]> {
    if (events.length === 0) return [];
    const { db } = this.#context;
    const finish = this.#beginPublish(events, tx);
    const pendingSend =
      tx !== undefined && db.store.dialect === "sqlite"
        ? db.executeIn(tx, this.#storeOnSqlite(events, throwInvalid))
        : this.#storeAsync(events, tx, throwInvalid);
    if (tx === undefined) this.#pendingSends.add(pendingSend);
    try {
      const results = await pendingSend;
      finish();
      return results;
    } catch (error) {
      finish(error);
      throw error;
    } finally {
      this.#pendingSends.delete(pendingSend);
    }
  }

  /**
   * Validates against the cached event types; the insert then checks that their version is current. For an invalid
   * event, the same statement runs without events and only checks the version. Outdated types are read through `tx`,
   * never through a second connection.
   */
  async #storeAsync(events: NewEvent[], tx: object | undefined, throwInvalid: ThrowInvalid): Promise<SendResult[]> {
    const { db, eventTypes, loadShards } = this.#context;
    if (loadShards) return (await loadShards()).publisher.store(events, tx, throwInvalid);
    for (let { snapshot } = eventTypes; ;) {
      const invalid = snapshot.findInvalidEvent(events);
      const validEvents = invalid ? [] : events;
      const results = await (tx === undefined
        ? this.#groupCommit.commit(validEvents, snapshot.version)
        : db.executeIn(tx, storeEvents(db, validEvents, snapshot.version)));
      if (results) return invalid ? throwInvalid(invalid) : results;
      snapshot = await (tx === undefined ? eventTypes.refreshShared() : eventTypes.refresh(db.session(tx)));
    }
  }

  /** `#storeAsync` for a SQLite transaction, which may be synchronous and would end at the first await. */
  *#storeOnSqlite(events: NewEvent[], throwInvalid: ThrowInvalid): Program<SendResult[]> {
    const { db, eventTypes } = this.#context;
    for (let { snapshot } = eventTypes; ; snapshot = yield* eventTypes.refreshProgram()) {
      const invalid = snapshot.findInvalidEvent(events);
      const results = yield* storeEvents(db, invalid ? [] : events, snapshot.version);
      if (results) return invalid ? throwInvalid(invalid) : results;
    }
  }

  /** Starts the events' spans. The returned function ends them and, on success, wakes the workers. */
  #beginPublish(events: NewEvent[], tx: object | undefined): (error?: unknown) => void {
    const { tracer } = this.#context.config;
    const spans = tracer
      ? events.map((event) => {
          const span = tracePublish(tracer, { id: event.id, type: event.type, tenantId: toPublicTenant(event.tenant) });
          event.trace = span.traceparent;
          return span;
        })
      : [];
    return (error) => {
      for (const span of spans) span.end(error);
      if (error !== undefined) return;
      // A sharded publisher notifies the shards that it wrote to.
      if (!this.#context.loadShards) runDetached(() => this.#context.wakeups.notifyOutboxChanged(tx));
      this.missingWorkerMonitor.scheduleCheck();
    };
  }
}
