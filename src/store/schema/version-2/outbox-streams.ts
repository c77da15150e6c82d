import { byDialect, type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, BINARY_TEXT } from "../column-types.ts";
import { CONTROL_STREAM, getEventStream, toStreamLiteral } from "../outbox-stream.ts";

const STREAM_COLUMN = sql`stream ${BINARY_TEXT} not null default (${toStreamLiteral(CONTROL_STREAM)})`;

/** A fan-out is routed in order of endpoint key, and is complete up to this one. */
const PROGRESS_COLUMN = sql`routed_until_key ${BIGINT} not null default 0`;

/**
 * Partitions the outbox by tenant. The primary key gains `stream` because the router copies a broadcast into the
 * stream of each tenant that has other unrouted events. SQLite can change a primary key only by rebuilding the table.
 */
export const OUTBOX_STREAMS: Sql = sql`
${byDialect({
  postgres: sql`alter table hooklane.outbox add column ${STREAM_COLUMN}, add column ${PROGRESS_COLUMN},
  drop constraint outbox_pkey, add primary key (seq, stream);`,
  mysql: sql`alter table hooklane.outbox add column ${STREAM_COLUMN}, add column ${PROGRESS_COLUMN},
  add primary key (seq, stream);`,
  sqlite: sql`create table hooklane.outbox_v1 as select seq, endpoint_key from hooklane.outbox;
drop table hooklane.outbox;
create table hooklane.outbox (
  seq ${BIGINT} not null, -- of an event, or of a revision
  endpoint_key ${BIGINT}, -- set for a revision
  ${STREAM_COLUMN},
  ${PROGRESS_COLUMN},
  primary key (seq, stream)
) without rowid;
insert into hooklane.outbox (seq, endpoint_key) select seq, endpoint_key from hooklane.outbox_v1;
drop table hooklane.outbox_v1;
drop trigger hooklane_events_to_outbox;
create trigger hooklane_events_to_outbox after insert on hooklane.events when new.via_outbox = 1
begin insert into hooklane.outbox (seq, stream) values (new.seq, ${getEventStream("new")}); end;`,
})}
create index hooklane_outbox_by_stream on hooklane.outbox (stream, seq);`;
