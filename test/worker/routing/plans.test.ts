import { expect } from "vitest";
import { copyEndpoint } from "../../support/copy-endpoint.ts";
import { onPostgres, STORES } from "../../support/fixtures.ts";
import { createExplainingPool } from "../../support/plans.ts";
import { createRoutingHarness } from "./harness.ts";

const ROW_COUNT = 6_000;
const event = { type: "t", data: {} };

onPostgres((test) => {
  test.for(["missing", "fresh"])(
    "a batch scans no backlog, endpoint list or history, with %s statistics",
    { timeout: 120_000 },
    async (statistics, { hooks, database, receiver, onTestFinished }) => {
      await hooks.endpoints.create({ tenantId: "fan-out", url: receiver.url });
      await copyEndpoint(database, ROW_COUNT, "'fan-out'");
      const create = (tenantId) => hooks.endpoints.create({ tenantId, url: receiver.url });
      const [, updated] = [await create("burst"), await create("small")];
      await hooks.sendMany(Array(ROW_COUNT).fill({ ...event, tenantId: "burst" }));
      await hooks.send({ ...event, tenantId: "fan-out" });
      await hooks.broadcast(event);
      if (statistics === "fresh") await database.query("analyze");

      const { pool, collectCostlyScans } = createExplainingPool(database.location, {
        rows: 1_000,
        pages: 100,
      });
      const harness = await createRoutingHarness({ ...database, store: () => STORES.postgres(pool) }, 400);
      onTestFinished(() => pool.end());
      const costlyScans = await collectCostlyScans(async () => {
        for (let batch = 0; batch < 40; batch++) {
          await hooks.send({ ...event, tenantId: "small" });
          await hooks.endpoints.update(updated.id, { types: ["t", `other.${batch}`] });
          harness.now += 1_000;
          await harness.runBatch();
        }
      });
      expect([...new Set(costlyScans)]).toEqual([]);
      expect(await harness.countRows("deliveries where tenant = 'fan-out'")).toBeGreaterThan(1_000);
    },
  );
});
