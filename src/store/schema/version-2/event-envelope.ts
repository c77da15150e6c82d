import { type Sql, sql } from "../../sql/sql.ts";

/** Adding a nullable column without a default does not rewrite `events`. */
export const EVENT_ENVELOPE: Sql = sql`
-- 0: the whole body is the event's data. Null: the body's members show whether it is an envelope.
alter table hooklane.events add column envelope integer;`;
