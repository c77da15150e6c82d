import * as z from "zod/mini";
import type { RecoverProgress } from "../api/endpoints.ts";
import { retentionPeriods } from "../config/config.ts";
import { STATS_PERIOD_MS } from "../store/queries/history/stats-counters.ts";
import {
  callable,
  freeTextSchema,
  instant,
  nameSchema,
  pageFields,
  positiveInteger,
  tenantId,
  trimmedNameSchema,
} from "../validation/fields.ts";

/** Accepts any text: a value that is not a UUID matches nothing, like an unknown id. */
const id = z.string().check(z.trim(), z.toLowerCase(), z.maxLength(255));

const range = { since: z.optional(instant), until: z.optional(instant) };

const reason = z.optional(freeTextSchema);

const eventFilter = {
  ...range,
  tenantId,
  endpointId: z.optional(id),
  type: z.optional(trimmedNameSchema),
  correlationId: z.optional(trimmedNameSchema),
  idempotencyKey: z.optional(trimmedNameSchema),
  search: z.optional(z.string().check(z.trim())),
};

const RESPONSE_STATUS_MESSAGE = 'must be a status from 100 to 999, a class from "1xx" to "5xx", or "none"';

const responseStatus = z.union(
  [
    z.int().check(z.gte(100, RESPONSE_STATUS_MESSAGE), z.lte(999, RESPONSE_STATUS_MESSAGE)),
    z.enum(["1xx", "2xx", "3xx", "4xx", "5xx", "none"]),
  ],
  RESPONSE_STATUS_MESSAGE,
);

const deliveryFilter = { ...eventFilter, eventId: z.optional(id), responseStatus: z.optional(responseStatus) };

export type ParsedDeliveryFilter = z.output<z.ZodMiniObject<typeof deliveryFilter>>;

const dryRun = z.optional(z.boolean());

const STATUSES = ["pending", "delivered", "failed", "expired", "skipped", "cancelled"] as const;

const status = z.enum(STATUSES);

export const eventQuery = z.strictObject({ ...pageFields, ...eventFilter });

const statuses = z.optional(z.union([status, z.array(status)], `must be one or a list of ${STATUSES.join(", ")}`));

export const deliveryQuery = z.strictObject({ ...pageFields, ...deliveryFilter, status: statuses });

export const deliveryCountQuery = z.strictObject({
  ...deliveryFilter,
  status: statuses,
  limit: z._default(positiveInteger.check(z.lte(10_000)), 1_000),
});

export const attemptQuery = z.strictObject({
  ...pageFields,
  limit: z._default(positiveInteger.check(z.lte(1_000)), 1_000),
});

export const explainQuery = z.strictObject({ ...pageFields, endpointId: z.optional(id) });

export const reasonOption = z.strictObject({ reason });

export const retryFailedOptions = z.strictObject({
  ...deliveryFilter,
  reason,
  dryRun,
  limit: z.optional(positiveInteger),
});

export const cancelPendingOptions = z.strictObject({ ...deliveryFilter, reason, dryRun });

export const replayOptions = z.strictObject({
  reason,
  tenantId,
  endpointIds: z.optional(z.array(id).check(z.maxLength(10_000))),
});

/** The options of `recover` that can be serialized as JSON. */
export const recoverRequest = z.strictObject({ ...range, reason, dryRun });

export const recoverOptions = z.extend(recoverRequest, {
  onProgress: z.optional(callable<(progress: RecoverProgress) => void>()),
  signal: z.optional(
    z.custom<AbortSignal>(
      (value) => typeof (value as AbortSignal | null)?.aborted === "boolean",
      "must be an AbortSignal",
    ),
  ),
});

function isSupportedTimeZone(name: string): boolean {
  try {
    return Temporal.Now.zonedDateTimeISO(name).offsetNanoseconds % (STATS_PERIOD_MS * 1e6) === 0;
  } catch {
    return false;
  }
}

const timeZone = z
  .string()
  .check(
    z.trim(),
    z.refine(
      isSupportedTimeZone,
      'must be an IANA name such as "Europe/Paris", or an offset in multiples of 15 minutes such as "+05:30"',
    ),
  );

export const endpointStatsQuery = z.strictObject({
  ...range,
  interval: z._default(z.enum(["hour", "day"]), "hour"),
  timeZone: z._default(timeZone, "UTC"),
});

export const statsQuery = z.extend(endpointStatsQuery, { tenantId });

export const eraseOptions = z.strictObject({
  tenantId,
  // An explicit undefined is rejected, because an unset variable would otherwise erase a whole tenant.
  subject: z.exactOptional(z.pipe(z.string("must be a string. Omit it to erase the whole tenant"), nameSchema)),
});

export const purgePeriods = z.strictObject(retentionPeriods);
