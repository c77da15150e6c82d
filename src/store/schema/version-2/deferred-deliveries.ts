import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, BINARY_TEXT } from "../column-types.ts";

export const DEFERRED_DELIVERIES: Sql = sql`
-- The event's deliver_at, so that the backlog can be counted without reading events.
alter table hooklane.queue add column deliver_at ${BIGINT};
-- Set when the row becomes timed or parked. A lane reads FIFO rows in order, so those need no index entry.
alter table hooklane.queue add column ordering_key ${BINARY_TEXT};
create index hooklane_queue_by_ordering_key on hooklane.queue (endpoint_key, ordering_key, id) where ordering_key is not null;
alter table hooklane.events add column deliver_at ${BIGINT};
alter table hooklane.events add column ordering_key ${BINARY_TEXT};
alter table hooklane.events add column cancelled_at ${BIGINT};`;
