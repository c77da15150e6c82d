import { concat, getJsonMember } from "../../sql/expressions.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, BINARY_TEXT } from "../column-types.ts";

const DESCRIPTION = sql`coalesce(${getJsonMember(sql`r.settings`, "description")}, '')`;

/** The search text of the revision `r`, with the case folding of SQL. */
export const REVISION_SEARCH_TEXT: Sql = sql`lower(${concat(DESCRIPTION, sql`' '`, getJsonMember(sql`r.settings`, "shownUrl"))})`;

/** The columns that serve the `search`, `externalId` and `idempotencyKey` of endpoints. */
export const ENDPOINT_LOOKUP: Sql = sql`
-- The current description and URL in lower case, so that a search reads no revision.
alter table hooklane.endpoints add column search_text text not null default '';
-- The revision that search_text was taken from. A process on 0.1.0 changes an endpoint without updating either.
alter table hooklane.endpoints add column search_revision ${BIGINT};
update hooklane.endpoints as e set search_text = ${REVISION_SEARCH_TEXT}, search_revision = e.revision
  from hooklane.revisions r where r.seq = e.revision;
-- The externalId, or else the idempotencyKey, with a prefix that identifies the field.
alter table hooklane.endpoints add column unique_key ${BINARY_TEXT};
create unique index hooklane_endpoints_by_unique_key on hooklane.endpoints (unique_key, tenant)
  where unique_key is not null and state <> 'deleted';`;
