import { parseEventData } from "../../domain/envelope.ts";
import { findMismatch, findUnmatchedPath, type RoutableEvent, toRoutableEvent } from "../../domain/match.ts";
import { MAX_INLINE_SELECTOR_BYTES, type OutboxRow } from "../../store/queries/outbox.ts";
import type { RoutingContent } from "../../store/queries/routing.ts";
import type { Stream } from "./stream-queue.ts";
import type { StreamSubscriptions } from "./subscription-cache.ts";
import { compareKeys, type Recipient } from "./subscription-set.ts";

/** The clock is read each time that subscriptions of this total length have been tested. */
const CLOCK_CHECK_LENGTH = 8_192;

export type EventRow = OutboxRow & { type: string };

/** What must be loaded before the event can be matched. */
export type MissingInput = { kind: "content" } | { kind: "pastRevisions"; keys: number[] };

/** The next piece of an event's fan-out. `untilKey` is null if it is the last piece. */
export interface Matches {
  kind: "matches";
  recipients: Recipient[];
  untilKey: number | null;
}

export interface MatchLimits {
  maxRecipients: number;
  /** At least one candidate is tested even if this is true from the start. */
  isPastDeadline(): boolean;
}

/**
 * Matches the events of one stream, in order of seq, to the subscriptions that were current when they were published.
 */
export class StreamMatcher {
  readonly subscriptions: StreamSubscriptions;
  readonly #stream: Stream;
  readonly #contents: ReadonlyMap<number, RoutingContent | null>;
  /** The endpoints that have been updated since the first event. */
  #updated: Recipient[] | undefined;

  /** In `contents`, null stands for an event that has been deleted. */
  constructor(
    stream: Stream,
    subscriptions: StreamSubscriptions,
    contents: ReadonlyMap<number, RoutingContent | null>,
  ) {
    this.#stream = stream;
    this.subscriptions = subscriptions;
    this.#contents = contents;
  }

  /** Returns the matching endpoints after `row.routedUntilKey`, in order of key. */
  match(row: EventRow, limits: MatchLimits): Matches | MissingInput {
    const content = this.#contents.get(row.seq);
    if (content === undefined && row.selectorBytes > MAX_INLINE_SELECTOR_BYTES) return { kind: "content" };
    const event = toRoutableEvent(content ? { ...content, type: row.type } : row);
    let parsed: { data: unknown } | undefined;
    const getData = (): unknown => {
      parsed ??= { data: parseEventData(content, event.type) };
      return parsed.data;
    };
    const lacksContent = (): boolean => parsed !== undefined && content === undefined;

    const { fanOut } = this.#stream;
    const candidates = fanOut?.seq === row.seq ? fanOut.candidates : this.#findCandidates(row.seq, event, getData);
    if ("kind" in candidates) return candidates;
    if (lacksContent()) return { kind: "content" };

    const recipients: Recipient[] = [];
    let [untilKey, testedLength] = [row.routedUntilKey, 0];
    for (const candidate of candidates) {
      if (candidate.key <= untilKey) continue;
      const isLate = testedLength >= CLOCK_CHECK_LENGTH && limits.isPastDeadline();
      if (isLate || recipients.length >= limits.maxRecipients) {
        this.#stream.fanOut = { seq: row.seq, candidates };
        return { kind: "matches", recipients, untilKey };
      }
      testedLength = (testedLength >= CLOCK_CHECK_LENGTH ? 0 : testedLength) + candidate.subscriptionLength;
      untilKey = candidate.key;
      if (candidate.revision > row.seq || findMismatch(candidate, event) !== null) continue;
      const { subscription } = candidate;
      const isMatch = subscription.match === null || findUnmatchedPath(subscription, getData()) === null;
      if (lacksContent()) return { kind: "content" };
      if (isMatch) recipients.push(candidate);
    }
    this.#stream.fanOut = null;
    return { kind: "matches", recipients, untilKey: null };
  }

  #findCandidates(seq: number, event: RoutableEvent, getData: () => unknown): readonly Recipient[] | MissingInput {
    const { current, past, invalidKeys } = this.subscriptions;
    for (const key of invalidKeys)
      throw new Error(`The stored subscription of the endpoint with key ${key} is not JSON.`);
    this.#updated ??= current.findUpdatedAfter(seq);
    const pastRecipients: Recipient[] = [];
    const missingKeys: number[] = [];
    for (const { key, revision } of this.#updated) {
      if (revision < seq || key > seq) continue;
      const loaded = past.get(key);
      if (!loaded || seq <= loaded.fromSeq || seq >= loaded.untilSeq) missingKeys.push(key);
      else if (loaded.recipient) pastRecipients.push(loaded.recipient);
    }
    if (missingKeys.length > 0) return { kind: "pastRevisions", keys: missingKeys };
    const candidates = current.findCandidates(event, getData);
    if (pastRecipients.length === 0) return candidates;
    return pastRecipients.concat(candidates.filter(({ revision }) => revision < seq)).sort(compareKeys);
  }
}
