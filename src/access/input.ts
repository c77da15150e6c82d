import * as z from "zod/mini";
import { API_KEY_SCOPES, AUDIT_ACTIONS } from "../api/access.ts";
import { duration, instant, nameSchema, pageFields, tenantId, trimmedNameSchema } from "../validation/fields.ts";

export const apiKeyInput = z.strictObject({
  name: trimmedNameSchema,
  scopes: z.array(z.enum(API_KEY_SCOPES)).check(z.minLength(1, "must list at least one scope"), z.maxLength(100)),
  tenantId,
  expiresIn: z.optional(duration(1)),
});

export const apiKeyQuery = z.strictObject({ ...pageFields, tenantId });

export const auditQuery = z.strictObject({
  ...pageFields,
  tenantId,
  actor: z.optional(trimmedNameSchema),
  action: z.optional(z.enum(AUDIT_ACTIONS)),
  targetId: z.optional(trimmedNameSchema),
  since: z.optional(instant),
  until: z.optional(instant),
});

export const tokenSelector = z
  .strictObject({
    id: z.exactOptional(z.string().check(z.trim(), z.toLowerCase())),
    tenantId: z.exactOptional(z.nullable(nameSchema)),
    // An explicit undefined is rejected, because an unset variable would otherwise revoke all of a tenant's tokens.
    actor: z.exactOptional(trimmedNameSchema),
  })
  .check(
    z.refine((selector) => "id" in selector || "tenantId" in selector, {
      path: ["tenantId"],
      message: "is required, unless id is set",
    }),
    z.refine((selector) => !("id" in selector) || Object.keys(selector).length === 1, {
      path: ["id"],
      message: "cannot be combined with tenantId or actor",
    }),
  );
