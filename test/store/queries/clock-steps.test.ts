import { expect } from "vitest";
import { onEachDatabase } from "../../support/fixtures.ts";

const HOUR_MS = 3_600_000;

onEachDatabase((test) => {
  test("a forward clock step ends no lease that was valid before it", async ({ hooks, database }) => {
    await hooks.start();
    const now = Date.now();
    const onConflict = database.dialect === "mysql" ? "on duplicate key update" : "on conflict (id) do update set";
    // One statement, so that no heartbeat sees only part of the step. The third lease had expired before it.
    await database.query(`insert into hooklane.worker_leases (id, name, started_at, seen_at, lease_until)
      select * from (select id, name, started_at, seen_at - ${HOUR_MS} as seen_at, lease_until - ${HOUR_MS} as lease_until from hooklane.worker_leases
      union all select 1, 'live', 0, ${now - HOUR_MS}, ${now - HOUR_MS + 600_000}
      union all select 2, 'dead', 0, ${now - 2 * HOUR_MS}, ${now - 2 * HOUR_MS + 600_000}) ${database.dialect === "mysql" ? "excluded" : "proposed"} where true
      ${onConflict} seen_at = excluded.seen_at, lease_until = excluded.lease_until`);
    const readNames = async () =>
      (await database.query("select name from hooklane.worker_leases where id <= 2")).map(({ name }) => name);
    await expect.poll(readNames).not.toContain("dead");
    expect(await readNames()).toEqual(["live"]);
  });

  test("a lease from before a backward clock step still expires", async ({ hooks, database }) => {
    const seenAt = Date.now() + HOUR_MS;
    await database.query(`insert into hooklane.worker_leases (id, name, started_at, seen_at, lease_until)
      values (1, 'dead', ${seenAt}, ${seenAt}, ${seenAt + 100})`);
    await hooks.start();
    await expect.poll(() => database.query("select name from hooklane.worker_leases where id = 1")).toEqual([]);
  });
});
