import { greatest, REAL_NOW } from "../../sql/expressions.ts";
import { type Sql, sql } from "../../sql/sql.ts";

/** A format 1 worker may start requests for 900 ms after it last confirmed its lanes. */
const RESUME_AT = sql`${REAL_NOW} + 1000`;

/** Format 1 workers can no longer release their lanes, and their successors need not wait for the leases to expire. */
export const RELEASE_LANES: Sql = sql`
update hooklane.lanes set owner = null, due_at = ${RESUME_AT}, blocked_until = ${greatest(sql`blocked_until`, RESUME_AT)}
  where owner is not null;
delete from hooklane.worker_leases;`;
