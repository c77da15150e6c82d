import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, BINARY_TEXT } from "../column-types.ts";

export const TENANTS: Sql = sql`
create table hooklane.tenants (
  id ${BINARY_TEXT} primary key,
  name text,
  external_id ${BINARY_TEXT} unique,
  metadata text, -- JSON
  search_text text not null, -- id, name and external_id in lower case
  created_at ${BIGINT} not null,
  updated_at ${BIGINT} not null
);
-- The tenants whose deletion has started and not finished.
create table hooklane.tenant_deletions (
  tenant ${BINARY_TEXT} primary key,
  started_at ${BIGINT} not null
);`;
