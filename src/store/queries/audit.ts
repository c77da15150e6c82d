import type { AuditAction } from "../../api/access.ts";
import type { Actor } from "../../domain/actor.ts";
import { indexJoin, NOW } from "../sql/expressions.ts";
import { atomicQuery, type Query, select } from "../sql/query.ts";
import type { RowOf, Shape } from "../sql/shape.ts";
import { allOf, type Sql, sql } from "../sql/sql.ts";
import { deleteStep, insertStep, type Step } from "../sql/steps.ts";
import { allocateOrdinals, isBeforePosition } from "./ordinals.ts";

export interface NewAuditEntry {
  action: AuditAction;
  /** '' for none. */
  tenant: string;
  targetId: string | null;
  /** Must contain no secret, no body and no personal data. */
  details?: Readonly<Record<string, unknown>>;
}

export type AuditedOperation = Omit<NewAuditEntry, "tenant">;

/** `rows` is a SELECT of `tenant` and `item_count`. */
function insertEntries(actor: Actor, { action, targetId, details = {} }: AuditedOperation, rows: Sql): Step {
  return insertStep({
    name: "audited",
    table: "audit_entries",
    columns: [
      "created_at",
      "ordinal",
      "tenant",
      "action",
      "target_id",
      "actor",
      "via",
      "actor_role",
      "credential_id",
      "details",
      "item_count",
    ],
    select: sql`select ${NOW}, ${allocateOrdinals()} + row_number() over (), tenant, ${action}, ${targetId}, ${actor.name},
        ${actor.via}, ${actor.role}, ${actor.credentialId}, ${JSON.stringify(details)}, cast(item_count as bigint)
      from (${rows}) audit_rows`,
  });
}

/** Inserts `entry` if `condition`, which may read earlier steps, is true. A query can have one audit step. */
export function auditStep(actor: Actor, entry: NewAuditEntry, condition: Sql = sql`true`): Step {
  const isWritten = actor.isAuditedElsewhere ? sql`false` : condition;
  return insertEntries(actor, entry, sql`select ${entry.tenant} as tenant, null as item_count where ${isWritten}`);
}

function appendStep<Columns extends Shape>(query: Query<Columns>, step: Step): Query<Columns> {
  return { ...query, steps: [...query.steps, step] };
}

/** Extends `query`, so that its change and `entry` commit together. */
export function withAuditEntry<Columns extends Shape>(
  query: Query<Columns>,
  actor: Actor,
  entry: NewAuditEntry,
  condition?: Sql,
): Query<Columns> {
  return appendStep(query, auditStep(actor, entry, condition));
}

/** Extends `query` with one entry for each tenant in `items`, a SELECT of `tenant`, that has the number of its rows. */
export function withCountedAuditEntries<Columns extends Shape>(
  query: Query<Columns>,
  actor: Actor,
  operation: AuditedOperation,
  items: Sql,
): Query<Columns> {
  const counts = sql`select tenant, count(*) as item_count from (${items}) items group by tenant`;
  return appendStep(query, insertEntries(actor, operation, counts));
}

/** Selects the tenant of each row of `endpointKeys`, a SELECT of `endpoint_key`. */
export function selectEndpointTenants(endpointKeys: Sql): Sql {
  return sql`select p.tenant from (${endpointKeys}) k ${indexJoin("endpoints", "p", sql`p.key = k.endpoint_key`)}`;
}

/** True if the preceding `insertEndpoint` or `appendRevision` wrote its revision. */
export const IS_ENDPOINT_CHANGED: Sql = sql`exists (select 1 from step.changed)`;

const AUDIT_ENTRY = {
  createdAt: "int",
  ordinal: "int",
  tenant: "text",
  action: "text",
  targetId: "text?",
  actor: "text",
  via: "text",
  actorRole: "text",
  credentialId: "text?",
  details: "text",
  itemCount: "int?",
} as const;

export type AuditRow = RowOf<typeof AUDIT_ENTRY>;

export interface AuditFilter {
  tenant?: string;
  actor?: string;
  action?: AuditAction;
  targetId?: string;
  since?: number;
  until?: number;
  after?: readonly number[] | null;
}

export function selectAuditEntries(filter: AuditFilter, limit: number): Query<typeof AUDIT_ENTRY> {
  const { tenant, actor, action, targetId, since, until, after } = filter;
  const conditions = allOf([
    tenant !== undefined && sql`tenant = ${tenant}`,
    actor !== undefined && sql`actor = ${actor}`,
    action !== undefined && sql`action = ${action}`,
    targetId !== undefined && sql`target_id = ${targetId}`,
    since !== undefined && sql`created_at >= ${since}`,
    until !== undefined && sql`created_at < ${until}`,
    isBeforePosition(after),
  ]);
  return select(
    AUDIT_ENTRY,
    sql`select * from hooklane.audit_entries where ${conditions} order by created_at desc, ordinal desc limit ${limit}`,
  );
}

/** Deletes up to `limit` entries created before `until`. */
export function deleteAuditEntries({ until }: { until: number }, limit: number): Query<{ deleted: "int" }> {
  const where = sql`(created_at, ordinal) in (select * from (
    select created_at, ordinal from hooklane.audit_entries where created_at < ${until} order by created_at, ordinal limit ${limit}) oldest)`;
  return atomicQuery(
    [deleteStep({ name: "deleted_entries", table: "audit_entries", where, returning: ["ordinal"] })],
    { deleted: "int" },
    sql`select count(*) as deleted from step.deleted_entries`,
  );
}
