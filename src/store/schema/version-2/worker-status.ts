import { REAL_NOW } from "../../sql/expressions.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT } from "../column-types.ts";

/** The state that workers store so that every process can report it. */
export const WORKER_STATUS: Sql = sql`
-- The time of the first request in the current sequence of failures, whatever their status. Null after a success.
alter table hooklane.lanes add column failing_since ${BIGINT};
update hooklane.lanes set failing_since = coalesce(opened_at, ${REAL_NOW}) where failures > 0;
create index hooklane_lanes_by_failing_since on hooklane.lanes (endpoint_key) where failing_since is not null;
-- The errors of the worker's last few seconds, one on each line.
alter table hooklane.worker_leases add column problem text;`;
