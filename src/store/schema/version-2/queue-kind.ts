import { byDialect, type Sql, sql } from "../../sql/sql.ts";

/** Format 1 encoded the kind in `due_at`: 0 for FIFO, 1 for a test, and otherwise the time of a retry. */
export const QUEUE_KIND: Sql = sql`
drop index ${byDialect({ postgres: sql`hooklane.hooklane_queue_by_lane`, sqlite: sql`hooklane_queue_by_lane`, mysql: sql`hooklane_queue_by_lane` })};
alter table hooklane.queue add column kind integer not null default 0; -- 0: FIFO, 1: test, 2: timed
update hooklane.queue set kind = 2 where due_at > 1;
update hooklane.queue set kind = 1, due_at = 0 where due_at = 1;
-- The condition is always true. Without it, statistics of an empty queue make a search by id scan this whole index.
create index hooklane_queue_by_lane on hooklane.queue (endpoint_key, kind, due_at, id) where endpoint_key is not null;`;
