import type { Config } from "../../config/config.ts";
import type { IdCipher } from "../../crypto/id-cipher.ts";
import { QueueKind } from "../../domain/queue-kind.ts";
import type { AttemptRow, LateAttemptRow, ResultRows } from "../../store/queries/outcomes.ts";
import { type CompletedAttempt, getAttemptCount, type Outcome } from "./outcome.ts";
import { createOutcomeEvents } from "./outcome-notices.ts";

function serializeHeaders(headers: Readonly<Record<string, string>> | null): string | null {
  return headers ? JSON.stringify(headers) : null;
}

function toAttemptRow(outcome: Outcome, { url, startedAt, reply }: CompletedAttempt): AttemptRow {
  return {
    deliveryId: outcome.delivery.id,
    number: getAttemptCount(outcome),
    startedAt: Math.round(startedAt),
    latencyMs: Math.round(reply.latencyMs),
    responseStatus: reply.responseStatus,
    responseTruncated: Number(reply.responseTruncated),
    url,
    responseBody: reply.responseBody,
    failureKind: reply.failureKind,
    error: reply.error,
    validationReason: reply.validationReason,
    resolvedIp: reply.resolvedIp,
    requestHeaders: serializeHeaders(reply.requestHeaders),
    responseHeaders: serializeHeaders(reply.responseHeaders),
  };
}

/** Returns `row` without the response body and headers, which are the text that a receiver controls. */
export function omitResponse(row: AttemptRow): AttemptRow {
  const responseTruncated = row.responseBody ? 1 : row.responseTruncated;
  return { ...row, responseBody: null, responseTruncated, requestHeaders: null, responseHeaders: null };
}

/** The row of an attempt whose delivery ended while it was in flight. It may have been erased, so no text quotes data. */
export function toLateAttemptRow(outcome: Outcome, attempt: CompletedAttempt): LateAttemptRow {
  const row = { ...omitResponse(toAttemptRow(outcome, attempt)), eventId: outcome.delivery.eventId };
  return attempt.mayQuoteData ? { ...row, error: null } : row;
}

/** Converts a batch of outcomes to the arguments of `recordResults`. */
export function toResultRows(
  workerId: number,
  outcomes: readonly Outcome[],
  config: Config,
  idCipher: IdCipher,
): ResultRows {
  const rows: ResultRows = {
    worker: workerId,
    completions: [],
    reschedules: [],
    terminations: [],
    newAttempts: [],
    newEvents: [],
  };
  for (const outcome of outcomes) {
    const { delivery, transition, attempt } = outcome;
    const { id: deliveryId, attempts: expectedAttempts, enqueuedAt: expectedEnqueuedAt } = delivery;
    if (attempt) rows.newAttempts.push(toAttemptRow(outcome, attempt));
    if (transition.kind === "rescheduled") {
      rows.reschedules.push({
        deliveryId,
        expectedAttempts,
        expectedEnqueuedAt,
        nextAttempts: getAttemptCount(outcome),
        nextCountedAttempts: transition.countedAttempts,
        nextKind: transition.queueKind ?? QueueKind.timed,
        // A scheduled delivery does not block its key.
        nextOrderingKey: transition.queueKind === QueueKind.scheduled ? null : (delivery.orderingKey ?? null),
        nextDueAt: transition.dueAt,
        nextPlannedAt: transition.plannedAt,
      });
      continue;
    }
    rows.completions.push({ deliveryId, expectedAttempts, expectedEnqueuedAt });
    if (transition.kind === "delivered") continue;
    const nextReason = "reason" in transition ? transition.reason : null;
    rows.terminations.push({ deliveryId, nextStatus: transition.kind, nextReason });
    for (const event of createOutcomeEvents(config, idCipher, outcome)) {
      rows.newEvents.push({ ...event, cause: deliveryId });
    }
  }
  return rows;
}
