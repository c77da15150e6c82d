import * as z from "zod/mini";
import { anyObject, boolean, integer, nullableString, registerComponent, string, timestamp } from "./common.ts";

export const tenant = registerComponent(
  "Tenant",
  z.object({
    id: string,
    name: nullableString,
    externalId: nullableString,
    metadata: z.nullable(anyObject),
    createdAt: timestamp,
    updatedAt: timestamp,
  }),
);

export const tenantDeletionResult = registerComponent(
  "TenantDeletionResult",
  z.object({ complete: boolean, endpointsDeleted: integer, eventsDeleted: integer, deliveriesDeleted: integer }),
);
