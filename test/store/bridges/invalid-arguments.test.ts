import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { inspect } from "node:util";
import Database from "better-sqlite3";
import { drizzle as drizzleOnSqlite } from "drizzle-orm/better-sqlite3";
import { drizzle } from "drizzle-orm/node-postgres";
import { createHooklane } from "hooklane";
import { postgres } from "hooklane/postgres";
import { sqlite } from "hooklane/sqlite";
import { Kysely, MysqlDialect, SqliteDialect } from "kysely";
import pg from "pg";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createTestDatabase, postgresUrl } from "../../support/postgres.ts";
import { type Connect, loadPostgresDrivers } from "./drivers.ts";

const EVENT = { type: "order.created", data: {} };
const drivers = loadPostgresDrivers(import.meta.url);

const matchError = (code: string, message: RegExp) =>
  expect.objectContaining({ code, message: expect.stringMatching(message) });
const SINGLE_CONNECTION = matchError("INVALID_OPTION", /transaction or a single connection.*pg\.Pool/);

function openHooks(store) {
  const hooks = createHooklane({ store });
  onTestFinished(() => hooks.close());
  return hooks;
}

test.for([
  [{ password: "hunter2" }, /^tx is an object that is not recognised.*better-sqlite3, Drizzle, Kysely, Prisma\.$/],
  [Promise.resolve({}), /a promise, which must be awaited/],
  [new pg.Pool(), /an object of pg on PostgreSQL\. The store is on SQLite/],
  [new Database(":memory:"), /not an open transaction.*db\.transaction.*sendSync/],
] as const)("an invalid tx is rejected with the expected type (%#)", async ([tx, message]) => {
  await expect(openHooks(sqlite(":memory:")).send(EVENT, { tx })).rejects.toEqual(
    matchError("INVALID_TRANSACTION", message),
  );
});

test("a tx that is undefined is rejected, and nothing autocommits", async () => {
  const hooks = createHooklane({ store: sqlite(":memory:"), network: { allowPrivate: true } });
  onTestFinished(() => hooks.close());
  await hooks.migrate();
  const input = { url: "http://127.0.0.1/hooks" };
  const { id } = await hooks.endpoints.create(input);
  const before = await hooks.endpoints.list();
  const options = { tx: undefined };
  for (const call of [
    () => hooks.send(EVENT, options),
    () => hooks.sendMany([EVENT], options),
    () => hooks.broadcast(EVENT, options),
    () => hooks.endpoints.create(input, options),
    () => hooks.endpoints.update(id, { ordered: true }, options),
    () => hooks.endpoints.pause(id, options),
    () => hooks.endpoints.rotateSecret(id, options),
    () => hooks.endpoints.delete(id, options),
  ]) {
    await expect(call()).rejects.toEqual(matchError("INVALID_INPUT", /tx: is undefined.*omit tx/));
  }
  expect((await hooks.events.list()).items).toEqual([]);
  expect(await hooks.endpoints.list()).toEqual(before);
});

test.for([
  [undefined, /is DATABASE_URL set/],
  [drizzleOnSqlite(":memory:"), /given an object of Drizzle on SQLite/],
  [new Kysely({ dialect: new SqliteDialect({ database: new Database(":memory:") }) }), /Kysely on SQLite/],
  [new Kysely({ dialect: new MysqlDialect({ pool: {} as never }) }), /Kysely on MySQL/],
  [{}, /a PostgreSQL client of.*not recognised/],
] as const)("postgres() describes its invalid argument (%#)", ([source, message]) => {
  expect(() => postgres(source)).toThrow(matchError("INVALID_OPTION", message));
});

test("sqlite() describes its invalid argument", () => {
  expect(() => sqlite(new pg.Pool())).toThrow(matchError("INVALID_OPTION", /takes a path.*pg on PostgreSQL/));
});

test.for(["file:app.db", "postgres://app:hunter2@localhost/app"])("sqlite() rejects the URL %s", (url) => {
  expect(() => sqlite(url)).toThrow(matchError("INVALID_OPTION", /^sqlite\(\) was given a URL(?!.*hunter2)/));
});

test("a password that breaks the URL is named as the cause, and not shown", async () => {
  const error = await openHooks(postgres("postgres://app:hunter#2@127.0.0.1/app"))
    .migrate()
    .catch((thrown) => thrown);
  expect(error).toEqual(matchError("DATABASE_UNAVAILABLE", /malformed.*%23/));
  expect(inspect(error)).not.toContain("hunter");
});

test("a server that never responds is unavailable", async () => {
  const server = createServer((socket) => socket.resume()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const pool = new pg.Pool({ host: "127.0.0.1", port, user: "app", connectionTimeoutMillis: 50 });
  await expect(openHooks(postgres(pool)).migrate()).rejects.toEqual(
    matchError("DATABASE_UNAVAILABLE", /timeout.*running/),
  );
});

test("postgres() rejects a single pg connection, also under Drizzle", () => {
  expect(() => postgres(new pg.Client())).toThrow(SINGLE_CONNECTION);
  expect(() => postgres(drizzle(new pg.Client()))).toThrow(SINGLE_CONNECTION);
});

describe.skipIf(!postgresUrl)("on PostgreSQL", () => {
  let url: string;
  beforeAll(async () => {
    const database = await createTestDatabase();
    url = database.url;
    return database.drop;
  });

  async function connect(library: Connect, targetUrl = url) {
    const driver = await library(targetUrl, 1);
    onTestFinished(async () => void (await driver.close()));
    return driver;
  }

  test.for(Object.keys(drivers))("postgres() rejects a transaction of %s", async (name) => {
    const driver = await connect(drivers[name]);
    await driver.transaction((tx) => expect(() => postgres(tx)).toThrow(SINGLE_CONNECTION));
  });

  test.for(Object.keys(drivers))("a transaction of %s in place of the options is rejected", async (name) => {
    const driver = await connect(drivers[name]);
    const hooks = openHooks(postgres(url));
    const expectedError = matchError("INVALID_INPUT", /as \{ tx: transaction \}/);
    await driver.transaction((tx) => expect(hooks.send(EVENT, tx)).rejects.toEqual(expectedError));
  });

  test.for(Object.keys(drivers))("a send through %s reports that the migration is missing", async (name) => {
    const driver = await connect(drivers[name]);
    const hooks = openHooks(postgres(driver.client));
    const schemaError = matchError("SCHEMA_OUTDATED", /migrate/);
    await expect(hooks.send(EVENT)).rejects.toEqual(schemaError);
    await expect(driver.transaction((tx) => hooks.send(EVENT, { tx }))).rejects.toEqual(schemaError);
  });

  test.for(["pg", "postgresJs", "prisma", "prisma8", "drizzleOnPg", "kysely", "knex"])(
    "%s reports that the database is unavailable",
    async (name) => {
      const driver = await connect(drivers[name], `${url}_missing`);
      await expect(openHooks(postgres(driver.client)).migrate()).rejects.toEqual(
        matchError("DATABASE_UNAVAILABLE", /URL/),
      );
    },
  );

  test("a checked-out pg client is rejected until BEGIN, and one that never connected always", async () => {
    const { client: pool } = await connect(drivers.pg);
    const hooks = openHooks(postgres(pool));
    const expectedError = matchError("INVALID_TRANSACTION", /after query\("begin"\)/);
    const client = await pool.connect();
    onTestFinished(() => client.release());
    await expect(hooks.send(EVENT, { tx: client })).rejects.toEqual(expectedError);
    await expect(hooks.send(EVENT, { tx: new pg.Client(url) })).rejects.toEqual(expectedError);
  });

  test("postgres() rejects a reserved postgres.js connection", async () => {
    const reserved = await (await connect(drivers.postgresJs)).client.reserve();
    onTestFinished(() => reserved.release());
    expect(() => postgres(reserved)).toThrow(SINGLE_CONNECTION);
  });
});
