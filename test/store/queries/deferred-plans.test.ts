import Sqlite from "better-sqlite3";
import { sqlite } from "hooklane/sqlite";
import { expect } from "vitest";
import { activateDeliveries, readDeferredKeys } from "../../../src/store/queries/deferred-deliveries.ts";
import { claimLanes } from "../../../src/store/queries/lane-claims.ts";
import { readPages } from "../../../src/store/queries/pages.ts";
import { onPostgres, onSqlite, STORES } from "../../support/fixtures.ts";
import { createExplainingPool } from "../../support/plans.ts";
import { renderDeferredBacklog } from "../../support/seed-deferred.ts";

const BACKLOG_SIZE = 10_000;

async function seedBacklog({ hooks, database, receiver }) {
  await hooks.endpoints.create({ url: receiver.url, ordered: "key" });
  for (const kind of ["scheduled", "parked"]) {
    for (const text of renderDeferredBacklog({ kind, count: BACKLOG_SIZE, dialect: database.dialect })) {
      await database.query(text);
    }
  }
}

/** Claims the lane, reads pages, parks and schedules deliveries, and activates both kinds. */
async function deliverBesideBacklog({ hooks, receiver, clock }) {
  const event = { type: "t", data: {} };
  receiver.replyWith(500, 204);
  const deliverAt = Date.now() + clock.offset() + 60_000;
  await hooks.sendMany([
    ...["a", "a", "blocked"].map((orderingKey) => ({ ...event, orderingKey })),
    { ...event, orderingKey: "z", deliverAt },
  ]);
  expect(await hooks.drain()).toMatchObject({ delivered: 0, retried: 1 });
  await clock.advance("2m");
  expect(await hooks.drain()).toMatchObject({ delivered: 3 });
}

onPostgres((test) => {
  test("no statement reads the scheduled or parked backlog, whatever the statistics", async ({
    open,
    database,
    receiver,
    clock,
  }) => {
    const { pool, collectCostlyScans } = createExplainingPool(database.location, {
      rows: BACKLOG_SIZE / 10,
      pages: 30,
    });
    const hooks = await open({ store: STORES.postgres(pool) });
    for (const table of ["queue", "events", "deliveries"]) {
      await database.query(`alter table hooklane.${table} set (autovacuum_enabled = false)`);
    }
    await database.query("analyze");
    await seedBacklog({ hooks, database, receiver });
    const costly = [];
    for (const [statistics, text] of Object.entries({ empty: "select", fresh: "analyze" })) {
      await database.query(text);
      const scans = await collectCostlyScans(() => deliverBesideBacklog({ hooks, receiver, clock }));
      costly.push(...scans.map((scan) => `${statistics} statistics: ${scan}`));
    }
    await hooks.close();
    await pool.end();
    expect([...new Set(costly)]).toEqual([]);
  });
});

/** Returns a store that adds to `accesses` how the statements of `queries` read the queue and the events. */
function createExplainingStore(db, queries, accesses: Set<string>) {
  const store = sqlite(db);
  const explain = ({ text, params }) => {
    const aliases = text.matchAll(/hooklane_(?:queue|events) (\w)\b/g).map(([, alias]) => alias);
    const tables = ["hooklane_queue", "hooklane_events", ...aliases];
    for (const { detail } of db.prepare(`explain query plan ${text}`).all(params)) {
      const [, table, access] = /^(?:SCAN|SEARCH) (\w+) ?(.*)/.exec(detail) ?? [];
      if (tables.includes(table)) accesses.add(access.replace(/^USING (COVERING )?/, "") || `scan of ${table}`);
    }
  };
  const compile = (query) => {
    const compiled = store.compile(query);
    if (!queries.includes(query)) return compiled;
    return function* (bindings) {
      const program = compiled(bindings);
      let step = program.next();
      for (; !step.done; step = program.next(yield step.value)) explain(step.value);
      return step.value;
    };
  };
  return { ...store, compile };
}

onSqlite((test) => {
  test("pages, claims and activations search the queue by lane and kind, or by key, whatever the statistics", async ({
    open,
    database,
    receiver,
    clock,
  }) => {
    const db = new Sqlite(database.location);
    const accesses = new Set<string>();
    const queries = [readPages, claimLanes, activateDeliveries, readDeferredKeys];
    const hooks = await open({ store: createExplainingStore(db, queries, accesses) });
    await seedBacklog({ hooks, database, receiver });
    await deliverBesideBacklog({ hooks, receiver, clock });
    db.exec("analyze");
    await deliverBesideBacklog({ hooks, receiver, clock });
    await hooks.close();
    db.close();
    const SELECTIVE =
      /^INTEGER PRIMARY KEY \(rowid=\?\)|by_lane \(endpoint_key=\? AND kind=\?|by_ordering_key \(endpoint_key=\? AND ordering_key[=>]/;
    expect([...accesses].filter((access) => !SELECTIVE.test(access))).toEqual([]);
    expect([...accesses].join()).toContain("by_ordering_key");
  });
});
