import * as z from "zod/mini";
import { duration, instant, nameSchema, tenantId, trimmedNameSchema } from "../validation/fields.ts";

export const endpointId = z.pipe(z.string().check(z.trim(), z.toLowerCase()), z.guid("must be an endpoint id"));

export const channels = z.array(nameSchema).check(z.maxLength(100));

export const eventInput = z.strictObject({
  type: trimmedNameSchema,
  data: z.optional(z.unknown()),
  body: z.optional(z.string()),
  tenantId,
  idempotencyKey: z.optional(trimmedNameSchema),
  correlationId: z.optional(trimmedNameSchema),
  endpointIds: z.optional(z.array(endpointId).check(z.maxLength(10_000))),
  channels: z.optional(channels),
  subject: z.optional(nameSchema),
  ttl: z.optional(duration(1)),
  envelope: z.optional(z.boolean()),
  deliverAt: z.optional(instant),
  orderingKey: z.optional(trimmedNameSchema),
});
