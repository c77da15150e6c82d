import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT } from "../column-types.ts";

export const SCHEDULING: Sql = sql`
-- A failover can reuse a delivery id. This distinguishes the new row from the one that a worker has read.
alter table hooklane.queue add column enqueued_at ${BIGINT} not null default 0;

-- No request other than a test starts before this time, which the receiver set with Retry-After.
alter table hooklane.lanes add column retry_after_until ${BIGINT} not null default 0;
-- The distinct deliveries among the consecutive failures.
alter table hooklane.lanes add column failed_deliveries integer not null default 0;
create index hooklane_lanes_by_tenant_due on hooklane.lanes (tenant, due_at) where due_at is not null;

drop table hooklane.router;
create table hooklane.leaders (
  role text primary key, -- router or maintenance
  worker_id ${BIGINT} not null
);`;
