import * as z from "zod/mini";

const MAX_NAME_BYTES = 255;
const MAX_DURATION_MS = 100 * 365 * 86_400_000;
const UNIT_MS: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1_000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

const CONTROL_CHARACTER_MESSAGE = "must not contain control characters or a lone surrogate";

/** Whitespace, or an invisible character that text copied from a web page or a spreadsheet can carry. */
const PADDING = /^[\s\u200b\u2060\p{Bidi_Control}]|[\s\u200b\u2060\p{Bidi_Control}]$/u;

/** A tenant, channel, subject or other identifier. Padding is rejected, because trimming could merge two identities. */
export const nameSchema = z.string().check(
  z.minLength(1, "must not be empty"),
  z.refine((text) => Buffer.byteLength(text) <= MAX_NAME_BYTES, {
    error: `must be at most ${MAX_NAME_BYTES} bytes`,
    params: { reason: "too_large", limit: MAX_NAME_BYTES },
  }),
  z.refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), CONTROL_CHARACTER_MESSAGE),
  z.refine((text) => !PADDING.test(text), "must not start or end with whitespace or an invisible character"),
);

/** An event type, idempotency key or correlation id. Surrounding whitespace is removed. */
export const trimmedNameSchema = z.pipe(z.string().check(z.trim()), nameSchema);

/** Free text, such as a description or a reason. */
export const freeTextSchema = z.string().check(
  z.maxLength(4_096),
  z.refine((text) => !/(?![\t\n\r])[\p{Cc}\p{Cs}]/u.test(text), CONTROL_CHARACTER_MESSAGE),
);

export const searchText = z.pipe(z.string().check(z.trim()), freeTextSchema);

/** An explicit `undefined` is rejected: an unset variable would otherwise widen a query to every tenant. */
export const tenantId = z.exactOptional(
  z.nullable(z.pipe(z.string("must be a string or null. Omit it for no tenant"), nameSchema)),
);

function toMilliseconds(value: unknown): number {
  if (typeof value === "number") return value;
  const [, amount, unit = "ms"] =
    /^(\d+(?:\.\d+)?)\s*(ms|[smhdw])?$/.exec(typeof value === "string" ? value.trim() : "") ?? [];
  return Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
}

/** Parses a `Duration` to whole milliseconds. */
export function duration(minMs = 0, maxMs = MAX_DURATION_MS): z.ZodMiniType<number> {
  const range = maxMs === MAX_DURATION_MS ? `from ${minMs} ms to 100 years` : `from ${minMs} to ${maxMs} ms`;
  const message = `must be milliseconds or a string such as "30s", ${range}`;
  return z.pipe(
    z.transform((value: unknown) => Math.round(toMilliseconds(value))),
    z.number(message).check(z.gte(minMs, message), z.lte(maxMs, message)),
  );
}

const isoInstant = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

function toEpochMs(value: unknown): number {
  if (typeof value === "string")
    return isoInstant.safeParse(value.trim()).success ? Date.parse(value.trim()) : Number.NaN;
  return typeof value === "number" || z.core.util.getParsedType(value) === "date"
    ? new Date(value as number).getTime()
    : Number.NaN;
}

/** Parses an `Instant` to epoch milliseconds. */
export const instant: z.ZodMiniType<number> = z.pipe(
  z.transform(toEpochMs),
  z.number('must be a Date, epoch milliseconds, or an ISO 8601 time with its zone, such as "2027-01-31T09:00:00Z"'),
);

export const positiveInteger = z.int().check(z.positive());

export function callable<Fn>(): z.ZodMiniType<Fn> {
  return z.custom<Fn>((value) => typeof value === "function", "must be a function");
}

/** Accepts an object of any class that has all of `methods`. */
export function withMethods<Port>(...methods: (keyof Port & string)[]): z.ZodMiniType<Port> {
  const hasAllMethods = (value: unknown): boolean =>
    methods.every((key) => typeof (value as Port | null)?.[key] === "function");
  return z.custom<Port>(hasAllMethods, `must be an object with the methods ${methods.join(", ")}`);
}

/** A transaction handle. The bridges validate its type. */
export const tx = z.optional(z.custom<object>());

export const sortOrder = z.optional(z.enum(["asc", "desc"]));

export const pageFields = {
  limit: z._default(positiveInteger.check(z.lte(1_000)), 50),
  cursor: z.nullish(z.string()),
};
