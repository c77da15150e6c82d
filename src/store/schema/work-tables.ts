import { byDialect, type Sql, sql } from "../sql/sql.ts";
import { AUTO_INCREMENT_KEY, BIGINT, BINARY_TEXT, highChurnStorageOptions, onPostgres, UUID } from "./column-types.ts";

/** A trigger, because an app that does not await its endpoint change could commit before further statements run. */
const REVISION_TRIGGER: Sql = byDialect({
  postgres: sql``,
  sqlite: sql`create trigger hooklane_revisions_take_effect after insert on hooklane.revisions begin
  update hooklane.endpoints set revision = new.seq, state = new.state where key = new.endpoint_key;
  insert into hooklane.outbox (seq, endpoint_key) values (new.seq, new.endpoint_key);
  update hooklane.revisions set settings = json_set(settings, '$.credentials', new.settings -> '$.credentials')
    where new.state = 'deleted' and endpoint_key = new.endpoint_key;
end;`,
});

/**
 * The endpoint and work tables of migration 1, whose SQL must not change, including its comments. A tenant of '' means
 * no tenant. `version-2/renames.ts` has the current names. In the comments, "in line" means the queue kind `fifo`,
 * "read-ahead" the prefetch buffer, and "brought forward" made due early.
 */
export const WORK_TABLES: Sql = sql`
${onPostgres(sql`create sequence hooklane.event_seqs;
create sequence hooklane.delivery_ids;`)}

create table hooklane.endpoints (
  key ${BIGINT} primary key, -- the seq of its first revision
  id ${UUID} not null unique,
  tenant ${BINARY_TEXT} not null,
  state text not null, -- active, paused, disabled or deleted
  revision ${BIGINT} not null,
  created_at ${BIGINT} not null
);
create index hooklane_endpoints_by_tenant on hooklane.endpoints (tenant, key);
create index hooklane_endpoints_by_state on hooklane.endpoints (state, key) where state <> 'active';

create table hooklane.revisions (
  seq ${AUTO_INCREMENT_KEY}, -- from the sequence of events
  endpoint_key ${BIGINT} not null,
  created_at ${BIGINT} not null,
  state text not null,
  subscription text not null, -- JSON
  settings text not null -- JSON
);
create index hooklane_revisions_by_endpoint on hooklane.revisions (endpoint_key, seq);

create table hooklane.imported_endpoints (
  endpoint_key ${BIGINT} primary key,
  revision ${BIGINT} not null, -- the last that an import wrote
  fingerprint text not null -- of what it was made from
);

create table hooklane.outbox (
  seq ${BIGINT} primary key, -- of an event, or of a revision
  endpoint_key ${BIGINT} -- set for a revision
  ${onPostgres(sql`, xid xid8 not null default pg_current_xact_id()`)}
) ${highChurnStorageOptions(100)};
${onPostgres(sql`create index hooklane_outbox_by_transaction on hooklane.outbox (xid);`)}
${REVISION_TRIGGER}

create table hooklane.queue (
  id ${BIGINT} primary key, -- the delivery
  endpoint_key ${BIGINT} not null,
  event_seq ${BIGINT} not null,
  revision ${BIGINT} not null,
  due_at ${BIGINT} not null default 0, -- 0: in line, 1: a test, otherwise a time
  attempts integer not null default 0,
  spent integer not null default 0, -- the attempts that count
  max_attempts integer, -- in place of the retry policy
  planned_at ${BIGINT}, -- when it was due before it was brought forward
  expires_at ${BIGINT}
) ${highChurnStorageOptions(100)};
-- The condition always holds. Without it, statistics taken of an empty queue make a search by id scan this whole index.
create index hooklane_queue_by_lane on hooklane.queue (endpoint_key, due_at, id) where endpoint_key is not null;
create index hooklane_queue_by_expiry on hooklane.queue (expires_at) where expires_at is not null;

create table hooklane.lanes (
  endpoint_key ${BIGINT} primary key,
  tenant ${BINARY_TEXT} not null,
  owner ${BIGINT}, -- a worker
  fence ${BIGINT} not null default 0, -- counts claims
  version ${BIGINT} not null default 0, -- counts wake-ups
  resets ${BIGINT} not null default 0, -- counts changes to the queue that void read-ahead
  due_at ${BIGINT}, -- null while owned or empty
  held_until ${BIGINT} not null default 0, -- new events do not make it due before this
  head ${BIGINT} not null default 0, -- no delivery in line has this id or a lower one
  hold text, -- what the last owner lacked
  next_request_at ${BIGINT} not null default 0,
  restarts integer not null default 0, -- the breaker below counts only while this matches the settings
  failures integer not null default 0,
  opened_at ${BIGINT},
  probe_at ${BIGINT},
  probes integer not null default 0
) ${highChurnStorageOptions(50)};
create index hooklane_lanes_by_due on hooklane.lanes (due_at) where due_at is not null;
create index hooklane_lanes_by_owner on hooklane.lanes (owner) where owner is not null;
create index hooklane_lanes_failing on hooklane.lanes (endpoint_key) where failures > 0;

create table hooklane.workers (
  id ${BIGINT} primary key,
  name text not null,
  started_at ${BIGINT} not null,
  seen_at ${BIGINT} not null,
  lease_until ${BIGINT} not null,
  busy_lanes integer not null default 0,
  in_flight integer not null default 0
);

create table hooklane.router (
  only_row integer primary key check (only_row = 1),
  worker_id ${BIGINT} not null
);
`;
