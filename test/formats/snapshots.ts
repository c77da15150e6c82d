import { readFile, writeFile } from "node:fs/promises";
import { gunzipSync } from "node:zlib";
import { queryMysqlOnce } from "../support/mysql.ts";

/** Fills an empty test database from the stored snapshot of a format version. */
export async function restoreSnapshot(database, version: number) {
  const readSnapshot = (extension: string) => readFile(new URL(`v${version}.${extension}`, import.meta.url));
  if (database.dialect === "postgres") await database.query(String(await readSnapshot("sql")));
  else if (database.dialect === "mysql") {
    await queryMysqlOnce(`${database.location}?multipleStatements=true`, String(await readSnapshot("mysql.sql")));
  } else await writeFile(database.location, gunzipSync(await readSnapshot("sqlite.gz")));
}
