import * as z from "zod/mini";
import { freeTextSchema, pageFields, searchText, sortOrder, trimmedNameSchema } from "../validation/fields.ts";

export const eventTypeInput = z.strictObject({
  name: trimmedNameSchema,
  description: z.nullish(freeTextSchema),
  schema: z.nullish(z.record(z.string(), z.unknown(), "must be a JSON Schema object")),
  example: z.optional(z.unknown()),
  metadata: z.nullish(z.record(z.string(), z.unknown())),
  validate: z.optional(z.boolean()),
  archived: z.optional(z.boolean()),
});

export const eventTypeQuery = z.strictObject({
  ...pageFields,
  order: sortOrder,
  search: z.optional(searchText),
  includeArchived: z.optional(z.boolean()),
});
