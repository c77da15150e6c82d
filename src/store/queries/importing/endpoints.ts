import { REVISION_COLUMNS } from "../../../domain/revision.ts";
import { indexJoin, inSubquery, leftIndexJoin } from "../../sql/expressions.ts";
import { valueList } from "../../sql/inputs.ts";
import { type Query, select } from "../../sql/query.ts";
import type { RowOf, Shape } from "../../sql/shape.ts";
import { sql } from "../../sql/sql.ts";
import { insertStep } from "../../sql/steps.ts";

const EXISTING_ENDPOINT = {
  id: "uuid",
  key: "int",
  tenant: "text",
  revision: "int",
  ...REVISION_COLUMNS,
  fingerprint: "text?",
  importedRevision: "int?",
} as const;

export type ExistingEndpoint = RowOf<typeof EXISTING_ENDPOINT>;

/** Includes deleted endpoints, so that an import does not recreate them. */
export function selectExistingEndpoints(ids: readonly string[]): Query<typeof EXISTING_ENDPOINT> {
  return select(
    EXISTING_ENDPOINT,
    sql`select e.id, e.key, e.tenant, e.revision, e.state, r.subscription, r.settings, i.fingerprint, i.revision as imported_revision
        from hooklane.endpoints e
        ${indexJoin("revisions", "r", sql`r.seq = e.revision`)}
        ${leftIndexJoin("imported_endpoints", "i", sql`i.endpoint_key = e.key`)}
        where ${inSubquery(sql`e.id`, valueList("uuid", ids))}`,
  );
}

export function selectImportedEndpoints(afterKey: number, limit: number): Query<{ key: "int"; id: "uuid" }> {
  return select(
    { key: "int", id: "uuid" },
    sql`select e.key, e.id
        from (select * from hooklane.imported_endpoints where endpoint_key > ${afterKey} order by endpoint_key limit ${limit}) i
        ${indexJoin("endpoints", "e", sql`e.key = i.endpoint_key`)} order by e.key`,
  );
}

export function selectImportedEndpointsOfTenant(tenant: string): Query<{ id: "uuid"; fingerprint: "text" }> {
  return select(
    { id: "uuid", fingerprint: "text" },
    sql`select e.id, i.fingerprint from hooklane.endpoints e ${indexJoin("imported_endpoints", "i", sql`i.endpoint_key = e.key`)}
        where e.tenant = ${tenant} and e.state <> 'deleted'`,
  );
}

/** Extends `insertEndpoint` or `appendRevision`, to record the fingerprint of the source row. */
export function withImportFingerprint<Columns extends Shape>(
  query: Query<Columns>,
  fingerprint: string,
): Query<Columns> {
  const fingerprintStep = insertStep({
    name: "fingerprinted",
    table: "imported_endpoints",
    columns: ["endpoint_key", "revision", "fingerprint"],
    select: sql`select key, revision, ${fingerprint} from step.changed where true`,
    onConflict: {
      target: ["endpoint_key"],
      set: { revision: sql`excluded.revision`, fingerprint: sql`excluded.fingerprint` },
    },
  });
  return { ...query, steps: [...query.steps, fingerprintStep] };
}
