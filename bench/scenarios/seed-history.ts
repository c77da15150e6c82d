import type pg from "pg";
import { EVENT_TYPE } from "./events.ts";

export const RARE_TYPE = "order.refunded";
export const HISTORY_MS: number = 7 * 24 * 3_600_000;

export interface History {
  deliveries: number;
  /** Every nth attempt was rejected. Default: one in 97. */
  failedOneIn?: number;
  /** Whether the rejected deliveries have a retry due tomorrow, instead of having failed. */
  waiting?: boolean;
}

/** Numbers the events and assigns each an endpoint, round-robin, and a time in the past week. */
function renderSeedTable({ deliveries, failedOneIn = 97 }: History, from: number): string {
  return `
    create temporary table seed on commit drop as
    with numbered as (select *, row_number() over (order by key) - 1 as endpoint_index from hooklane.endpoints)
    select n, n + (select nextval('hooklane.event_seqs')) as seq, n + (select nextval('hooklane.delivery_ids')) as id,
      ${from} + n * ${HISTORY_MS - 60_000} / ${deliveries} as at, n % ${failedOneIn} = 0 as rejected, key, tenant, revision
    from generate_series(1, ${deliveries}::bigint) n join numbered on endpoint_index = n % (select count(*) from numbered)
    order by n;
    select setval('hooklane.event_seqs', max(seq)), setval('hooklane.delivery_ids', max(id)) from seed;
    update hooklane.endpoints set created_at = ${from};
    update hooklane.revisions set created_at = ${from};`;
}

const INSERT_EVENTS = `
  insert into hooklane.events (seq, created_at, id, broadcast, size, tenant, type, idempotency_key, correlation_id, body)
  select seq, at, (lpad(to_hex(at), 12, '0') || '70008' || left(hash, 15))::uuid, 0, length(body), tenant,
    case when n % 997 = 0 then '${RARE_TYPE}' else '${EVENT_TYPE}' end,
    case when n % 10 = 1 then 'key-' || n end, case when n % 10 = 1 then 'request-' || n end, body
  from seed, md5(n::text) hash, format('{"type":"${EVENT_TYPE}","data":{"note":"%s"}}', repeat(hash, 5)) body;`;

function renderDeliveries(waiting: boolean): string {
  const failed = `rejected and ${!waiting}`;
  return `
    insert into hooklane.deliveries (id, event_seq, endpoint_key, revision, created_at, tenant, terminal_status, ended_at)
    select id, seq, key, revision, at, tenant, case when ${failed} then 'failed' end, case when ${failed} then at + 9 end
    from seed;
    insert into hooklane.attempts
      (delivery_id, started_at, number, latency_ms, response_status, response_truncated, url, failure_kind)
    select id, at + 4, 1, 5, case when rejected then 503 else 204 end, 0, 'http://127.0.0.1/ok/' || key,
      case when rejected then 'http_error' end
    from seed;
    insert into hooklane.queue (id, endpoint_key, event_seq, revision, kind, due_at, attempts, counted_attempts)
    select id, key, seq, revision, 2, ${Date.now() + 24 * 3_600_000} + n, 1, 1 from seed where rejected and ${waiting};
    insert into hooklane.delivery_stats
    select scope, scope_id, at - at % 900000, count(*), count(*) filter (where not rejected),
      count(*) filter (where not rejected), count(*) filter (where ${failed}), 5 * count(*), 5, 0, 0
    from seed cross join lateral (values ('endpoint', key::text), ('tenant', tenant), ('total', '')) scopes (scope, scope_id)
    group by 1, 2, 3;`;
}

/** Writes a week of history for the endpoints that exist, with one delivery for each event, directly into the tables. */
export async function seedHistory(db: pg.Pool, history: History): Promise<void> {
  await db.query(`
    set local work_mem = '256MB';
    ${renderSeedTable(history, Date.now() - HISTORY_MS)}${INSERT_EVENTS}${renderDeliveries(history.waiting ?? false)}`);
  await vacuumAndCheckpoint(db);
}

/** Does the maintenance that seeding would otherwise trigger during the measurement. */
export async function vacuumAndCheckpoint(db: pg.Pool): Promise<void> {
  await db.query("vacuum analyze");
  await db.query("checkpoint");
}
