import { readFileSync } from "node:fs";
import { createHooklane } from "hooklane";
import { postgres, renderMigrationSql } from "hooklane/postgres";
import { expect, onTestFinished } from "vitest";
import { migratePostgres } from "../../../../../src/store/dialects/postgres/migrate.ts";
import { MIGRATIONS } from "../../../../../src/store/schema/migrations.ts";
import { sql } from "../../../../../src/store/sql/sql.ts";
import { OPTIONS } from "../../../../formats/fixture-data.ts";
import { restoreSnapshot } from "../../../../formats/snapshots.ts";
import { addNode, changeUrl, locateSchema, moveSchema, queryServer } from "../../../../support/citus.ts";
import { createTestApi } from "../../../../support/fixtures.ts";

const test = createTestApi("postgres");
test.override({ isDatabaseEmpty: true });

const event = { type: "order.created", data: {} };
const DISTRIBUTE = "select citus_schema_distribute('hooklane')";
const LOCAL_TABLES = `select relname from pg_class where relkind = 'r' and relnamespace::regnamespace::text like 'hooklane%'
  and oid not in (select logicalrelid from pg_dist_partition)`;

function openUnmigrated(url: string, options?: object) {
  const hooks = createHooklane({ store: postgres(url, options), logger: { warn() {}, error() {} } });
  onTestFinished(() => hooks.close());
  return hooks;
}

async function listDistributedSchemas(database) {
  return (await database.query("select schema_name::text from citus_schemas order by 1")).map((row) => row.schema_name);
}

async function expectDelivery(hooks, receiver, tenant: { tenantId?: string } = {}) {
  await hooks.endpoints.create({ url: receiver.url, ...tenant });
  const { id } = await hooks.send({ ...event, ...tenant });
  await hooks.drain();
  expect(receiver.ids()).toContain(id);
}

test("concurrent runs of migrate spread the shards over the nodes", async ({ database }) => {
  const instances = [1, 2].map(() => openUnmigrated(database.location, { shards: 2 }));
  await Promise.all(instances.map((hooks) => hooks.migrate()));
  const [first, second] = await Promise.all(
    ["hooklane", "hooklane_shard_1"].map((schema) => locateSchema(database.location, schema)),
  );
  expect(first.current).not.toEqual(second.current);
  expect(await database.query(LOCAL_TABLES)).toEqual([]);
  expect(await instances[0].migrationSql()).toBe("");
});

test("the output of migrationSql distributes the shards", async ({ database }) => {
  const hooks = openUnmigrated(database.location, { shards: 2 });
  for (const statement of (await hooks.migrationSql()).split(/(?<=\$migration\$;\n)/)) await database.query(statement);
  expect(await listDistributedSchemas(database)).toEqual(["hooklane", "hooklane_shard_1"]);
  expect(await hooks.migrationSql()).toBe("");
});

test("one shard stays on the coordinator", async ({ open, database, receiver }) => {
  await expectDelivery(await open({ store: postgres(database.location) }), receiver);
  await open({ store: postgres(database.location, { shards: 1 }) });
  expect(await listDistributedSchemas(database)).toEqual([]);
});

test("an existing schema becomes the first shard, and leaves no rows on the coordinator", async ({
  open,
  database,
  receiver,
}) => {
  const single = await open({ store: postgres(database.location) });
  await single.endpoints.create({ url: receiver.url, tenantId: "acme" });
  const before = await single.send({ ...event, tenantId: "acme" });
  const sharded = await open({ store: postgres(database.location, { shards: 2 }) });
  const after = await sharded.send({ ...event, tenantId: "acme" });
  await sharded.drain();
  expect(receiver.ids().sort()).toEqual([before.id, after.id].sort());
  expect(await listDistributedSchemas(database)).toEqual(["hooklane", "hooklane_shard_1"]);
  expect(await database.query("select pg_relation_size('hooklane.events')::integer as size")).toEqual([{ size: 0 }]);
  await expect(single.send({ ...event, tenantId: "acme" })).rejects.toMatchObject({ code: "SHARD_COUNT_MISMATCH" });
});

test("a large schema stays on the coordinator until it is distributed by hand", async ({
  open,
  database,
  receiver,
}) => {
  await open({ store: postgres(database.location) });
  await database.query(`create table hooklane.padding (id integer primary key, filler text);
    alter table hooklane.padding alter filler set storage external;
    insert into hooklane.padding values (1, repeat('x', 70000000))`);
  const hooks = await open({ store: postgres(database.location, { shards: 2 }) });
  expect(await listDistributedSchemas(database)).toEqual(["hooklane_shard_1"]);
  await expectDelivery(hooks, receiver);
  await database.query(`drop table hooklane.padding; ${DISTRIBUTE}`);
  await openUnmigrated(database.location, { shards: 2 }).migrate();
  await expectDelivery(hooks, receiver);
});

test("adding a shard waits for a transaction that has published on a node", async ({ open, database }) => {
  const hooks = await open({ store: postgres(database.location, { shards: 2 }) });
  const tenantIds = Array.from({ length: 12 }, (_, index) => `tenant-${index}`);
  const { tx, commit } = await database.begin();
  await hooks.sendMany(
    tenantIds.map((tenantId) => ({ ...event, tenantId })),
    { tx },
  );
  const extended = open({ store: postgres(database.location, { shards: 3 }) });
  const waiting = "select from pg_locks where not granted and relation::regclass::text like '%.placement'";
  await expect.poll(() => database.query(waiting)).not.toEqual([]);
  await commit();
  const sharded = await extended;
  for (const tenantId of tenantIds) expect((await sharded.events.list({ tenantId })).items).toHaveLength(1);
});

test("a distributed schema of format 1 is upgraded once it is undistributed", async ({ open, database }) => {
  await restoreSnapshot(database, 1);
  const [{ count }] = await database.query("select count(*)::integer from hooklane.deliveries");
  await database.query(DISTRIBUTE);
  await expect(openUnmigrated(database.location, { shards: 2 }).migrate()).rejects.toMatchObject({
    code: "SCHEMA_OUTDATED",
    message: expect.stringContaining("citus_schema_undistribute('hooklane')"),
  });
  await database.query("select citus_schema_undistribute('hooklane')");
  const hooks = await open({ ...OPTIONS, store: postgres(database.location, { shards: 2 }) });
  expect((await hooks.deliveries.list()).items).toHaveLength(count);
  expect(await database.query(LOCAL_TABLES)).toEqual([]);
  expect(await hooks.migrationSql()).toBe("");
});

test("migrate works with citus.enable_schema_based_sharding", async ({ open, database, receiver }) => {
  const url = `${database.location}?options=-c%20citus.enable_schema_based_sharding%3Don`;
  await expectDelivery(await open({ store: postgres(url, { shards: 2 }) }), receiver);
  expect(await database.query(LOCAL_TABLES)).toEqual([]);
});

test("a later migration changes a distributed schema and reinstalls a routine", async ({
  open,
  database,
  receiver,
}) => {
  const store = postgres(database.location, { shards: 2 });
  const hooks = await open({ store });
  const [{ routine }] = await database.query(`select oid::regprocedure::text as routine from pg_proc
    where pronamespace = 'hooklane'::regnamespace and proname like 'node_route%'`);
  await database.query(`drop function ${routine}`);
  const changes = [
    sql`create table hooklane.notes (id bigint primary key); insert into hooklane.notes values (1);`,
    sql`alter table hooklane.events add column note bigint;`,
  ];
  const concurrentIndexes = [{ name: "hooklane_events_by_note", table: "events", definition: "(note)" }];
  await migratePostgres(store.shards[0], store, { migrations: [...MIGRATIONS, { changes, concurrentIndexes }] });
  expect(await database.query(LOCAL_TABLES)).toEqual([]);
  expect(await database.query("select id::integer from hooklane.notes")).toEqual([{ id: 1 }]);
  expect(await database.query("select from pg_class where relname = 'hooklane_events_by_note'")).toHaveLength(1);
  await database.query(`delete from hooklane.migrations where version > ${MIGRATIONS.length}`);
  await expectDelivery(hooks, receiver);
});

test("a schema works after it is undistributed, and after it is distributed again", async ({
  open,
  database,
  receiver,
}) => {
  const openSingleShard = () => open({ store: postgres(database.location, { shards: 1 }) });
  await openSingleShard();
  const UNDISTRIBUTE = "select citus_schema_undistribute('hooklane')";
  for (const [index, change] of [DISTRIBUTE, UNDISTRIBUTE, DISTRIBUTE, `${UNDISTRIBUTE}; ${DISTRIBUTE}`].entries()) {
    await database.query(change);
    await expect(openUnmigrated(database.location, { shards: 1 }).start()).rejects.toMatchObject({
      code: "SCHEMA_OUTDATED",
    });
    await expectDelivery(await openSingleShard(), receiver, { tenantId: `tenant-${index}` });
  }
});

test("a node that joins later can take a schema", async ({ open, database, receiver }) => {
  const hooks = await open({ store: postgres(database.location, { shards: 1 }) });
  await database.query(DISTRIBUTE);
  await hooks.migrate();
  await expectDelivery(hooks, receiver);
  const { other } = await locateSchema(database.location, "hooklane");
  await database.query(`select citus_remove_node('${other.host}', ${other.port})`);
  await queryServer(
    changeUrl(database.location, other),
    "set citus.enable_ddl_propagation = off; drop schema hooklane cascade",
  );
  await addNode(database.location, other);
  await moveSchema(database.location, "hooklane", "block_writes");
  await expectDelivery(hooks, receiver);
});

test("the documented grants suffice, also after a move", async ({ open, database, receiver }) => {
  const page = readFileSync(new URL("../../../../../docs/upgrading.md", import.meta.url), "utf8");
  const grants = String(page.match(/## Grants.*?```sql\n(.*?)```/s)?.[1]);
  const role = `app_${database.location.slice(-16)}`;
  await database.query(`create role ${role} login password 'x'`);
  await database.query("alter default privileges revoke execute on functions from public");
  await open({ store: postgres(database.location, { shards: 2 }) });
  for (const schema of await listDistributedSchemas(database)) {
    await database.query(
      grants.replaceAll("schema hooklane ", `schema ${schema} `).replaceAll("to app;", `to ${role};`),
    );
  }
  const url = Object.assign(new URL(database.location), { username: role, password: "x" }).href;
  const hooks = await open({ store: postgres(url, { shards: 2 }) });
  await moveSchema(database.location, "hooklane", "block_writes");
  await expectDelivery(hooks, receiver);
  await database.query(`drop owned by ${role}; drop role ${role}`);
});

test("unsafe ways of connecting are rejected", async ({ open, database }) => {
  const { location } = database;
  await open({ store: postgres(location) });
  await database.query(DISTRIBUTE);
  const expectRejection = (operation: Promise<unknown>, message: RegExp) =>
    expect(operation).rejects.toMatchObject({ code: "INVALID_OPTION", message: expect.stringMatching(message) });

  const nodeUrl = changeUrl(location, (await locateSchema(location, "hooklane")).other);
  await expectRejection(openUnmigrated(nodeUrl, { shards: 1 }).migrate(), /URL of the coordinator/);
  await open({ store: postgres(location, { shards: 1 }) });
  await expectRejection(openUnmigrated(location).start(), /Set the option shards/);
  const standbyUrl = `${location}?options=-c%20citus.use_secondary_nodes%3Dalways`;
  await expectRejection(openUnmigrated(standbyUrl, { shards: 1 }).start(), /use_secondary_nodes/);
  await expect(database.query(renderMigrationSql({ from: 2 }))).rejects.toThrow(/Citus distributes the schema/);
});
