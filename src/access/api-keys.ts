import { hash, randomBytes, randomUUIDv7 } from "node:crypto";
import { API_KEY_SCOPES, type ApiKey, type ApiKeysApi } from "../api/access.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Context } from "../runtime/context.ts";
import { withAuditEntry, withCountedAuditEntries } from "../store/queries/audit.ts";
import {
  type ApiKeyRow,
  insertApiKey,
  REVOKED_TENANTS,
  revokeApiKey,
  selectApiKeys,
} from "../store/queries/credentials.ts";
import { isUuid } from "../store/sql/sql.ts";
import { toDateOrNull } from "../util/to-date-or-null.ts";
import { decodeCursor, toPage } from "../validation/cursor.ts";
import { parseOrThrow } from "../validation/parse.ts";
import { resolveStoredTenant, toPublicTenant } from "../validation/tenant-scope.ts";
import { apiKeyInput, apiKeyQuery } from "./input.ts";

/** Distinguishes API keys from the app's own bearer tokens, and lets secret scanners find them. */
export const API_KEY_PREFIX = "hlk_";

const VISIBLE_KEY_LENGTH = API_KEY_PREFIX.length + 6;

/** A fast hash is sufficient, because a key has 256 random bits. */
function hashApiKey(key: string): string {
  return hash("sha256", key, "hex");
}

function toApiKey(row: Omit<ApiKeyRow, "ordinal">): ApiKey {
  return {
    id: row.id,
    name: row.name,
    scopes: JSON.parse(row.scopes),
    tenantId: toPublicTenant(row.tenant),
    keyPrefix: row.keyPrefix,
    createdAt: new Date(row.createdAt),
    expiresAt: toDateOrNull(row.expiresAt),
    lastUsedAt: toDateOrNull(row.lastUsedAt),
    revokedAt: toDateOrNull(row.revokedAt),
  };
}

const apiKeysByRow = new WeakMap<ApiKeyRow, ApiKey>();

/** Throws `UNAUTHENTICATED` unless `key` is active. Returns the same object for as long as the key is cached. */
export async function verifyApiKey({ credentials, config }: Context, key: string): Promise<ApiKey> {
  const row = await credentials.findApiKey(hashApiKey(key));
  if (!row) throw new HooklaneError("UNAUTHENTICATED", "The API key is not valid.");
  if (row.revokedAt !== null) throw new HooklaneError("UNAUTHENTICATED", "The API key has been revoked.");
  if (row.expiresAt !== null && row.expiresAt <= Date.now() + (config.clock?.offset() ?? 0)) {
    throw new HooklaneError("UNAUTHENTICATED", "The API key has expired.");
  }
  return apiKeysByRow.getOrInsertComputed(row, toApiKey);
}

export function createApiKeysApi({ db, actor, credentials, loadIdCipher }: Context): ApiKeysApi {
  return {
    async create(input) {
      const { name, tenantId, expiresIn, ...grant } = parseOrThrow(apiKeyInput, input, "INVALID_INPUT", "API key");
      const scopes = API_KEY_SCOPES.filter((scope) => grant.scopes.includes(scope));
      const key = API_KEY_PREFIX + randomBytes(32).toString("base64url");
      const [id, tenant] = [randomUUIDv7(), tenantId ?? ""];
      const keyPrefix = key.slice(0, VISIBLE_KEY_LENGTH);
      const stored = { id, keyHash: hashApiKey(key), keyPrefix, name, scopes: JSON.stringify(scopes), tenant };
      const entry = { action: "api_key.created", tenant, targetId: id, details: { name, scopes } } as const;
      const [inserted] = await db.run(withAuditEntry(insertApiKey(stored, expiresIn), actor, entry));
      const { createdAt } = inserted as { createdAt: number };
      const expiresAt = expiresIn === undefined ? null : createdAt + expiresIn;
      return { ...toApiKey({ ...stored, createdAt, expiresAt, lastUsedAt: null, revokedAt: null }), key };
    },

    async list(query = {}) {
      const { limit, cursor, tenantId } = parseOrThrow(apiKeyQuery, query, "INVALID_INPUT", "query");
      const idCipher = await loadIdCipher();
      const filter = { tenant: resolveStoredTenant(undefined, tenantId), after: decodeCursor(idCipher, cursor, 2) };
      const rows = await db.run(selectApiKeys(filter, limit + 1));
      return toPage(idCipher, rows, limit, (row) => [row.createdAt, row.ordinal], toApiKey);
    },

    async revoke(input) {
      const id = typeof input === "string" ? input.trim().toLowerCase() : input;
      // Returning false for the key itself would leave a leaked key active while the caller assumes otherwise.
      if (typeof id !== "string" || id.startsWith(API_KEY_PREFIX)) {
        throw new HooklaneError("INVALID_INPUT", "id must be the API key's id, from create or list, not the key.");
      }
      if (!isUuid(id)) return false;
      const operation = { action: "api_key.revoked", targetId: id } as const;
      return (
        (await credentials.revoke(withCountedAuditEntries(revokeApiKey(id), actor, operation, REVOKED_TENANTS))) > 0
      );
    },
  };
}
