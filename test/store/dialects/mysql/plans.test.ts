import { expect } from "vitest";
import { createReads, seedHistory } from "../../../history/seed.ts";
import { onMysql } from "../../../support/fixtures.ts";
import { createWrappedMysqlStore } from "../../../support/mysql.ts";

const HISTORY_SIZE = 20_000;
const MAX_ROWS_READ = 1_000;
/** About three times what is read. A nested loop over the batch reads 400 more. */
const MAX_ROWS_PER_EVENT = 300;
/** Two pages of delivered rows read about 11,000 whatever the size, and any scan of the history at least 20,000. */
const MAX_ROWS_PER_READ = 15_000;

const event = { type: "order.created", data: {}, tenantId: "live" };

/** Returns a store that counts the rows that its statements read, those of temporary tables included. */
function createCountingStore(url: string) {
  const counter = { rowCount: 0 };
  const store = createWrappedMysqlStore(url, async (connection, execute) => {
    async function readRowCount() {
      const [rows] = await connection.query("show session status like 'Handler\\_read\\_%'");
      return rows.reduce((sum, { Value }) => sum + Number(Value), 0);
    }
    const before = await readRowCount();
    const result = await execute();
    const rowCount = (await readRowCount()) - before;
    counter.rowCount += rowCount;
    return result;
  });
  return { store, counter };
}

onMysql((test) => {
  test("a batch reads rows in proportion to its size", async ({ open, database, receiver }) => {
    const { store, counter } = createCountingStore(database.location);
    const hooks = await open({ store });
    // One request ends all deliveries together, so one statement records them, whatever the machine's speed.
    await hooks.endpoints.create({ tenantId: "live", url: receiver.url, batch: { maxEvents: 900, maxWait: "1m" } });
    counter.rowCount = 0;
    const events = Array.from({ length: 1_000 }, (_, index) => ({ ...event, idempotencyKey: `key ${index % 900}` }));
    await hooks.sendMany(events);
    expect(await hooks.drain()).toMatchObject({ delivered: 900 });
    expect(counter.rowCount / events.length).toBeLessThan(MAX_ROWS_PER_EVENT);
  });

  test("no read of the history scans it", async ({ open, database }) => {
    const { store, counter } = createCountingStore(database.location);
    const hooks = await open({ store });
    const costlyReads = [];
    for (const [name, read] of createReads(hooks, await seedHistory(hooks, database, HISTORY_SIZE))) {
      counter.rowCount = 0;
      await read();
      if (counter.rowCount > MAX_ROWS_PER_READ) costlyReads.push(`${name}: ${counter.rowCount}`);
    }
    expect(costlyReads).toEqual([]);
  });

  test.for(["empty", "large"])(
    "the hot path reads no unrelated row, with statistics of %s tables",
    async (statistics, { open, database, receiver, clock }) => {
      const hooks = await open({ retry: { jitter: false }, retention: { automatic: false } });
      const tables = ["events", "deliveries", "attempts", "queue", "outbox"];
      for (const table of tables) await database.query(`alter table hooklane.${table} stats_auto_recalc = 0`);
      const { endpoints } = await seedHistory(hooks, database, HISTORY_SIZE);
      for (const id of Object.values(endpoints)) await hooks.endpoints.pause(id);
      await hooks.endpoints.create({ tenantId: "live", url: receiver.url });
      await hooks.drain();
      if (statistics === "large") for (const table of tables) await database.query(`analyze table hooklane.${table}`);
      async function countRowsRead() {
        const rows = await database.query(`select substr(object_name, 10) as name, count_read
        from performance_schema.table_io_waits_summary_by_table where object_schema = database()`);
        return new Map(rows.map((row) => [row.name, Number(row.count_read)]));
      }

      const before = await countRowsRead();
      receiver.replyWith(500, 400, 204);
      await hooks.sendMany([event, event, { ...event, idempotencyKey: "key" }, { ...event, orderingKey: "a" }]);
      await hooks.send({ ...event, idempotencyKey: "key" });
      await hooks.send({ ...event, deliverAt: new Date(Date.now() + 600_000) });
      await hooks.drain();
      clock.advance("1h");
      await hooks.drain();
      expect(receiver.requests.length).toBeGreaterThanOrEqual(6);
      const after = await countRowsRead();
      const rowCounts = tables.map((table) => [table, after.get(table) - before.get(table)]);
      expect(after.get("queue")).toBeGreaterThan(before.get("queue"));
      expect(rowCounts.filter(([, rowCount]) => !(rowCount < MAX_ROWS_READ))).toEqual([]);
    },
  );
});
