import { parseExact } from "../util/json/parse.ts";

/**
 * Whether a parsed body wraps the data of an event of type `eventType`: it has a `data` member, and either names that
 * type in `type` or has no other member than `timestamp`. In any other body, `data` is an ordinary member.
 */
export function isEnvelope(body: unknown, eventType: string): body is { data: unknown } {
  if (typeof body !== "object" || body === null || !Object.hasOwn(body, "data")) return false;
  if ("type" in body) return typeof body.type === "string" && body.type.trim() === eventType.trim();
  return Object.keys(body).every((key) => key === "data" || key === "timestamp");
}

export interface StoredBody {
  /** Null once purged. */
  body: string | null;
  /** 0 if the event was published with `envelope: false`. Null if `isEnvelope` decides. */
  envelope: number | null;
}

/** Returns what `match`, filters and transforms see of a stored body: an envelope's `data`, or else the whole body. */
export function parseEventData(stored: StoredBody | null | undefined, eventType: string): unknown {
  const body = parseExact(stored?.body ?? "null");
  return stored?.envelope !== 0 && isEnvelope(body, eventType) ? body.data : body;
}

/** Returns whether the body wraps the event's data, or null if it is purged. */
export function hasEnvelope({ body, envelope }: StoredBody, eventType: string): boolean | null {
  return body === null ? null : envelope !== 0 && isEnvelope(JSON.parse(body), eventType);
}
