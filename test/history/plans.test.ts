import Sqlite from "better-sqlite3";
import { sqlite } from "hooklane/sqlite";
import { expect } from "vitest";
import { onPostgres, onSqlite, STORES } from "../support/fixtures.ts";
import { createExplainingPool } from "../support/plans.ts";
import { createReads, seedHistory } from "./seed.ts";

const SIZE = 20_000;

/** A rollback restores the rows, but not the row counts that `analyze` stored. */
const STATISTICS = {
  missing: "select",
  stale: `begin; delete from hooklane.queue; delete from hooklane.attempts where delivery_id > 40;
    delete from hooklane.deliveries where id > 40; delete from hooklane.events where seq > 1040; analyze; rollback`,
  fresh: "analyze",
};

onPostgres((test) => {
  test("no read scans the history, with missing, stale or fresh statistics", { timeout: 300_000 }, async ({
    open,
    database,
  }) => {
    const { pool, collectCostlyScans } = createExplainingPool(database.location, { rows: SIZE / 10, pages: 20 });
    const hooks = await open({ store: STORES.postgres(pool) });
    for (const table of ["events", "deliveries", "attempts", "queue", "delivery_stats"]) {
      await database.query(`alter table hooklane.${table} set (autovacuum_enabled = false)`);
    }
    const reads = createReads(hooks, await seedHistory(hooks, database, SIZE));
    const costly = [];
    for (const [statistics, statement] of Object.entries(STATISTICS)) {
      await database.query(statement);
      for (const [name, read] of reads) {
        for (const scan of await collectCostlyScans(read)) costly.push(`${name}, ${statistics} statistics: ${scan}`);
      }
    }
    await hooks.close();
    await pool.end();
    expect(costly).toEqual([]);
  });
});

onSqlite((test) => {
  test("every read of events and deliveries seeks by an index key", async ({ open, database }) => {
    const handle = new Sqlite(database.location);
    const hooks = await open({ store: sqlite(handle) });
    const reads = createReads(hooks, await seedHistory(hooks, database, 1_000));
    const prepare = handle.prepare.bind(handle);
    const trees = prepare(`select rootpage from sqlite_schema
      where tbl_name in ('hooklane_events', 'hooklane_deliveries') and name not like '%imported_time'`)
      .pluck()
      .all();
    const statements = new Set<string>();
    handle.prepare = ((text: string) => statements.add(text) && prepare(text)) as never;
    for (const read of reads.values()) await read();

    function usesFullScan(text: string) {
      const program = prepare(`explain ${text}`).all(Array(text.split("?").length - 1).fill(null));
      const steps = program as { opcode: string; p1: number; p2: number }[];
      const cursors = steps.filter(({ opcode, p2 }) => opcode === "OpenRead" && trees.includes(p2)).map(({ p1 }) => p1);
      return steps.some(({ opcode, p1 }) => ["Rewind", "Last"].includes(opcode) && cursors.includes(p1));
    }
    expect(usesFullScan("select * from hooklane_events where trace = ?")).toBe(true);
    expect(statements.size).toBeGreaterThan(20);
    expect([...statements].filter(usesFullScan)).toEqual([]);
    handle.close();
  });
});
