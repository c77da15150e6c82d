import type { Hooklane } from "hooklane";
import type { TestDatabase } from "../support/fixtures.ts";
import { NUMBERED_UUID, renderSequenceUpdate } from "../support/seed-sql.ts";

const FIRST_SEQ = 1_000;
const STATS_PERIOD_MS = 900_000;

/**
 * Writes a long history with SQL, one event a second. The older half is finished, and shared by the endpoints `busy`
 * and `stuck`; the newer half is a backlog of `stuck`. Rare values are in the oldest rows, which a scan reaches last.
 */
export async function seedHistory(hooks: Hooklane, { query, dialect }: TestDatabase, size: number) {
  const create = async (tenantId: string) => (await hooks.endpoints.create({ tenantId, url: "http://127.0.0.1:1" })).id;
  const endpoints = { rare: await create("rare"), busy: await create("busy"), stuck: await create("stuck") };
  const start = Date.now() - size * 1_000;
  const n = `(seq - ${FIRST_SEQ})`;
  for (const statement of [
    "delete from hooklane.outbox",
    `update hooklane.endpoints set created_at = ${start}`,
    `with recursive numbers (n) as (select cast(1 as bigint) union all select n + 1 from numbers where n < ${size})
     insert into hooklane.events (seq, created_at, id, broadcast, size, tenant, type, idempotency_key, correlation_id, body)
     select n + ${FIRST_SEQ}, ${start} + n * 1000, ${NUMBERED_UUID[dialect]}, 0, 2,
       case when n <= 60 then 'rare' when n <= ${size / 2} and n % 2 = 0 then 'busy' else 'stuck' end,
       case when n <= 60 then 'rare' else 'usual' end, 'k' || n, 'c' || (n / 4), '{}'
     from numbers`,
    `insert into hooklane.deliveries (id, event_seq, endpoint_key, revision, created_at, tenant, terminal_status, ended_at)
     select ${n}, seq, p.key, p.key, e.created_at, e.tenant,
       case when ${n} between 41 and 200 then 'failed' end, case when ${n} between 41 and 200 then e.created_at end
     from hooklane.events e join hooklane.endpoints p on p.tenant = e.tenant order by seq`,
    `insert into hooklane.queue (id, endpoint_key, event_seq, revision)
     select id, endpoint_key, event_seq, revision from hooklane.deliveries where id <= 20 or id > ${size / 2}`,
    `insert into hooklane.attempts (delivery_id, started_at, number, latency_ms, response_truncated, url, response_body)
     select id, created_at, 1, 5, 0, 'http://127.0.0.1:1', 'ok' from hooklane.deliveries where id between 21 and ${size / 2}`,
    ...[
      ["endpoint", "cast(endpoint_key as text)"],
      ["tenant", "tenant"],
      ["total", "cast('' as text)"],
    ].map(
      ([scope, scopeId]) => `insert into hooklane.delivery_stats
        select '${scope}', ${scopeId}, created_at / ${STATS_PERIOD_MS} * ${STATS_PERIOD_MS}, count(*), count(*),
          count(*) - count(terminal_status), count(terminal_status), 5 * count(*), 5, 0, 0
        from hooklane.deliveries where id between 21 and ${size / 2} group by 2, 3`,
    ),
    ...["event_seqs", "delivery_ids"].flatMap((name) => renderSequenceUpdate(dialect, name, size + FIRST_SEQ)),
  ]) {
    await query(statement);
  }
  return { endpoints, start };
}

/** Returns the reads whose cost must not grow with the history, by name. */
export function createReads(hooks: Hooklane, { endpoints, start }: Awaited<ReturnType<typeof seedHistory>>) {
  const eventId = "00000000-0000-7000-8000-00000000002a";
  const scopes = Object.entries(endpoints).flatMap(([tenantId, endpointId]) => [{ tenantId }, { endpointId }]);
  const early = { since: start + 300_000, until: start + 900_000 };
  const filters = [
    {},
    ...scopes,
    { type: "rare" },
    { type: "usual" },
    { correlationId: "c9" },
    { idempotencyKey: "k9" },
    ...["k9", "c9", "rare", "unknown", eventId].map((search) => ({ search })),
    { tenantId: "busy", search: "rare" },
    early,
  ];
  const withStatus = [{}, ...scopes].flatMap((scope) =>
    (["pending", "delivered", "failed", "cancelled", ["pending", "failed"]] as const).map((status) => ({
      ...scope,
      status,
    })),
  );
  const reads = new Map<string, () => Promise<unknown>>();
  const formatQuery = (query: object) =>
    Object.entries(endpoints).reduce((text, [name, id]) => text.replace(id, name), JSON.stringify(query));
  function addList(name: string, api: Pick<Hooklane["events" | "deliveries"], "list">, query: object) {
    reads.set(`${name} ${formatQuery(query)}`, async () =>
      api.list({ ...query, cursor: (await api.list(query)).nextCursor }),
    );
  }
  for (const query of filters) addList("events", hooks.events, query);
  for (const query of [...filters, ...withStatus, { eventId }]) addList("deliveries", hooks.deliveries, query);
  for (const scope of [{}, ...scopes]) {
    for (const responseStatus of [418, "3xx"]) addList("deliveries", hooks.deliveries, { ...scope, responseStatus });
  }
  for (const [name, id] of Object.entries(endpoints)) {
    addList(`events of ${name}`, hooks.tenant(name).events, {});
    reads.set(`stats of ${name}`, async () => [await hooks.endpoints.stats(id), await hooks.tenant(name).stats()]);
  }
  reads.set("stats", () => hooks.stats());
  for (const query of [early, { ...early, tenantId: "stuck" }])
    reads.set(`stats ${formatQuery(query)}`, () => hooks.stats(query));
  reads.set("explain", () => hooks.events.explain(eventId));
  reads.set("get", async () => {
    const [{ id }] = (await hooks.deliveries.list({ eventId })).items;
    const imported = "00000000-0000-4000-8000-000000000001";
    return [await hooks.deliveries.get(id), await hooks.deliveries.attempts(id), await hooks.deliveries.get(imported)];
  });
  return reads;
}
