import { createFieldError, type HooklaneError } from "../api/errors.ts";
import type { Tenant, TenantsApi } from "../api/tenants.ts";
import type { Context } from "../runtime/context.ts";
import { isUniqueViolation } from "../store/database-errors.ts";
import { withAuditEntry } from "../store/queries/audit.ts";
import { computePageLimit } from "../store/queries/page-bytes.ts";
import { IS_TENANT_CHANGED, selectTenants, type TenantRow, writeTenant } from "../store/queries/tenants.ts";
import { STALE_READ, writeOptimistically } from "../util/optimistic-write.ts";
import { nameSchema } from "../validation/fields.ts";
import { decodeNameCursor, toNamePage } from "../validation/name-cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { copyMetadata } from "../validation/stored-json.ts";
import { parseTransactionOption } from "../validation/transaction.ts";
import { tenantInput, tenantLookup, tenantQuery } from "./input.ts";

function toTenant({ id, name, externalId, metadata, createdAt, updatedAt }: TenantRow): Tenant {
  return {
    id,
    name,
    externalId,
    metadata: metadata === null ? null : JSON.parse(metadata),
    createdAt: new Date(createdAt),
    updatedAt: new Date(updatedAt),
  };
}

function createDuplicateError(externalId: string): HooklaneError {
  const message = `Another tenant has the externalId ${JSON.stringify(externalId)}.`;
  return createFieldError("CONFLICT", { path: "externalId", reason: "duplicate", message });
}

async function upsertTenant({ db, actor }: Context, input: unknown, options: unknown): Promise<Tenant> {
  const session = db.session(parseTransactionOption(options));
  const { id, name, externalId, metadata } = parseOrThrow(tenantInput, input, "INVALID_INPUT", "tenant");
  const metadataText = metadata && JSON.stringify(copyMetadata(metadata, "tenant"));
  return writeOptimistically("tenant", async () => {
    const [previous] = await session.run(selectTenants({ id }, 1));
    const fields = {
      id,
      name: (name === undefined ? previous?.name : name) ?? null,
      externalId: (externalId === undefined ? previous?.externalId : externalId) ?? null,
      metadata: (metadataText === undefined ? previous?.metadata : metadataText) ?? null,
    };
    if (previous && Object.entries(fields).every(([key, value]) => previous[key as keyof TenantRow] === value)) {
      return toTenant(previous);
    }
    const entry = { action: "tenant.upserted", tenant: id, targetId: id } as const;
    const write = withAuditEntry(writeTenant(fields, previous), actor, entry, IS_TENANT_CHANGED);
    const [written] = await session.run(write).catch((error) => {
      throw externalId && isUniqueViolation(error, db.store) ? createDuplicateError(externalId) : error;
    });
    if (written) return toTenant({ ...fields, ...written });
    const [owner] = externalId ? await session.run(selectTenants({ externalId }, 1)) : [];
    if (externalId && owner && owner.id !== id) throw createDuplicateError(externalId);
    return STALE_READ;
  });
}

export function createTenantRecordsApi(context: Context): Omit<TenantsApi, "delete"> {
  const { db } = context;
  return {
    upsert: (input, options) => upsertTenant(context, input, options),

    async get(id, options) {
      const session = db.session(parseTransactionOption(options));
      if (typeof id === "string" && !nameSchema.safeParse(id).success) return null;
      const filter = typeof id === "string" ? { id } : parseOrThrow(tenantLookup, id, "INVALID_INPUT", "tenant id");
      const [row] = await session.run(selectTenants(filter, 1));
      return row ? toTenant(row) : null;
    },

    async list(query = {}) {
      const { limit, cursor, ...filter } = parseOrThrow(tenantQuery, query, "INVALID_INPUT", "query");
      const rows = await db.run(selectTenants({ ...filter, afterId: decodeNameCursor(cursor) }, limit + 1));
      return toNamePage(rows.map(toTenant), computePageLimit(rows, limit), ({ id }) => id);
    },
  };
}
