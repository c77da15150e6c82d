import * as z from "zod/mini";

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the fields of an object schema, through wrappers such as `optional` and `nullable`. */
function getShape({ _zod: { def } }: z.core.$ZodType): z.core.$ZodShape | undefined {
  if ("innerType" in def) return getShape(def.innerType as z.core.$ZodType);
  return "shape" in def ? (def.shape as z.core.$ZodShape) : undefined;
}

/**
 * Deletes each `null` member of `input` for which `schema` defines no meaning, because the serializers of Python, Java
 * and C# write `null` for an unset field. A `null` that the schema accepts, such as a reset in a PATCH, is kept.
 */
export function deleteNullFields(schema: z.core.$ZodType, input: unknown): void {
  if (!isObject(input)) return;
  for (const [name, fieldSchema] of Object.entries(getShape(schema) ?? {})) {
    if (input[name] !== null) deleteNullFields(fieldSchema, input[name]);
    else if (!z.safeParse(fieldSchema, null).success) delete input[name];
  }
}
