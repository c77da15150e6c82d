import { randomUUID } from "node:crypto";
import { inSubquery, NOW, REAL_NOW } from "../sql/expressions.ts";
import { valueList } from "../sql/inputs.ts";
import { atomicQuery, type Query, select, writeOnlyQuery } from "../sql/query.ts";
import type { RowOf } from "../sql/shape.ts";
import { allOf, type Sql, sql, uuid } from "../sql/sql.ts";
import { deleteStep, insertStep, type Step, updateStep } from "../sql/steps.ts";
import { allocateOrdinals, isBeforePosition } from "./ordinals.ts";

const API_KEY = {
  id: "uuid",
  keyHash: "text",
  keyPrefix: "text",
  name: "text",
  scopes: "text",
  tenant: "text",
  createdAt: "int",
  ordinal: "int",
  expiresAt: "int?",
  lastUsedAt: "int?",
  revokedAt: "int?",
} as const;

export type ApiKeyRow = RowOf<typeof API_KEY>;

export type NewApiKey = Omit<ApiKeyRow, "createdAt" | "ordinal" | "expiresAt" | "lastUsedAt" | "revokedAt">;

export function insertApiKey(key: NewApiKey, lifetimeMs: number | undefined): Query<{ createdAt: "int" }> {
  const values = {
    id: uuid(key.id),
    key_hash: key.keyHash,
    key_prefix: key.keyPrefix,
    name: key.name,
    scopes: key.scopes,
    tenant: key.tenant,
    created_at: NOW,
    ordinal: allocateOrdinals(),
    expires_at: lifetimeMs === undefined ? null : sql`${NOW} + ${lifetimeMs}`,
  };
  return atomicQuery(
    [insertStep({ name: "inserted", table: "api_keys", values, returning: ["created_at"] })],
    { createdAt: "int" },
    sql`select created_at from step.inserted`,
  );
}

export interface ApiKeyFilter {
  tenant?: string;
  keyHashes?: readonly string[];
  after?: readonly number[] | null;
}

export function selectApiKeys({ tenant, keyHashes, after }: ApiKeyFilter, limit: number): Query<typeof API_KEY> {
  const conditions = allOf([
    tenant !== undefined && sql`tenant = ${tenant}`,
    keyHashes !== undefined && inSubquery(sql`key_hash`, valueList("text", keyHashes)),
    isBeforePosition(after),
  ]);
  return select(
    API_KEY,
    sql`select * from hooklane.api_keys where ${conditions} order by created_at desc, ordinal desc limit ${limit}`,
  );
}

export function touchApiKey(id: string): Query {
  return writeOnlyQuery([
    updateStep({ name: "touched", table: "api_keys", set: { last_used_at: NOW }, where: sql`id = ${uuid(id)}` }),
  ]);
}

export const selectRevocationTag: Query<{ tag: "text" }> = select(
  { tag: "text" },
  sql`select tag from hooklane.revocation_tag`,
);

/** The tag is random because a counter could repeat a value after a restore. */
function replaceRevocationTag(condition: Sql): Step {
  return updateStep({ name: "tagged", table: "revocation_tag", set: { tag: randomUUID() }, where: condition });
}

/** The tenant of each credential that a `Revocation` has revoked. */
export const REVOKED_TENANTS: Sql = sql`select tenant from step.revoked`;

export type Revocation = Query<{ revoked: "int" }>;

const REVOKED = { name: "revoked", returning: ["tenant"] };

function buildRevocation(revoked: Step): Revocation {
  return atomicQuery(
    [revoked, replaceRevocationTag(sql`exists (${REVOKED_TENANTS})`)],
    { revoked: "int" },
    sql`select count(*) as revoked from step.revoked`,
  );
}

export function revokeApiKey(id: string): Revocation {
  return buildRevocation(
    updateStep({
      ...REVOKED,
      table: "api_keys",
      set: { revoked_at: NOW },
      where: sql`id = ${uuid(id)} and revoked_at is null`,
    }),
  );
}

export function deleteTenantApiKeys(tenant: string): Revocation {
  return buildRevocation(deleteStep({ ...REVOKED, table: "api_keys", where: sql`tenant = ${tenant}` }));
}

export interface StoredToken {
  id: string;
  tenant: string;
  actor: string;
  expiresAt: number;
}

export function insertToken({ id, tenant, actor, expiresAt }: StoredToken): Query {
  const values = { id: uuid(id), tenant, actor, expires_at: expiresAt };
  return writeOnlyQuery([insertStep({ name: "inserted", table: "tokens", values })]);
}

export function selectTokenIds(ids: readonly string[]): Query<{ id: "uuid" }> {
  return select(
    { id: "uuid" },
    sql`select id from hooklane.tokens where ${inSubquery(sql`id`, valueList("uuid", ids))}`,
  );
}

export function deleteTokens(filter: { id: string } | { tenant: string; actor?: string }): Revocation {
  const condition =
    "id" in filter
      ? sql`id = ${uuid(filter.id)}`
      : allOf([sql`tenant = ${filter.tenant}`, filter.actor !== undefined && sql`actor = ${filter.actor}`]);
  return buildRevocation(deleteStep({ ...REVOKED, table: "tokens", where: condition }));
}

/** Tokens expire by the clock of the process that verifies them, which may be this far behind the database's. */
const MAX_CLOCK_SKEW_MS = 3_600_000;

export function deleteExpiredTokens(limit: number): Query<{ deleted: "int" }> {
  const expired = sql`select id from hooklane.tokens where expires_at < ${REAL_NOW} - ${MAX_CLOCK_SKEW_MS} limit ${limit}`;
  return atomicQuery(
    [deleteStep({ name: "deleted_tokens", table: "tokens", where: inSubquery(sql`id`, expired), returning: ["id"] })],
    { deleted: "int" },
    sql`select count(*) as deleted from step.deleted_tokens`,
  );
}
