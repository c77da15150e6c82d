import { describeStatus, sanitizeText } from "../destinations/http/http-result.ts";
import { redactUrl } from "../endpoints/credentials.ts";
import type { ResponseView } from "../store/queries/history/deliveries.ts";
import type {
  ExistingDelivery,
  ImportedAttempt,
  ImportedDelivery,
  ImportHistory,
} from "../store/queries/importing/deliveries.ts";
import type { SourceAttempt, SourceDelivery, SourceResult } from "../store/queries/importing/nestarc.ts";

const MAX_ERROR_CHARS = 500;

/** A source delivery and the matching rows in Hooklane. */
export interface DeliveryPair {
  sourceRow: SourceDelivery;
  existing: ExistingDelivery;
  /** True if it is pending in the source, but Hooklane may have sent it and since deleted its history. */
  maybeSent: boolean;
}

/** A delivery may have been deleted if its endpoint was imported earlier and it is older than `scannedUntil`. */
export function createPair(
  sourceRow: SourceDelivery,
  existing: ExistingDelivery,
  { lastEndpointKey, scannedUntil }: ImportHistory,
): DeliveryPair {
  const isUnfinished = sourceRow.status !== "SENT" && sourceRow.status !== "FAILED";
  const maybeDeleted = (existing.endpointKey ?? Infinity) <= lastEndpointKey && sourceRow.createdAt < scannedUntil;
  return { sourceRow, existing, maybeSent: isUnfinished && existing.deliveryId === null && maybeDeleted };
}

/** Whether an imported delivery has attempts or a status in the source that Hooklane lacks. */
export function hasSourceChanged({ sourceRow, existing }: DeliveryPair): boolean {
  if (existing.terminalStatus === null && existing.queuedAttempts === null) return false;
  if (sourceRow.status === "SENT") return true;
  if (existing.terminalStatus !== null && existing.terminalStatus !== "failed") return false;
  const wasRetriedManually =
    sourceRow.status !== "FAILED" && existing.terminalStatus === "failed" && sourceRow.attempts === existing.attempts;
  return wasRetriedManually || sourceRow.attempts > existing.attempts;
}

/** A successful source attempt is numbered after the attempts that Hooklane has made itself. */
function getLastAttemptNumber({ sourceRow, existing }: DeliveryPair): number {
  return sourceRow.status === "SENT" ? Math.max(sourceRow.attempts, existing.attempts + 1) : sourceRow.attempts;
}

function getCancellationReason({ sourceRow, existing, maybeSent }: DeliveryPair): string | null {
  if (maybeSent) return "It may have been sent after an earlier import";
  if (existing.endpointState === "deleted") return "The endpoint was deleted";
  return (existing.eventSeq === null ? sourceRow.purgedAt : existing.purgedAt) === null
    ? null
    : "The event's body was removed";
}

export function toDelivery(pair: DeliveryPair): ImportedDelivery {
  const { sourceRow, existing } = pair;
  const attemptCount = getLastAttemptNumber(pair);
  const row = {
    sourceId: sourceRow.id,
    // `eventSeq` and `endpointKey` are null only in a dry run.
    seq: existing.eventSeq ?? 0,
    laneKey: existing.endpointKey ?? 0,
    sourceCreatedAt: sourceRow.createdAt,
    attemptCount,
    attemptLimit: Math.max(sourceRow.maxAttempts, attemptCount),
    nextDue: null,
    newTerminalStatus: null,
    finishedAt: sourceRow.completedAt ?? sourceRow.finishedAt ?? sourceRow.createdAt,
    cancelReason: null,
    existingId: existing.deliveryId,
    existingTerminalStatus: existing.terminalStatus,
    existingQueuedAttempts: existing.queuedAttempts,
  };
  if (sourceRow.status === "SENT") return row;
  if (sourceRow.status === "FAILED") return { ...row, newTerminalStatus: "failed" };
  const cancelReason = getCancellationReason(pair);
  if (cancelReason) return { ...row, newTerminalStatus: "cancelled", cancelReason, finishedAt: Date.now() };
  const nextDue = sourceRow.nextAttemptAt ?? sourceRow.createdAt;
  return { ...row, attemptLimit: Math.max(sourceRow.maxAttempts, attemptCount + 1), nextDue, finishedAt: null };
}

function getRedactedUrl(text: string): string {
  try {
    return redactUrl(text);
  } catch {
    return "";
  }
}

function getFailure({ responseStatus, lastError }: SourceResult): Pick<ImportedAttempt, "failureKind" | "error"> {
  const standardError = responseStatus === null ? "The request failed" : describeStatus(responseStatus);
  return {
    failureKind: responseStatus === null ? "dispatch_error" : "http_error",
    error: lastError ? sanitizeText(lastError, MAX_ERROR_CHARS) : standardError,
  };
}

/** The source stores the last response in the delivery and in the attempt, and may have purged either copy. */
export function mergeLastAttempt(
  { sourceRow }: DeliveryPair,
  logged: SourceAttempt | undefined,
): SourceResult & Pick<ImportedAttempt, "hiddenFrom"> {
  // Before version 0.9 only the delivery had a result.
  if (!logged) return { ...sourceRow, hiddenFrom: null };
  if (!logged.responseBody === !sourceRow.responseBody) return { ...logged, hiddenFrom: null };
  const hiddenFrom: ResponseView = logged.responseBody ? "delivery" : "attempts";
  return { ...logged, responseBody: logged.responseBody || sourceRow.responseBody, hiddenFrom };
}

export function getStartTime({ finishedAt, latencyMs }: SourceResult, delivery: SourceDelivery): number {
  return finishedAt === null ? delivery.createdAt : finishedAt - (latencyMs ?? 0);
}

/** Returns the source attempts that Hooklane does not have yet. */
export function toAttempts(
  pair: DeliveryPair,
  logged: readonly SourceAttempt[],
  responseChars: number,
): ImportedAttempt[] {
  const { sourceRow, existing } = pair;
  const lastLogged = logged.find(({ number }) => number === sourceRow.attempts);
  const last = { truncated: 0, ...mergeLastAttempt(pair, lastLogged), number: getLastAttemptNumber(pair) };
  const earlier = logged.filter(({ number }) => number < sourceRow.attempts);
  const erased = existing.purgedAt !== null && sourceRow.purgedAt === null;
  const url = getRedactedUrl(sourceRow.url);
  return [...earlier, last]
    .filter(({ number }) => number > existing.attempts)
    .map((attempt) => {
      const { number, responseStatus } = attempt;
      const text = (!erased && attempt.responseBody) || "";
      const latencyMs = attempt.latencyMs ?? 0;
      return {
        sourceId: sourceRow.id,
        number,
        startedAt: getStartTime(attempt, sourceRow),
        latencyMs,
        responseStatus,
        responseTruncated: Number(attempt.truncated === 1 || text.length > responseChars),
        url,
        responseBody: sanitizeText(text, responseChars) || null,
        hiddenFrom: attempt === last ? last.hiddenFrom : null,
        ...(attempt === last && sourceRow.status === "SENT" ? { failureKind: null, error: null } : getFailure(attempt)),
      };
    });
}
