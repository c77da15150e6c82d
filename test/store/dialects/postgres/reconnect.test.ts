import { AsyncLocalStorage } from "node:async_hooks";
import { createHandler } from "hooklane/http";
import pg from "pg";
import { expect, onTestFinished, vi } from "vitest";
import { CITUS_URL } from "../../../support/citus.ts";
import { onPostgres, STORES } from "../../../support/fixtures.ts";
import { postgresUrl, queryOnce } from "../../../support/postgres.ts";
import { startTcpProxy } from "../../../support/tcp-proxy.ts";
import { loadPostgresDrivers } from "../../bridges/drivers.ts";

const EVENT = { type: "order.created", data: {} };
const POOL_SIZE = 6;
const drivers = loadPostgresDrivers(import.meta.url);

const matchUnavailable = (message: RegExp) => ({
  code: "DATABASE_UNAVAILABLE",
  message: expect.stringMatching(message),
});
const createStatement = (text: string) => ({ text, fragments: [text], params: [], returnsRows: true });

function runSql(store, text: string, writes = false) {
  return store.execute(function* () {
    return yield createStatement(text);
  }, writes);
}

/** Opens every connection of the pool: each statement waits until all of them are running. */
async function fillPool(store, database) {
  await database.query("select pg_advisory_lock(1)");
  const statements = Array.from({ length: POOL_SIZE }, () =>
    runSql(store, "select pg_advisory_xact_lock_shared(1)::text as c0"),
  );
  const waiting = "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  await expect.poll(() => database.query(waiting)).toHaveLength(POOL_SIZE);
  await database.query("select pg_advisory_unlock(1)");
  await Promise.all(statements);
}

async function createStore(source: string, url: string) {
  if (source === "a URL") return STORES.postgres(url, { poolSize: POOL_SIZE });
  const driver = await drivers[source](url, POOL_SIZE);
  onTestFinished(async () => void (await driver.close()));
  return STORES.postgres(driver.client);
}

onPostgres((test) => {
  // On Citus one shard cannot occupy every pooled connection.
  test.skipIf(CITUS_URL).for(["a URL", "pg", "postgresJs", "prisma", "drizzleOnPg", "knex"])(
    "on %s, drain and a keyed send reconnect when every pooled connection is reset",
    async (source, { database, open, receiver }) => {
      const proxy = await startTcpProxy(database.location);
      const store = await createStore(source, proxy.url);
      const hooks = await open({ store });
      await hooks.endpoints.create({ url: receiver.url });

      await fillPool(store, database);
      proxy.resetOnNextRequest();
      const { id } = await hooks.send({ ...EVENT, idempotencyKey: "key" });
      await fillPool(store, database);
      proxy.resetOnNextRequest();
      expect(await hooks.drain()).toMatchObject({ complete: true, delivered: 1 });
      expect(receiver.ids()).toEqual([id]);
    },
  );

  test("when the response to a commit is lost, a keyed send succeeds and no event is stored twice", async ({
    database,
    open,
  }) => {
    const proxy = await startTcpProxy(database.location);
    const hooks = await open({ store: STORES.postgres(proxy.url) });
    // The first call of a sharded instance reads the layout, which would match the pattern too.
    await hooks.events.list();
    proxy.resetOnResponse(/SELECT 0/);
    await expect(hooks.send(EVENT)).rejects.toMatchObject(matchUnavailable(/lost.*may have committed/));
    await expect.poll(async () => (await hooks.events.list()).items).toHaveLength(1);

    proxy.resetOnResponse(/SELECT 1/);
    const result = await hooks.send({ ...EVENT, idempotencyKey: "key" });
    const { items } = await hooks.events.list();
    expect(items).toHaveLength(2);
    expect(result).toEqual({ id: items[0]?.id, reused: false });
  });

  test("after a process freeze, a send without a key does not use a dropped connection", async ({ database, open }) => {
    const proxy = await startTcpProxy(database.location);
    const store = STORES.postgres(proxy.url, { poolSize: POOL_SIZE });
    const hooks = await open({ store });
    await fillPool(store, database);
    proxy.resetOnNextRequest();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000 });
    onTestFinished(() => void vi.useRealTimers());
    const { id } = await hooks.send(EVENT);
    expect(await hooks.events.get(id)).toMatchObject({ id });
  });

  // On Citus one shard cannot occupy every pooled connection.
  test.skipIf(CITUS_URL).for(["a URL", "pg", "prisma"])(
    "on %s, a pool whose connections lead to a demoted primary recovers",
    async (source, { database, open }) => {
      await open();
      const name = new URL(database.location).pathname.slice(1);
      const setReadOnly = (value: string) =>
        queryOnce(postgresUrl as string, `alter database ${name} set default_transaction_read_only = ${value}`);
      await database.query("select 1");
      await setReadOnly("on");
      const store = await createStore(source, database.location);
      const hooks = await open({ store });
      await expect(hooks.send(EVENT)).rejects.toMatchObject(matchUnavailable(/read-only.*primary/));

      // The setting applies to new connections only, as a changed DNS record does.
      await fillPool(store, database);
      await setReadOnly("off");
      const { id } = await hooks.send(EVENT);
      expect((await hooks.events.list()).items).toMatchObject([{ id }]);
    },
  );

  // Citus allows no trigger on a distributed table.
  test.skipIf(CITUS_URL).for(["57P01", "57P03", "53300", "53100", "25006", "08006", "42501"])(
    "SQLSTATE %s is DATABASE_UNAVAILABLE, and 503 over HTTP",
    async (state, { database, hooks }) => {
      await database.query(`create function fail() returns trigger language plpgsql as
        $$ begin raise exception 'injected' using errcode = '${state}'; end $$;
        create trigger fail before insert on hooklane.events execute function fail()`);
      await expect(hooks.send(EVENT)).rejects.toMatchObject({ code: "DATABASE_UNAVAILABLE", cause: { code: state } });

      const operatorKey = "operator-key-for-the-tests";
      const response = await createHandler(hooks, { operatorKey }).fetch(
        new Request("http://localhost/v1/events", {
          method: "POST",
          headers: { authorization: `Bearer ${operatorKey}`, "content-type": "application/json" },
          body: JSON.stringify(EVENT),
        }),
      );
      expect(response.status).toBe(503);
    },
  );

  test("the store follows MikroORM's reconnect()", async ({ database, open }) => {
    const { client, orm, close } = await drivers.mikroOrm(database.location, 2);
    onTestFinished(async () => void (await close()));
    const hooks = await open({ store: STORES.postgres(client) });
    await orm.reconnect();
    const { id } = await hooks.send(EVENT);
    expect((await hooks.events.list()).items).toMatchObject([{ id }]);
  });

  test("the pool, the hint timers and LISTEN run outside the caller's async context", async ({ database }) => {
    const storage = new AsyncLocalStorage<string>();
    const contexts = new Set<string | undefined>();
    const originalQuery = pg.Client.prototype.query;
    const spy = vi.spyOn(pg.Client.prototype, "query").mockImplementation(function (...args) {
      contexts.add(storage.getStore());
      return originalQuery.apply(this, args);
    });
    onTestFinished(() => spy.mockRestore());
    const appPool = new pg.Pool({ connectionString: database.location }).on("error", () => {});
    // A request opens the socket that LISTEN later takes from the pool.
    await storage.run("request", async () => (await appPool.connect()).release());
    const [ownedStore, appStore] = [STORES.postgres(database.location), STORES.postgres(appPool)];

    const receivedHints = new Set<string>();
    const stopListeners = await storage.run("request", async () => {
      await runSql(ownedStore, "select 1");
      return [appStore, ownedStore].map(({ hints }, index) =>
        hints?.listen(() => {
          receivedHints.add(`store ${index}`);
          contexts.add(storage.getStore());
        }),
      );
    });
    await expect
      .poll(() => {
        for (const { hints } of [ownedStore, appStore]) storage.run("request", () => hints?.send("lanes"));
        return receivedHints.size;
      })
      .toBe(2);
    for (const stop of stopListeners) stop?.();
    await Promise.all([ownedStore.close(), appPool.end()]);
    expect([...contexts]).toEqual([undefined]);
  });
});
