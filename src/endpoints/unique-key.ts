import { createFieldError, type HooklaneError } from "../api/errors.ts";

export interface UniqueKeyFields {
  externalId?: string | null;
  idempotencyKey?: string | null;
}

/** Returns the value of `endpoints.unique_key`. The prefixes keep an `externalId` from matching an `idempotencyKey`. */
export function toUniqueKey({ externalId, idempotencyKey }: UniqueKeyFields): string | undefined {
  if (externalId) return `external:${externalId}`;
  return idempotencyKey ? `idempotency:${idempotencyKey}` : undefined;
}

export function createDuplicateExternalIdError(externalId: string): HooklaneError {
  const message = `Another endpoint of the tenant has the externalId ${JSON.stringify(externalId)}.`;
  return createFieldError("CONFLICT", { path: "externalId", reason: "duplicate", message });
}
