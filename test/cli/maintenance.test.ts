import { chmodSync, existsSync, rmSync, statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { findFreePort } from "../support/daemon.ts";
import { postgresUrl, queryOnce } from "../support/postgres.ts";
import {
  CONFIG_IMPORTS,
  createInitializedShell,
  createPostgresDatabase,
  createShell,
  type Shell,
  startReceiver,
} from "./support.ts";

/** Returns the exit code, and each check whose status is not ok as "status: message remedy". */
async function getDoctorProblems(shell: Shell, ...args: string[]) {
  const { code, stdout } = await shell.run("doctor", "--json", ...args);
  const problems: Record<string, string | number | null> = { code };
  for (const { check, status, message, remedy } of JSON.parse(stdout).checks) {
    if (status !== "ok") problems[check] = `${problems[check] ?? ""}${status}: ${message} ${remedy}\n`;
  }
  return problems;
}

async function expectPrintedSqlToMigrate(shell: Shell, execute: (sql: string) => unknown) {
  expect((await shell.run("migrate", "--check")).code).toBe(1);
  await execute((await shell.run("migrate", "--print")).stdout);
  expect((await shell.run("migrate", "--check")).code).toBe(0);
  expect(await shell.run("migrate", "--print")).toMatchObject({ code: 0, stdout: "" });
  expect(await shell.runJson("migrate")).toEqual({ migrated: false });
  await shell.runJson("send", "a", "--data", "{}");
}

describe("migrate", () => {
  test("creates a file for its owner only, and only if a path is specified", async () => {
    const shell = createShell();
    expect(await shell.run("migrate")).toMatchObject({ code: 3, stderr: expect.stringContaining("DATABASE_URL") });
    expect(await shell.runJson("migrate", "--database", "app.db")).toEqual({ migrated: true });
    expect(statSync(shell.path("app.db")).mode & 0o777).toBe(0o600);
  });

  test("prints SQL that does the same on SQLite", async () => {
    const shell = createShell().with({ DATABASE_URL: "app.db" });
    await expectPrintedSqlToMigrate(shell, (sql) => {
      expect(existsSync(shell.path("app.db"))).toBe(false);
      new Sqlite(shell.path("app.db")).exec(sql).close();
    });
  });

  test.skipIf(!postgresUrl)("prints SQL that does the same on PostgreSQL", async () => {
    const url = await createPostgresDatabase();
    await expectPrintedSqlToMigrate(createShell().with({ DATABASE_URL: url }), (sql) => queryOnce(url, sql));
  });

  test("prints a version range without a database", async () => {
    const shell = createShell();
    const database = new Sqlite(shell.path("app.db"));
    for (const range of [
      ["--to", "1"],
      ["--from", "1"],
    ]) {
      database.exec((await shell.run("migrate", "--print", "--dialect", "sqlite", ...range)).stdout);
    }
    database.close();
    expect((await shell.run("migrate", "--check", "--database", "app.db")).code).toBe(0);
    const { sql } = await shell.runJson("migrate", "--dialect", "postgres", "--from", "1", "--schema", "hooks");
    expect(sql).toContain('alter table "hooks".workers rename to worker_leases');
    expect(sql).not.toContain('create table "hooks".events');
    expect((await shell.run("migrate", "--print", "--from", "1")).stderr).toContain("--dialect");
    expect((await shell.run("migrate", "--dialect", "sqlite", "--from", "99")).stderr).toContain("from 0 to");
  });

  test("rejects a schema that is newer than the release", async () => {
    const shell = await createInitializedShell();
    new Sqlite(shell.path(".hooklane/hooklane.db")).exec("insert into hooklane_migrations values (999, 0)").close();
    expect(await shell.run("migrate", "--check")).toMatchObject({ code: 3, stderr: expect.stringContaining("999") });
    expect((await getDoctorProblems(shell)).schema).toMatch(/^fail: .*999.*npm install/);
  });
});

describe("doctor", () => {
  test("reports no problem for a running service, and then a failing endpoint", async () => {
    const shell = createShell();
    const receiver = await startReceiver();
    receiver.replyWith(503);
    await shell.serve("--allow-private");
    const { id } = await shell.addEndpoint(receiver.url);
    expect(await getDoctorProblems(shell)).toEqual({ code: 0 });
    await shell.runJson("send", "a", "--data", "{}");
    await expect
      .poll(async () => (await getDoctorProblems(shell)).endpoints)
      .toMatch(`warn: 1 endpoint failing, such as ${id}`);
  });

  test("reports a missing worker, an old backlog, a lost key and a world-readable file", async () => {
    const shell = await createInitializedShell();
    await shell.addEndpoint((await startReceiver()).url);
    expect(await getDoctorProblems(shell)).toEqual({ code: 0, workers: expect.stringMatching(/^warn/) });
    await shell.runJson("send", "a", "--data", "{}");
    const database = new Sqlite(shell.path(".hooklane/hooklane.db"));
    database.exec("update hooklane_events set created_at = created_at - 3 * 3600000").close();
    rmSync(shell.path(".hooklane/encryption.key"));
    chmodSync(shell.path(".hooklane/operator.key"), 0o644);
    expect(await getDoctorProblems(shell)).toEqual({
      code: 1,
      workers: expect.stringMatching(/^fail: .*1 event.*hooklane worker/),
      backlog: expect.stringMatching(/^warn: .*oldest for 3h/),
      keys: expect.stringMatching(/^fail: .*1 endpoint.*Restore/),
      files: expect.stringMatching(/^warn: .*operator.key.*chmod/),
    });
  });

  test("reports clock skew", async () => {
    const shell = await createInitializedShell();
    shell.write("fast.cjs", "const { now } = Date; Date.now = () => now() + 615_000;");
    const problems = await getDoctorProblems(shell.with({ NODE_OPTIONS: "--require ./fast.cjs" }));
    expect(problems.clock).toMatch(/^fail: .*10m ahead.*NTP/);
  });

  test("reports a database that is missing, unreachable, invalid, or in memory", async () => {
    const shell = createShell();
    expect((await getDoctorProblems(shell)).settings).toMatch(/^fail: There is no database/);
    const unreachableUrl = `postgres://app:private@127.0.0.1:${await findFreePort()}/app`;
    const problems = await getDoctorProblems(shell, "--database", unreachableUrl);
    expect(problems).toEqual({ code: 1, connection: expect.stringMatching(/^fail: .*Start PostgreSQL/) });
    expect(problems.connection).not.toContain("private");
    const notes = shell.write("notes.txt", "Not a database. ".repeat(100));
    expect((await getDoctorProblems(shell, "--database", notes)).connection).toMatch(/path of a SQLite file/);
    shell.write("app.mjs", `${CONFIG_IMPORTS} export const hooks = createHooklane({ store: sqlite(":memory:") });`);
    expect(await getDoctorProblems(shell, "--config", "app.mjs")).toMatchObject({
      durability: expect.stringMatching(/in memory/),
      schema: expect.stringMatching(/^fail: .*missing.*hooklane migrate/),
    });
  });

  test.skipIf(!postgresUrl)("names a sequence that is behind its table, which migrate repairs", async () => {
    const url = await createPostgresDatabase();
    const shell = createShell().with({ DATABASE_URL: url });
    await shell.runJson("migrate");
    await shell.runJson("send", "a", "--data", "{}");
    await queryOnce(url, "alter sequence hooklane.event_seqs restart");
    expect((await getDoctorProblems(shell)).sequences).toMatch(/^fail: .*event_seqs is at 0.*hooklane migrate/);
    await shell.runJson("migrate");
    expect((await getDoctorProblems(shell)).sequences).toBeUndefined();
  });

  test.skipIf(!postgresUrl)("reports PostgreSQL settings that lose commits, and a wrong database name", async () => {
    const url = new URL(await createPostgresDatabase());
    const shell = createShell().with({ DATABASE_URL: url.href });
    await shell.runJson("migrate");
    expect((await getDoctorProblems(shell)).durability ?? "").not.toContain("synchronous_commit");
    await queryOnce(url.href, `alter database ${url.pathname.slice(1)} set synchronous_commit = off`);
    expect((await getDoctorProblems(shell)).durability).toMatch(/fail: synchronous_commit is off/);
    url.pathname += "_typo";
    expect((await getDoctorProblems(shell, "--database", url.href)).connection).toMatch(/Create the database/);
    const tlsUrl = new URL(await createPostgresDatabase());
    tlsUrl.searchParams.set("sslmode", "verify-full");
    expect((await getDoctorProblems(shell, "--database", tlsUrl.href)).connection).toContain("sslmode");
  });
});
