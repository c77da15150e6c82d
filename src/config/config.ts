import type { Tracer } from "@opentelemetry/api";
import * as z from "zod/mini";
import type { Destination } from "../api/destinations.ts";
import type { Filter, Transform } from "../api/endpoints.ts";
import type { Clock, HttpClient, Logger, RedactOptions, Vault } from "../api/options.ts";
import { headerPrefixList } from "../crypto/signature-headers.ts";
import { parseSigningKey } from "../crypto/signing-key.ts";
import { networkOptions } from "../destinations/http/network-options.ts";
import type { Store } from "../store/store.ts";
import { standardSchema } from "../validation/event-schema.ts";
import { callable, duration, nameSchema, positiveInteger, withMethods } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { DEFAULT_RETRY, overrideRetry, requestTimeout, retryOptions } from "./retry-options.ts";

const MIB = 1024 * 1024;

const CONSOLE_LOGGER: Logger = {
  warn: (_fields, message) => console.warn(`hooklane: ${message}`),
  error: (_fields, message) => console.error(`hooklane: ${message}`),
};

/** Parses an object to a Map, so that a name such as "constructor" does not find an inherited member. */
function registrySchema<Entry>(entry: z.ZodMiniType<Entry>): z.ZodMiniType<ReadonlyMap<string, Entry>> {
  return z.pipe(
    z.prefault(z.record(nameSchema, entry), {}),
    z.transform((entries) => new Map(Object.entries(entries))),
  );
}

const breaker = z
  .strictObject({
    failures: z._default(positiveInteger, 5),
    degradedAt: z.optional(positiveInteger),
    cooldown: z.prefault(duration(1), "5m"),
    disableAfter: z.prefault(
      z.union([z.literal(false), duration(1)], 'must be a duration such as "5d", or false'),
      "5d",
    ),
  })
  .check(
    z.refine(({ degradedAt = 0, failures }) => degradedAt < failures, {
      path: ["degradedAt"],
      message: "must be lower than breaker.failures",
    }),
  );

export const retentionPeriods = {
  bodies: z.optional(duration()),
  deliveryResponses: z.optional(duration()),
  attemptResponses: z.optional(duration()),
  history: z.optional(duration()),
  audit: z.optional(duration()),
};

function optionGroup<Fields extends z.core.$ZodLooseShape>(
  fields: Fields,
): z.ZodMiniType<z.output<z.ZodMiniObject<Fields>>> {
  return z.prefault(z.strictObject(fields), {} as never) as never;
}

const optionsSchema = z.strictObject({
  store: z.custom<Store>(
    (value) => typeof (value as Store | null)?.compile === "function",
    'must be postgres(…) from "hooklane/postgres", mysql(…) from "hooklane/mysql" or sqlite(…) from "hooklane/sqlite"',
  ),
  events: registrySchema(standardSchema),
  strictEvents: z._default(z.boolean(), false),
  filters: registrySchema(callable<Filter>()),
  transforms: registrySchema(callable<Transform>()),
  destinations: registrySchema(withMethods<Destination>("parseSettings", "load")),
  retry: z.pipe(
    z.optional(retryOptions),
    z.transform((overrides) => overrideRetry(DEFAULT_RETRY, overrides)),
  ),
  timeout: z.prefault(requestTimeout, "10s"),
  breaker: z.prefault(breaker, {}),
  worker: optionGroup({
    concurrency: z.optional(positiveInteger.check(z.lte(50_000))),
    lease: z.prefault(duration(200, 86_400_000), "20s"),
    poll: z.prefault(duration(1, 3_600_000), "500ms"),
    pageSize: z._default(positiveInteger.check(z.lte(10_000)), 256),
  }),
  network: z.prefault(networkOptions, {}),
  httpClient: z.optional(withMethods<HttpClient>("post")),
  encryptionKeys: z.optional(
    z.union([z.literal("plaintext"), z.array(z.string())], 'must be a list of keys, or "plaintext"'),
  ),
  vault: z.optional(withMethods<Vault>("decrypt")),
  signingKeys: z.pipe(
    z.prefault(z.array(z.string()), []),
    z.transform((keys) => keys.map((key) => parseSigningKey(key))),
  ),
  snapshot: z._default(z.boolean(), false),
  bodyTimestamp: z._default(z.boolean(), true),
  envelope: z._default(z.boolean(), true),
  headerPrefixes: z._default(headerPrefixList, ["webhook"]),
  retention: optionGroup({ ...retentionPeriods, automatic: z._default(z.boolean(), true) }),
  redact: optionGroup({
    data: z.optional(callable<NonNullable<RedactOptions["data"]>>()),
    copyData: z.optional(z.boolean()),
    response: z.optional(callable<NonNullable<RedactOptions["response"]>>()),
  }),
  limits: optionGroup({
    bodyBytes: z._default(positiveInteger.check(z.lte(64 * MIB)), 4 * MIB),
    bodyDepth: z._default(positiveInteger.check(z.lte(1_000)), 64),
    responseChars: z._default(z.int().check(z.gte(0), z.lte(65_536)), 4_096),
  }),
  notices: z.optional(z.strictObject({ tenantId: nameSchema })),
  logger: z._default(withMethods<Logger>("warn", "error"), CONSOLE_LOGGER),
  tracer: z.optional(withMethods<Tracer>("startSpan")),
  clock: z.optional(withMethods<Clock>("offset", "onAdvance")),
});

/** The validated options, with defaults applied and durations in milliseconds. */
export type Config = z.output<typeof optionsSchema>;

export function resolveConfig(options: unknown): Config {
  return parseOrThrow(optionsSchema, options, "INVALID_OPTION", "options");
}
