import { once } from "node:events";
import { chownSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { inspect } from "node:util";
import { createHooklane } from "hooklane";
import { postgres } from "hooklane/postgres";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parsePostgresUrl } from "../../../../src/store/dialects/postgres/url.ts";
import { authority, createAuthority, issueCertificate } from "../../../destinations/http/certificates.ts";
import { createDaemonDirectory, getUnprivilegedUser } from "../../../support/daemon.ts";
import { createTestDatabase, postgresUrl, queryOnce } from "../../../support/postgres.ts";
import { findPostgres, type PostgresServer, startPostgres } from "../../../support/postgres-server.ts";

const EVENT = { type: "order.created", data: {} };

function openHooks(url: string) {
  const hooks = createHooklane({ store: postgres(url) });
  onTestFinished(() => hooks.close());
  return hooks;
}

function expectUnavailable(url: string, message: RegExp) {
  const expected = { code: "DATABASE_UNAVAILABLE", message: expect.stringMatching(message) };
  return expect(openHooks(url).migrationSql()).rejects.toMatchObject(expected);
}

async function isEncrypted(url: string) {
  const store = postgres(url);
  onTestFinished(() => store.close());
  const text = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
  const [row] = await store.execute(function* () {
    return yield { text, fragments: [text], params: [], returnsRows: true };
  }, false);
  return row?.ssl;
}

test.for([
  [
    "postgres://u:p@a:1,b:2/db?sslmode=require&options=-c%20x",
    ["postgres://u:p@a:1/db?options=-c%20x", "postgres://u:p@b:2/db?options=-c%20x"],
  ],
  ["postgres://u:p,@q@[::1]:1,b/db", ["postgres://u:p,@q@[::1]:1/db?", "postgres://u:p,@q@b/db?"]],
  ["postgres:///db?host=a,b&port=1,2", ["postgres:///db?host=a&port=1", "postgres:///db?host=b&port=2"]],
  ["postgres://u@/db?host=/run/postgresql", ["postgres://u@/db?host=/run/postgresql"]],
] as const)("%s is split into one URL for each host", ([url, expected]) => {
  expect(parsePostgresUrl(url).hosts.map(({ connectionString }) => connectionString)).toEqual(expected);
});

test.for(["1,hunter/2", "1,hunter#2", "a,hunter?2"])("no part of the password %s is taken for a host", (password) => {
  expect(() => parsePostgresUrl(`postgres://app:${password}@127.0.0.1/app`)).toThrow(/^Invalid URL$/);
});

describe.skipIf(!postgresUrl || !findPostgres())("on a server with a private CA", () => {
  let server: PostgresServer;
  let directory: string;
  const createUrl = (query: string, host = "127.0.0.1") =>
    `postgres://postgres@${host}:${server.port}/postgres?${query.replaceAll("DIRECTORY", directory)}`;

  beforeAll(async () => {
    directory = createDaemonDirectory("certificates");
    const { cert, key } = await issueCertificate("db.test");
    const files = { "server.pem": cert, "server.key": key, "ca.pem": authority.cert, "empty.pem": "" };
    const user = getUnprivilegedUser();
    for (const [name, content] of Object.entries({ ...files, "other.pem": (await createAuthority("Other")).cert })) {
      writeFileSync(join(directory, name), content, { mode: 0o600 });
      if (user) chownSync(join(directory, name), user.uid, user.gid);
    }
    const tlsFiles = { ssl_cert_file: join(directory, "server.pem"), ssl_key_file: join(directory, "server.key") };
    server = await startPostgres({ settings: { ssl: "on", fsync: "off", ...tlsFiles } });
    return async () => {
      await server.stop();
      rmSync(directory, { recursive: true });
    };
  });

  test.for([
    "sslmode=require&sslrootcert=DIRECTORY/ca.pem",
    "sslmode=prefer&sslrootcert=DIRECTORY/ca.pem&channel_binding=require",
    "sslmode=verify-full&sslrootcert=DIRECTORY/ca.pem",
    "sslrootcert=DIRECTORY/ca.pem",
    "sslmode=no-verify",
    "sslmode=require&uselibpqcompat=true",
  ])("%s connects with TLS", async (query) => {
    expect(await isEncrypted(createUrl(query))).toBe(true);
  });

  test.for(["sslmode=disable", "ssl=false", "sslmode="])("%s connects without TLS", async (query) => {
    expect(await isEncrypted(createUrl(query))).toBe(false);
  });

  test("PGSSLMODE and PGSSLROOTCERT apply where the URL has neither", async () => {
    vi.stubEnv("PGSSLMODE", "require").stubEnv("PGSSLROOTCERT", join(directory, "ca.pem"));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await isEncrypted(createUrl(""))).toBe(true);
  });

  test("only verify-ca accepts a certificate for another host name", async () => {
    expect(await isEncrypted(createUrl("sslmode=verify-ca&sslrootcert=DIRECTORY/ca.pem", "localhost"))).toBe(true);
    await expectUnavailable(
      createUrl("sslmode=require&sslrootcert=DIRECTORY/ca.pem", "localhost"),
      /sslmode=verify-ca/,
    );
  });

  test.for([
    ["sslmode=require", /not trusted.*sslrootcert=/],
    ["sslmode=prefer", /not trusted.*sslrootcert=/],
    ["sslmode=verify-ca", /not trusted.*sslrootcert=/],
    ["sslmode=verify-full&sslrootcert=system", /not trusted.*sslrootcert=/],
    ["sslmode=verify-ca&sslrootcert=DIRECTORY/other.pem", /not trusted/],
    ["sslrootcert=DIRECTORY/missing.pem", /sslrootcert cannot be read/],
    ["sslrootcert=DIRECTORY/empty.pem", /not in PEM format.*sslrootcert/],
    ["sslmode=required", /sslmode is "required".*Expected one of/],
  ] as const)("%s fails with the cause and the setting", ([query, message]) =>
    expectUnavailable(createUrl(query), message),
  );

  test("a server without TLS is named, and plaintext is not tried", async () => {
    const plaintextServer = createServer((socket) => socket.once("data", () => socket.end("N"))).listen(0, "127.0.0.1");
    onTestFinished(() => void plaintextServer.close());
    await once(plaintextServer, "listening");
    const { port } = plaintextServer.address() as AddressInfo;
    await expectUnavailable(`postgres://app@127.0.0.1:${port}/app?sslmode=prefer`, /not support SSL.*sslmode=disable/);
  });

  test("with several hosts, the store finds the primary and follows a failover", async () => {
    const database = await createTestDatabase();
    onTestFinished(database.drop);
    const brokenServer = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    onTestFinished(() => void brokenServer.close());
    await once(brokenServer, "listening");
    const { host, pathname, username, password } = new URL(database.url);
    const name = pathname.slice(1);
    const hosts = [`127.0.0.1:${(brokenServer.address() as AddressInfo).port}`, `127.0.0.1:${server.port}`, host];
    const url = `postgres://${username}:${password || "hunter2"}@${hosts.join()}/${name}?target_session_attrs=read-write`;
    const setReadOnly = (serverUrl: string, value: string) =>
      queryOnce(serverUrl, `alter database ${name} set default_transaction_read_only = ${value}`);
    const countEvents = async (serverUrl: string) =>
      (await queryOnce(Object.assign(new URL(serverUrl), { pathname }).href, "select from hooklane.events")).length;
    if (username !== "postgres") await queryOnce(server.url, `create role "${username}" superuser login`);
    await queryOnce(server.url, `create database ${name}`);
    await openHooks(Object.assign(new URL(server.url), { pathname }).href).migrate();
    await setReadOnly(server.url, "on");

    const hooks = openHooks(url);
    await Promise.all([hooks.migrate(), hooks.migrate(), hooks.migrate()]);
    await hooks.send(EVENT);
    expect([await countEvents(server.url), await countEvents(database.url)]).toEqual([0, 1]);

    await setReadOnly(postgresUrl as string, "on");
    const error = await openHooks(url)
      .send(EVENT)
      .catch((thrown) => thrown);
    expect(error.code).toBe("DATABASE_UNAVAILABLE");
    for (const label of hosts) expect(error.message).toContain(label);
    expect(inspect(error, { depth: null })).not.toContain("hunter2");

    await setReadOnly(server.url, "off");
    await queryOnce(
      postgresUrl as string,
      "select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = $1",
      [name],
    );
    await hooks.send({ ...EVENT, idempotencyKey: "key" });
    expect([await countEvents(server.url), await countEvents(database.url)]).toEqual([1, 1]);
  });
});
