import type { Config } from "../../config/config.ts";
import { getSignatureHeaderNames } from "../../crypto/signature-headers.ts";
import type { EventType } from "../wire-types.ts";

type BodyOptions = Pick<Config, "envelope" | "bodyTimestamp" | "headerPrefixes">;

/** A reference within a schema is relative to its root, which inside the OpenAPI document is at `pointer`. */
function rebaseReferences(
  { $schema: _dialect, $id: _id, ...schema }: Record<string, unknown>,
  pointer: string,
): object {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === "$ref" && typeof value === "string" && /^#(\/|$)/.test(value) ? pointer + value.slice(1) : value,
  );
}

function buildContent({ type, schema, example }: EventType, { envelope, bodyTimestamp }: BodyOptions): object {
  const key = encodeURIComponent(type.replaceAll("~", "~0").replaceAll("/", "~1"));
  const pointer = `#/webhooks/${key}/post/requestBody/content/application~1json/schema`;
  const data = rebaseReferences(schema ?? {}, envelope ? `${pointer}/properties/data` : pointer);
  if (!envelope) return { schema: data, example: example ?? undefined };
  const timestamp = bodyTimestamp && { timestamp: { type: "string", format: "date-time" } };
  const properties = { type: { const: type }, ...timestamp, data };
  const exampleBody = { type, ...(bodyTimestamp && { timestamp: "2027-01-31T09:00:00.000Z" }), data: example };
  return {
    schema: { type: "object", required: Object.keys(properties), properties },
    example: example === null ? undefined : exampleBody,
  };
}

/** Builds the `webhooks` member of the OpenAPI document: the request that a receiver gets for each event type. */
export function buildWebhooks(catalogue: readonly EventType[], options: BodyOptions): object {
  const parameters = options.headerPrefixes
    .flatMap(getSignatureHeaderNames)
    .map((name) => ({ name, in: "header", required: true, schema: { type: "string" } }));
  const buildOperation = (eventType: EventType): object => ({
    summary: eventType.type,
    description: eventType.description ?? undefined,
    security: [],
    parameters,
    requestBody: { required: true, content: { "application/json": buildContent(eventType, options) } },
    responses: { "2XX": { description: "The receiver accepted the event" } },
  });
  return Object.fromEntries(catalogue.map((eventType) => [eventType.type, { post: buildOperation(eventType) }]));
}
