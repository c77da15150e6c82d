import * as z from "zod/mini";
import { freeTextSchema, nameSchema, pageFields, searchText, sortOrder } from "../validation/fields.ts";

export const tenantInput = z.strictObject({
  id: nameSchema,
  name: z.nullish(freeTextSchema),
  externalId: z.nullish(nameSchema),
  metadata: z.nullish(z.record(z.string(), z.unknown())),
});

export const tenantLookup = z.strictObject({ externalId: nameSchema });

export const tenantQuery = z.strictObject({
  ...pageFields,
  order: sortOrder,
  search: z.optional(searchText),
  externalId: z.exactOptional(nameSchema),
});
