import { unescape as unescapeUri } from "node:querystring";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import * as z from "zod/mini";
import { isObject } from "../null-fields.ts";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** How a `Date` appears in a webhook's body. */
const DATE_SCHEMA: JsonSchema = { type: "string", format: "date-time" };

const ZOD_OPTIONS: z.core.ToJSONSchemaParams = {
  unrepresentable: "any",
  override({ zodSchema, jsonSchema }) {
    if (zodSchema._zod.def.type === "date") Object.assign(jsonSchema, DATE_SCHEMA);
  },
};

/** By default, each library throws for the whole schema if JSON Schema cannot express one part, such as a date. */
const OPTIONS_BY_VENDOR: Readonly<Record<string, Record<string, unknown>>> = {
  zod: { ...ZOD_OPTIONS },
  arktype: { fallback: { date: () => DATE_SCHEMA, default: ({ base }: { base: JsonSchema }) => base } },
  valibot: {
    errorMode: "ignore",
    overrideSchema: ({ valibotSchema }: { valibotSchema: { type: string } }) =>
      valibotSchema.type === "date" ? DATE_SCHEMA : undefined,
  },
};

/** Describes the schema's output, which is what receivers get. Undefined if the library cannot convert it. */
export function getOutputJsonSchema(schema: StandardSchemaV1 | undefined): JsonSchema | undefined {
  if (!schema) return undefined;
  const { vendor, jsonSchema }: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props> = schema["~standard"];
  try {
    // `zod/mini` does not implement Standard JSON Schema.
    if (!jsonSchema && "_zod" in schema) return z.toJSONSchema(schema as z.core.$ZodType, ZOD_OPTIONS);
    return jsonSchema?.output({ target: "draft-2020-12", libraryOptions: OPTIONS_BY_VENDOR[vendor] });
  } catch {
    // Standard JSON Schema lets a library throw. The event type is still listed, without a schema.
    return undefined;
  }
}

/** Resolves a local `$ref`, which is a JSON Pointer in a URI fragment. */
export function resolveReference(root: JsonSchema, reference: string): JsonSchema | undefined {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const keys = reference
    .split("/")
    .slice(1)
    .map((key) => unescapeUri(key).replaceAll("~1", "/").replaceAll("~0", "~"));
  const target = keys.reduce<unknown>((parent, key) => Object(parent)[key], root);
  return isObject(target) ? target : undefined;
}

/** Inlining can grow a schema exponentially, so references beyond this count are kept. */
const MAX_INLINED_REFERENCES = 1_000;
/** Keywords whose values are not schemas to expand. */
const OPAQUE_KEYWORDS = new Set(["const", "default", "enum", "examples", "$defs", "definitions"]);

/** Replaces each local `$ref` with its target, so that clients see the fields. A recursive reference is kept. */
export function inlineReferences(root: JsonSchema): JsonSchema {
  let inlinedCount = 0;
  let hasReferences = false;

  function expandSchema(node: unknown, ancestors: readonly object[]): unknown {
    if (Array.isArray(node)) return node.map((item) => expandSchema(item, ancestors));
    if (!isObject(node)) return node;
    const { $ref, ...siblings } = node;
    const target = typeof $ref === "string" ? resolveReference(root, $ref) : undefined;
    if (target && !ancestors.includes(target) && inlinedCount++ < MAX_INLINED_REFERENCES) {
      return expandSchema({ ...target, ...siblings }, [...ancestors, target]);
    }
    if (target) hasReferences = true;
    return mapValues(node, (value, keyword) => {
      if (keyword === "properties" && isObject(value)) return mapValues(value, (item) => expandSchema(item, ancestors));
      return OPAQUE_KEYWORDS.has(keyword) ? value : expandSchema(value, ancestors);
    });
  }

  const expanded = expandSchema(root, [root]) as JsonSchema;
  const { $defs: _defs, definitions: _definitions, ...withoutDefinitions } = expanded;
  return hasReferences ? expanded : withoutDefinitions;
}

function mapValues(object: object, map: (value: unknown, key: string) => unknown): object {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}
