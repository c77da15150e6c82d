export interface DeferredBacklog {
  /** `parked`: the first delivery of each endpoint has a retry due tomorrow, and the others share its ordering key. */
  kind: "scheduled" | "parked";
  /** Divided evenly among the endpoints that exist. */
  count: number;
  dialect?: "postgres" | "sqlite";
}

const DAY_MS = 86_400_000;

/** Returns the statements, for one connection, that write deferred deliveries as their lanes would have stored them. */
export function renderDeferredBacklog({ kind, count, dialect = "postgres" }: DeferredBacklog): string[] {
  const now = Date.now();
  const isScheduled = kind === "scheduled";
  const deliverAt = isScheduled ? `${now + DAY_MS} + n` : "null";
  const orderingKey = isScheduled ? "null" : "'blocked'";
  const isBlocker = "n <= (select count(*) from hooklane.endpoints)";
  const kindAndDueAt = isScheduled
    ? `4, ${deliverAt}`
    : `case when ${isBlocker} then 2 else 3 end, case when ${isBlocker} then ${now + DAY_MS} else 0 end`;
  const eventId = dialect === "postgres" ? "md5(seq::text)::uuid" : "printf('00000000-0000-7000-8000-%012d', seq)";
  const advanceSequences = `select setval('hooklane.event_seqs', max(seq)), setval('hooklane.delivery_ids', max(id)) from seed`;
  return [
    `create temporary table seed as
     with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${count}),
       numbered as (select *, row_number() over (order by key) - 1 as endpoint_index from hooklane.endpoints)
     select n, key, tenant, revision,
       n + (select max(seq) from (select seq from hooklane.events union all select seq from hooklane.revisions) seqs) as seq,
       n + (select coalesce(max(id), 0) from hooklane.deliveries) as id
     from numbers join numbered on endpoint_index = n % (select count(*) from numbered) order by n`,
    `insert into hooklane.events (seq, created_at, id, broadcast, size, tenant, type, body, deliver_at, ordering_key)
     select seq, ${now}, ${eventId}, 0, 2, tenant, 'deferred', '{}', ${deliverAt}, ${orderingKey} from seed`,
    `insert into hooklane.deliveries (id, event_seq, endpoint_key, revision, created_at, tenant)
     select id, seq, key, revision, ${now}, tenant from seed`,
    `insert into hooklane.queue (id, endpoint_key, event_seq, revision, enqueued_at, kind, due_at, deliver_at, ordering_key)
     select id, key, seq, revision, ${now}, ${kindAndDueAt}, ${deliverAt}, ${orderingKey} from seed`,
    ...(dialect === "postgres" ? [advanceSequences] : []),
    "drop table seed",
  ];
}
