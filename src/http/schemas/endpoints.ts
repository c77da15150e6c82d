import * as z from "zod/mini";
import { matchCondition } from "../../endpoints/match-input.ts";
import {
  anyObject,
  boolean,
  integer,
  nullableNumber,
  nullableString,
  nullableTimestamp,
  registerComponent,
  string,
  stringArray,
  timestamp,
} from "./common.ts";

const endpointFields = {
  id: string,
  tenantId: nullableString,
  url: string,
  destination: z.nullable(z.catchall(z.object({ type: string }), string)),
  oauth2: z.nullable(
    z.object({
      tokenUrl: string,
      clientId: string,
      clientSecret: string,
      scopes: stringArray,
      audience: nullableString,
      authMethod: z.enum(["client_secret_basic", "client_secret_post"]),
    }),
  ),
  types: stringArray,
  channels: stringArray,
  match: z.nullable(z.record(string, matchCondition)),
  filter: nullableString,
  transform: nullableString,
  headers: z.record(string, string),
  hasClientCertificate: boolean,
  signing: z.enum(["v1", "v2a"]),
  headerPrefixes: z.nullable(stringArray),
  retry: z.nullable(
    z.partial(
      z.object({
        delays: z.array(z.union([z.number(), string])),
        maxAttempts: integer,
        jitter: boolean,
        statuses: z.array(integer),
      }),
    ),
  ),
  timeout: nullableNumber,
  successStatuses: z.array(integer),
  concurrency: nullableNumber,
  rateLimit: nullableNumber,
  ordered: z.union([boolean, z.literal("key")]),
  batch: z.nullable(z.object({ maxEvents: z.int(), maxWait: z.int() })),
  requireVerification: boolean,
  externalId: nullableString,
  description: nullableString,
  metadata: z.nullable(anyObject),
  state: z.enum(["active", "paused", "disabled"]),
  stateCause: z.nullable(z.enum(["manual", "unverified", "gone", "failing"])),
  stateReason: nullableString,
  stateChangedAt: nullableTimestamp,
  lastDisabledAt: nullableTimestamp,
  failingSince: nullableTimestamp,
  breaker: z.object({
    state: z.enum(["closed", "degraded", "open"]),
    failures: integer,
    openedAt: nullableTimestamp,
    nextProbeAt: nullableTimestamp,
  }),
  previousSecrets: z.array(z.object({ expiresAt: timestamp })),
  previousSecretExpiresAt: nullableTimestamp,
  version: integer,
  createdAt: timestamp,
  updatedAt: timestamp,
};

export const endpoint = registerComponent("Endpoint", z.object(endpointFields));

export const endpointWithSecret = registerComponent(
  "EndpointWithSecret",
  z.object({ ...endpointFields, secret: string }),
);

export const verifyResult = registerComponent("VerifyResult", z.object({ verified: boolean, error: nullableString }));

export const recoverProgress = registerComponent(
  "RecoverProgress",
  z.object({ scanned: integer, missing: integer, queued: integer, purged: integer, until: z.optional(timestamp) }),
);

const totals = {
  since: timestamp,
  until: timestamp,
  attempts: integer,
  delivered: integer,
  failed: integer,
  successRate: nullableNumber,
  averageLatencyMs: nullableNumber,
  maxLatencyMs: nullableNumber,
};

export const stats = registerComponent(
  "Stats",
  z.object({ ...totals, buckets: z.array(z.object({ ...totals, start: timestamp })) }),
);
