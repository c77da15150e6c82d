import type { IdCipher } from "../../crypto/id-cipher.ts";
import type { Context } from "../../runtime/context.ts";
import { isDataError, isUniqueViolation } from "../../store/database-errors.ts";
import { recordLateAttempts, recordResults } from "../../store/queries/outcomes.ts";
import { PollingLoop } from "../../util/polling-loop.ts";
import { toPublicTenant } from "../../validation/tenant-scope.ts";
import type { Outcome } from "./outcome.ts";
import { emitOutcomeNotice } from "./outcome-notices.ts";
import { omitResponse, toLateAttemptRow, toResultRows } from "./result-rows.ts";

const MAX_BATCH_SIZE = 1_500;
/** The delay before a write grows with the previous batch's size, because larger batches cost less per outcome. */
const BATCH_DELAY_MS = { min: 50, perOutcome: 2, max: 200 };
/** At this many unrecorded outcomes, lanes start no further requests. */
const MAX_UNRECORDED = 4 * MAX_BATCH_SIZE;
const REJECTED_RETRY_DELAY_MS = 1_000;

export interface OutcomeCounts {
  delivered: number;
  retried: number;
  failed: number;
}

interface Batch {
  outcomes: Outcome[];
  /** True after a write threw, since it may still have committed. */
  mayBeStored?: boolean;
  /** True for the fallback write of a single outcome that the database rejected with its response. */
  omitsResponse?: boolean;
}

/** Stores outcomes in batches. Each stays in memory until it is stored, so a failed write never repeats a request. */
export class Recorder {
  readonly counts: OutcomeCounts = { delivered: 0, retried: 0, failed: 0 };
  readonly #context: Context;
  readonly #workerId: number;
  readonly #idCipher: IdCipher;
  readonly #onCapacity: () => void;
  readonly #loop: PollingLoop;
  readonly #buffered: Outcome[] = [];
  /** A batch is retried unchanged. The write is idempotent, so repeating one that did commit changes nothing. */
  readonly #batches: Batch[] = [];
  #rejectedOutcomes: Outcome[] = [];
  #rejectedRetryAt = 0;
  #unrecordedCount = 0;
  #batchDelayMs = BATCH_DELAY_MS.min;

  constructor(context: Context, workerId: number, idCipher: IdCipher, onCapacity: () => void) {
    this.#context = context;
    this.#workerId = workerId;
    this.#idCipher = idCipher;
    this.#onCapacity = onCapacity;
    this.#loop = new PollingLoop("recording results", context.notices, () => this.#writeBatches());
  }

  get hasCapacity(): boolean {
    return this.#unrecordedCount - this.#rejectedOutcomes.length < MAX_UNRECORDED;
  }

  /** Outcomes without a request, such as expiries, are produced much faster, so they may use only half of `MAX_UNRECORDED`. */
  get hasSpareCapacity(): boolean {
    return this.#unrecordedCount - this.#rejectedOutcomes.length < MAX_UNRECORDED / 2;
  }

  get isEmpty(): boolean {
    return this.#unrecordedCount === 0;
  }

  add(outcome: Outcome): void {
    this.#redactResponse(outcome);
    this.#unrecordedCount++;
    const count = this.#buffered.push(outcome);
    if (count === 1 || count === MAX_BATCH_SIZE) this.#loop.wake(count === 1 ? this.#batchDelayMs : 0);
  }

  flush(): void {
    if (this.#buffered.length > 0) this.#loop.wake();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  #redactResponse({ delivery, endpointId, tenant, attempt }: Outcome): void {
    const { response } = this.#context.config.redact;
    if (!response || !attempt?.reply.responseBody) return;
    const { responseBody, responseHeaders, responseStatus: status } = attempt.reply;
    attempt.reply = { ...attempt.reply, responseBody: null, responseHeaders: null };
    try {
      const responseInfo = {
        deliveryId: this.#idCipher.toUuid(delivery.id),
        eventId: delivery.eventId,
        endpointId,
        tenantId: toPublicTenant(tenant),
        status,
      };
      attempt.reply.responseBody = response(responseBody, responseInfo)?.replace(/(?![\t\n\r])\p{Cc}/gu, "") ?? null;
      // If the hook stores no body, the headers are not stored either: they may contain the same data.
      if (attempt.reply.responseBody !== null) attempt.reply.responseHeaders = responseHeaders;
    } catch (error) {
      this.#context.notices.reportError("redacting a response", error);
    }
  }

  async #writeBatches(): Promise<number> {
    if (this.#batches.length === 0 && performance.now() >= this.#rejectedRetryAt) {
      this.#batches.push(...this.#rejectedOutcomes.map((outcome) => ({ outcomes: [outcome] })));
      this.#rejectedOutcomes = [];
      this.#rejectedRetryAt = performance.now() + REJECTED_RETRY_DELAY_MS;
    }
    if (this.#batches.length === 0 && this.#buffered.length > 0) {
      const outcomes = this.#buffered.splice(0, MAX_BATCH_SIZE);
      this.#batches.push({ outcomes });
      this.#batchDelayMs = Math.min(
        BATCH_DELAY_MS.max,
        Math.max(BATCH_DELAY_MS.min, outcomes.length * BATCH_DELAY_MS.perOutcome),
      );
    }
    for (let batch = this.#batches[0]; batch; batch = this.#batches[0]) {
      try {
        await this.#writeBatch(batch);
      } catch (error) {
        batch.mayBeStored = true;
        if (!isDataError(error, this.#context.db.store)) throw error;
        this.#context.notices.reportError("recording results", error);
        this.#bisectFailedBatch(batch, error);
      }
      this.#batches.shift();
    }
    if (this.#buffered.length > 0) return this.#buffered.length >= MAX_BATCH_SIZE ? 0 : this.#batchDelayMs;
    return this.#rejectedOutcomes.length > 0 ? REJECTED_RETRY_DELAY_MS : Number.POSITIVE_INFINITY;
  }

  /**
   * Splits a rejected batch until one outcome is left, then tries that without its response. The outcome keeps the
   * response, so nothing is lost if the database rejects both writes for an unrelated reason.
   */
  #bisectFailedBatch({ outcomes, omitsResponse }: Batch, error: unknown): void {
    const [outcome] = outcomes;
    const middle = outcomes.length >> 1;
    if (middle > 0) {
      this.#batches.push({ outcomes: outcomes.slice(0, middle) }, { outcomes: outcomes.slice(middle) });
    } else if (outcome && isUniqueViolation(error, this.#context.db.store) && !outcome.skippedAttemptNumbers) {
      outcome.skippedAttemptNumbers = 1;
      this.#batches.push({ outcomes });
    } else if (outcome?.attempt && outcome.attempt.reply.responseStatus !== null && !omitsResponse) {
      this.#batches.push({ outcomes, omitsResponse: true });
    } else {
      this.#rejectedOutcomes.push(...outcomes);
    }
  }

  async #writeBatch({ outcomes, mayBeStored, omitsResponse }: Batch): Promise<void> {
    const { db, config, notices, wakeups } = this.#context;
    const startedAt = performance.now();
    const results = toResultRows(this.#workerId, outcomes, config, this.#idCipher);
    if (omitsResponse) results.newAttempts = results.newAttempts.map(omitResponse);
    const unapplied = await db.run(recordResults, results);
    const unappliedIds = new Set(unapplied.map(({ deliveryId }) => deliveryId));
    const isLeased = unapplied[0]?.leased !== 0;
    const lateAttempts = outcomes.flatMap((outcome) =>
      outcome.attempt && unappliedIds.has(outcome.delivery.id) ? toLateAttemptRow(outcome, outcome.attempt) : [],
    );
    if (isLeased && lateAttempts.length > 0) await db.run(recordLateAttempts(this.#workerId, lateAttempts));
    if (results.newEvents.length > 0) wakeups.notifyOutboxChanged(undefined);

    const hadSpareCapacity = this.hasSpareCapacity;
    this.#unrecordedCount -= outcomes.length;
    const counts: OutcomeCounts = { delivered: 0, retried: 0, failed: 0 };
    for (const outcome of outcomes) {
      const { kind } = outcome.transition;
      // Without the lease nothing was stored. After `onRecorded`, the lane would fetch and send the delivery again.
      if (isLeased) outcome.lane?.onRecorded(outcome);
      if (!isLeased || (!mayBeStored && kind !== "delivered" && unappliedIds.has(outcome.delivery.id))) continue;
      emitOutcomeNotice(this.#context, this.#idCipher, outcome);
      const counter = kind === "delivered" || kind === "failed" ? kind : "retried";
      if (!outcome.attempt) continue;
      counts[counter]++;
      this.counts[counter]++;
    }
    notices.emit("worker.batch", { ...counts, durationMs: performance.now() - startedAt });
    if (!hadSpareCapacity) this.#onCapacity();
  }
}
