// Writes a snapshot of the current format for each database into test/formats. Run it when a new version is released.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import mysql2 from "mysql2/promise";
import type { Store } from "../src/index.ts";
import { mysql } from "../src/store/dialects/mysql/index.ts";
import { postgres } from "../src/store/dialects/postgres/index.ts";
import { sqlite } from "../src/store/dialects/sqlite/index.ts";
import { SCHEMA_VERSION } from "../src/store/schema/migrations.ts";
import { populateFeatures } from "../test/formats/feature-data.ts";
import { populateDatabase } from "../test/formats/fixture-data.ts";
import { hashMigration } from "../test/formats/migration-hash.ts";
import { startMysql } from "../test/support/mysql-server.ts";
import { findPostgres, startPostgres } from "../test/support/postgres-server.ts";
import { dumpMysql } from "./dump-mysql.ts";

async function populate(createStore: () => Store): Promise<void> {
  await populateFeatures(createStore());
  // Last, because it leaves an event unrouted.
  await populateDatabase(createStore());
}

async function createSqliteSnapshot(): Promise<Buffer> {
  const db = new Sqlite(":memory:");
  await populate(() => sqlite(db));
  return gzipSync(db.serialize());
}

// The snapshots of the servers have tables and sequences only: routines belong to a release, and migrate installs them.

async function createPostgresSnapshot(): Promise<string> {
  await using resources = new AsyncDisposableStack();
  const { url } = resources.adopt(await startPostgres(), ({ stop }) => stop());
  await populate(() => postgres(url));
  const flags = ["--table=hooklane.*", "--column-inserts", "--no-owner", "--no-toast-compression", url];
  const dump = execFileSync(join(findPostgres() as string, "pg_dump"), flags, { encoding: "utf8" });
  // PostgreSQL 15 does not have `transaction_timeout`, which a later pg_dump sets.
  return `create schema hooklane;\n${dump.replace(/^(--.*|\\.*|SET transaction_timeout.*)?\n/gm, "")}`;
}

async function createMysqlSnapshot(): Promise<string> {
  await using resources = new AsyncDisposableStack();
  const server = resources.adopt(await startMysql(), ({ stop }) => stop());
  await resources.use(await mysql2.createConnection(server.url)).query("create database app");
  const url = new URL("/app", server.url).href;
  await populate(() => mysql(url));
  return await dumpMysql(url);
}

const hashes = { postgres: hashMigration(SCHEMA_VERSION, "postgres"), sqlite: hashMigration(SCHEMA_VERSION, "sqlite") };
const contentsByExtension = {
  "mysql.sql": await createMysqlSnapshot(),
  sql: await createPostgresSnapshot(),
  "sqlite.gz": await createSqliteSnapshot(),
  "hashes.json": `${JSON.stringify(hashes, null, 2)}\n`,
};
for (const [extension, content] of Object.entries(contentsByExtension)) {
  // Fails if the file exists: a released snapshot is never replaced.
  writeFileSync(`test/formats/v${SCHEMA_VERSION}.${extension}`, content, { flag: "wx" });
}
