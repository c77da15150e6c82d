import * as z from "zod/mini";

/** The schemas that the OpenAPI document lists under `components`, with their names. */
export const components = new Map<z.core.$ZodType, string>();

export function registerComponent<Schema extends z.ZodMiniType>(id: string, schema: Schema): Schema {
  components.set(schema, id);
  return schema;
}

export const string = z.string();
export const nullableString = z.nullable(string);
export const stringArray = z.array(string);
export const boolean = z.boolean();
export const integer = z.int();
export const nullableNumber = z.nullable(z.number());
export const timestamp = z.iso.datetime();
export const nullableTimestamp = z.nullable(timestamp);
export const anyObject = z.record(string, z.unknown());

export const urlRejectionReason = z.enum([
  "parse",
  "scheme",
  "blocked_hostname",
  "loopback",
  "private",
  "link_local",
  "invalid_target",
]);

export function createListSchema<Item>(item: z.ZodMiniType<Item>): z.ZodMiniType<{ items: Item[] }> {
  return z.object({ items: z.array(item) });
}

export function createPageSchema<Item>(
  item: z.ZodMiniType<Item>,
): z.ZodMiniType<{ items: Item[]; nextCursor: string | null }> {
  return z.object({ items: z.array(item), nextCursor: nullableString });
}
