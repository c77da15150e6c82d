import * as z from "zod/mini";
import { instant } from "../../validation/fields.ts";
import { components } from "./common.ts";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

const INSTANT: JsonSchema = {
  type: ["string", "integer"],
  description: "An ISO 8601 date, a time with its zone, or epoch milliseconds",
};

const DURATION: JsonSchema = { type: ["string", "number"], description: 'Milliseconds, or a string such as "30s"' };

/** Returns the JSON Schema of `root`'s input, with a `$ref` for each registered component. */
export function toJsonSchema(root: z.core.$ZodType, { expand = false } = {}): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(root, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const replacement = getReplacement(zodSchema, expand && zodSchema === root);
      if (replacement) {
        for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
        Object.assign(jsonSchema, replacement);
      }
      // An alternative that JSON cannot represent, such as a function, becomes `{}`, which accepts every value.
      jsonSchema.anyOf &&= jsonSchema.anyOf.filter((alternative) => Object.keys(alternative).length > 0);
    },
  });
  return converted;
}

function getReplacement(schema: z.core.$ZodType, expand: boolean): JsonSchema | undefined {
  const id = components.get(schema);
  if (id && !expand) return { $ref: `#/components/schemas/${id}` };
  if (schema === instant) return INSTANT;
  // Instants and durations are preprocessed, so zod knows only their numeric output type.
  const isPreprocessed = schema instanceof z.ZodMiniPipe && schema.def.in instanceof z.ZodMiniTransform;
  return isPreprocessed ? DURATION : undefined;
}

function acceptsNull({ type, anyOf, $ref }: JsonSchema): boolean {
  if (anyOf) return anyOf.some(acceptsNull);
  return type === undefined ? $ref === undefined : [type].flat().includes("null");
}

/** Returns `schema` with `null` allowed for each optional field, where a request body's `null` counts as absent. */
export function allowNullFields(schema: JsonSchema): JsonSchema {
  const { properties, required = [], anyOf, items } = schema;
  if (anyOf) return { ...schema, anyOf: anyOf.map(allowNullFields) };
  if (items) return { ...schema, items: allowNullFields(items as JsonSchema) };
  if (!properties) return schema;
  const fields = Object.entries(properties as Record<string, JsonSchema>).map(([name, field]) => {
    const converted = allowNullFields(field);
    return [name, required.includes(name) || acceptsNull(field) ? converted : { anyOf: [converted, { type: "null" }] }];
  });
  return { ...schema, properties: Object.fromEntries(fields) };
}
