import type { MatchCondition } from "../api/match.ts";
import { isExactNumber } from "../util/json/exact-number.ts";
import { matchesGlob } from "./glob.ts";
import { matchesCondition } from "./match-condition.ts";
import type { StoredState, Subscription } from "./revision.ts";

export interface RoutableEvent {
  type: string;
  channels: readonly string[];
  endpointIds: ReadonlySet<string> | null;
}

/** One revision of an endpoint. The caller has checked that its tenant may receive the event. */
export interface Subscriber {
  endpointId: string;
  state: StoredState;
  subscription: Subscription;
}

export type Mismatch = "deleted" | "not_targeted" | "type" | "channel" | "disabled";

const NO_CHANNELS: readonly string[] = [];

export function toRoutableEvent(row: {
  type: string;
  channels: string | null;
  endpointIds: string | null;
}): RoutableEvent {
  return {
    type: row.type,
    channels: row.channels === null ? NO_CHANNELS : JSON.parse(row.channels),
    endpointIds: row.endpointIds === null ? null : new Set(JSON.parse(row.endpointIds)),
  };
}

function matchesType({ types }: Subscription, type: string): boolean {
  return types.some((glob) => matchesGlob(glob, type));
}

/**
 * Returns why the endpoint does not receive the event, or null if it does. `disabled` implies that the rest matches.
 * A subscription with a `match` must also pass `findUnmatchedPath`, which is separate because it needs the body.
 */
export function findMismatch({ endpointId, state, subscription }: Subscriber, event: RoutableEvent): Mismatch | null {
  if (state === "deleted") return "deleted";
  if (event.endpointIds && !event.endpointIds.has(endpointId)) return "not_targeted";
  if (!matchesType(subscription, event.type)) return "type";
  const { channels } = subscription;
  if (channels.length > 0 && !channels.some((channel) => event.channels.includes(channel))) return "channel";
  return state === "disabled" ? "disabled" : null;
}

export function getValueAtPath(data: unknown, path: string): unknown {
  let value = data;
  // Avoids `split`, whose allocations would be most of the cost of a match.
  for (let start = 0, end = 0; end !== -1; start = end + 1) {
    end = path.indexOf(".", start);
    const key = end === -1 ? path.slice(start) : path.slice(start, end);
    if (typeof value !== "object" || value === null || isExactNumber(value) || !Object.hasOwn(value, key))
      return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
}

/** Returns the first path of the subscription's `match` whose condition is false for `data`, or null. */
export function findUnmatchedPath({ match }: Subscription, data: unknown): string | null {
  return (
    Object.keys(match ?? {}).find(
      (path) => !matchesCondition(getValueAtPath(data, path), match?.[path] as MatchCondition),
    ) ?? null
  );
}
