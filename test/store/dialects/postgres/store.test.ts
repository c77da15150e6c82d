import { createHooklane } from "hooklane";
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { listen } from "../../../../src/store/dialects/postgres/listener.ts";
import { onPostgres, STORES } from "../../../support/fixtures.ts";
import { startTcpProxy } from "../../../support/tcp-proxy.ts";

onPostgres((test) => {
  test.override({ isDatabaseEmpty: true });

  test("a LISTEN connection that is silently dropped is closed and replaced", async ({ database }) => {
    const proxy = await startTcpProxy(database.location);
    const pool = new pg.Pool({ connectionString: proxy.url, max: 1 }).on("error", () => {});
    const received: string[] = [];
    const stop = listen(pool, "hints", (payload) => received.push(payload), 250);
    const notifyUntilReceived = (payload: string) =>
      expect.poll(() => database.query(`notify hints, '${payload}'`).then(() => received)).toContain(payload);

    await notifyUntilReceived("before");
    const droppedSockets = proxy.dropTraffic();
    await notifyUntilReceived("after");
    await expect.poll(() => droppedSockets.every(({ destroyed }) => destroyed)).toBe(true);
    stop();
    await pool.end();
  });

  test("migrations that wait for each other succeed where every transaction is serializable", async ({ database }) => {
    const options = "-c default_transaction_isolation=serializable";
    const pool = new pg.Pool({ connectionString: database.location, options }).on("error", () => {});
    onTestFinished(() => pool.end());
    const hooks = createHooklane({ store: STORES.postgres(pool) });
    const { tx, commit } = await database.begin();
    await tx.query("select pg_advisory_xact_lock(hashtext('hooklane migrate'), hashtext('hooklane'))");
    const migrations = Promise.all([hooks.migrate(), hooks.migrate()]);
    const waiting = "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
    await expect.poll(() => database.query(waiting)).toHaveLength(2);
    await commit();
    await migrations;
    expect(await hooks.migrationSql()).toBe("");
  });
});
