import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, BINARY_TEXT } from "../column-types.ts";

/** The responses that the Svix API returns again for a repeated `Idempotency-Key`. */
export const IDEMPOTENT_REQUESTS: Sql = sql`
create table hooklane.idempotent_requests (
  request_hash ${BINARY_TEXT} primary key,
  expires_at ${BIGINT} not null,
  tenant ${BINARY_TEXT}, -- the application that the response is about
  response text -- encrypted with a key that is derived from the request, and null while it is running
);
create index hooklane_idempotent_requests_by_expiry on hooklane.idempotent_requests (expires_at);
create index hooklane_idempotent_requests_by_tenant on hooklane.idempotent_requests (tenant);`;
