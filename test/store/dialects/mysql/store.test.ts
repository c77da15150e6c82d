import { createHooklane } from "hooklane";
import { mysql, renderMigrationSql } from "hooklane/mysql";
import { createDeduplicator } from "hooklane/receiver";
import mysql2 from "mysql2/promise";
import { describe, expect, onTestFinished, test } from "vitest";
import { listMigrationStatements } from "../../../../src/store/dialects/mysql/migration-script.ts";
import { createStatement } from "../../../../src/store/dialects/mysql/statement.ts";
import { parseMysqlUrl } from "../../../../src/store/dialects/mysql/url.ts";
import { onMysql } from "../../../support/fixtures.ts";
import { createWrappedMysqlStore, killMysqlConnections } from "../../../support/mysql.ts";

const event = { type: "order.created", data: {} };

function createPool(uri: string, options = {}) {
  const pool = mysql2.createPool({ uri, connectionLimit: 1, ...options });
  onTestFinished(() => pool.end().catch(() => {}));
  return pool;
}

onMysql((test) => {
  test("tenants and keys compare as bytes", async ({ hooks, receiver }) => {
    const names = ["acme", "ACME", "acmé", "acme\u0301", "😀", "😁", "ß", "ss", "a'\\"];
    for (const tenantId of names) await hooks.endpoints.create({ tenantId, url: receiver.url });
    const sent = await hooks.sendMany(
      names.flatMap((tenantId) => names.map((idempotencyKey) => ({ ...event, tenantId, idempotencyKey }))),
    );
    expect(sent.filter(({ reused }) => reused)).toEqual([]);
    await hooks.drain();
    expect(receiver.requests).toHaveLength(sent.length);
    for (const id of names) await hooks.tenants.upsert({ id, externalId: id });
    expect((await hooks.tenants.list()).items.map(({ id }) => id)).toEqual(
      names.toSorted((a, b) => Buffer.from(a).compare(Buffer.from(b))),
    );
  });

  test("the session's settings change no result, and none of them is changed", async ({ open, database, receiver }) => {
    const pool = createPool(database.location, { charset: "latin1" });
    await pool.query(`set sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE', time_zone = '-11:00',
      auto_increment_increment = 7, transaction_isolation = 'SERIALIZABLE', completion_type = 'CHAIN'`);
    await pool.query("do last_insert_id(42)");
    const readSession = async () =>
      (
        await pool.query(`select * from performance_schema.session_variables
      where variable_name not in ('timestamp', 'warning_count', 'error_count', 'statement_id')`)
      )[0];
    const before = await readSession();
    const hooks = await open({ store: mysql(pool) });
    const tenantId = "😀'\\";
    await hooks.endpoints.create({ tenantId, url: receiver.url, ordered: true });
    const bodies = [{ text: "'); -- \\' 漢😀" }, { text: "second" }, { text: "third" }];
    await hooks.sendMany(bodies.map((data) => ({ ...event, tenantId, data })));
    await hooks.drain();
    expect(receiver.requests.map(({ body }) => JSON.parse(body).data)).toEqual(bodies);
    const { items } = await hooks.events.list({ tenantId });
    expect(Math.abs(items[0].createdAt.getTime() - Date.now())).toBeLessThan(600_000);
    expect(await readSession()).toEqual(before);
    const [variables] = await pool.query(`select variable_name from performance_schema.user_variables_by_thread
      where thread_id = ps_current_thread_id() and variable_value is not null`);
    expect(variables).toEqual([]);
  });

  test("a call that fails undoes its own steps only", async ({ hooks, database }) => {
    await database.query("alter table hooklane.outbox add check (stream <> 'bad')");
    const { tx, commit } = await database.begin();
    const { id } = await hooks.send(event, { tx });
    await expect(hooks.send({ ...event, tenantId: "bad", idempotencyKey: "key" }, { tx })).rejects.toThrow(
      /constraint/,
    );
    await commit();
    expect((await hooks.events.list()).items).toMatchObject([{ id }]);
    expect(await database.query("select * from hooklane.unique_keys")).toEqual([]);
  });

  test("a connection without a transaction is rejected, and nothing is stored", async ({ hooks, database }) => {
    const { tx, commit } = await database.begin();
    await commit();
    const deduplicator = createDeduplicator();
    await deduplicator.migrate(tx);
    for (const call of [() => hooks.send(event, { tx }), () => deduplicator.claim("id", { tx, scope: "a" })]) {
      await expect(call()).rejects.toMatchObject({ code: "INVALID_TRANSACTION" });
    }
    expect(await database.query("select seq from hooklane.events union all select 1 from hooklane_received")).toEqual(
      [],
    );
    expect(() => mysql(tx)).toThrow(/single connection of mysql2/);
  });

  test("the deduplicator compares bytes, and prunes by age", async ({ database }) => {
    const deduplicator = createDeduplicator();
    await database.query(deduplicator.migrationSql({ dialect: "mysql" }).trim());
    const { tx, commit } = await database.begin();
    const claims = [];
    for (const id of ["a", "A", "á", "a"]) claims.push(await deduplicator.claim(id, { tx, scope: "😀" }));
    await commit();
    expect(claims).toEqual([true, true, true, false]);
    await database.query("update hooklane_received set received_at = 0 where id <> 'a'");
    expect(await deduplicator.prune(createPool(database.location), { olderThan: "1h" })).toBe(2);
    expect(await database.query("select id from hooklane_received")).toEqual([{ id: "a" }]);
  });

  test("a migration that is interrupted after any statement can be run again", async ({ open, database }) => {
    let remainingCount = -1;
    const store = createWrappedMysqlStore(database.location, async (_connection, execute) => {
      if (remainingCount-- === 0) throw new Error("interrupted");
      return execute();
    });
    let interruptionCount = 0;
    for (; !(await store.inspect()).isCompatible; remainingCount = -1) {
      remainingCount = ++interruptionCount;
      await store.migrate().catch((error) => expect(error.message).toBe("interrupted"));
    }
    expect(interruptionCount).toBeGreaterThanOrEqual(listMigrationStatements(false).length);
    const hooks = await open();
    await hooks.send(event);
    expect((await hooks.events.list()).items).toHaveLength(1);
  });

  test("several processes may migrate at once", async ({ open, database }) => {
    await Promise.all([open(), open(), open()]);
    expect(await database.query("select count(*) as row_count from hooklane.id_cipher_key")).toEqual([
      { row_count: 1 },
    ]);
  });

  test("a user without DDL rights runs on the printed SQL", async ({ database, receiver }) => {
    for (const [index, part] of renderMigrationSql()
      .split(/^DELIMITER .*\n/m)
      .entries()) {
      const { tx, commit } = await database.begin();
      for (const statement of part.split(index % 2 === 0 ? ";\n" : "//\n"))
        if (statement.trim()) await tx.query(statement);
      await commit();
    }
    const url = new URL(database.location);
    url.username = url.pathname.slice(1);
    url.password = "p@ss/word";
    await database.query(`create user ${url.username} identified by 'p@ss/word'`);
    await database.query(`grant select, insert, update, delete, execute on ${url.username}.* to ${url.username}`);
    const hooks = createHooklane({
      store: mysql(url.href),
      network: { allowPrivate: true },
      encryptionKeys: "plaintext",
    });
    onTestFinished(() => hooks.close());
    await hooks.migrate();
    await hooks.endpoints.create({ url: receiver.url });
    const { id } = await hooks.send({ ...event, idempotencyKey: "key" });
    await hooks.drain();
    expect(receiver.ids()).toEqual([id]);
  });

  test("a worker recovers from cut connections", async ({ hooks, open, database, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.start();
    await killMysqlConnections(new URL(database.location).pathname.slice(1));
    await (await open()).send(event);
    await receiver.waitFor(1);
  });

  test("ssl-mode decides whether a connection is encrypted, and verified", async ({ database }) => {
    async function readCipher(mode: string) {
      const store = mysql(`${database.location}?ssl-mode=${mode}`);
      const rows = store.execute(function* () {
        return yield createStatement("show session status like 'Ssl_cipher'");
      }, false);
      return (await rows.finally(() => store.close()))[0].Value;
    }
    expect(await readCipher("DISABLED")).toBe("");
    for (const mode of ["PREFERRED", "REQUIRED"]) expect(await readCipher(mode)).toMatch(/^TLS/);
    await expect(readCipher("VERIFY_IDENTITY")).rejects.toThrow(/self-signed certificate/);
  });

  test("a missing schema, database or password is named", async ({ database }) => {
    const sendTo = (url: string) => {
      const hooks = createHooklane({ store: mysql(url), encryptionKeys: "plaintext" });
      return hooks.send(event).finally(() => hooks.close());
    };
    await expect(sendTo(database.location)).rejects.toMatchObject({ code: "SCHEMA_OUTDATED" });
    await expect(sendTo(`${database.location}_missing`)).rejects.toThrow(/create that database/);
    await expect(sendTo(database.location.replace(/\/\/.*@/, "//nobody:wrong@"))).rejects.toThrow(
      /the user and the password/,
    );
  });
});

describe("servers that are not supported", () => {
  test.for([
    ["10.11.14-MariaDB-0+deb12u2", /The server is MariaDB/],
    ["8.0.41", /version is 8.0.41; expected MySQL 8.4 or later/],
  ] as const)("%s is rejected by name", async ([version, message]) => {
    const bridge = {
      name: "fake",
      dialect: "mysql",
      recognises: () => true,
      inTransaction: () => false,
      run: () => [{ version }],
    } as const;
    await expect(mysql({}, { bridges: [bridge] }).migrate()).rejects.toThrow(message);
  });
});

describe("the URL", () => {
  test("is decoded, and an ORM's parameters are ignored", () => {
    const url = parseMysqlUrl(
      " mysql://app:p%40ss%word@[::1]:3307/sh%20op?connection_limit=5&ssl-mode=VERIFY_IDENTITY\n",
    );
    expect(url.label).toBe("[::1]:3307/sh op");
    expect(url.getOptions()).toMatchObject({
      host: "::1",
      port: 3307,
      user: "app",
      password: "p@ss%word",
      database: "sh op",
      ssl: { rejectUnauthorized: true, verifyIdentity: true },
    });
  });

  test("of a remote server prefers TLS, and fetches no public key", () => {
    const url = parseMysqlUrl("mysql://app@db.example/shop");
    expect(url.allowsPlaintext).toBe(true);
    expect(url.getOptions()).toMatchObject({ ssl: { rejectUnauthorized: false }, allowPublicKeyRetrieval: false });
  });

  test.for([
    ["postgres://app:secret@localhost/shop", /must look like mysql:/],
    ["mysql://app:secret@localhost", /has no database/],
    ["mysql://app:secret@localhost/shop?ssl-mode=maybe", /unknown ssl-mode/],
    ["mysql://app:secret@localhost/shop?tls=true", /unknown parameter tls/],
  ] as const)("%s is rejected", ([url, message]) => {
    expect(() => mysql(url)).toThrow(message);
    expect(() => mysql(url)).not.toThrow(/secret/);
  });
});
