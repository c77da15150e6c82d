import { createHooklane } from "hooklane";
import { postgres } from "hooklane/postgres";
import { sqlite } from "hooklane/sqlite";
import { expect, onTestFinished, test as plainTest } from "vitest";
import { findFreePort } from "../../support/daemon.ts";
import { onEachDatabase, onPostgres } from "../../support/fixtures.ts";

const event = { type: "t", data: {} };

function createUnmigrated(store) {
  const hooks = createHooklane({ store });
  onTestFinished(() => hooks.close());
  return hooks;
}

onEachDatabase((test) => {
  test.override({ isDatabaseEmpty: true });

  test("before migrate, each error names the command to run", async ({ database }) => {
    const hooks = createUnmigrated(database.store());
    for (const call of [
      () => hooks.start(),
      () => hooks.drain(),
      () => hooks.send(event),
      () => hooks.endpoints.list(),
    ]) {
      await expect(call()).rejects.toMatchObject({
        code: "SCHEMA_OUTDATED",
        message: expect.stringContaining("hooklane migrate"),
      });
    }
  });

  test("ten migrations at once are serialised, and do not change the app's own tables", async ({ database }) => {
    await database.query("create table events (note text)");
    await database.query("create table endpoints (note text)");
    const instances = Array.from({ length: 10 }, () => createUnmigrated(database.store()));
    await Promise.all(instances.map((hooks) => hooks.migrate()));
    await instances[0].send(event);
    expect(await instances[0].migrationSql()).toBe("");
    const versions = database.dialect === "mysql" ? [{ version: 2 }] : [{ version: 1 }, { version: 2 }];
    expect(await database.query("select version from hooklane.migrations", "")).toEqual(versions);
    expect(await database.query("select note from events union all select note from endpoints")).toEqual([]);
  });

  test("a schema newer than the code is rejected", async ({ hooks, database }) => {
    await database.query("insert into hooklane.migrations values (99, 0)");
    for (const call of ["start", "migrate", "migrationSql"])
      await expect(hooks[call]()).rejects.toMatchObject({ code: "SCHEMA_TOO_NEW" });
  });

  test("stop lets requests finish and releases lanes, and start may follow", async ({ hooks, receiver, database }) => {
    await hooks.endpoints.create({ url: receiver.url, concurrency: 1 });
    const response = Promise.withResolvers<number>();
    receiver.replyWith(() => response.promise, 204);
    const sent = await hooks.sendMany([event, event, event]);
    await Promise.all([hooks.start(), hooks.start()]);
    await receiver.waitFor(1);
    expect(await hooks.health()).toMatchObject({ ok: true, running: true, workers: [{ routing: true }] });
    const stopped = hooks.stop();
    await expect.poll(() => database.query("select 1 from hooklane.leaders")).toEqual([]);
    response.resolve(204);
    await stopped;
    expect((await hooks.deliveries.list({ eventId: sent[0].id })).items).toMatchObject([{ status: "delivered" }]);
    expect(await database.query("select owner from hooklane.lanes")).toEqual([{ owner: null }]);
    expect(await hooks.health()).toMatchObject({ running: false, workers: [] });
    await hooks.start();
    await hooks.drain();
    expect(receiver.ids()).toEqual(sent.map(({ id }) => id));
  });

  test.for([
    ["stop", (hooks) => hooks.start(), (hooks) => hooks.stop({ timeout: 50 })],
    [
      "drain",
      () => {},
      async (hooks) => expect(await hooks.drain({ deadline: "2s" })).toMatchObject({ complete: false }),
    ],
  ])("%s aborts a request that hangs, and counts no attempt", async ([name, begin, end], { open, receiver }) => {
    const hooks = await open({ timeout: "5m" });
    await hooks.endpoints.create({ url: receiver.url });
    receiver.replyWith("hang", 204);
    await hooks.send(event);
    await begin(hooks);
    if (name === "stop") await receiver.waitFor(1);
    await end(hooks);
    await hooks.stop();
    await (await open()).drain();
    expect(receiver.requests).toHaveLength(2);
    expect((await hooks.deliveries.list()).items).toMatchObject([{ status: "delivered", attempts: 1 }]);
  });

  test("drain returns although publishing continues", async ({ hooks, receiver }) => {
    await hooks.endpoints.create({ url: receiver.url, concurrency: 1 });
    receiver.replyWith(() => hooks.sendMany([event, event]).then(() => 204));
    await hooks.sendMany([event, event]);
    expect(await hooks.drain()).toMatchObject({ complete: true });
  });

  test("health counts the backlog, and publishing with no worker alive logs a warning", async ({
    hooks,
    receiver,
    clock,
    logs,
  }) => {
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.send(event);
    await clock.advance("1h");
    const waiting = await hooks.health();
    expect(waiting).toMatchObject({
      ok: false,
      problems: [expect.stringContaining("no worker")],
      backlog: { unrouted: 1, pending: 0 },
    });
    expect(waiting.backlog.oldestUnroutedAgeMs).toBeGreaterThanOrEqual(3_600_000);
    await expect.poll(() => logs).toEqual([expect.stringContaining("no worker is alive")]);

    receiver.replyWith(500);
    await hooks.drain();
    expect(await hooks.health()).toMatchObject({
      ok: true,
      backlog: { unrouted: 0, pending: 1, due: 0, oldestDueAgeMs: null },
    });
    await clock.advance("1h");
    expect((await hooks.health()).backlog).toMatchObject({
      due: 1,
      oldestDueAgeMs: expect.toSatisfy((age) => age > 3_500_000),
    });
  });

  test("stop returns although the app keeps publishing", async ({ hooks }) => {
    let isStopped = false;
    const publishing = (async () => {
      for (let sent = 0; sent < 100_000 && !isStopped; sent++) await hooks.send(event);
      return isStopped;
    })();
    await hooks.stop();
    isStopped = true;
    expect(await publishing).toBe(true);
  });

  test("close waits for sends in progress, and rejects later ones", async ({ hooks, open }) => {
    const sending = hooks.send(event);
    await Promise.all([hooks.close(), hooks.close()]);
    expect(await (await open()).events.get((await sending).id)).not.toBeNull();
    await expect(hooks.send(event)).rejects.toMatchObject({ code: "CLOSED" });
    await expect(hooks.start()).rejects.toMatchObject({ code: "CLOSED" });
  });
});

onPostgres((test) => {
  test.override({ isDatabaseEmpty: true });

  test("a role without DDL rights runs on the printed SQL, in a schema of its choosing", async ({
    database,
    open,
    receiver,
  }) => {
    const role = `app_${database.location.slice(-16)}`;
    await database.query(`create role ${role} login password 'x'`);
    const url = Object.assign(new URL(database.location), { username: role, password: "x" }).href;
    const restricted = createUnmigrated(postgres(url, { schema: "hooks" }));
    await expect(restricted.migrate()).rejects.toThrow(/permission denied.*hooklane migrate --print/);
    await database.query(await restricted.migrationSql());
    await database.query(`grant usage on schema hooks to ${role}; grant usage on all sequences in schema hooks to ${role};
      grant select, insert, update, delete on all tables in schema hooks to ${role}`);

    const hooks = await open({ store: postgres(url, { schema: "hooks" }) });
    await hooks.endpoints.create({ url: receiver.url });
    await hooks.send(event);
    expect(await hooks.drain()).toMatchObject({ delivered: 1 });
    await database.query(`drop owned by ${role}; drop role ${role}`);
  });

  test("a release whose functions are missing reports that migrate is needed", async ({ hooks, database }) => {
    const [{ name }] = await database.query(
      "select proname as name from pg_proc where proname like 'claim\\_lanes%' and pronamespace = 'hooklane'::regnamespace",
    );
    await database.query(`drop function hooklane.${name}`);
    await expect(hooks.start()).rejects.toMatchObject({ code: "SCHEMA_OUTDATED" });
    await hooks.migrate();
    await hooks.start();
  });
});

plainTest("a database that cannot be reached is named as the cause", async () => {
  const hooks = createUnmigrated(postgres(`postgres://app:hunter2@127.0.0.1:${await findFreePort()}/app`));
  await expect(hooks.send(event)).rejects.toMatchObject({
    code: "DATABASE_UNAVAILABLE",
    message: expect.not.stringContaining("hunter2"),
  });
  expect(await hooks.health()).toMatchObject({ ok: false, database: { reachable: false }, backlog: null });
  expect(() => postgres(undefined)).toThrow("DATABASE_URL");
  expect(() => postgres("mysql://db")).toThrow("postgres://");
});

plainTest.for([
  [{ store: undefined }, "store: must be postgres"],
  [{ retries: 3 }, "retries"],
  [{ worker: { leese: 1 } }, "worker: Unrecognized key"],
  [{ timeout: "10 parsecs" }, "timeout: must be milliseconds"],
  [{ retry: { delays: [] } }, "retry.delays"],
  [{ breaker: { degradedAt: 5 } }, "breaker.degradedAt: must be lower"],
  [{ events: { t: {} } }, "events.t: must be a Standard Schema"],
  [{ filters: { f: "x" } }, "filters.f: must be a function"],
])("bad option %# is rejected with its cause", ([options, message]) => {
  expect(() => createHooklane({ store: sqlite(":memory:"), ...options })).toThrow(
    expect.objectContaining({ code: "INVALID_OPTION", message: expect.stringContaining(message) }),
  );
});
