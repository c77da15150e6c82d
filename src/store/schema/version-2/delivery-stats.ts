import { greatest } from "../../sql/expressions.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import type { Backfill } from "../backfill.ts";
import { BIGINT, BINARY_TEXT, highChurnStorageOptions, WITHOUT_ROWID } from "../column-types.ts";

/**
 * Format 1 counted a failure each time it occurred, and kept counting it after a retry. The new table counts each
 * delivery once, in its current status, so it is computed from the history and not from the old totals.
 */
export const DELIVERY_STATS: Sql = sql`
create table hooklane.delivery_stats (
  scope ${BINARY_TEXT} not null, -- endpoint, tenant or total
  scope_id ${BINARY_TEXT} not null, -- the endpoint's key, the tenant, or ''
  period_start ${BIGINT} not null, -- of the 15 minutes in which the deliveries were created
  attempts ${BIGINT} not null,
  accepted_attempts ${BIGINT} not null,
  delivered ${BIGINT} not null,
  failed ${BIGINT} not null,
  latency_sum ${BIGINT} not null,
  latency_max ${BIGINT} not null,
  is_pruned integer not null, -- 1 once retention has deleted a delivery of the period, which invalidates latency_max
  updated_at ${BIGINT} not null,
  primary key (scope, scope_id, period_start)
) ${WITHOUT_ROWID} ${highChurnStorageOptions(70)};
create index hooklane_delivery_stats_by_pruned on hooklane.delivery_stats (period_start) where is_pruned = 1;
drop table hooklane.totals;`;

export const DELIVERY_STATS_BACKFILL: Backfill = {
  source: "deliveries",
  target: "delivery_stats",
  addBatch: (table, isInBatch) => sql`insert into ${table} as t
select s.scope, case s.scope when 'endpoint' then cast(p.endpoint_key as text) when 'tenant' then p.tenant else '' end,
  p.period_start, sum(p.attempts), sum(p.accepted_attempts), sum(p.delivered), sum(p.failed), sum(p.latency_sum),
  max(p.latency_max), 0, max(p.updated_at)
from (
  select d.endpoint_key, d.tenant, d.created_at - d.created_at % 900000 as period_start,
    coalesce(sum(a.attempts), 0) as attempts, coalesce(sum(a.accepted_attempts), 0) as accepted_attempts,
    sum(case when d.terminal_status is null and not exists (select 1 from hooklane.queue q where q.id = d.id)
      then 1 else 0 end) as delivered,
    sum(case when d.terminal_status = 'failed' then 1 else 0 end) as failed,
    coalesce(sum(a.latency_sum), 0) as latency_sum, coalesce(max(a.latency_max), 0) as latency_max,
    coalesce(max(a.last_started_at), 0) as updated_at
  from hooklane.deliveries d
  left join (
    select delivery_id, count(*) as attempts, count(*) - count(failure_kind) as accepted_attempts,
      sum(latency_ms) as latency_sum, max(latency_ms) as latency_max, max(started_at) as last_started_at
    from hooklane.attempts where ${isInBatch(sql`delivery_id`)} group by delivery_id
  ) a on a.delivery_id = d.id
  where ${isInBatch(sql`d.id`)}
  group by 1, 2, 3
) p
cross join (select 'endpoint' as scope union all select 'tenant' union all select 'total') s
where true group by 1, 2, 3
on conflict (scope, scope_id, period_start) do update set attempts = t.attempts + excluded.attempts,
  accepted_attempts = t.accepted_attempts + excluded.accepted_attempts, delivered = t.delivered + excluded.delivered,
  failed = t.failed + excluded.failed, latency_sum = t.latency_sum + excluded.latency_sum,
  latency_max = ${greatest(sql`t.latency_max`, sql`excluded.latency_max`)},
  updated_at = ${greatest(sql`t.updated_at`, sql`excluded.updated_at`)};`,
};
