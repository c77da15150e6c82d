import { STATUS_CODES } from "node:http";
import { getRequiredScope } from "./authorize.ts";
import { PROBLEM_JSON } from "./problem.ts";
import type { Route } from "./route.ts";
import { components } from "./schemas/common.ts";
import { allowNullFields, type JsonSchema, toJsonSchema } from "./schemas/json-schema.ts";
import { problem } from "./schemas/service.ts";
import { TENANT_HEADER, TENANT_HEADER_DESCRIPTION } from "./tenant-header.ts";

const ACCESS_DESCRIPTIONS: Readonly<Record<Route["access"], string>> = {
  public: "Needs no key or token.",
  tenant: "For the operator, and for a tenant within its own data.",
  operator: "For the operator only.",
  scraper: "For the operator, or the metrics key.",
};

const ID_PARAMETER = { name: "id", in: "path", required: true, schema: { type: "string" } };

const WITHOUT_TENANT_SCHEMA = { type: "boolean", description: "Instead of tenantId: only records without a tenant" };

/** Builds the OpenAPI 3.1 document from the routes' input and output schemas. */
export function buildOpenApiDocument(routesByTag: Readonly<Record<string, readonly Route[]>>): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [tag, routes] of Object.entries(routesByTag)) {
    for (const route of routes) {
      const path = route.path.replace(":id", "{id}");
      paths[path] = { ...paths[path], [route.method.toLowerCase()]: buildOperation(route, tag) };
    }
  }
  return {
    openapi: "3.1.0",
    info: { title: "Hooklane", version: "1", description: "Publish events, and manage the webhooks that carry them." },
    tags: Object.keys(routesByTag).map((name) => ({ name })),
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer", description: "The operator key, an API key or a token" },
      },
      schemas: Object.fromEntries([...components].map(([schema, id]) => [id, toJsonSchema(schema, { expand: true })])),
    },
  };
}

function describeAccess(route: Route): string {
  const description = ACCESS_DESCRIPTIONS[route.access];
  if (route.access === "public") return description;
  const binding = route.allowsTenantKey ? ", and may be bound to a tenant" : "";
  return `${description} An API key needs the scope ${getRequiredScope(route)}${binding}.`;
}

function buildOperation(route: Route, tag: string): object {
  const input = route.input && toJsonSchema(route.input);
  const isRead = route.method === "GET";
  const status = route.status ?? 200;
  const requestHeaders = {
    ...route.requestHeaders,
    ...(route.access === "tenant" && { [TENANT_HEADER]: TENANT_HEADER_DESCRIPTION }),
  };
  const responseSchemas = Object.entries({
    ...(route.output && { "application/json": route.output }),
    ...route.alternateOutputs,
  });
  const content = Object.fromEntries(responseSchemas.map(([type, schema]) => [type, { schema: toJsonSchema(schema) }]));
  return {
    operationId: route.name,
    summary: route.summary,
    description: describeAccess(route),
    tags: [tag],
    security: route.access === "public" ? [] : undefined,
    parameters: [
      ...(route.path.includes(":id") ? [ID_PARAMETER] : []),
      ...(input && isRead ? buildQueryParameters(input) : []),
      ...Object.entries(requestHeaders).map(([name, description]) => ({
        name,
        in: "header",
        description,
        schema: { type: "string" },
      })),
    ],
    requestBody:
      input && !isRead
        ? {
            required: Boolean(input.required),
            content: { "application/json": { schema: route.rejectsNullFields ? input : allowNullFields(input) } },
          }
        : undefined,
    responses: {
      [status]: { description: STATUS_CODES[status], content: responseSchemas.length > 0 ? content : undefined },
      default: { description: "An error", content: { [PROBLEM_JSON]: { schema: toJsonSchema(problem) } } },
    },
  };
}

function buildQueryParameters({ properties = {} }: JsonSchema): object[] {
  // A query string cannot express null, so `withoutTenant=true` stands for `tenantId: null`.
  const tenant = "tenantId" in properties && { tenantId: { type: "string" }, withoutTenant: WITHOUT_TENANT_SCHEMA };
  return Object.entries({ ...properties, ...tenant }).map(([name, schema]) => ({ name, in: "query", schema }));
}
