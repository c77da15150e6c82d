import * as z from "zod/mini";
import { callable, nameSchema, positiveInteger } from "../validation/fields.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { DEFAULT_CONCURRENCY_LIMITS } from "./concurrency-limiter.ts";
import type { Authorize, HandlerOptions } from "./options.ts";
import { portalOptionsSchema } from "./portal/index.ts";
import type { EndpointField } from "./wire-types.ts";

const TENANT_FIELDS = [
  "url",
  "destination",
  "oauth2",
  "description",
  "types",
  "channels",
  "match",
  "headers",
  "secret",
  "successStatuses",
] as const;

export const ENDPOINT_FIELDS = [
  ...TENANT_FIELDS,
  "filter",
  "transform",
  "clientCertificate",
  "signing",
  "headerPrefixes",
  "retry",
  "timeout",
  "concurrency",
  "rateLimit",
  "ordered",
  "batch",
  "requireVerification",
  "metadata",
  "externalId",
] as const satisfies readonly EndpointField[];

const key = z
  .string()
  .check(
    z.trim(),
    z.regex(/^[!-~]{16,}$/, 'must be 16 or more ASCII characters without spaces, as from "openssl rand -base64 32"'),
  );

/** Accepts one key or a list, and outputs a list. */
const keys = z.optional(
  z.pipe(
    z.transform((input: unknown) => (Array.isArray(input) ? input : [input])),
    z.array(key).check(z.minLength(1, "must list at least one key")),
  ),
);

const withoutTrailingSlash = z.overwrite((text: string) => text.replace(/\/$/, ""));

const origin = z.pipe(
  z.url({ protocol: /^https?$/, hostname: /^[^*]+$/, error: 'must be one origin, such as "https://app.example.com"' }),
  z.transform((url: string) => new URL(url).origin),
);

const eventType = z.strictObject({
  description: z.optional(z.string()),
  schema: z.optional(z.record(z.string(), z.unknown())),
  example: z.optional(z.json()),
});

const tenants = z.strictObject({
  fields: z._default(z.array(z.enum(ENDPOINT_FIELDS.filter((field) => field !== "filter" && field !== "transform"))), [
    ...TENANT_FIELDS,
  ]),
  filters: z._default(z.array(nameSchema), []),
  transforms: z._default(z.array(nameSchema), []),
  maxEndpoints: z._default(positiveInteger.check(z.lte(1_000)), 100),
  maxConcurrentRequests: z._default(
    positiveInteger.check(z.lte(DEFAULT_CONCURRENCY_LIMITS.shared)),
    DEFAULT_CONCURRENCY_LIMITS.perTenant,
  ),
  rateLimits: z.prefault(
    z.strictObject({
      requests: z._default(positiveInteger, 1_200),
      tests: z._default(positiveInteger, 30),
      replays: z._default(positiveInteger, 120),
      recoveries: z._default(positiveInteger, 20),
    }),
    {},
  ),
});

const settingsSchema = z
  .strictObject({
    operatorKey: keys,
    tokenSecret: keys,
    metricsKey: keys,
    authorize: z.optional(callable<Authorize>()),
    trustedOrigins: z._default(z.array(origin), []),
    basePath: z._default(
      z.string().check(z.regex(/^(\/[^?#]*)?$/, 'must be a path, such as "/webhooks"'), withoutTrailingSlash),
      "",
    ),
    publicUrl: z.optional(
      z.string().check(
        z.trim(),
        z.refine(
          (url) => /^https?:\/\/[^\s?#]+$/i.test(url) && URL.canParse(url),
          'must be a URL with no query, such as "https://example.com/webhooks"',
        ),
        withoutTrailingSlash,
      ),
    ),
    eventTypes: z._default(
      z.record(nameSchema, z.union([z.literal(false), eventType], "must be an object, or false")),
      {},
    ),
    tenants: z.prefault(tenants, {}),
    svixApi: z._default(z.boolean(), false),
    portal: z.prefault(z.union([z.literal(false), portalOptionsSchema], "must be an object, or false"), {}),
  })
  .check(
    z.refine(
      (input) => Boolean(input.operatorKey || input.tokenSecret || input.authorize),
      "The API does not start without authentication: set operatorKey, tokenSecret or authorize.",
    ),
  );

export type Settings = z.output<typeof settingsSchema>;

export type TenantSettings = Settings["tenants"];

export function parseSettings(options: HandlerOptions | undefined): Settings {
  return parseOrThrow(settingsSchema, options ?? {}, "INVALID_OPTION", "handler options");
}
