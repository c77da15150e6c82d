import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT } from "../column-types.ts";

/** Adding a nullable column without a default does not rewrite `attempts`. */
export const HISTORY_COLUMNS: Sql = sql`
-- JSON objects, stored for failed attempts and tests.
alter table hooklane.attempts add column request_headers text;
alter table hooklane.attempts add column response_headers text;
-- When retention next ignores completed_until and scans from the beginning.
alter table hooklane.retention_checkpoints add column full_scan_at ${BIGINT} not null default 0;`;
