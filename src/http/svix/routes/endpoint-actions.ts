import { randomUUIDv7 } from "node:crypto";
import * as z from "zod/mini";
import { hasScope } from "../../../domain/actor.ts";
import { REDACTED_VALUE } from "../../../domain/redacted-value.ts";
import { revealHeaders } from "../../../endpoints/reveal-headers.ts";
import { getContext, getTenantContext } from "../../../runtime/context.ts";
import { rawJson } from "../../../util/json/raw-json.ts";
import { instant } from "../../../validation/fields.ts";
import { ApiResponse } from "../../api-response.ts";
import { assertScope } from "../../authorize.ts";
import { getMemberSource } from "../../event-json.ts";
import { requireFound } from "../../route.ts";
import { assertCallerMayChangeState, assertFieldsWritable } from "../../tenant-rules.ts";
import { createSvixError, createValidationError, QUERY_PATH_PREFIX } from "../errors.ts";
import { identifier, instantParameter, jsonObject, stringMap } from "../input.ts";
import { bindEndpoint, requireMessage } from "../resolve.ts";
import { defineSvixRoute, type SvixContext, type SvixRoute } from "../route.ts";
import { serializeMessage } from "../views.ts";
import { findEventType } from "./event-types.ts";

const ENDPOINT_PATH = "/app/:app/endpoint/:endpoint";
const DEFAULT_STATS_RANGE_MS = 28 * 86_400_000;
const MAX_DELIVERY_COUNT = 10_000;
const MAX_HEADER_WRITE_ATTEMPTS = 10;
const PING_EVENT_TYPE = "svix.ping";

/** The headers whose values Svix never returns. */
const SENSITIVE_HEADERS = new Set([
  "authorization",
  "proxy-authenticate",
  "proxy-authorization",
  "www-authenticate",
  "x-api-key",
  "x-auth-token",
]);

/** Hooklane treats every header value as a secret, so only an operator who may reveal secrets gets any. */
async function getHeaders(context: SvixContext): Promise<object> {
  const { endpoint, caller, service } = await bindEndpoint(context);
  const names = Object.keys(endpoint.headers);
  const mayReveal = caller.tenantId === null && !caller.readOnly && hasScope(caller.actor, "secrets");
  const revealedNames = mayReveal ? names.filter((name) => !SENSITIVE_HEADERS.has(name)) : [];
  const tenantContext = await getTenantContext(getContext(service.hooks), endpoint.tenantId ?? "");
  const headers = await revealHeaders(tenantContext, endpoint.id, revealedNames);
  return { headers, sensitive: names.filter((name) => !Object.hasOwn(headers, name)) };
}

const headersPatch = z.object({
  headers: z.record(z.string(), z.nullable(z.string())),
  deleteHeaders: z.optional(z.array(z.string())),
});

async function patchHeaders(context: SvixContext<unknown, z.output<typeof headersPatch>>): Promise<undefined> {
  const { headers, deleteHeaders = [] } = context.body;
  assertFieldsWritable(context, ["headers"]);
  const replacedNames = new Set([...Object.keys(headers), ...deleteHeaders].map((name) => name.trim().toLowerCase()));
  const added = Object.entries(headers).filter(([, value]) => value !== null);
  for (let attempt = 1; ; attempt++) {
    const { api, endpoint } = await bindEndpoint(context);
    const keptNames = Object.keys(endpoint.headers).filter((name) => !replacedNames.has(name));
    const merged = Object.fromEntries([...keptNames.map((name) => [name, REDACTED_VALUE]), ...added]);
    try {
      await api.endpoints.update(endpoint.id, { headers: merged }, { expectedVersion: endpoint.version });
      return undefined;
    } catch (error) {
      if ((error as { code?: string }).code !== "CONFLICT" || attempt === MAX_HEADER_WRITE_ATTEMPTS) throw error;
    }
  }
}

const exampleIn = z.object({
  eventType: identifier,
  exampleIndex: z.optional(z.int().check(z.gte(0))),
  payload: z.optional(jsonObject),
});

async function findExample(context: SvixContext, type: string, index: number): Promise<unknown> {
  if (type === PING_EVENT_TYPE) return { success: true };
  const { example, schema } = requireFound(await findEventType(context, type), "event type", type);
  if (index === 0) return example;
  return Array.isArray(schema?.examples) ? schema.examples[index] : undefined;
}

async function sendExample(context: SvixContext<unknown, z.output<typeof exampleIn>>): Promise<ApiResponse> {
  const bound = await bindEndpoint(context);
  const { api, id, body, bodyText } = bound;
  // A custom payload is signed and stored as an event, so it would let a tenant publish.
  if (body.payload) {
    assertFieldsWritable(context, ["payload"]);
    assertScope(context.caller, "publish");
  }
  await assertCallerMayChangeState(bound);
  const data = body.payload
    ? rawJson(getMemberSource(bodyText, "payload"))
    : await findExample(context, body.eventType, body.exampleIndex ?? 0);
  if (data === undefined || data === null) {
    return createSvixError(400, "invalid_scheme", `The schema of "${body.eventType}" has no such example.`);
  }
  const eventId = await api.endpoints.sendTest(id, { type: body.eventType, data, envelope: false });
  const event = await requireMessage(api, requireFound(eventId, "endpoint", id));
  return new ApiResponse(200, serializeMessage(event, event.body), "application/json");
}

export const endpointActionRoutes: SvixRoute[] = [
  defineSvixRoute({
    name: "getSecret",
    method: "GET",
    path: `${ENDPOINT_PATH}/secret`,
    access: "tenant",
    revealsSecret: true,
    async handle(context) {
      const { api, id } = await bindEndpoint(context);
      return { key: await api.endpoints.revealSecret(id) };
    },
  }),
  defineSvixRoute({
    name: "rotateSecret",
    method: "POST",
    path: `${ENDPOINT_PATH}/secret/rotate`,
    access: "tenant",
    scope: "secrets",
    body: z.object({
      key: z.optional(z.string()),
      gracePeriodSeconds: z.optional(z.int().check(z.gte(0), z.lte(604_800))),
    }),
    async handle(context) {
      const { key, gracePeriodSeconds = 86_400 } = context.body;
      if (key !== undefined) assertFieldsWritable(context, ["secret"]);
      const { api, id } = await bindEndpoint(context);
      return {
        key: (await api.endpoints.rotateSecret(id, { secret: key, overlap: gracePeriodSeconds * 1_000 })).secret,
      };
    },
  }),
  defineSvixRoute({
    name: "getHeaders",
    method: "GET",
    path: `${ENDPOINT_PATH}/headers`,
    access: "tenant",
    handle: getHeaders,
  }),
  defineSvixRoute({
    name: "setHeaders",
    method: "PUT",
    path: `${ENDPOINT_PATH}/headers`,
    access: "tenant",
    body: z.object({ headers: stringMap }),
    async handle(context) {
      assertFieldsWritable(context, ["headers"]);
      const { api, id } = await bindEndpoint(context);
      await api.endpoints.update(id, { headers: context.body.headers });
      return undefined;
    },
  }),
  defineSvixRoute({
    name: "patchHeaders",
    method: "PATCH",
    path: `${ENDPOINT_PATH}/headers`,
    access: "tenant",
    body: headersPatch,
    handle: patchHeaders,
  }),
  defineSvixRoute({
    name: "getEndpointStats",
    method: "GET",
    path: `${ENDPOINT_PATH}/stats`,
    access: "tenant",
    query: z.object({ since: z.optional(instantParameter), until: z.optional(instantParameter) }),
    async handle(context) {
      const { api, id } = await bindEndpoint(context);
      const { until, since = (until ?? Date.now()) - DEFAULT_STATS_RANGE_MS } = context.query;
      if (until !== undefined && since >= until) {
        throw createValidationError(`${QUERY_PATH_PREFIX}since`, "must be before until");
      }
      const countDeliveries = async (status: "pending" | "cancelled"): Promise<number> =>
        (await api.deliveries.count({ endpointId: id, status, since, until, limit: MAX_DELIVERY_COUNT })).count;
      const { attempts, successRate } = await api.endpoints.stats(id, { since, until, interval: "day" });
      const success = Math.round(attempts * (successRate ?? 0));
      const [pending, canceled] = [await countDeliveries("pending"), await countDeliveries("cancelled")];
      return { success, fail: attempts - success, pending, sending: 0, canceled };
    },
  }),
  defineSvixRoute({
    name: "sendExample",
    method: "POST",
    path: `${ENDPOINT_PATH}/send-example`,
    access: "tenant",
    rateLimit: "tests",
    body: exampleIn,
    handle: sendExample,
  }),
  defineSvixRoute({
    name: "recoverEndpoint",
    method: "POST",
    path: `${ENDPOINT_PATH}/recover`,
    access: "tenant",
    rateLimit: "recoveries",
    status: 202,
    body: z.object({ since: instant, until: z.optional(instant) }),
    async handle(context) {
      const { api, id, body } = await bindEndpoint(context);
      // `endpoints.recover` would also send the events that were published while the endpoint was disabled.
      await api.deliveries.retryFailed({ endpointId: id, ...body });
      // Svix's specification has no status other than "running", although the deliveries are already queued.
      return { id: `qtask_${randomUUIDv7()}`, status: "running", task: "endpoint.recover", updatedAt: new Date() };
    },
  }),
];
