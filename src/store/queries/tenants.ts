import { containsText, NOW } from "../sql/expressions.ts";
import { buildKeysetOrder, type SortOrder } from "../sql/keyset-order.ts";
import { atomicQuery, type Query, select } from "../sql/query.ts";
import type { RowOf } from "../sql/shape.ts";
import { allOf, type Sql, sql } from "../sql/sql.ts";
import { DO_NOTHING, insertStep, updateStep } from "../sql/steps.ts";
import { limitPageBytes, sumByteLengths } from "./page-bytes.ts";

const TENANT = {
  id: "text",
  name: "text?",
  externalId: "text?",
  metadata: "text?",
  createdAt: "int",
  updatedAt: "int",
} as const;

const LISTED_TENANT = { ...TENANT, byteCount: "int" } as const;

export type TenantRow = RowOf<typeof TENANT>;

export type TenantFields = Omit<TenantRow, "createdAt" | "updatedAt">;

export interface TenantConditions {
  id?: string;
  externalId?: string;
  search?: string;
  order?: SortOrder;
  afterId?: string;
}

export function selectTenants(filter: TenantConditions, limit: number): Query<typeof LISTED_TENANT> {
  const { id, externalId, search, order, afterId } = filter;
  const { orderBy, isAfter } = buildKeysetOrder("id", order, afterId);
  const conditions = allOf([
    id !== undefined && sql`id = ${id}`,
    externalId !== undefined && sql`external_id = ${externalId}`,
    search !== undefined && containsText(sql`search_text`, sql`${search.toLowerCase()}`),
    isAfter,
  ]);
  const rows = sql`select t.*, ${sumByteLengths("t.name", "t.metadata")} as byte_count
    from hooklane.tenants t where ${conditions} order by ${orderBy} limit ${limit}`;
  return select(LISTED_TENANT, sql`${limitPageBytes(rows, orderBy)} order by ${orderBy}`);
}

/** True if the preceding `writeTenant` changed a row. */
export const IS_TENANT_CHANGED: Sql = sql`exists (select 1 from step.changed)`;

const WRITTEN = { createdAt: "int", updatedAt: "int" } as const;

/**
 * Returns no row, and writes nothing, if the stored record is no longer `previous` or another tenant has the
 * `externalId`. The conditions keep a conflict from aborting the caller's transaction.
 */
export function writeTenant(fields: TenantFields, previous: TenantFields | undefined): Query<typeof WRITTEN> {
  const { id, name, externalId, metadata } = fields;
  const searchText = [id, name, externalId].join("\n").toLowerCase();
  const values = { name, external_id: externalId, metadata, search_text: searchText, updated_at: NOW };
  const step = { name: "changed", table: "tenants", returning: ["created_at", "updated_at"] };
  const write = previous
    ? updateStep({
        ...step,
        set: values,
        where: sql`id = ${id} and coalesce(name, '') = ${previous.name ?? ""}
          and coalesce(external_id, '') = ${previous.externalId ?? ""}
          and coalesce(metadata, '') = ${previous.metadata ?? ""}
          and not exists (select 1 from hooklane.tenants other where other.external_id = ${externalId} and other.id <> ${id})`,
      })
    : insertStep({ ...step, values: { id, ...values, created_at: NOW }, onConflict: DO_NOTHING });
  return atomicQuery([write], WRITTEN, sql`select created_at, updated_at from step.changed`);
}
