import { byDialect, type Sql, sql } from "../sql/sql.ts";
import {
  AUTO_INCREMENT_KEY,
  BIGINT,
  BINARY_TEXT,
  highChurnStorageOptions,
  onPostgres,
  UUID,
  WITHOUT_ROWID,
} from "./column-types.ts";

/** A trigger, because an app that does not await its `send` could commit before a second statement runs. */
const OUTBOX_TRIGGER: Sql = byDialect({
  postgres: sql``,
  sqlite: sql`create trigger hooklane_events_to_outbox after insert on hooklane.events when new.via_outbox = 1
begin insert into hooklane.outbox (seq) values (new.seq); end;`,
});

const RANDOM_TEXT: Sql = byDialect({
  postgres: sql`gen_random_uuid()::text`,
  sqlite: sql`hex(randomblob(16))`,
  mysql: sql`hex(random_bytes(16))`,
});

/**
 * The history tables of migration 1, whose SQL must not change, including its comments. Most rows are written once and
 * never updated. `version-2/renames.ts` has the current names.
 */
export const HISTORY_TABLES: Sql = sql`
create table hooklane.events (
  seq ${AUTO_INCREMENT_KEY},
  created_at ${BIGINT} not null,
  id ${UUID} not null unique,
  broadcast integer not null,
  via_outbox integer not null default 0, -- 0 for a test or an imported event
  size integer not null, -- of the body, in bytes
  tenant ${BINARY_TEXT} not null,
  type ${BINARY_TEXT} not null,
  expires_at ${BIGINT},
  purged_at ${BIGINT},
  idempotency_key ${BINARY_TEXT},
  correlation_id ${BINARY_TEXT},
  subject ${BINARY_TEXT},
  channels text, -- JSON
  endpoint_ids text, -- JSON
  trace text, -- W3C traceparent
  body text
);
${OUTBOX_TRIGGER}
-- The conditions of the two indexes by time always hold. They keep planners from using them where not asked to.
create index hooklane_events_by_time on hooklane.events (created_at, seq) where size >= 0;
create index hooklane_events_by_tenant on hooklane.events (tenant, created_at, seq);
create index hooklane_events_by_type on hooklane.events (type, created_at, seq);
create index hooklane_events_by_tenant_type on hooklane.events (tenant, type, created_at, seq);
create unique index hooklane_events_by_key on hooklane.events (idempotency_key, tenant, type, broadcast)
  where idempotency_key is not null;
create index hooklane_events_by_correlation on hooklane.events (correlation_id) where correlation_id is not null;
create index hooklane_events_by_broadcast on hooklane.events (created_at, seq) where broadcast = 1;
create index hooklane_events_by_subject on hooklane.events (subject, created_at, seq) where subject is not null;
${onPostgres(sql`begin
  alter table hooklane.events alter column body set compression lz4;
exception when feature_not_supported then null;
end;`)}

-- A delivery is pending while it has a row in the queue. The statement that removes
-- that row also stores either an accepted attempt or an ending.
create table hooklane.deliveries (
  id ${AUTO_INCREMENT_KEY},
  event_seq ${BIGINT} not null,
  endpoint_key ${BIGINT} not null,
  replay ${BIGINT} not null default 0, -- 0 for the first of an event to an endpoint, otherwise its own id
  revision ${BIGINT} not null,
  created_at ${BIGINT} not null,
  tenant ${BINARY_TEXT} not null, -- of the endpoint
  max_attempts integer,
  ending text, -- failed, expired, skipped or cancelled
  ended_at ${BIGINT},
  reason text,
  imported_id ${UUID}
);
create unique index hooklane_deliveries_by_event on hooklane.deliveries (event_seq, endpoint_key, replay);
create index hooklane_deliveries_by_time on hooklane.deliveries (created_at, id) where revision >= 0;
create index hooklane_deliveries_by_endpoint on hooklane.deliveries (endpoint_key, created_at, id);
create index hooklane_deliveries_by_tenant on hooklane.deliveries (tenant, created_at, id);
create unique index hooklane_deliveries_by_import on hooklane.deliveries (imported_id) where imported_id is not null;
create index hooklane_deliveries_by_imported_time on hooklane.deliveries (created_at) where imported_id is not null;
create index hooklane_deliveries_by_ending on hooklane.deliveries (ending, created_at, id) where ending is not null;
create index hooklane_deliveries_by_endpoint_ending on hooklane.deliveries (endpoint_key, ending, created_at, id)
  where ending is not null;
create index hooklane_deliveries_by_tenant_ending on hooklane.deliveries (tenant, ending, created_at, id)
  where ending is not null;

create table hooklane.attempts (
  delivery_id ${BIGINT} not null,
  started_at ${BIGINT} not null,
  number integer not null,
  latency_ms integer not null,
  response_status integer,
  response_truncated integer not null,
  url text not null,
  response_body text,
  failure_kind text, -- null when accepted
  error text,
  validation_reason text,
  resolved_ip text,
  hidden_from text, -- delivery or attempts: the view whose retention period has ended, while the other keeps the response
  primary key (delivery_id, number)
);

create table hooklane.transformed_bodies (
  delivery_id ${BIGINT} primary key,
  body text not null
);

create table hooklane.totals (
  endpoint_key ${BIGINT} not null,
  hour ${BIGINT} not null, -- its first millisecond
  attempts ${BIGINT} not null,
  delivered ${BIGINT} not null,
  failed ${BIGINT} not null,
  latency_sum ${BIGINT} not null,
  latency_max ${BIGINT} not null,
  primary key (endpoint_key, hour)
) ${WITHOUT_ROWID} ${highChurnStorageOptions(70)};
create index hooklane_totals_by_hour on hooklane.totals (hour);

-- How far retention has come. Positions are creation times, or for revisions a seq.
create table hooklane.sweeps (
  name text primary key,
  swept_until ${BIGINT} not null default 0,
  clean_until ${BIGINT} not null default 0, -- nothing before this was passed over
  revisit_at ${BIGINT} not null default 0, -- when to start from clean_until again
  rewinds ${BIGINT} not null default 0
);
insert into hooklane.sweeps (name)
  values ('bodies'), ('deliveryResponses'), ('attemptResponses'), ('history'), ('revisions');

-- Counts the statements that bring finished work back or remove it.
create table hooklane.turns (
  only_row integer primary key check (only_row = 1),
  taken ${BIGINT} not null
) ${highChurnStorageOptions(50)};
insert into hooklane.turns values (1, 0);

-- Turns the numbers of rows into the ids and cursors that users see.
create table hooklane.mask (
  only_row integer primary key check (only_row = 1),
  secret text not null
);
insert into hooklane.mask values (1, ${RANDOM_TEXT});
`;
