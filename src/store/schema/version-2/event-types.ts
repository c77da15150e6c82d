import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, BINARY_TEXT } from "../column-types.ts";

export const EVENT_TYPES: Sql = sql`
create table hooklane.event_types (
  name ${BINARY_TEXT} primary key,
  description text,
  data_schema text, -- JSON
  example text, -- JSON
  metadata text, -- JSON
  validates integer not null, -- 0: data_schema is only documentation
  archived integer not null,
  search_text text not null, -- name and description in lower case
  created_at ${BIGINT} not null,
  updated_at ${BIGINT} not null
);
-- Replaced by each change to event_types. It is random, so that no value is reused after a restore.
create table hooklane.event_types_version (
  only_row integer primary key check (only_row = 1),
  version text not null
);
insert into hooklane.event_types_version values (1, 'initial');`;
