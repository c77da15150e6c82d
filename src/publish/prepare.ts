import { randomUUIDv7 } from "node:crypto";
import type * as z from "zod/mini";
import { EventValidationError, type IssueReason } from "../api/errors.ts";
import type { Config } from "../config/config.ts";
import { isEnvelope } from "../domain/envelope.ts";
import type { NewEvent } from "../store/queries/publish.ts";
import { getRawJsonText } from "../util/json/raw-json.ts";
import { measureWithinLimit, parseWithinLimits } from "../util/json/serialize.ts";
import { validateData } from "../validation/event-schema.ts";
import { safeParse } from "../validation/parse.ts";
import { resolveStoredTenant, type Scope, toPublicTenant } from "../validation/tenant-scope.ts";
import { applySchemaOutput, buildBody, type Content, selectData } from "./body.ts";
import { eventInput } from "./input.ts";

const MAX_SCHEDULE_AHEAD_MS = 366 * 86_400_000;

type Fields = z.output<typeof eventInput>;

export interface PublishScope {
  scope: Scope;
  broadcast: boolean;
}

function throwValidationError(path: string, reason: IssueReason, message: string): never {
  throw new EventValidationError([{ path, message, reason }]);
}

/** Returns the event's content, and the value that its schema validates. */
function parseContent(fields: Fields, config: Config): { content: Content; data: unknown } {
  const { type, data, body, envelope = config.envelope } = fields;
  const { limits } = config;
  const rawText = getRawJsonText(data);
  if (body !== undefined) {
    // If `body` is set, `data: null` counts as absent. It arrives as a rawJson from HTTP and files.
    if (data !== undefined && data !== null && rawText !== "null") {
      throwValidationError("body", "not_allowed", "cannot be combined with data");
    }
    const parsed = parseWithinLimits(body, "body", limits);
    const content = {
      kind: "text",
      field: "body",
      text: body,
      isEnvelope: envelope && isEnvelope(parsed, type),
    } as const;
    return { content, data: selectData(content, parsed) };
  }
  if (data === undefined) {
    throwValidationError("data", "required", "is missing. Pass data, which may be null or {}, or a JSON body");
  }
  if (rawText === undefined) return { content: { kind: "value", data }, data };
  return {
    content: { kind: "text", field: "data", text: rawText, isEnvelope: false },
    data: parseWithinLimits(rawText, "data", limits),
  };
}

function toRow(fields: Fields, content: Content, { scope, broadcast }: PublishScope, config: Config): NewEvent {
  const id = randomUUIDv7();
  const { type, channels, endpointIds, envelope = config.envelope } = fields;
  const tenant = resolveStoredTenant(scope, fields.tenantId) ?? "";
  const body = buildBody(content, { id, type, tenantId: toPublicTenant(tenant) }, config, envelope);
  return {
    id,
    tenant,
    broadcast: Number(broadcast),
    type,
    body,
    size: measureWithinLimit(body, "The body", config.limits),
    ttl: fields.ttl ?? null,
    idempotencyKey: fields.idempotencyKey ?? null,
    correlationId: fields.correlationId ?? null,
    subject: fields.subject ?? null,
    channels: channels?.length ? JSON.stringify(channels) : null,
    endpointIds: endpointIds ? JSON.stringify(endpointIds) : null,
    trace: null,
    envelope: envelope ? null : 0,
    deliverAt: fields.deliverAt ?? null,
    orderingKey: fields.orderingKey ?? null,
  };
}

/**
 * Validates an event and returns its row. Returns a promise only if the event's schema is asynchronous.
 * `strictEvents` and stored schemas are applied later, by `EventTypesSnapshot`.
 */
export function prepareEvent(input: unknown, publishScope: PublishScope, config: Config): NewEvent | Promise<NewEvent> {
  const parsed = safeParse(eventInput, input);
  if (parsed.issues) throw new EventValidationError(parsed.issues);
  const fields = parsed.value;
  if (publishScope.broadcast && typeof fields.tenantId === "string") {
    throwValidationError("tenantId", "not_allowed", "cannot be set in a broadcast. Use send");
  }
  if (
    fields.deliverAt !== undefined &&
    fields.deliverAt > Date.now() + (config.clock?.offset() ?? 0) + MAX_SCHEDULE_AHEAD_MS
  ) {
    throwValidationError("deliverAt", "invalid_value", "must be at most 366 days ahead");
  }
  const schema = config.events.get(fields.type);
  const { content, data } = parseContent(fields, config);
  if (!schema) return toRow(fields, content, publishScope, config);
  // The schema's output is what is sent, so that the members it strips stay private.
  const toValidatedRow = (output: unknown): NewEvent =>
    toRow(fields, applySchemaOutput(content, output, config.limits), publishScope, config);
  const output = validateData(schema, data);
  return output instanceof Promise ? output.then(toValidatedRow) : toValidatedRow(output);
}

/** Prepares a test or notice event. The app's schemas, `strictEvents`, redaction and lowered limits do not apply. */
export function prepareInternalEvent(
  event: Pick<Fields, "type" | "data" | "tenantId" | "endpointIds" | "envelope">,
  config: Config,
): NewEvent {
  const limits = {
    ...config.limits,
    bodyBytes: Math.max(config.limits.bodyBytes, 65_536),
    bodyDepth: Math.max(config.limits.bodyDepth, 8),
  };
  const internalConfig: Config = { ...config, events: new Map(), redact: {}, limits };
  return prepareEvent(event, { scope: undefined, broadcast: false }, internalConfig) as NewEvent;
}
