import { type Sql, sql } from "../../sql/sql.ts";

/** The tag of the key that `hooklane serve` encrypts with, so that a second replica does not generate another one. */
export const ENCRYPTION_KEY_TAG: Sql = sql`
create table hooklane.encryption_key_tag (
  only_row integer primary key check (only_row = 1),
  tag text not null
);`;
