import * as z from "zod/mini";
import { API_KEY_SCOPES } from "../../api/access.ts";
import { STATUS_BY_CODE } from "../problem.ts";
import { ENDPOINT_FIELDS } from "../settings.ts";
import type { Problem } from "../wire-types.ts";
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
  urlRejectionReason,
} from "./common.ts";

const issueReason = z.enum([
  ...(["required", "invalid_type", "invalid_format", "invalid_value", "too_small", "too_large"] as const),
  ...(["unknown_field", "duplicate", "reserved", "redacted_value", "not_registered", "not_allowed"] as const),
  "limit_reached",
  ...Object.values(urlRejectionReason.def.entries),
]);

export const problem: z.ZodMiniType<Problem> = registerComponent(
  "Problem",
  z.object({
    title: string,
    status: integer,
    code: z.enum(Object.keys(STATUS_BY_CODE) as Problem["code"][]),
    detail: string,
    issues: z.optional(
      z.array(
        z.object({ path: string, message: string, reason: z.optional(issueReason), limit: z.optional(z.number()) }),
      ),
    ),
    reason: z.optional(urlRejectionReason),
  }),
);

export const session = registerComponent(
  "Session",
  z.object({
    role: z.enum(["operator", "tenant"]),
    tenantId: nullableString,
    readOnly: boolean,
    scopes: z.nullable(z.array(z.enum(API_KEY_SCOPES))),
    expiresAt: nullableTimestamp,
    branding: z.partial(z.object({ name: string, color: string })),
    endpointFields: z.array(z.enum(ENDPOINT_FIELDS)),
    filters: stringArray,
    transforms: stringArray,
    destinations: z.array(
      z.object({
        type: string,
        label: string,
        fields: z.array(
          z.object({
            name: string,
            label: string,
            kind: z.enum(["url", "text", "secret"]),
            required: boolean,
            description: string,
          }),
        ),
      }),
    ),
  }),
);

export const eventType = registerComponent(
  "EventType",
  z.object({ type: string, description: nullableString, schema: z.nullable(anyObject), example: z.unknown() }),
);

export const accessToken = registerComponent(
  "AccessToken",
  z.object({ id: string, token: string, url: string, expiresAt: timestamp }),
);

export const health = registerComponent(
  "Health",
  z.object({
    ok: boolean,
    problems: stringArray,
    database: z.object({ reachable: boolean, error: nullableString }),
    running: boolean,
    backlog: z.nullable(
      z.object({
        unrouted: integer,
        scheduled: integer,
        oldestUnroutedAgeMs: nullableNumber,
        pending: integer,
        oldestPendingAgeMs: nullableNumber,
        due: integer,
        oldestDueAgeMs: nullableNumber,
        held: integer,
        blocked: integer,
      }),
    ),
    endpoints: z.nullable(z.object({ failing: integer, blocked: integer })),
    workers: z.array(
      z.object({
        id: string,
        name: string,
        routing: boolean,
        busyLanes: integer,
        inFlight: integer,
        startedAt: timestamp,
        seenAt: timestamp,
        problem: nullableString,
      }),
    ),
  }),
);

export const jwks = registerComponent(
  "Jwks",
  z.object({
    keys: z.array(
      z.object({
        kty: z.literal("OKP"),
        crv: z.literal("Ed25519"),
        x: string,
        kid: string,
        use: z.literal("sig"),
        alg: z.literal("EdDSA"),
      }),
    ),
  }),
);

export const eraseResult = registerComponent(
  "EraseResult",
  z.object({ eventsErased: integer, responsesErased: integer, deliveriesCancelled: integer }),
);

export const purgeResult = registerComponent(
  "PurgeResult",
  z.object({ eventsPurged: integer, deliveriesPurged: integer, attemptsPurged: integer, eventsDeleted: integer }),
);
