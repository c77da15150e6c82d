import { type Sql, sql } from "../../sql/sql.ts";
import { BINARY_TEXT } from "../column-types.ts";

export const SHARDS: Sql = sql`
create table hooklane.shard_layout (
  only_row integer primary key check (only_row = 1),
  shard_count integer not null
);
insert into hooklane.shard_layout values (1, 1);
-- The tenants that existed when shards were added. Only the first shard has rows.
create table hooklane.tenant_shards (
  tenant ${BINARY_TEXT} primary key,
  shard_index integer not null
);`;
