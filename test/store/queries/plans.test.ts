import { expect } from "vitest";
import { copyEndpoint } from "../../support/copy-endpoint.ts";
import { onPostgres, STORES } from "../../support/fixtures.ts";
import { createExplainingPool } from "../../support/plans.ts";

const SIZE = 20_000;

/** A rollback restores the rows, but not the row counts that `analyze` stored. */
const STATISTICS = {
  missing: "select",
  stale: `begin; delete from hooklane.endpoints where key > 40; delete from hooklane.revisions where seq > 40;
    delete from hooklane.lanes where endpoint_key > 40; analyze; rollback`,
  fresh: "analyze",
};

onPostgres((test) => {
  test.for([
    ["a tenant each", "'other-' || n"],
    ["one tenant", "'other'"],
  ])(
    "a tenant's work never scans the endpoints of %s",
    { timeout: 120_000 },
    async ([, tenantOfN], { open, database, receiver }) => {
      const { pool, collectCostlyScans } = createExplainingPool(database.location, { rows: SIZE / 10, pages: 100 });
      const hooks = await open({ store: STORES.postgres(pool) });
      await hooks.endpoints.create({ tenantId: "first", url: receiver.url });
      for (const table of ["endpoints", "revisions", "lanes", "delivery_stats"]) {
        await database.query(`alter table hooklane.${table} set (autovacuum_enabled = false)`);
      }
      await copyEndpoint(database, SIZE, tenantOfN);
      await database.query(
        "insert into hooklane.delivery_stats select 'endpoint', key::text, created_at / 900000 * 900000, 1, 1, 1, 0, 5, 5, 0, 0 from hooklane.endpoints",
      );

      const costly = [];
      for (const [tenantId, statement] of Object.entries(STATISTICS)) {
        await database.query(statement);
        const { endpoints, events, deliveries, send } = hooks.tenant(tenantId);
        const scans = await collectCostlyScans(async () => {
          const { id } = await endpoints.create({ url: receiver.url });
          const event = await send({ type: "t", data: {} });
          expect(await hooks.drain()).toMatchObject({ delivered: 1 });
          await events.replay(event.id);
          await events.explain(event.id);
          await events.list({ endpointId: id });
          await endpoints.update(id, { types: ["t"] });
          await endpoints.sendTest(id);
          await endpoints.recover(id, { since: new Date(0) });
          await hooks.health();
          await deliveries.list({ status: "pending" });
          await deliveries.retryFailed({ endpointId: id });
          expect(await hooks.drain()).toMatchObject({ delivered: 2 });
          for (const query of [{}, { failing: true }, { failing: false }, { state: "paused" }]) {
            await endpoints.list(query);
          }
          await hooks.endpoints.list({ failing: true });
          await hooks.endpoints.list({ state: "paused" });
          await endpoints.stats(id);
          await endpoints.delete(id);
          await hooks.drain();
          await hooks.erase({ tenantId });
        });
        costly.push(...scans.map((scan) => `${tenantId} statistics: ${scan}`));
      }
      await hooks.close();
      await pool.end();
      expect([...new Set(costly)]).toEqual([]);
    },
  );
});
