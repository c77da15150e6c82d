import { REAL_NOW } from "../../sql/expressions.ts";
import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, highChurnStorageOptions } from "../column-types.ts";

export const CLOCK_WATERMARK: Sql = sql`
-- The latest time that a worker read from the database clock. An earlier reading means that the clock was set back.
create table hooklane.clock_watermark (
  only_row integer primary key check (only_row = 1),
  observed_at ${BIGINT} not null
) ${highChurnStorageOptions(50)};
insert into hooklane.clock_watermark values (1, ${REAL_NOW});`;
