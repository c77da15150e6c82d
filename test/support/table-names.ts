import type { TestDatabase } from "./fixtures.ts";

const QUERIES = {
  postgres: "select tablename as name from pg_tables where schemaname = 'hooklane'",
  sqlite: "select substr(name, 10) as name from sqlite_schema where type = 'table' and name like 'hooklane%'",
  mysql: "select substr(table_name, 10) as name from information_schema.tables where table_schema = database()",
};

/** Hooklane's tables, without their prefix. */
export async function listTableNames({ dialect, query }: TestDatabase) {
  return (await query(QUERIES[dialect])).map(({ name }) => String(name));
}
