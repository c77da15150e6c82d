import Sqlite from "better-sqlite3";
import { createHooklane } from "hooklane";
import { postgres } from "hooklane/postgres";
import { sqlite } from "hooklane/sqlite";
import pg from "pg";
import { inject, onTestFinished } from "vitest";
import { SEQUENCES } from "../../src/store/sql/expressions.ts";
import { CITUS_URL, convertToCitusTemplate, queryServer, renderNodeSequenceUpdate } from "./citus.ts";
import { createTestDatabase, postgresUrl, type TemporaryDatabase } from "./postgres.ts";
import { SHARD_COUNT } from "./selected-databases.ts";

const templateName = inject("postgresTemplateName");

/** `migrate` distributes only a schema that is one of several shards. */
async function createCitusTemplate(name: string, url: string) {
  const store = postgres(url, { shards: SHARD_COUNT ?? 1 });
  await store.migrate();
  await queryServer(url, "select citus_schema_distribute('hooklane')");
  await store.migrate().finally(() => store.close());
  // Tests that write rows with SQL expect ids that start at 1.
  for (const { schema } of await queryServer(url, "select schema_name::text as schema from citus_schemas")) {
    for (const sequence of SEQUENCES) await queryServer(url, renderNodeSequenceUpdate(schema, sequence.name, 0));
  }
  await convertToCitusTemplate(name, templateName);
}

/** The first worker to get the lock creates the template. It has its final name only once it is fully migrated. */
async function createTemplateIfMissing() {
  const client = new pg.Client(postgresUrl);
  await client.connect();
  try {
    await client.query("select pg_advisory_lock(hashtext($1))", [templateName]);
    if ((await client.query("select from pg_database where datname = $1", [templateName])).rowCount) return;
    const { name, url } = await createTestDatabase();
    if (CITUS_URL) return await createCitusTemplate(name, url);
    const hooks = createHooklane({ store: postgres(url, { shards: SHARD_COUNT }) });
    await hooks.migrate().finally(() => hooks.close());
    await client.query(`alter database ${name} rename to ${templateName}`);
  } finally {
    await client.end();
  }
}

let templateCreated: Promise<void> | undefined;

/** Copies a template database, which is faster than running the migrations. */
export async function createMigratedDatabase(): Promise<TemporaryDatabase> {
  templateCreated ??= createTemplateIfMissing();
  await templateCreated;
  return createTestDatabase(templateName);
}

async function createSqliteImage(): Promise<Buffer> {
  const handle = new Sqlite(":memory:");
  const hooks = createHooklane({ store: sqlite(handle) });
  await hooks.migrate().finally(() => hooks.close());
  const image = handle.serialize();
  handle.close();
  return image;
}

let sqliteImage: Promise<Buffer> | undefined;

/** Opens an in-memory copy of a migrated database, until the test ends. */
export async function openMigratedSqlite(): Promise<Sqlite.Database> {
  sqliteImage ??= createSqliteImage();
  const handle = new Sqlite(await sqliteImage);
  onTestFinished(() => void handle.close());
  return handle;
}
