import type { Duration, Page, PageQuery, TenantFilter, TimeRange } from "./common.ts";

export const API_KEY_SCOPES = ["publish", "read", "manage", "secrets", "admin"] as const;

/** `manage` includes `read`, and `admin` includes every scope. */
export type ApiKeyScope = (typeof API_KEY_SCOPES)[number];

export interface ApiKeyInput {
  /** The `actor` of the key's audit entries. It need not be unique. */
  name: string;
  scopes: readonly ApiKeyScope[];
  /** Limits the key to this tenant. */
  tenantId?: string | null;
  /** Default: the key does not expire. */
  expiresIn?: Duration;
}

export interface ApiKey {
  id: string;
  name: string;
  scopes: ApiKeyScope[];
  /** `null` for a key of all tenants. */
  tenantId: string | null;
  /** The first characters of the key, to recognize it by. */
  keyPrefix: string;
  createdAt: Date;
  expiresAt: Date | null;
  /** Updated about once a minute. */
  lastUsedAt: Date | null;
  revokedAt: Date | null;
}

export interface CreatedApiKey extends ApiKey {
  /** Only its hash is stored, so it cannot be read again. */
  key: string;
}

export interface ApiKeysApi {
  create(input: ApiKeyInput): Promise<CreatedApiKey>;
  /** Newest first, including revoked and expired keys. */
  list(query?: PageQuery & TenantFilter): Promise<Page<ApiKey>>;
  /** Every process rejects the key within one second. Returns false if `id` is unknown or already revoked. */
  revoke(id: string): Promise<boolean>;
}

/** One token, or the tokens of a tenant. `tenantId: null` selects operator tokens. */
export type TokenSelector = { id: string } | { tenantId: string | null; actor?: string };

export interface RevokeTokensResult {
  revoked: number;
}

export const AUDIT_ACTIONS = [
  "endpoint.created",
  "endpoint.updated",
  "endpoint.deleted",
  "endpoint.paused",
  "endpoint.resumed",
  "endpoint.disabled",
  "endpoint.enabled",
  "endpoint.verified",
  "endpoint.tested",
  "endpoint.recovered",
  "endpoint.imported",
  "endpoint.secret_revealed",
  "endpoint.secret_rotated",
  "event.replayed",
  "event.cancelled",
  "delivery.retried",
  "delivery.cancelled",
  "data.erased",
  "data.purged",
  "data.imported",
  "secrets.resealed",
  "token.created",
  "token.revoked",
  "api_key.created",
  "api_key.revoked",
  "tenant.upserted",
  "tenant.deleted",
  "event_type.upserted",
  "event_type.archived",
  "event_type.deleted",
] as const;

export type AuditAction = (typeof AUDIT_ACTIONS)[number];

export const AUDIT_INTERFACES = ["library", "command", "worker", "operator_key", "api_key", "token", "login"] as const;

export interface AuditEntry {
  id: string;
  action: AuditAction;
  /** Who acted: a token's or login's `actor`, an API key's name, or the argument of `withActor`. */
  actor: string;
  /** The interface or the kind of credential. */
  via: (typeof AUDIT_INTERFACES)[number];
  /** `tenant` if the actor authenticated as one tenant. */
  role: "operator" | "tenant";
  /** The id of the token or API key that was used. */
  credentialId: string | null;
  /** The tenant of the changed object. */
  tenantId: string | null;
  /** The id of the changed object. `null` for an operation on many. */
  targetId: string | null;
  /** Such as `fields`, the names of the changed fields, or `count`. Never a secret, a body or a field's value. */
  details: Record<string, unknown>;
  createdAt: Date;
}

export interface AuditQuery extends PageQuery, TenantFilter, TimeRange {
  actor?: string;
  action?: AuditAction;
  targetId?: string;
}

export interface AuditApi {
  /** Newest first. */
  list(query?: AuditQuery): Promise<Page<AuditEntry>>;
}
