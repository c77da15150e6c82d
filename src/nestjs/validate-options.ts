import * as z from "zod/mini";
import { HooklaneError } from "../api/errors.ts";
import { callable, duration, positiveInteger, withMethods } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { DEFAULT_CIRCUIT_BREAKER_THRESHOLD } from "./constants.ts";
import type { WebhookHttpClient, WebhookModuleOptions, WebhookSecretVault } from "./option-types.ts";

const numberBetween = (min: number, max: number): z.ZodMiniType => z.number().check(z.gte(min), z.lte(max));
const positiveIntegerUpTo = (max: number): z.ZodMiniType => positiveInteger.check(z.lte(max));
const days = numberBetween(0, 36_500);
const unchecked = z.unknown();
/** The store and its bridges validate the type. */
const notNull = z.custom((value) => value !== null);

function optionGroup(fields: z.core.$ZodLooseShape): z.ZodMiniType<Record<string, unknown>> {
  return z.partial(z.strictObject(fields));
}

/** Accepts a class instance with any other members. In a plain object, an unknown function is rejected as a typo. */
function callbackObject(...names: string[]): z.ZodMiniType {
  const isPlain = (value: object): boolean => Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {}) === null;
  return z.custom<Record<string, unknown>>(
    (value) =>
      typeof value === "object" &&
      value !== null &&
      names.every((name) => ["function", "undefined"].includes(typeof Reflect.get(value, name))) &&
      !(
        isPlain(value) &&
        Object.entries(value).some(([key, member]) => typeof member === "function" && !names.includes(key))
      ),
    `must be an object whose methods are among ${names.join(", ")}`,
  );
}

const unsupportedRepository = z.never(
  'is not supported. The three repositories are one option, store: pass postgres(client) from "hooklane/postgres", ' +
    'mysql(client) from "hooklane/mysql" or sqlite(…) from "hooklane/sqlite", with a bridge for a library that is not built in',
);

const moduleOptions = optionGroup({
  prisma: notNull,
  store: notNull,
  migrate: z.boolean(),
  delivery: optionGroup({
    timeout: positiveIntegerUpTo(300_000),
    maxRetries: positiveIntegerUpTo(10_000),
    jitter: z.boolean(),
    backoff: unchecked,
  }),
  circuitBreaker: optionGroup({
    failureThreshold: positiveInteger,
    degradedThreshold: positiveInteger,
    cooldownMinutes: numberBetween(0, 525_600),
  }).check(
    z.refine(
      ({ degradedThreshold = 0, failureThreshold = DEFAULT_CIRCUIT_BREAKER_THRESHOLD }) =>
        Number(degradedThreshold) < Number(failureThreshold),
      { path: ["degradedThreshold"], message: "must be lower than failureThreshold" },
    ),
  ),
  polling: optionGroup({
    enabled: z.boolean(),
    interval: positiveIntegerUpTo(3_600_000),
    batchSize: positiveIntegerUpTo(10_000),
    staleSendingMinutes: numberBetween(0.004, 1_440),
    maxConcurrency: positiveIntegerUpTo(50_000),
    drainWhileBacklogged: unchecked,
    maxDrainLoopsPerPoll: unchecked,
    drainLoopDelayMs: unchecked,
  }),
  workerObserver: callbackObject("onPollStart", "onPollComplete", "onDeliveryComplete", "onPollError"),
  retention: optionGroup({
    eventPayloadRetentionDays: days,
    deliveryResponseBodyRetentionDays: days,
    attemptResponseBodyRetentionDays: days,
  }),
  redaction: callbackObject("sanitizePayload", "sanitizeResponseBody"),
  allowPrivateUrls: z.boolean(),
  secretVault: withMethods<WebhookSecretVault>("encrypt", "decrypt"),
  httpClient: withMethods<WebhookHttpClient>("post"),
  onDeliveryFailed: callable(),
  onDeliveryRetryScheduled: callable(),
  onEndpointDegraded: callable(),
  onEndpointDisabled: callable(),
  stopTimeout: duration(),
  engine: z.looseObject({ store: z.optional(z.never("must be a top-level option, not a member of engine")) }),
  eventRepository: unsupportedRepository,
  endpointRepository: unsupportedRepository,
  deliveryRepository: unsupportedRepository,
});

/**
 * Validates before the engine does, so that an error names the option as the app wrote it. Returns a copy in which
 * the options that were null are undefined.
 */
export function parseModuleOptions(options: WebhookModuleOptions): WebhookModuleOptions {
  const parsed = parseOrThrow(moduleOptions, options, "INVALID_OPTION", "WebhookModule options");
  const { prisma, store } = parsed;
  if ((prisma === undefined) !== (store === undefined)) return parsed;
  throw new HooklaneError(
    "INVALID_OPTION",
    prisma === undefined
      ? "WebhookModule needs a database: pass prisma or store. If a factory gets its client by injection, list that provider in inject."
      : "WebhookModule takes prisma or store, not both.",
  );
}
