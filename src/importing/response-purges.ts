import type { SourceAttempt } from "../store/queries/importing/nestarc.ts";
import type { ResponsePurge, StoredResponse } from "../store/queries/importing/responses.ts";
import { type DeliveryPair, getStartTime, mergeLastAttempt } from "./delivery-rows.ts";

/** Returns the purge that the source's retention has applied to an imported response since its import, if any. */
export function findResponsePurge(
  pair: DeliveryPair,
  sourceAttempts: readonly SourceAttempt[],
  stored: StoredResponse,
): ResponsePurge | undefined {
  const { sourceRow, existing } = pair;
  // The import renumbers a successful attempt if Hooklane has made attempts of its own.
  const sourceNumber = stored.failureKind === null ? sourceRow.attempts : stored.number;
  const loggedAttempt = sourceAttempts.find(({ number }) => number === sourceNumber);
  const source =
    sourceNumber === sourceRow.attempts
      ? mergeLastAttempt(pair, loggedAttempt)
      : loggedAttempt && { ...loggedAttempt, hiddenFrom: null };
  // A different start time means that Hooklane made this attempt itself.
  if (!source || getStartTime(source, sourceRow) !== stored.startedAt) return undefined;

  const target = { targetId: stored.deliveryId, targetNumber: stored.number };
  // The `delivery` view shows only the last attempt.
  const isHiddenFromAllViews = source.hiddenFrom === "attempts" && stored.number < existing.attempts;
  if (!source.responseBody || isHiddenFromAllViews) return { ...target, purgedView: null };
  if (source.hiddenFrom === null || source.hiddenFrom === stored.hiddenFrom) return undefined;
  return { ...target, purgedView: source.hiddenFrom };
}
