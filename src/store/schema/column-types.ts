import { byDialect, raw, type Sql, sql } from "../sql/sql.ts";

/** Also the type of timestamps: epoch milliseconds, which no driver or session time zone can change. */
export const BIGINT: Sql = byDialect({ postgres: sql`bigint`, sqlite: sql`integer`, mysql: sql`bigint` });

export const UUID: Sql = byDialect({ postgres: sql`uuid`, sqlite: sql`text`, mysql: sql`varchar(36)` });

/** Text that is compared byte by byte. */
export const BINARY_TEXT: Sql = byDialect({
  postgres: sql`text collate "C"`,
  sqlite: sql`text`,
  mysql: sql`varchar(255)`,
});

/** A primary key whose values are never reused. */
export const AUTO_INCREMENT_KEY: Sql = byDialect({
  postgres: sql`bigint primary key`,
  sqlite: sql`integer primary key autoincrement`,
  mysql: sql`bigint primary key`,
});

export function onPostgres(fragment: Sql): Sql {
  return byDialect({ postgres: fragment, sqlite: sql`` });
}

/** For a table with a composite key that is always read by that key. */
export const WITHOUT_ROWID: Sql = byDialect({ postgres: sql``, sqlite: sql`without rowid` });

/** Makes autovacuum run after a nearly fixed number of changes, regardless of how large the table has been. */
export function highChurnStorageOptions(fillFactor: number): Sql {
  return onPostgres(sql`with (fillfactor = ${raw(fillFactor)}, autovacuum_vacuum_scale_factor = 0.02,
  autovacuum_vacuum_threshold = 5000, vacuum_truncate = false)`);
}
