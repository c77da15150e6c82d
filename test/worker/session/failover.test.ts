import { expect } from "vitest";
import { CITUS_URL } from "../../support/citus.ts";
import { collectNotices, onPostgres } from "../../support/fixtures.ts";
import { interceptStore } from "../../support/intercept-store.ts";
import { createTestDatabase, postgresUrl, queryOnce } from "../../support/postgres.ts";

const event = { type: "t", data: {} };
const getName = (url: string) => new URL(url).pathname.slice(1);

onPostgres((test) => {
  // It copies the database of a single server.
  test.skipIf(CITUS_URL)(
    "after a failover to a copy that lags, a running worker delivers the events that reuse its ids",
    async ({ open, receiver, database }) => {
      let connectionGate: Promise<unknown> | undefined;
      const hooks = await open({
        store: interceptStore(database.store(), async (_name, run) => {
          await connectionGate;
          return run();
        }),
      });
      const delivered = collectNotices(hooks, "delivery.delivered");
      const copy = await createTestDatabase();
      const [primaryName, copyName] = [getName(database.location), getName(copy.url)];
      async function runDisconnected(...statements: string[]) {
        const { promise, resolve } = Promise.withResolvers();
        connectionGate = promise;
        await queryOnce(postgresUrl, `alter database ${primaryName} allow_connections false`);
        await queryOnce(
          postgresUrl,
          "select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = $1",
          [primaryName],
        );
        for (const statement of statements) await queryOnce(postgresUrl, statement);
        await queryOnce(postgresUrl, `alter database ${primaryName} allow_connections true`);
        resolve();
      }
      await hooks.endpoints.create({ url: receiver.url });
      await hooks.start();
      await hooks.sendMany(Array(10).fill(event));
      await delivered.next(10);
      await runDisconnected(`drop database ${copyName}`, `create database ${copyName} template ${primaryName}`);
      await hooks.sendMany(Array(100).fill(event));
      await delivered.next(110);
      await runDisconnected(`drop database ${primaryName}`, `alter database ${copyName} rename to ${primaryName}`);

      const sent = await (await open()).sendMany(Array(150).fill(event));
      await receiver.waitFor(260);
      expect(receiver.ids().slice(110).sort()).toEqual(sent.map(({ id }) => id).sort());
      await expect.poll(async () => (await hooks.health()).backlog).toMatchObject({ pending: 0, unrouted: 0 });
    },
  );
});
