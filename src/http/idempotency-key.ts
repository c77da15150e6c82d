import { createFieldError } from "../api/errors.ts";
import { isObject } from "./null-fields.ts";

export const IDEMPOTENCY_HEADER = "Idempotency-Key";

/** `idempotencyKey` has at most 255 bytes, and a batch appends up to `#999`. */
const MAX_KEY_LENGTH = 250;

/** Accepts the bare form that most clients send, and the quoted form of the IETF draft. */
export function readIdempotencyKey({ headers }: Request): string | undefined {
  const value = headers.get(IDEMPOTENCY_HEADER);
  if (value === null) return undefined;
  const key = /^"(.*)"$/.exec(value)?.[1]?.replace(/\\(["\\])/g, "$1") ?? value;
  if (key.length <= MAX_KEY_LENGTH && /^[!-~]([ -~]*[!-~])?$/.test(key)) return key;
  throw createFieldError("INVALID_INPUT", {
    path: IDEMPOTENCY_HEADER,
    reason: "invalid_format",
    message: `The ${IDEMPOTENCY_HEADER} header must be 1 to ${MAX_KEY_LENGTH} printable ASCII characters.`,
  });
}

/** The event's own `idempotencyKey` takes precedence: HTTP clients often add a random header to every request. */
export function withIdempotencyKey<Event>(event: Event, idempotencyKey: string | undefined): Event {
  return idempotencyKey !== undefined && isObject(event) ? { idempotencyKey, ...event } : event;
}
