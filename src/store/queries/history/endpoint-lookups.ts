import { getJsonMember, indexJoin, inSubquery } from "../../sql/expressions.ts";
import { valueList } from "../../sql/inputs.ts";
import { type Query, select } from "../../sql/query.ts";
import type { RowOf } from "../../sql/shape.ts";
import { type Sql, sql, uuid } from "../../sql/sql.ts";
import { residualFilter } from "./index-scan.ts";

// These queries include deleted endpoints, because their history is kept.

/** A top-level member of the settings of the revision `r`: a scalar's value, or the JSON text of an object. */
export function extractSetting(name: string): Sql {
  return getJsonMember(sql`r.settings`, name);
}

export function selectEndpointKey(id: string, tenant: string | undefined): Query<{ key: "int" }> {
  return select(
    { key: "int" },
    sql`select key from hooklane.endpoints where id = ${uuid(id)} and ${residualFilter([tenant !== undefined && sql`tenant = ${tenant}`])}`,
  );
}

const ENDPOINT_SUMMARY = {
  key: "int",
  id: "uuid",
  state: "text",
  url: "text",
  description: "text?",
  /** JSON. */
  retry: "text?",
} as const;

export type EndpointSummary = RowOf<typeof ENDPOINT_SUMMARY>;

/** Selects only what a delivery shows of its endpoint, since a whole revision can be hundreds of kilobytes. */
export function selectEndpointSummaries(keys: readonly number[]): Query<typeof ENDPOINT_SUMMARY> {
  return select(
    ENDPOINT_SUMMARY,
    sql`select p.key, p.id, p.state, ${extractSetting("shownUrl")} as url, ${extractSetting("description")} as description,
          ${extractSetting("retry")} as retry
        from hooklane.endpoints p ${indexJoin("revisions", "r", sql`r.seq = p.revision`)}
        where ${inSubquery(sql`p.key`, valueList("int", keys))}`,
  );
}
