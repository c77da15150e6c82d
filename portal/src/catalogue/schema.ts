/** The subset of JSON Schema that the portal interprets. */
export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  const?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  prefixItems?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

export interface SchemaField {
  name: string;
  schema: Schema;
  isRequired: boolean;
}

const getAlternatives = (schema: Schema): Schema[] | undefined => schema.anyOf ?? schema.oneOf;

/** The server inlines every reference except a recursive one. */
export function describeType(schema: Schema): string {
  if (schema.$ref) return "object (recursive)";
  const values = "const" in Object(schema) ? [schema.const] : schema.enum;
  const choices = values?.map((value) => JSON.stringify(value)) ?? getAlternatives(schema)?.map(describeType);
  if (choices) return [...new Set(choices)].join(" | ");
  if (schema.allOf) return [...new Set(schema.allOf.map(describeType))].join(" & ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(describeType).join(", ")}]`;
  if (schema.items) return `array of ${describeType(schema.items)}`;
  const type = [schema.type ?? (schema.properties ? "object" : "any")].flat().join(" | ");
  return schema.format ? `${type} (${schema.format})` : type;
}

/** Returns the fields of an object, or of an array's items: one list for each alternative of a union that has fields. */
export function getFieldVariants(schema: Schema): SchemaField[][] {
  const ownFields = Object.entries(schema.properties ?? {}).map(
    ([name, field]): SchemaField => ({ name, schema: field, isRequired: schema.required?.includes(name) ?? false }),
  );
  const sharedFields = [...ownFields, ...(schema.allOf ?? []).flatMap(getFieldVariants).flat()];
  const variants = (getAlternatives(schema) ?? (schema.items ? [schema.items] : [])).flatMap(getFieldVariants);
  if (variants.length > 0) return variants.map((fields) => [...sharedFields, ...fields]);
  return sharedFields.length > 0 ? [sharedFields] : [];
}

/** Returns false only if `schema` describes its value and that value has no member at the path `keys`. */
export function allowsPath(schema: Schema, keys: readonly string[]): boolean {
  const [key, ...remainingKeys] = keys;
  if (key === undefined || schema.$ref) return true;
  const subschemas = getAlternatives(schema) ?? schema.allOf ?? [];
  if (subschemas.some((subschema) => allowsPath(subschema, keys))) return true;
  const { properties, additionalProperties, items, prefixItems, type } = schema;
  if (properties && Object.hasOwn(properties, key)) return allowsPath(properties[key] ?? {}, remainingKeys);
  if (additionalProperties) return additionalProperties === true || allowsPath(additionalProperties, remainingKeys);
  const types = [type ?? []].flat();
  if (types.includes("array")) {
    return (
      key === "length" || (/^\d+$/.test(key) && allowsPath(prefixItems?.[Number(key)] ?? items ?? {}, remainingKeys))
    );
  }
  return !properties && subschemas.length === 0 && (types.length === 0 || types.includes("object"));
}
